"""oh-my-pi, a fork of pi."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.pi import Pi


class OhMyPi(Agent):
    name = "omp"
    label = "oh-my-pi"
    tools = ToolNames(Pi.tools, edit="ast_edit", search="ast_grep search", plan="todo", question="ask")

    def roots(self, machine: Machine) -> list[Path]:
        """A root is a sessions folder."""
        return [machine.home / ".omp/agent/sessions", machine.folder("XDG_DATA_HOME", ".local/share") / "omp/sessions"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return iter(logs_below(root, root, ".jsonl", depth=4, skip=("local",)))  # that one holds the agent's own files

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["omp", "--resume", log_path]


AGENT = OhMyPi()
