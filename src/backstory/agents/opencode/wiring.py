"""Backstory in OpenCode's configuration."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import Launcher, Server, Wiring, is_installed, script
from backstory.agents.opencode import AGENT

# The system prompt is built afresh for each request, so the briefing outlives compaction. It is asked for once a
# session, which keeps the prompt cache valid.
_PLUGIN = """\
export const Backstory = async ({ directory }) => {
  const briefings = new Map()
  const where = (sessionID) => ({ cwd: directory, session_id: sessionID })
  const briefing = (sessionID) => {
    if (!briefings.has(sessionID)) briefings.set(sessionID, ask(where(sessionID)))
    return briefings.get(sessionID)
  }
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = sessionID && (await briefing(sessionID))
      if (text) output.system.push(text)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      await briefing(sessionID) // first, so that the reminder does not repeat it
      const prompt = typed.map((part) => part.text).join("\\n")
      const text = await ask({ ...where(sessionID), hook_event_name: "UserPromptSubmit", prompt })
      const id = `${parts.at(-1).id}r` // parts are ordered by id
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      let text = ""
      if (tool === "bash" && result?.metadata?.exit) {
        text = await ask({ ...where(sessionID), hook_event_name: "PostToolUseFailure", error: result.output })
      } else if (result && ["edit", "multiedit", "write", "apply_patch"].includes(tool)) {
        text = await ask({ ...where(sessionID), hook_event_name: "PostToolUse", tool_name: tool, tool_input: args })
      }
      if (text) result.output += `\\n${text}`
    },
  }
}
"""


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    folder = machine.folder("XDG_CONFIG_HOME", ".config") / "opencode"
    if not is_installed(machine, "opencode", folder, *AGENT.roots(machine)):
        return None
    plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
    settings = commented if commented.exists() and not plain.exists() else plain
    server = Server(settings, launcher, "mcp", {"type": "local"}, one_list=True)
    return Wiring((server, script(folder / "plugins/backstory.js", launcher, AGENT.name, _PLUGIN)))
