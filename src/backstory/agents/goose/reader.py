"""goose's sessions: a database, and before 1.10 a file each. The database imported those, so it outranks them."""

from pathlib import Path
from typing import Any

from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import Detail, fingerprints, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, decode, dig, milliseconds, names, number, objects, text_at
from backstory.core.database import Database

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_SESSION_COLUMNS = " ".join(
    [
        "id name description working_dir created_at updated_at parent_session_id model_config_json accumulated_cost",
        *(f"accumulated_{count}" for count in _COUNTS),
    ]
)
_DETAILS = [Detail("messages", "max(rowid), sum(octet_length(content_json))"), Detail("usage_ledger", "max(rowid)")]
_IGNORED_BLOCKS = names(
    """actionRequired contextLengthExceeded conversationCompacted frontendToolRequest image redactedThinking
    summarizationRequested systemNotification toolConfirmationRequest"""
)


def read(reading: Reading) -> None:
    if reading.log.path.endswith(".jsonl"):
        _read_file(reading)
        return
    with read_only(reading.log.path) as db:

        def marks() -> dict[str, str]:
            listed = named_rows(db, "sessions", "id name working_dir updated_at")
            listed.sort(key=lambda session: _utc(session.get("updated_at")))
            return fingerprints(
                reading, db, {str(session["id"]): str(list(session.values())) for session in listed}, _DETAILS
            )

        for session_id in reading.changed(marks):
            reading.each(
                named_rows(db, "sessions", _SESSION_COLUMNS, "WHERE id = ?", session_id),
                lambda session: _read_session(reading, db, session),
            )


def _read_file(reading: Reading) -> None:
    lines: list[Json] = []
    reading.lines(reading.log.path, dict, lines.append)
    if lines:
        session = {} if "role" in lines[0] else lines.pop(0)
        transcript = reading.transcript(Path(reading.log.path).stem)
        _describe(transcript, session)
        reading.each(lines, lambda message: _message(reading, transcript, message))
        _spend_accumulated(transcript, session)


def _read_session(reading: Reading, db: Database, session: Json) -> None:
    transcript, its_rows = reading.transcript(session["id"]), ("WHERE session_id = ? ORDER BY rowid", session["id"])
    _describe(transcript, session)

    def handle(row: Json) -> None:
        content, about = decode(row["content_json"]), arguments(row.get("metadata_json"))
        _message(
            reading, transcript, {**row, "created": row.get("created_timestamp"), "content": content, "metadata": about}
        )

    reading.each(named_rows(db, "messages", "role content_json created_timestamp metadata_json", *its_rows), handle)
    transcript.head.rank = 1 if transcript.entries else -1
    ledger = named_rows(db, "usage_ledger", f"created_timestamp model cost {' '.join(_COUNTS)}", *its_rows)
    for place, response in enumerate(ledger):
        time, model = _utc(response.get("created_timestamp")), text_at(response, "model") or transcript.head.model
        transcript.spend_total(
            f"{session['id']}:ledger:{place}", [time], model, _counts(response, ""), response.get("cost")
        )
    if not ledger:
        _spend_accumulated(transcript, session)


def _describe(transcript: Transcript, session: Json) -> None:
    head = transcript.head
    head.cwd, head.title = text_at(session, "working_dir"), text_at(session, "name") or text_at(session, "description")
    head.created, head.updated = _utc(session.get("created_at")), _utc(session.get("updated_at"))
    head.model = text_at(arguments(session.get("model_config_json")), "model_name")
    if parent := text_at(session, "parent_session_id"):
        head.parent, head.relation = parent, "child"


def _message(reading: Reading, transcript: Transcript, message: Json) -> None:
    time, response, typed = milliseconds(message.get("created")), f"#{transcript.length}", []
    visible = dig(message, "metadata", "userVisible") is not False
    for block in objects(message["content"]):
        kind = block.get("type")
        if kind == "text" and visible and message["role"] == "assistant":
            transcript.reply(text_at(block), time, response)
        elif kind == "text":
            if visible:
                typed.append(text_at(block))
        elif kind in ("thinking", "reasoning"):
            transcript.think(text_at(block, "thinking") or text_at(block), time)
        elif kind == "toolRequest":
            call = dig(block, "toolCall", "value")
            transcript.call(text_at(block, "id"), text_at(call, "name"), arguments(dig(call, "arguments")), time)
        elif kind == "toolResponse":
            _result(transcript, text_at(block, "id"), block.get("toolResult"), time)
        elif kind not in _IGNORED_BLOCKS:
            reading.unknown(kind)
    transcript.prompt("\n".join(typed), time)


def _result(transcript: Transcript, call_id: str, result: Any, time: int) -> None:
    value = dig(result, "value")
    texts = map(text_at, objects(dig(value, "content") or value))
    output = "\n".join(dict.fromkeys(texts))  # often there twice: for the model, and for the person
    failed = dig(result, "status") == "error" or dig(value, "isError") or dig(value, "structuredContent", "exit_code")
    transcript.result(call_id, output or dig(result, "error"), not failed, time)


def _spend_accumulated(transcript: Transcript, session: Json) -> None:
    head, counts = transcript.head, _counts(session, "accumulated_")
    transcript.spend_total(
        head.id, transcript.times_of_responses(), head.model, counts, session.get("accumulated_cost")
    )


def _counts(row: Json, prefix: str) -> tuple[int, ...]:
    whole_input, output, cached, written = (number(row.get(prefix + name)) for name in _COUNTS)
    return whole_input - cached - written, output, cached, written


def _utc(stamp: Any) -> int:
    """A time in milliseconds. SQLite's own are UTC, but do not say so."""
    return milliseconds(stamp + "Z" if isinstance(stamp, str) and len(stamp) == 19 else stamp)
