"""Codex's tool calls: the outcome is in the output's text.

In code mode one call holds a script that calls the real tools. Newer logs list what it ran in `item_completed` events.
Older ones have an event only for each patch, so their commands are read from the script.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import DecodeError, Struct

from backstory.agents.base.folders import uri_path
from backstory.agents.base.patches import diff_edits
from backstory.agents.base.records import Call, Edit, Entry
from backstory.agents.base.tools import command_line, exit_status, note_shell_edits, set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import arguments, decode, text_of
from backstory.agents.codex.format import Item
from backstory.core.paths import absolute

CODE_MODE_TOOL = "exec"  # its input is JavaScript that calls the real tools
_SCRIPT_COMPLETED = "Script completed"

_JS_STRING = r'"(?>(?:[^"\\]|\\.)*)"'
_SCRIPT_COMMAND = re.compile(
    rf'tools\.exec_command\(\{{\s*"?cmd"?:\s*({_JS_STRING})(?:,\s*"?workdir"?:\s*({_JS_STRING}))?'
)
_SCRIPT_POLL = re.compile(r'tools\.write_stdin\(\{\s*"?session_id"?:\s*(\d+)(,\s*"?chars"?:\s*"[^"])?')
_SCRIPT_RUNNING = re.compile(r"Script running with cell ID (\w+)")

# Some versions put the command, which may have many lines, in front of these.
_FORM = re.compile(
    r"(?m)^(?:(?:Chunk ID:|Wall time:|Exit code:|Process (?:exited|running)|Original token count:|Total output lines:)"
    r" .*\n){1,6}Output:\n?"
)
_RUNNING = re.compile(r"Process running with session ID (\d+)")
_FAILURES = (
    "apply_patch verification failed",
    "Script failed",
    "aborted",
    "failed",
    "error",
    "Error",
    "exec_command f",
)
_PRINTS_ONE_FILE = re.compile(
    r"""(?:cat|nl|head|tail|sed -n)(?: +(?:-\w+|'?[\d,$]+p?'?))* +(?:'([^']+)'|([^\s|;&<>'"$*]+)) *(?:$|\|)"""
)


def note_reads(call: Call, cwd: str) -> None:
    """Note the file that a command prints, since Codex has no tool for reading."""
    if printed := _PRINTS_ONE_FILE.match(call.command):
        call.reads = (absolute(printed[1] or printed[2], cwd),)


class Poll(Struct):
    """A call that asks a running command for more output."""

    process: str
    types: bool  # it also sends keys, so what comes back answers those


class _Output(NamedTuple):
    text: str
    status: int | None = None
    process: str = ""  # the id of a command or a script that is still running
    ends_script: bool = False


def poll_of(name: str, given: Any) -> Poll | None:
    if name == CODE_MODE_TOOL and isinstance(given, str):
        polled = None if "exec_command" in given else _SCRIPT_POLL.search(given)
        return Poll(polled[1], bool(polled[2])) if polled else None
    if name == "write_stdin" and isinstance(given, dict):
        return Poll(str(given.get("session_id")), bool(given.get("chars")))
    if name == "wait" and isinstance(given, dict) and "cell_id" in given:
        return Poll(f"cell {given['cell_id']}", types=False)
    return None


def record_output(transcript: Transcript, call_id: str, output: Any, time: int, poll: Poll | None) -> None:
    """Answer a call. What a poll brings belongs to the command that it polls."""
    call, result = transcript.awaiting(call_id), _joined(output)
    running = transcript.awaiting(_process_id(poll.process)) if poll else None
    if poll and running and (result.process or result.status is not None or result.ends_script):
        _go_on(transcript, running, result, poll, time)
        transcript.result(call_id, result.text if poll.types else "", True, time)
        return
    text, is_from_script = result.text, call is not None and _note_stated_commands(transcript, call)
    if call and call.ok is not None and not is_from_script:
        ok: bool | None = call.ok
        text = text if call.output in text else f"{text}\n{call.output}"
    elif result.status is not None:
        ok = not result.status
    elif text.startswith(_FAILURES):
        ok = False
    else:  # a script that printed only a command's output hid its status
        ok = None if result.process or is_from_script else True
    transcript.result(call_id, _with_status(text, result.status), ok, time)
    if call and call.command and result.process and ok is None:
        transcript.keep_awaiting(call, _process_id(result.process))


def _go_on(transcript: Transcript, running: Call, result: _Output, poll: Poll, time: int) -> None:
    """Give a running command what a poll brought. It may end, or go on under another id."""
    text = running.output if poll.types else running.output + result.text
    is_unknown = result.status is None or (poll.types and result.status)  # the keys may have been Ctrl-C
    ok = running.ok if is_unknown else not result.status
    transcript.result(running.awaiting, _with_status(text, result.status), ok, time)
    if result.process and result.status is None:
        transcript.keep_awaiting(running, _process_id(result.process))


def _note_stated_commands(transcript: Transcript, call: Call) -> bool:
    """Give a script's call the commands that it spells out, unless the log told what ran. Returns whether it did."""
    if call.name != CODE_MODE_TOOL or call.command:
        return False
    script = next(entry.text for entry in reversed(transcript.entries) if entry.call is call)
    for stated, folder in _SCRIPT_COMMAND.findall(script):
        with suppress(DecodeError):  # an escape that JavaScript has and JSON lacks
            _add_command(call, decode(stated), absolute(decode(folder or '"."'), transcript.head.cwd))
    note_reads(call, transcript.head.cwd)
    return bool(call.command)


def _add_command(call: Call, command: str, cwd: str) -> None:
    call.kind = "shell"
    call.command = f"{call.command}\n{command}".strip()
    note_shell_edits(call, command, cwd)


def _process_id(process: str) -> str:
    return f"process {process}"


def _with_status(text: str, status: int | None) -> str:
    return f"Exit code {status}\n{text}" if status else text


def _joined(output: Any) -> _Output:
    pieces = [_unwrapped(text_of(piece)) for piece in (output if isinstance(output, list) else [output])]
    return _Output(
        "\n".join(piece.text for piece in pieces if piece.text),
        max((piece.status for piece in pieces if piece.status is not None), key=abs, default=None),
        next((piece.process for piece in pieces if piece.process), ""),
        any(piece.ends_script for piece in pieces),
    )


def _unwrapped(text: str) -> _Output:
    """A piece of output, without the JSON or the form that Codex puts around it."""
    if text.startswith("{") and isinstance(wrapper := arguments(text), dict) and isinstance(wrapper.get("output"), str):
        status = (wrapper.get("metadata") or wrapper).get("exit_code")
        if isinstance(status, int):
            return _Output(wrapper["output"], status)
        return _Output(wrapper["output"], process=str(wrapper.get("session_id") or ""))
    if text.startswith(_SCRIPT_COMPLETED):
        return _Output(text.partition("Output:")[2].removeprefix("\n"), ends_script=True)
    if cell := _SCRIPT_RUNNING.match(text):
        return _Output(text.partition("Output:")[2].removeprefix("\n"), process=f"cell {cell[1]}")
    form = _FORM.search(text) if text.startswith("Command: ") else _FORM.match(text)
    if form:
        running = _RUNNING.search(form[0])
        return _Output(text[form.end() :], exit_status(form[0]), running[1] if running else "")
    preamble, has_output, _ = text[:400].partition("Output:")
    status = exit_status(preamble) if has_output or text.startswith("Exit code") else None
    return _Output(text, status, ends_script=text.startswith("Script failed"))


def record_item(transcript: Transcript, item: Item) -> None:
    """Tell the running script's call what the script did. Direct calls say it themselves."""
    if item.type not in ("CommandExecution", "FileChange") or not (found := _running_script(transcript)):
        return
    entry, call = found
    cwd = transcript.head.cwd
    if item.type == "CommandExecution":
        command = command_line(item.command)
        if not (call.awaiting.startswith(_process_id("")) and command in call.command):  # read from the script already
            _add_command(call, command, uri_path(item.cwd) or cwd)
        call.output = f"{call.output}\n{item.aggregated_output or ''}".strip()
        read = (text_of(part.get("path")) for part in item.parsed_cmd or () if part.get("type") == "read")
        call.reads += tuple(absolute(path, cwd) for path in read if path)
        call.ok = call.ok is not False and not item.exit_code
    elif item.status in ("completed", None):
        call.kind = "shell" if call.command else "edit"
        edits = [edit for edit in _changes(item.changes) if edit not in call.edits]  # both kinds of event may tell it
        set_edits(call, [*call.edits, *edits], cwd)
        # The script has the same text, but escaped, where search cannot find it.
        entry.text += "".join(f"\n{os.path.basename(edit.path)}:\n{edit.new}" for edit in edits)
        call.ok = call.ok is not False
    else:
        call.ok = False


def _running_script(transcript: Transcript) -> tuple[Entry, Call] | None:
    for entry in reversed(transcript.entries):
        if entry.role == "user":
            break
        if entry.call and entry.call.awaiting and entry.call.name == CODE_MODE_TOOL:
            return entry, entry.call
    return None


def _changes(changes: dict[str, dict[str, Any]]) -> Iterator[Edit]:
    for path, change in changes.items():
        if change.get("type") == "add":
            yield Edit(path, new=text_of(change.get("content")), kind="write")
        elif change.get("type") == "delete":
            yield Edit(path, kind="delete")
        else:
            yield from diff_edits(path, text_of(change.get("unified_diff")), text_of(change.get("move_path")))
