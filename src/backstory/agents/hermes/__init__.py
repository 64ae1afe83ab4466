"""Nous Research's Hermes Agent."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, database_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Hermes(Agent):
    name = "hermes"
    label = "Hermes"
    counts_tokens = False
    folder_variables = "HERMES_HOME"
    tools = ToolNames(
        COMMON_TOOLS,
        edit="patch",
        search="search_files web_extract",
        plan="todo",
        delegate="delegate_task",
        question="clarify",
    )

    def roots(self, machine: Machine) -> list[Path]:
        if machine.platform == "win32" and not machine.environment.get("HERMES_HOME"):
            return [machine.folder("LOCALAPPDATA", "AppData/Local") / "hermes"]
        return [machine.folder("HERMES_HOME", ".hermes")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        folders = [root, *(profile.path for profile in children(os.path.join(root, "profiles")))]
        return filter(None, (database_at(os.path.join(folder, "state.db"), root) for folder in folders))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        folder = Path(log_path).parent
        profile = ["--profile", folder.name] if folder.parent.name == "profiles" else []
        return ["hermes", *profile, "--resume", session_id]


AGENT = Hermes()
