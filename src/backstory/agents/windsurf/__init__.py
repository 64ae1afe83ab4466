"""Windsurf's Cascade. Its own conversations are encrypted, so only side sources can be read."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, logs_below
from backstory.agents.base.editors import WINDSURF, user_folders, workspace_databases
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Windsurf(Agent):
    name = "windsurf"
    label = "Windsurf"
    counts_tokens = False
    tools = ToolNames(
        COMMON_TOOLS,
        shell="run_command",
        read="view_file",
        write="code_action",
        search="find grep_search list_directory read_url_content search_web",
    )

    def roots(self, machine: Machine) -> list[Path]:
        folders = (".windsurf/transcripts", ".engram/cache/windsurf", ".codeium/windsurf/cascade")
        return [*(machine.home / folder for folder in folders), *user_folders(machine, *WINDSURF)]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        if os.path.basename(root) == "User":
            yield from workspace_databases(root)
            return
        yield from logs_below(root, root, ".jsonl", depth=0)
        if encrypted := sum(child.name.endswith(".pb") for child in children(root)):
            yield Log(root, root, 0, 0, str(encrypted))  # one log for them all, so that they are reported once


AGENT = Windsurf()
