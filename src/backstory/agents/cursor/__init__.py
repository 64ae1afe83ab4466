"""Cursor: the editor and the CLI."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from backstory.agents.base.agent import Agent, Log, Machine, children, database_at, logs_below
from backstory.agents.base.editors import user_folders, workspace_databases
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames
from backstory.agents.cursor.hooks import CursorDialect

TRUST_FILE = ".workspace-trusted"  # names the folder


class Cursor(Agent):
    name = "cursor"
    label = "Cursor"
    entire_names = ("Cursor",)
    entire_folder = "projects/project/agent-transcripts"
    counts_tokens = False
    folder_variables = r"CURSOR_\w*(HOME|DIR)"
    workspace_variable = "WORKSPACE_FOLDER_PATHS"
    hook_dialect = CursorDialect()
    originator_word = "cursor"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="Shell run_terminal_cmd run_terminal_command",
        read="Read read_file",
        edit="StrReplace edit_file search_replace",
        write="Write",
        delete="Delete delete_file",
        patch="ApplyPatch",
        search="Glob Grep SemanticSearch codebase_search glob_file_search search",
        plan="TodoWrite",
        delegate="Task",
        question="AskQuestion",
    )

    def roots(self, machine: Machine) -> list[Path]:
        cli = [machine.home / ".cursor", machine.folder("CURSOR_CONFIG_DIR", ".cursor")]
        cli.append(machine.folder("XDG_CONFIG_HOME", ".config") / "cursor")
        return [*user_folders(machine, "Cursor"), *dict.fromkeys(cli)]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for child in children(root):
            if child.name == "globalStorage":
                yield from filter(None, [database_at(os.path.join(child.path, "state.vscdb"), root)])
            elif child.name == "workspaceStorage":
                yield from workspace_databases(root)
            elif child.name in ("chats", "acp-sessions"):
                for log in logs_below(child.path, root, "store.db", depth=2):
                    yield log.along_with(log.path + "-wal", os.path.join(os.path.dirname(log.path), "meta.json"))
            elif child.name == "projects":
                for project in children(child.path):
                    yield from _transcripts(project, root, machine)

    def resume(self, session_id: str, log_path: str) -> list[str] | None:
        return None if log_path.endswith(".vscdb") else ["cursor-agent", "--resume", session_id]


def folder_slug(folder: str) -> str:
    """A folder's name under `projects`, for comparing. Builds differ in which punctuation they keep, so none is."""
    return re.sub(r"[^a-z0-9]+", "-", folder.lower()).strip("-")


def _transcripts(project: os.DirEntry[str], root: str, machine: Machine) -> list[Log]:
    """A project's transcripts. They do not name their folder, so they are read again once it becomes known."""
    logs = logs_below(os.path.join(project.path, "agent-transcripts"), root, (".jsonl", ".txt"), depth=2)
    if not logs or os.path.exists(os.path.join(project.path, TRUST_FILE)):
        return logs
    from backstory.agents.base.folders import folder_named  # it loads what readers need

    folder = folder_named(folder_slug(project.name), folder_slug, machine.project_folders)
    return [replace(log, stamp=f"{log.stamp} {bool(folder)}") for log in logs]


AGENT = Cursor()
