"""Codex's tool calls: the outcome is in the output's text, and in code mode so is everything else."""

import os
import re
from collections.abc import Iterator
from typing import Any

from backstory.agents.base.folders import uri_path
from backstory.agents.base.patches import diff_edits
from backstory.agents.base.records import Call, Edit, Entry
from backstory.agents.base.tools import command_line, exit_status, note_shell_edits, set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import arguments, text_of
from backstory.agents.codex.format import Item
from backstory.core.paths import absolute

CODE_MODE_TOOL = "exec"  # its input is JavaScript that calls the real tools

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


def record_output(transcript: Transcript, call_id: str, output: Any, time: int) -> None:
    call = transcript.awaiting(call_id)
    pieces = [_unwrapped(text_of(piece)) for piece in (output if isinstance(output, list) else [output])]
    text = "\n".join(piece for piece, _ in pieces)
    statuses = [status for _, status in pieces if status is not None]
    if call and call.ok is not None:
        ok: bool | None = call.ok
        text = text if call.output in text else f"{text}\n{call.output}"
    elif statuses:
        ok = not any(statuses)
    else:
        ok = None if "Process running with session ID" in text[:200] else not text.startswith(_FAILURES)
    transcript.result(call_id, text, ok, time)


def _unwrapped(text: str) -> tuple[str, int | None]:
    """A piece of output, and the exit status if it states one."""
    if text.startswith("{") and isinstance(wrapper := arguments(text), dict) and isinstance(wrapper.get("output"), str):
        status = (wrapper.get("metadata") or wrapper).get("exit_code")
        return wrapper["output"], status if isinstance(status, int) else None
    preamble, has_output, _ = text[:400].partition("Output:")
    return text, exit_status(preamble) if has_output or text.startswith("Exit code") else None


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
