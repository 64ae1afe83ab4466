"""Charm's Crush, which keeps a database in each project."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, database_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames
from backstory.agents.base.values import dig, json_file, objects, text_at


class Crush(Agent):
    name = "crush"
    label = "Crush"
    counts_tokens = False
    folder_variables = "CRUSH_GLOBAL_DATA"
    logs_in_projects = True
    tools = ToolNames(
        COMMON_TOOLS,
        shell="bash",
        read="view",
        edit="edit multiedit",
        write="write",
        search="fetch glob grep ls sourcegraph",
        plan="todos",
        delegate="agent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        """A root is the folder of `projects.json`, or a project's data folder."""
        if machine.environment.get("CRUSH_GLOBAL_DATA"):
            return [machine.folder("CRUSH_GLOBAL_DATA", "")]
        if machine.platform == "win32" and not machine.environment.get("XDG_DATA_HOME"):
            return [machine.folder("LOCALAPPDATA", "AppData/Local") / "crush"]
        return [machine.folder("XDG_DATA_HOME", ".local/share") / "crush"]  # on macOS too

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        if not os.path.isdir(root):
            return
        # The list misses projects that were last used with an old version.
        unlisted = [os.path.join(folder, ".crush") for folder in machine.project_folders if os.path.isabs(folder)]
        for data_folder in dict.fromkeys([root, *listed_projects(root), *unlisted]):
            if log := database_at(os.path.join(data_folder, "crush.db"), root):
                yield log

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["crush", "--session", session_id]


def listed_projects(root: str) -> dict[str, str]:
    """The folder of each project that Crush has run in, by its data folder."""
    found = {}
    for project in objects(dig(json_file(Path(root, "projects.json")), "projects")):
        folder, data_folder = text_at(project, "path"), text_at(project, "data_dir") or ".crush"
        if os.path.isabs(folder) and "\0" not in folder + data_folder:
            found[os.path.normpath(os.path.join(folder, data_folder))] = folder
    return found


AGENT = Crush()
