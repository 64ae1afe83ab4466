"""Backstory in VS Code's configuration."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import Launcher, Server, Wiring
from backstory.agents.copilot.wiring import copilot_hooks
from backstory.agents.vscode import AGENT
from backstory.core.translation import tr


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    folders = [folder for folder in AGENT.roots(machine) if folder.is_dir()]
    servers = [Server(folder / "mcp.json", launcher, "servers", {"type": "stdio"}) for folder in folders]
    if not servers:
        return None
    advice = tr("It asks whether you trust the server when a chat first starts it.")
    return Wiring((*servers, copilot_hooks(machine.home / ".copilot", launcher)), advice, is_editor=True)
