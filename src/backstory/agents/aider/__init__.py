"""Aider, which keeps its history in each project and has no list of them."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, log_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames

HISTORY_FILE = ".aider.chat.history.md"
_VARIABLE = "AIDER_CHAT_HISTORY_FILE"


class Aider(Agent):
    name = "aider"
    label = "Aider"
    folder_variables = "AIDER_CHAT_HISTORY_FILE"
    logs_in_projects = True
    tools = ToolNames(COMMON_TOOLS, edit="edit")

    def roots(self, machine: Machine) -> list[Path]:
        """A root is a project or a history file. The home folder stands for every known project too."""
        named = machine.environment.get(_VARIABLE, "")
        return [machine.home, *([Path(named)] if os.path.isabs(named) else [])]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        if os.path.isfile(root):
            yield from filter(None, [log_at(root, root)])
            return
        named = machine.environment.get(_VARIABLE, "")
        name = os.sep + (named if named and not os.path.isabs(named) else HISTORY_FILE)
        projects = {root, *(machine.project_folders if root == str(machine.home) else ())}
        for folder in _with_parents(projects):
            # Started below a repository's root, aider writes to the root.
            if os.access(folder + name, os.F_OK) and (folder in projects or os.path.exists(f"{folder}/.git")):
                yield from filter(None, [log_at(os.path.normpath(folder + name), root)])

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["aider", "--restore-chat-history"]  # every run in the file: one cannot be chosen


def _with_parents(folders: set[str]) -> set[str]:
    found: set[str] = set()
    for folder in filter(os.path.isabs, folders):
        while folder and folder not in found:
            found.add(folder)
            folder = folder.rpartition(os.sep)[0]
    return found


AGENT = Aider()
