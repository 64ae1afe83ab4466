"""xAI's Grok Build."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, log_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Grok(Agent):
    name = "grok"
    label = "Grok"
    counts_tokens = False
    folder_variables = "GROK_HOME"
    tools = ToolNames(COMMON_TOOLS, shell="run_terminal_cmd", delegate="spawn_subagent")

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("GROK_HOME", ".grok")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for project in children(os.path.join(root, "sessions")):
            for session in children(project.path):
                folder = session.path + os.sep
                if log := log_at(folder + "updates.jsonl", root) or log_at(folder + "chat_history.jsonl", root):
                    yield log.along_with(folder + "summary.json")

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["grok", "--resume", session_id]


AGENT = Grok()
