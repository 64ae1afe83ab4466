"""What a tool's name says about its calls. Each agent lists its own names in `Agent.tools`."""

import re
from functools import lru_cache
from typing import Literal

from backstory.agents.base.records import Call, Kind

# Finer than a call's kind, since each way of changing a file takes other arguments.
Action = Literal[
    "shell", "read", "edit", "write", "delete", "patch", "search", "plan", "propose", "delegate", "question", "other"
]

KIND_OF_ACTION: dict[Action, Kind] = {
    "shell": "shell",
    "read": "read",
    "edit": "edit",
    "write": "edit",
    "delete": "edit",
    "patch": "edit",
    "search": "search",
    "plan": "plan",
    "propose": "other",  # puts a written plan before the user
    "delegate": "delegate",
    "question": "question",
    "other": "other",
}


class ToolNames:
    """Names, between spaces, by what the tool does. Letter case, punctuation and a `_v2` suffix are ignored.

    The names of `inherited` tables count too, unless this one gives them another meaning.
    """

    def __init__(
        self,
        *inherited: "ToolNames",
        shell: str = "",
        read: str = "",
        edit: str = "",
        write: str = "",
        delete: str = "",
        patch: str = "",
        search: str = "",
        plan: str = "",
        propose: str = "",
        delegate: str = "",
        question: str = "",
    ) -> None:
        listed: dict[Action, str] = {
            "shell": shell,
            "read": read,
            "edit": edit,
            "write": write,
            "delete": delete,
            "patch": patch,
            "search": search,
            "plan": plan,
            "propose": propose,
            "delegate": delegate,
            "question": question,
        }
        self._actions: dict[str, Action] = {}
        for table in inherited:
            self._actions.update(table._actions)
        for action, names in listed.items():
            self._actions.update(dict.fromkeys(map(_plain, names.split()), action))

    def action(self, name: str) -> Action:
        return self._actions.get(_plain(name), "other")

    def kind(self, name: str) -> Kind:
        return KIND_OF_ACTION[self.action(name)]

    def kind_of_call(self, call: Call) -> Kind:
        """The kind of a finished call. What it did decides where one tool does several things."""
        kind = self.kind(call.name)
        if kind not in ("edit", "other"):
            return kind
        if call.command:
            return "shell"
        if call.edits:
            return "edit"
        return "read" if call.reads else kind


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"_v2$|[^a-z]", "", name.lower())


# Spellings that several agents share. Agents rename their tools often, and mostly to one of these.
COMMON_TOOLS = ToolNames(
    shell="""bash exec_command execute execute_command powershell run_command run_shell_command run_terminal_command
        shell shell_command terminal""",
    read="read read_file read_files read_many_files read_multiple_files view view_file",
    edit="""edit edit_file editor multi_edit notebook_edit replace replace_in_file search_and_replace search_replace
        str_replace str_replace_editor text_editor""",
    write="create create_file write write_file write_to_file",
    delete="delete delete_file",
    patch="apply_patch patch",
    search="codebase_search file_search find glob grep grep_search list_dir list_directory ls web_fetch web_search",
    plan="todo_write update_plan update_todo_list write_todos",
    propose="create_plan exit_plan_mode exit_spec_mode",
    delegate="agent spawn_agent task",
    question="ask_question ask_user ask_user_question",
)
