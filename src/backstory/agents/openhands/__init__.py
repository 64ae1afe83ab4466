"""The OpenHands CLI."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_in_folders
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class OpenHands(Agent):
    name = "openhands"
    label = "OpenHands"
    folder_variables = r"OPENHANDS_\w*DIR"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="execute_bash",
        edit="file_editor planning_file_editor",
        plan="task_tracker",
        delegate="delegate",
    )

    def roots(self, machine: Machine) -> list[Path]:
        """A root is a conversations folder."""
        if machine.environment.get("OPENHANDS_CONVERSATIONS_DIR"):
            return [machine.folder("OPENHANDS_CONVERSATIONS_DIR", "")]
        return [machine.folder("OPENHANDS_PERSISTENCE_DIR", ".openhands") / "conversations"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        # A log is a folder of events, which changes when one is added. The state beside it has the usage.
        return logs_in_folders(root, root, "events", "base_state.json", nested="subagents")

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["openhands", "--resume", session_id]


AGENT = OpenHands()
