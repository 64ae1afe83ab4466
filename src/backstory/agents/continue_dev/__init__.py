"""Continue: the editor extensions and the CLI share one folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Continue(Agent):
    name = "continue"
    label = "Continue"
    counts_tokens = False
    folder_variables = "CONTINUE_GLOBAL_DIR"
    tools = ToolNames(
        COMMON_TOOLS,
        read="read_file_range",
        edit="edit_existing_file single_find_and_replace",
        write="create_new_file",
        search="codebase Fetch fetch_url_content file_glob_search List Search search_web",
        plan="Checklist",
        delegate="Subagent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("CONTINUE_GLOBAL_DIR", ".continue")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return iter(logs_below(os.path.join(root, "sessions"), root, ".json", depth=0, skip=("sessions.json",)))


AGENT = Continue()
