"""Zed's built-in agent."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, database_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Zed(Agent):
    name = "zed"
    label = "Zed"
    counts_tokens = False
    tools = ToolNames(
        COMMON_TOOLS,
        shell="terminal",
        read="read_file",
        edit="edit_file",
        write="write_file",
        delete="delete_path",
        search="fetch find_path grep list_directory web_search",
        delegate="spawn_agent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        native, *others = machine.app_folders("Zed", data=True)
        if machine.platform in ("darwin", "win32"):
            return [native, *others]
        flatpak = machine.folder("FLATPAK_XDG_DATA_HOME", ".var/app/dev.zed.Zed/data")
        return [native.with_name("zed"), flatpak / "zed", *others]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        if log := database_at(os.path.join(root, "threads", "threads.db"), root):
            yield log


AGENT = Zed()
