"""Amp. Releases since spring 2026 keep threads on a server, so only older ones are here."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Amp(Agent):
    name = "amp"
    label = "Amp"
    counts_tokens = False
    tools = ToolNames(
        COMMON_TOOLS,
        shell="Bash shell_command",
        read="Read",
        edit="edit_file",
        write="create_file",
        patch="apply_patch",
        search="Grep glob finder read_web_page",
        plan="todo_write",
        delegate="Task oracle librarian",
    )

    def roots(self, machine: Machine) -> list[Path]:
        usual = machine.home / ".local/share/amp"  # on macOS too
        return list(dict.fromkeys([usual, machine.folder("XDG_DATA_HOME", ".local/share") / "amp"]))

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return iter(logs_below(os.path.join(root, "threads"), root, ".json", depth=0))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["amp", "threads", "continue", session_id]


AGENT = Amp()
