"""Cognition's Devin CLI. Devin's desktop app runs it too."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, database_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Devin(Agent):
    name = "devin"
    label = "Devin CLI"
    tools = ToolNames(COMMON_TOOLS, shell="exec", search="find_file_by_name", delegate="run_subagent")

    def roots(self, machine: Machine) -> list[Path]:
        if machine.platform == "win32":
            return [machine.folder("APPDATA", "AppData/Roaming") / "devin/cli"]
        shared = machine.folder("XDG_DATA_HOME", ".local/share") / "devin/cli"
        if machine.platform == "darwin":
            return [shared, machine.home / "Library/Application Support/devin/cli"]
        return [shared]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return filter(None, [database_at(os.path.join(root, "sessions.db"), root)])

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["devin", "--resume", session_id]


AGENT = Devin()
