"""The pi coding agent."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames
from backstory.agents.base.wiring.hooks import FlatDialect


class Pi(Agent):
    name = "pi"
    label = "pi"
    entire_names = ("Pi",)
    folder_variables = r"PI_\w*(HOME|DIR)"
    hook_dialect = FlatDialect()
    tools = ToolNames(COMMON_TOOLS, shell="bash", read="read", edit="edit", write="write", search="find grep ls")

    def roots(self, machine: Machine) -> list[Path]:
        """A root is a sessions folder."""
        if machine.environment.get("PI_CODING_AGENT_SESSION_DIR"):
            return [machine.folder("PI_CODING_AGENT_SESSION_DIR", "")]
        return [machine.folder("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return iter(logs_below(root, root, ".jsonl", depth=1))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["pi", "--session", log_path]


AGENT = Pi()
