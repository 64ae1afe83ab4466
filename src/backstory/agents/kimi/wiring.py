"""Backstory in the configuration of Kimi CLI and Kimi Code. What Kimi CLI's hooks print never reaches the model."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import Launcher, Server, Wiring
from backstory.agents.kimi import AGENT
from backstory.core.translation import tr


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    # The two share a program's name, so only their folders tell which is installed.
    pieces = [Server(folder / "mcp.json", launcher) for folder in AGENT.roots(machine) if folder.is_dir()]
    return Wiring(pieces, tr("It gets no briefing by itself: ask it to call get_context.")) if pieces else None
