"""A Warp task's messages. The field numbers are those of `multi_agent/v1/task.proto` in Warp's published API."""

from collections.abc import Iterator

from backstory.agents.base.formats.protobuf import fields
from backstory.agents.base.reading import Reading
from backstory.agents.base.records import Edit
from backstory.agents.base.tools import set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import milliseconds

# A message has one of these, beside its ids, time and citations.
_QUERY, _OUTPUT, _CALL, _RESULT, _REASONING, _SUMMARY, _SKILL, _MODEL = 2, 3, 4, 5, 15, 16, 23, 25
_COMMON_FIELDS = {1, 7, 8, 11, 13, 14}
_LAST_KNOWN_FIELD = 28

# The fields of a call, and of a result.
_SHELL, _SERVER, _READ, _EDIT, _MCP_CALL, _CANCELLED = 2, 4, 5, 6, 12, 14
# Each tool's name, and the names of its arguments that are text.
_TOOLS = {
    _SHELL: ("run_shell_command", {1: "command"}),
    3: ("search_codebase", {1: "query", 3: "path"}),
    _READ: ("read_files", {}),
    _EDIT: ("apply_file_diffs", {1: "summary"}),
    7: ("suggest_plan", {1: "summary"}),
    9: ("grep", {1: "pattern", 2: "path"}),
    10: ("file_glob", {1: "pattern", 2: "path"}),
    11: ("read_mcp_resource", {1: "uri"}),
    _MCP_CALL: ("call_mcp_tool", {1: "name"}),
    13: ("write_to_long_running_shell_command", {1: "input"}),
    15: ("file_glob", {1: "pattern", 2: "path"}),
    19: ("subagent", {}),
    20: ("read_documents", {}),
    21: ("edit_documents", {}),
    22: ("create_documents", {}),
    23: ("read_shell_command_output", {}),
    24: ("use_computer", {3: "summary"}),
    26: ("read_skill", {3: "name"}),
    29: ("start_agent", {1: "name", 2: "prompt"}),
}
# The results that are a success (field 1) or an error (field 2), with the way to the text of a success.
_SUCCESS_TEXT = {3: (1, 1, 2), _READ: (1, 1, 2), _EDIT: (), 9: (1, 1, 1), 10: (1, 1), 16: (1, 1, 1, 1), 19: (1, 1, 1)}


def parts(message: bytes, *path: int) -> list[bytes]:
    """Every nested message or string at this path, through repeated fields too."""
    found = [message]
    for wanted in path:
        found = [item for part in found for key, item in fields(part) if key == wanted and isinstance(item, bytes)]
    return found


def text(message: bytes, *path: int) -> str:
    return b"\n".join(parts(message, *path)).decode(errors="replace")


def add_message(reading: Reading, transcript: Transcript, message: bytes) -> None:
    found = dict(fields(message))
    time = milliseconds(dict(fields(found.get(14, b""))).get(1))
    if _QUERY in found:
        transcript.head.cwd = transcript.head.cwd or text(message, _QUERY, 2, 1, 1)  # in its context
        transcript.prompt(text(message, _QUERY, 1), time)
    elif _SKILL in found:
        transcript.prompt(text(message, _SKILL, 2, 1), time)
    elif _OUTPUT in found:
        transcript.reply(text(message, _OUTPUT, 1), time)
    elif _REASONING in found:
        transcript.think(text(message, _REASONING, 1), time)
    elif _SUMMARY in found:
        transcript.note(text(message, _SUMMARY, 1, 1), time)
    elif _MODEL in found:
        transcript.head.model = text(message, _MODEL, 1)
    elif _CALL in found:
        _call(transcript, found[_CALL], time)
    elif _RESULT in found:
        _result(transcript, found[_RESULT], time)
    elif (kind := max(found.keys() - _COMMON_FIELDS, default=0)) > _LAST_KNOWN_FIELD:
        reading.unknown(f"message/{kind}")


def _call(transcript: Transcript, request: bytes, time: int) -> None:
    tool, body = next((field for field in fields(request) if field[0] != 1), (_SERVER, b""))
    if tool == _SERVER:  # opaque to the terminal itself
        return
    name, named = _TOOLS.get(tool, (f"tool_{tool}", {}))
    given: dict[str, object] = {key: text(body, field) for field, key in named.items()}
    edits = list(_edits(body)) if tool == _EDIT else []
    if tool == _READ:
        given["paths"] = text(body, 1, 1).splitlines()
    elif edits:
        given["changes"] = [{"path": edit.path, "old": edit.old, "new": edit.new} for edit in edits]
    call = transcript.call(text(request, 1), name, given, time)
    if edits:
        set_edits(call, edits, transcript.head.cwd)


def _edits(request: bytes) -> Iterator[Edit]:
    for diff in parts(request, 2):
        yield Edit(text(diff, 1), text(diff, 2), text(diff, 3))
    for created in parts(request, 3):
        yield Edit(text(created, 1), new=text(created, 2), kind="write")
    for deleted in parts(request, 4):
        yield Edit(text(deleted, 1), kind="delete")
    for update in parts(request, 5):
        for hunk in parts(update, 3):
            yield Edit(text(update, 1), text(hunk, 3), text(hunk, 4), moved_to=text(update, 2))


def _result(transcript: Transcript, result: bytes, time: int) -> None:
    call_id, found = text(result, 1), dict(fields(result))
    tool = next((field for field in found if field in _SUCCESS_TEXT), None)
    output, ok = "", None
    if _SHELL in found:
        output, ok = _command_outcome(found[_SHELL])
    elif _CANCELLED in found:
        ok = False
    elif tool and parts(found[tool], 2):
        output, ok = text(found[tool], 2, 1), False
    elif tool:
        output, ok = text(found[tool], *_SUCCESS_TEXT[tool]) if _SUCCESS_TEXT[tool] else "", True
        if tool == _READ:
            output = output or text(found[tool], 3, 1, 2, 2)  # from a version that reads images too
    transcript.result(call_id, output, ok, time)


def _command_outcome(result: bytes) -> tuple[str, bool | None]:
    found = dict(fields(result))
    if 4 in found:  # still running
        return text(result, 4, 1), None
    if 6 in found:  # not allowed
        return "", False
    finished = found.get(5, result)  # its output and exit status were once the result's own
    return text(finished, 1), not dict(fields(finished)).get(2)
