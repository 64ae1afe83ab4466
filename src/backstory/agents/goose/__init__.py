"""Block's goose."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Goose(Agent):
    name = "goose"
    label = "Goose"
    counts_tokens = False
    folder_variables = "GOOSE_PATH_ROOT"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="developer__shell",
        edit="developer__edit developer__text_editor",
        write="developer__write",
        plan="todo__todo_write",
        delegate="delegate subagent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        if machine.environment.get("GOOSE_PATH_ROOT"):
            return [machine.folder("GOOSE_PATH_ROOT", "") / "data"]
        if machine.platform == "win32":
            return [machine.folder("APPDATA", "AppData/Roaming") / "Block/goose/data"]
        return [machine.folder("XDG_DATA_HOME", ".local/share") / "goose"]  # on macOS too

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for log in logs_below(os.path.join(root, "sessions"), root, (".jsonl", "sessions.db"), depth=0):
            yield log.along_with(log.path + "-wal") if log.path.endswith(".db") else log

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["goose", "session", "--resume", "--session-id", session_id]


AGENT = Goose()
