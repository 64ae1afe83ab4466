"""Qoder: the CLI, QoderWork and the IDE."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.claude_code import ClaudeCode


class Qoder(Agent):
    name = "qoder"
    label = "Qoder"
    folder_variables = r"QODER_\w*(HOME|DIR)"
    tools = ToolNames(ClaudeCode.tools, shell="run_in_terminal")

    def roots(self, machine: Machine) -> list[Path]:
        in_editor = [folder / "SharedClientCache/cli" for folder in machine.app_folders("Qoder")]
        return [machine.folder("QODER_CONFIG_DIR", ".qoder"), machine.home / ".qoderwork", *in_editor]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return iter(logs_below(os.path.join(root, "projects"), root, ".jsonl", depth=3, skip=("compression-v2",)))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["qodercli", "--resume", session_id]


AGENT = Qoder()
