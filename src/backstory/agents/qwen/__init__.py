"""Qwen Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, logs_below
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.gemini_cli import GeminiCli
from backstory.agents.qwen.hooks import QwenDialect


class Qwen(Agent):
    name = "qwen"
    label = "Qwen Code"
    session_variable = "QWEN_CODE_SESSION_ID"
    folder_variables = r"QWEN_\w*(HOME|DIR)"
    hook_dialect = QwenDialect()
    tools = ToolNames(GeminiCli.tools, edit="edit", plan="todo_write", delegate="agent task")

    def roots(self, machine: Machine) -> list[Path]:
        moved = machine.environment.get("QWEN_RUNTIME_DIR")
        return [machine.folder("QWEN_RUNTIME_DIR" if moved else "QWEN_HOME", ".qwen")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for project in children(os.path.join(root, "projects")):
            for folder in ("chats", "subagents"):
                yield from logs_below(os.path.join(project.path, folder), root, ".jsonl", depth=1)
        for project in children(os.path.join(root, "tmp")):
            yield from logs_below(os.path.join(project.path, "chats"), root, ".json", depth=0)  # as Gemini CLI's

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["qwen", "--resume", session_id]


AGENT = Qwen()
