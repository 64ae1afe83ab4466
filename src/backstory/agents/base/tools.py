"""What a tool call does: the command that it runs, and the files that it reads or edits.

The tool's name (`tool_names`) says which arguments to look at. Agents differ mostly in how they spell those.
"""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from backstory.agents.base.patches import PATCH_START, block_edits, diff_edits, patch_edits
from backstory.agents.base.records import Call, Edit
from backstory.agents.base.tool_names import COMMON_TOOLS, KIND_OF_ACTION, Action, ToolNames
from backstory.core import paths

_FILE_ACTIONS = ("read", "edit", "write", "delete")
# Some file tools do several things, chosen by a `command` argument.
_FILE_COMMANDS: dict[str, Action] = {"view": "read", "create": "write", "write": "write"}
_COMMAND_KEYS = ("command", "cmd", "CommandLine", "command_line")
_FOLDER_KEYS = ("workdir", "cwd", "Cwd", "directory", "dir_path")
_PATH_KEYS = (
    *("file_path", "filePath", "path", "absolute_path", "notebook_path", "absolutePath", "AbsolutePath"),
    *("target_file", "targetFile", "TargetFile", "relativeWorkspacePath", "filepath"),
)
_PATH_LIST_KEYS = ("files", "paths", "operations", "batchFiles")
_CHANGE_LIST_KEYS = ("edits", "edit", "replacements", "ReplacementChunks")
_OLD_KEYS = ("old_string", "oldString", "old_str", "oldStr", "old_text", "oldText", "old", "oldValue", "TargetContent")
_NEW_KEYS = (
    *("new_string", "newString", "new_str", "newStr", "new_text", "newText", "new", "newValue", "new_source"),
    *("ReplacementContent", "code_edit", "changes", "code", "content"),
)
_CONTENT_KEYS = ("content", "contents", "file_text", "text", "CodeContent", "new_content")
_PATCH_KEYS = ("patchText", "patch", "input")

_absolute = lru_cache(maxsize=4096)(paths.absolute)  # a session comes back to the same few files

_MAY_WRITE = re.compile(r"<<|>(?!&| ?/dev/)|tee |apply_?patch| -[Eruz0-9p]*i| --in-place")
_POWERSHELL_FILES = re.compile(r"-[Cc]ontent\b|[Oo]ut-[Ff]ile|File\]::|New-Item|'@\s*>")
_NOT_WRITTEN = re.compile(
    r"(?im)^\S*(?:sh|tee|mkdir|cd|eval\))\b.*: (?:no such file|permission|operation not|read-only|can)"
)
_EXIT_STATUS = re.compile(r"(?i)\bexit(?:ed with)?[ _](?:code|status)\"?:? ?(-?\d{1,10})\b")


def describe(name: str, given: Any, cwd: str, tools: ToolNames = COMMON_TOOLS) -> Call:
    """A call with its kind, and with the command, reads or edits that its arguments (`given`) state."""
    fields = given if isinstance(given, dict) else {}
    action = tools.action(name)
    if action in _FILE_ACTIONS and isinstance(chosen := fields.get("command"), str):
        action = _FILE_COMMANDS.get(chosen, "edit")
    call = Call(name, kind=KIND_OF_ACTION[action])
    if action == "shell":
        call.command = _command(fields, given)
        note_shell_edits(call, call.command, _absolute(_first(fields, _FOLDER_KEYS) or cwd, cwd))
    elif action == "patch":
        set_edits(call, patch_edits(given if isinstance(given, str) else _first(fields, _PATCH_KEYS)), cwd)
    elif action == "read":
        call.reads = tuple([_absolute(path, cwd) for path in _paths(fields)])
    elif action in _FILE_ACTIONS:
        set_edits(call, _file_edits(action, fields), cwd)
    return call


def set_edits(call: Call, edits: Iterator[Edit] | list[Edit], cwd: str) -> None:
    """Give a call these edits, with their paths made absolute."""
    call.edits = tuple(edits)
    for edit in call.edits:
        edit.path = _absolute(edit.path, cwd)
        if edit.moved_to:
            edit.moved_to = _absolute(edit.moved_to, cwd)


def note_shell_edits(call: Call, command: str, cwd: str) -> None:
    """Add to a call the edits that a shell command spells out, and the files that PowerShell reads."""
    if _POWERSHELL_FILES.search(command):
        from backstory.agents.base.shell.powershell import file_use

        used = file_use(command, cwd)
        if used.reads or used.edits:
            call.reads = (*call.reads, *used.reads)
            set_edits(call, [*call.edits, *used.edits], cwd)
            return
    if not _MAY_WRITE.search(command):
        return
    from backstory.agents.base.shell.edits import shell_edits  # slow to load, and a search has no use for it

    edits = list(shell_edits(command, cwd))
    if not edits and PATCH_START in command and "apply_patch" in command:  # in another shell's syntax
        edits = list(patch_edits(command))
    set_edits(call, [*call.edits, *edits], cwd)


def edits_made(call: Call) -> tuple[Edit, ...]:
    """The edits that took effect. Of a failed command, those before the step that failed."""
    if call.ok is not False or not call.edits:
        return call.edits
    if not exit_status(call.output[:400]) or _NOT_WRITTEN.search(call.output):  # without a status, it never ran
        return ()
    from backstory.agents.base.shell.edits import written_before_failing

    written = written_before_failing(call.command)
    return tuple(edit for edit in call.edits if edit.new in written)


def command_line(command: Any) -> str:
    """A command given as a string or as words, without a `bash -lc` wrapper."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = list(map(str, command))
    return words[-1] if len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command") else shlex.join(words)


def exit_status(text: str) -> int | None:
    """The exit status that a text states. Pass only the agent's part of a result: the output may name one too."""
    found = _EXIT_STATUS.search(text)
    return int(found[1]) if found else None


def _command(fields: dict[str, Any], given: Any) -> str:
    if "commands" in fields and isinstance(several := fields["commands"], list):
        return "\n".join([_command(one if isinstance(one, dict) else {}, one) for one in several])
    command = _first(fields, _COMMAND_KEYS) or command_line(_listed(fields, _COMMAND_KEYS) or given)
    words = fields.get("args")
    return f"{command} {shlex.join(map(str, words))}" if words and isinstance(words, list) else command


def _paths(fields: dict[str, Any]) -> list[str]:
    if path := _first(fields, _PATH_KEYS):
        return [path]
    listed = _listed(fields, _PATH_LIST_KEYS)
    found = [_first(item, _PATH_KEYS) if isinstance(item, dict) else item for item in listed]
    return [path for path in found if path and isinstance(path, str)]


def _file_edits(action: Action, fields: dict[str, Any]) -> list[Edit]:
    path = _first(fields, _PATH_KEYS)
    if action == "edit" and path and (old := _first(fields, _OLD_KEYS)):
        return [Edit(path, old, _first(fields, _NEW_KEYS))]
    if action == "delete":
        edits = [Edit(path, kind="delete")]
    elif action == "write" and fields.get("mode") != "append":
        edits = [Edit(path, new=_first(fields, _CONTENT_KEYS), kind="write")]
    else:
        edits = _stated_changes(path, fields)
    return [edit for edit in edits if edit.path]


def _stated_changes(path: str, fields: dict[str, Any]) -> list[Edit]:
    """The edits in a unified diff, in SEARCH/REPLACE blocks or in a list of changes."""
    diff = _first(fields, ("diff", "content"))
    if "\n@@" in f"\n{diff}" and " SEARCH" not in diff:
        return list(diff_edits(path, diff))
    if blocks := block_edits(path, diff):
        return blocks
    changes = [change for change in _listed(fields, _CHANGE_LIST_KEYS) if isinstance(change, dict)] or [fields]
    return [
        Edit(path or _first(change, _PATH_KEYS), _first(change, _OLD_KEYS), _first(change, _NEW_KEYS))
        for change in changes
    ]


def _listed(fields: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    for key in keys:
        if key in fields and (found := fields[key]):
            return found if isinstance(found, list) else [found]
    return []


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in fields and isinstance(found := fields[key], str):
            return found
    return ""
