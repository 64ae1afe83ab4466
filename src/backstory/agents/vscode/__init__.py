"""Copilot Chat in VS Code."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, logs_below
from backstory.agents.base.editors import VS_CODE, user_folders
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames

_WITHOUT_WORKSPACE = ("emptyWindowChatSessions", "transferredChatSessions")


class VsCode(Agent):
    name = "vscode"
    label = "VS Code Copilot"
    counts_tokens = False
    folder_variables = "VSCODE_(APPDATA|PORTABLE)"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="run_in_terminal",
        read="copilot_readFile read_file",
        edit="insert_edit_into_file multi_replace_string_in_file replace_string_in_file",
        write="create_file",
        patch="apply_patch",
        search="fetch_webpage file_search grep_search list_dir semantic_search",
        plan="manage_todo_list",
        delegate="runSubagent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return user_folders(machine, *VS_CODE)

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        if not os.path.isdir(root):
            return
        workspaces = children(os.path.join(root, "workspaceStorage"))
        folders = [os.path.join(workspace.path, "chatSessions") for workspace in workspaces]
        folders += [os.path.join(root, "globalStorage", name) for name in _WITHOUT_WORKSPACE]
        for folder in folders:
            found = {log.path: log for log in logs_below(folder, root, (".json", ".jsonl"), depth=0)}
            yield from (log for path, log in found.items() if path + "l" not in found)  # the patch log is the newer


AGENT = VsCode()
