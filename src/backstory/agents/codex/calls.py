"""Codex's tool calls: the outcome is in the output's text, and in code mode so is everything else."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from backstory.agents.base.folders import uri_path
from backstory.agents.base.patches import diff_edits
from backstory.agents.base.records import Call, Edit, Entry
from backstory.agents.base.tools import command_line, exit_status, note_shell_edits, set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import arguments, text_of
from backstory.agents.codex.format import Item
from backstory.core.paths import absolute

CODE_MODE_TOOL = "exec"  # its input is JavaScript that calls the real tools
_POLL_TOOL = "write_stdin"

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
    process: str = ""  # the id of a command that is still running


def poll_of(name: str, given: Any) -> Poll | None:
    if name != _POLL_TOOL or not isinstance(given, dict):
        return None
    return Poll(str(given.get("session_id")), bool(given.get("chars")))


def record_output(transcript: Transcript, call_id: str, output: Any, time: int, poll: Poll | None) -> None:
    """Answer a call. What a poll brings belongs to the command that it polls."""
    call = transcript.awaiting(call_id)
    pieces = [_unwrapped(text_of(piece)) for piece in (output if isinstance(output, list) else [output])]
    text = "\n".join(piece.text for piece in pieces)
    statuses = [piece.status for piece in pieces if piece.status is not None]
    status = max(statuses, key=abs, default=None)
    process = next((piece.process for piece in pieces if piece.process), "")
    if poll and (process or statuses) and (running := transcript.awaiting(_process_id(poll.process))):
        if not poll.types:
            running.output, text = running.output + text, ""
        if statuses:
            ended_well = None if poll.types and status else not status  # the keys may have been Ctrl-C
            transcript.result(running.awaiting, _with_status(running.output, status), ended_well, time)
        transcript.result(call_id, text, True, time)
        return
    if call and call.ok is not None:
        ok: bool | None = call.ok
        text = text if call.output in text else f"{text}\n{call.output}"
    elif statuses:
        ok = not status
    else:
        ok = None if process else not text.startswith(_FAILURES)
    transcript.result(call_id, _with_status(text, status), ok, time)
    if call and call.command and process and ok is None:
        transcript.keep_awaiting(call, _process_id(process))


def _process_id(process: str) -> str:
    return f"process {process}"


def _with_status(text: str, status: int | None) -> str:
    return f"Exit code {status}\n{text}" if status else text


def _unwrapped(text: str) -> _Output:
    """A piece of output, without the JSON or the form that Codex puts around it."""
    if text.startswith("{") and isinstance(wrapper := arguments(text), dict) and isinstance(wrapper.get("output"), str):
        status = (wrapper.get("metadata") or wrapper).get("exit_code")
        return _Output(wrapper["output"], status if isinstance(status, int) else None)
    form = _FORM.search(text) if text.startswith("Command: ") else _FORM.match(text)
    if form:
        running = _RUNNING.search(form[0])
        return _Output(text[form.end() :], exit_status(form[0]), running[1] if running else "")
    preamble, has_output, _ = text[:400].partition("Output:")
    return _Output(text, exit_status(preamble) if has_output or text.startswith("Exit code") else None)


def record_item(transcript: Transcript, item: Item) -> None:
    """Tell the running script's call what the script did. Direct calls say it themselves."""
    if item.type not in ("CommandExecution", "FileChange") or not (found := _running_script(transcript)):
        return
    entry, call = found
    cwd = transcript.head.cwd
    if item.type == "CommandExecution":
        call.kind = "shell"
        call.command = f"{call.command}\n{command_line(item.command)}".strip()
        note_shell_edits(call, command_line(item.command), uri_path(item.cwd) or cwd)
        call.output = f"{call.output}\n{item.aggregated_output or ''}".strip()
        read = (text_of(part.get("path")) for part in item.parsed_cmd or () if part.get("type") == "read")
        call.reads += tuple(absolute(path, cwd) for path in read if path)
        call.ok = call.ok is not False and not item.exit_code
    elif item.status in ("completed", None):
        call.kind = "shell" if call.command else "edit"
        edits = list(_changes(item.changes))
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
