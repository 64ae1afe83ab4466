"""iFlow CLI."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.gemini_cli import GeminiCli


class Iflow(Agent):
    name = "iflow"
    label = "iFlow"
    tools = GeminiCli.tools

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.home / ".iflow"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return iter(logs_below(os.path.join(root, "projects"), root, ".jsonl", depth=1))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["iflow", "--resume", session_id]


AGENT = Iflow()
