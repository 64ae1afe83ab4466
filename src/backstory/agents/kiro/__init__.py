"""Kiro: the CLI and the IDE."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, database_at, logs_below
from backstory.agents.base.editors import user_folders
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Kiro(Agent):
    name = "kiro"
    label = "Kiro"
    counts_tokens = False
    folder_variables = r"KIRO_\w*(HOME|DIR)"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="execute_bash execute_cmd execute_pwsh shell",
        read="fs_read read readFile readMultipleFiles",
        edit="strReplace",
        write="fs_write write",
        delete="deleteFile",
        search="fileSearch glob grep grepSearch listDirectory",
        plan="todo_list",
        delegate="use_subagent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        in_editor = [folder / "globalStorage/kiro.kiroagent" for folder in user_folders(machine, "Kiro")]
        return [machine.folder("KIRO_HOME", ".kiro"), *machine.app_folders("kiro-cli", data=True), *in_editor]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for child in children(root):
            if child.name == "sessions":
                yield from logs_below(child.path, root, ".jsonl", depth=2)
            elif child.name == "workspace-sessions":
                yield from logs_below(child.path, root, ".json", depth=1, skip=("sessions.json",))
            elif child.name == "data.sqlite3" and (log := database_at(child.path, root)):
                yield log

    def resume(self, session_id: str, log_path: str) -> list[str] | None:
        in_editor = log_path.endswith(("messages.jsonl", ".json"))
        return None if in_editor else ["kiro-cli", "chat", "--resume-id", session_id]


AGENT = Kiro()
