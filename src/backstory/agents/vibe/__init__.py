"""Mistral Vibe."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, log_at, logs_in_folders
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Vibe(Agent):
    name = "vibe"
    label = "Mistral Vibe"
    counts_tokens = False
    folder_variables = "VIBE_HOME"
    tools = ToolNames(COMMON_TOOLS, shell="git_bash process.start", plan="todo", delegate="subagent.spawn")

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("VIBE_HOME", ".vibe")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        folder = os.path.join(root, "logs", "session")
        yield from logs_in_folders(folder, root, "messages.jsonl", "meta.json", nested="agents")
        for session in children(os.path.join(folder, "unified")):
            if log := log_at(os.path.join(session.path, "CURRENT"), root):
                yield log.along_with(os.path.join(session.path, "meta.json"))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["vibe", "--resume", session_id]


AGENT = Vibe()
