"""Cline, and Roo Code and Kilo Code, which began as forks of it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, database_at, log_at, logs_below
from backstory.agents.base.editors import VS_CODE, WINDSURF, user_folders
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.opencode import OpenCode

UI_LOG, API_LOG = "ui_messages.json", "api_conversation_history.json"
# With the prefix of the fork's settings.
EXTENSIONS = {
    "saoudrizwan.claude-dev": "",
    "rooveterinaryinc.roo-cline": "roo-cline",
    "kilocode.kilo-code": "kilo-code",
}
_SESSIONS_VARIABLE = "CLINE_SESSION_DATA_DIR"


class Cline(Agent):
    name = "cline"
    label = "Cline, Roo Code, Kilo Code"
    folder_variables = r"CLINE_\w*(HOME|DIR)"
    tools = ToolNames(
        OpenCode.tools,
        shell="execute_command run_commands",
        read="read_file read_files",
        edit="appliedDiff apply_diff editedExistingFile editor insert_content replace_in_file search_and_replace",
        write="newFileCreated write_to_file",
        delete="fileDeleted",
        patch="apply_patch",
        search="""list_code_definition_names list_files listFilesRecursive listFilesTopLevel search_codebase
            search_files""",
        plan="update_todo_list",
        delegate="new_task spawn_agent use_subagents",
    )

    def roots(self, machine: Machine) -> list[Path]:
        """A root is an editor's `User` folder, one that holds `tasks`, `sessions` or `kilo.db`, or `sessions`."""
        moved = machine.environment.get("CLINE_DATA_DIR")
        data = machine.folder("CLINE_DATA_DIR", "") if moved else machine.folder("CLINE_DIR", ".cline") / "data"
        roots = [data, machine.folder("XDG_DATA_HOME", ".local/share") / "kilo"]
        if machine.environment.get(_SESSIONS_VARIABLE):
            roots.append(machine.folder(_SESSIONS_VARIABLE, ""))
        return roots + user_folders(machine, *VS_CODE, "Cursor", *WINDSURF)

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        present = children(root)
        if present and {"globalStorage", "tasks", "sessions", "kilo.db"}.isdisjoint(child.name for child in present):
            yield from _sessions(root, root)
        for child in present:
            if child.name == "globalStorage":
                for extension in children(child.path):
                    if extension.name.lower() in EXTENSIONS:
                        for storage in {extension.path, *_custom_storage(root, extension.name.lower())}:
                            yield from _tasks(os.path.join(storage, "tasks"), root)
            elif child.name == "tasks":
                yield from _tasks(child.path, root)
            elif child.name == "sessions":
                yield from _sessions(child.path, root)
            elif child.name == "kilo.db":
                yield from filter(None, [database_at(child.path, root)])

    def resume(self, session_id: str, log_path: str) -> list[str] | None:
        if log_path.endswith(".db"):
            return ["kilo", "--session", session_id]
        return ["cline", "--id", session_id] if log_path.endswith(".messages.json") else None


def _tasks(folder: str, root: str) -> Iterator[Log]:
    for task in children(folder):
        shown, sent, about = (os.path.join(task.path, name) for name in (UI_LOG, API_LOG, "history_item.json"))
        if log := log_at(shown, root):
            yield log.along_with(sent, about)
        elif log := log_at(sent, root):
            yield log.along_with(about)


def _sessions(folder: str, root: str) -> Iterator[Log]:
    for log in logs_below(folder, root, ".messages.json", depth=1):
        yield log.along_with(log.path.removesuffix(".messages.json") + ".json")


def _custom_storage(user_folder: str, extension: str) -> list[str]:
    """The other folder, if any, in which the editor's settings tell Roo or Kilo to keep tasks."""
    if not EXTENSIONS[extension]:
        return []
    key = f"{EXTENSIONS[extension]}.customStoragePath"
    with suppress(OSError, ValueError):
        text = Path(user_folder, "settings.json").read_text("utf-8", "replace")
        if key not in text:
            return []
        from backstory.agents.base.wiring import jsonc  # seldom needed, and every command loads this module

        path = jsonc.get(text, [key])
        if path and isinstance(path, str):
            return [path]
    return []


AGENT = Cline()
