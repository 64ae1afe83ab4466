"""The OpenHands CLI."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, log_at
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
        return _conversations(root, root)

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["openhands", "--resume", session_id]


def _conversations(folder: str, root: str) -> Iterator[Log]:
    """A log is a folder of events, which changes when one is added. The state beside it has the usage."""
    for conversation in children(folder):
        if events := log_at(os.path.join(conversation.path, "events"), root):
            yield events.along_with(os.path.join(conversation.path, "base_state.json"))
            yield from _conversations(os.path.join(conversation.path, "subagents"), root)


AGENT = OpenHands()
