"""Command Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class CommandCode(Agent):
    name = "commandcode"
    label = "Command Code"
    counts_tokens = False
    tools = ToolNames(
        COMMON_TOOLS,
        shell="shell_command",
        read="read_file read_multiple_files",
        edit="edit_file",
        write="write_file",
        search="glob grep read_directory",
        plan="todo_write",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.home / ".commandcode"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        found = logs_below(os.path.join(root, "projects"), root, ".jsonl", depth=1)
        return (log for log in found if not log.path.endswith((".checkpoints.jsonl", ".prompts.jsonl")))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["commandcode", "--resume", session_id]


AGENT = CommandCode()
