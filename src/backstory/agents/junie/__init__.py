"""JetBrains's Junie."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, log_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Junie(Agent):
    name = "junie"
    label = "Junie"
    folder_variables = "JUNIE_HOME"
    tools = ToolNames(COMMON_TOOLS, read="ViewFiles", edit="FileChanges", search="Search", delegate="CustomAgent")

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("JUNIE_HOME", ".junie")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        sessions = children(os.path.join(root, "sessions"))
        return filter(None, (log_at(os.path.join(session.path, "events.jsonl"), root) for session in sessions))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["junie", "--session-id", session_id, "--resume"]


AGENT = Junie()
