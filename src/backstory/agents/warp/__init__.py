"""The agent in the Warp terminal."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, database_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames

_MAC_FOLDER = "Library/Application Support/dev.warp.Warp-Stable"


class Warp(Agent):
    name = "warp"
    label = "Warp"
    counts_tokens = False
    tools = ToolNames(
        COMMON_TOOLS,
        edit="apply_file_diffs",
        search="file_glob search_codebase",
        propose="suggest_plan",
        delegate="start_agent subagent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        if machine.platform == "darwin":
            return [
                machine.home / "Library/Group Containers/2BBY89MBSN.dev.warp" / _MAC_FOLDER,
                machine.home / _MAC_FOLDER,
            ]
        if machine.platform == "win32":
            return [machine.folder("LOCALAPPDATA", "AppData/Local") / "warp/Warp/data"]
        return [machine.folder("XDG_STATE_HOME", ".local/state") / "warp-terminal"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return filter(None, [database_at(os.path.join(root, "warp.sqlite"), root)])


AGENT = Warp()
