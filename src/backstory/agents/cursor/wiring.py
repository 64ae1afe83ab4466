"""Backstory in Cursor's configuration, which the editor and the CLI share."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import HOOK_SECONDS, Hook, Launcher, Server, Wiring, is_installed
from backstory.agents.cursor import AGENT
from backstory.core.translation import tr


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    if not is_installed(machine, "cursor-agent", *AGENT.roots(machine)):
        return None
    folder, hook = machine.home / ".cursor", {"command": launcher.hook_line(AGENT.name), "timeout": HOOK_SECONDS}
    hooks = folder / "hooks.json"
    pieces = (
        Server(folder / "mcp.json", launcher, defaults={"type": "stdio"}),
        Hook(hooks, "sessionStart", hook, grouped=False, required={"version": 1}),
        Hook(hooks, "beforeSubmitPrompt", hook, grouped=False),
        Hook(hooks, "postToolUse", {**hook, "matcher": "Write"}, grouped=False),
    )
    return Wiring(pieces, tr("Check that the server is switched on in its MCP settings."), is_editor=True)
