"""Hermes's database: a row for each message, and usage as a session's total for each model."""

import re

from backstory.agents.base.formats.chat_completions import add_assistant
from backstory.agents.base.patches import patch_edits
from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import Detail, changed_rows, named_rows, read_only
from backstory.agents.base.tools import set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, decode, dig, milliseconds, number, text_at, text_of
from backstory.core.database import Database

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_USAGE_COLUMNS = f"model actual_cost_usd {' '.join(_COUNTS)}"
_SESSION_COLUMNS = f"id started_at source title cwd git_branch model_config parent_session_id {_USAGE_COLUMNS}"
_MESSAGE_COLUMNS = "role content tool_call_id tool_calls timestamp reasoning reasoning_content compacted"
_DETAILS = [Detail("messages", "sum(octet_length(content))"), Detail("session_model_usage", "sum(output_tokens)")]
_PARTS_MARK = "\0json:"  # before content that is a list of parts
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_NOTICES = ("[IMPORTANT:", "[SYSTEM:", "[System:", "[System note:", "[Your active task list")
_SKILL = re.compile(r'\[IMPORTANT: The user has invoked the "/?([^"]+)" skill,')  # its whole text follows
_SKILL_REQUEST = "alongside the skill invocation: "
_BATCH_MILLISECONDS = 100


def read(reading: Reading) -> None:
    with read_only(reading.log.path) as db:
        sessions = changed_rows(reading, db, "sessions", _SESSION_COLUMNS, _DETAILS)
        reading.each(sessions, lambda session: _read_session(reading, db, session))


def _read_session(reading: Reading, db: Database, session: Json) -> None:
    transcript = reading.transcript(session["id"])
    head, its_rows = transcript.head, ("WHERE session_id = ? ORDER BY rowid", session["id"])
    head.cwd, head.title, head.branch = (text_at(session, key) for key in ("cwd", "title", "git_branch"))
    head.created = milliseconds(session["started_at"])
    if parent := text_at(session, "parent_session_id"):  # also of a branch, and of what follows a compaction
        is_child = session.get("source") == "subagent" or dig(arguments(session.get("model_config")), "_delegate_from")
        head.parent, head.relation = parent, "child" if is_child else "fork"
    messages = _without_copies(named_rows(db, "messages", _MESSAGE_COLUMNS, *its_rows))
    reading.each(messages, lambda message: _message(reading, transcript, message))
    _spend(transcript, session, named_rows(db, "session_model_usage", f"task {_USAGE_COLUMNS}", *its_rows))
    head.model = text_at(session, "model") or head.model


def _without_copies(messages: list[Json]) -> list[Json]:
    """A compaction marks the rows so far, and writes those that it keeps again, in one batch with its summary."""
    batches = [milliseconds(row["timestamp"]) for row in messages if text_at(row, "content").startswith(_SUMMARIES)]
    compacted: dict[tuple[object, ...], int] = {}
    kept = []
    for row in messages:
        time = milliseconds(row["timestamp"])
        identity = (row["role"], row.get("tool_call_id") or row.get("tool_calls") or row["content"])
        is_in_batch = any(abs(time - batch) < _BATCH_MILLISECONDS for batch in batches)
        if identity not in compacted or not (is_in_batch or compacted[identity] == time):
            kept.append(row)
        if row.get("compacted"):
            compacted[identity] = time
    return kept


def _message(reading: Reading, transcript: Transcript, row: Json) -> None:
    role, text, time = row["role"], text_at(row, "content"), milliseconds(row["timestamp"])
    if text.startswith(_PARTS_MARK):
        text = text_of(decode(text.removeprefix(_PARTS_MARK)))
    if role == "tool":
        _result(transcript, text_at(row, "tool_call_id"), text, time)
    elif text.startswith(_SUMMARIES):
        transcript.note(text, time)
    elif role == "assistant":
        message = row | {"content": text, "tool_calls": decode(row.get("tool_calls") or "[]")}
        for call, given in add_assistant(transcript, message, time):
            if call.kind == "edit" and dig(given, "mode") == "patch":
                set_edits(call, patch_edits(text_at(given, "patch")), transcript.head.cwd)
    elif role == "user" and (skill := _SKILL.match(text)):
        request = text.partition(_SKILL_REQUEST)[2].partition("\n\n[Runtime note:")[0]
        transcript.slash_command(f"/{skill[1]}", request, time)
    elif role == "user" and text.startswith(_NOTICES):
        transcript.note(text, time)
    elif role == "user":
        transcript.prompt(text, time)
    elif role not in ("system", "session_meta"):
        reading.unknown(role)


def _result(transcript: Transcript, call_id: str, text: str, time: int) -> None:
    """Most tools answer with a JSON object."""
    result = arguments(text)
    failed = dig(result, "error") or number(dig(result, "exit_code")) or dig(result, "success") is False
    printed = "\n".join(filter(None, (text_at(result, key) for key in ("output", "content", "error"))))
    transcript.result(call_id, printed or result, not failed, time)


def _spend(transcript: Transcript, session: Json, by_model: list[Json]) -> None:
    """Rows with a `task`, such as writing the title, are beside the session's total. The others are parts of it."""
    parts = [row for row in by_model if not row.get("task")]
    rest = {name: number(session.get(name)) - sum(number(row.get(name)) for row in parts) for name in _COUNTS}
    totals = [rest | {"model": session.get("model")}, *by_model] if by_model else [session]
    times = transcript.times_of_responses()
    for place, total in enumerate(totals):
        counts = tuple(number(total.get(name)) for name in _COUNTS)
        key, model = f"{transcript.head.id}:{place}", text_at(total, "model")
        transcript.spend_total(key, times, model, counts, total.get("actual_cost_usd"))
