"""Backstory in pi's configuration."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import Launcher, Server, Wiring, script

# The system prompt is not compacted. The briefing is asked for once a session, which keeps the prompt cache valid.
_EXTENSION = """\
export default (pi) => {
  const briefings = new Map()
  const where = (context) => ({ cwd: context.cwd, session_id: context.sessionManager.getSessionId() })
  pi.on("before_agent_start", async (event, context) => {
    const place = where(context)
    if (!briefings.has(place.session_id)) briefings.set(place.session_id, ask(place))
    const briefing = await briefings.get(place.session_id)
    const content = await ask({ ...place, hook_event_name: "UserPromptSubmit", prompt: event.prompt })
    const added = {}
    if (briefing) added.systemPrompt = `${event.systemPrompt}\\n\\n${briefing}`
    if (content) added.message = { customType: "backstory", content, display: false }
    return added
  })
  pi.on("tool_result", async (event, context) => {
    let text = ""
    if (event.toolName === "bash" && event.isError) {
      const error = event.content.map((part) => part.text ?? "").join("\\n")
      text = await ask({ ...where(context), hook_event_name: "PostToolUseFailure", error })
    } else if (["edit", "write"].includes(event.toolName)) {
      const call = { tool_name: event.toolName, tool_input: event.input }
      text = await ask({ ...where(context), hook_event_name: "PostToolUse", ...call })
    }
    if (text) return { content: [...event.content, { type: "text", text }] }
  })
}
"""


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    folder = machine.folder("PI_CODING_AGENT_DIR", ".pi/agent")
    if not folder.is_dir():  # other programs are called `pi` too
        return None
    # By default pi hides a server's tools until a script looks for them.
    server = Server(folder / "mcp.json", launcher, defaults={"exposure": "direct"})
    return Wiring((server, script(folder / "extensions/backstory.ts", launcher, "pi", _EXTENSION)))
