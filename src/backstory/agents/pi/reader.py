"""pi's sessions: a header, then a tree of entries. They are read in file order, abandoned branches included."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec import Struct

from backstory.agents.base.formats.anthropic import Content, add_response, add_results
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import dig, milliseconds, names, text_of

_IGNORED_TYPES = names("context_edit custom custom_message label model_change thinking_level_change")
_IGNORED_ROLES = names("custom hookMessage system")
_SKILL = re.compile(r'(?s)<skill name="([^"]+)" location=.*?\n</skill>(.*)')  # `/skill:name request`, expanded


class Tokens(Struct, gc=False, rename="camel"):
    input: int | None = 0
    output: int | None = 0
    cache_read: int | None = 0
    cache_write: int | None = 0
    cache_write1h: int | None = 0
    cost: Any = None


class Message(Struct, gc=False, rename="camel"):
    role: str | None = None
    content: Content = None
    model: str | None = None
    usage: Tokens | None = None
    error_message: str | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    command: str | None = None
    output: str | None = None


class Record(Struct, gc=False, rename="camel"):
    type: str | None = None
    id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None  # the earlier name of parentSession
    message: Message | None = None
    name: str | None = None
    summary: str | None = None
    model: str | None = None
    usage: Tokens | None = None  # of a request outside the conversation


class State(Struct):
    id: str = ""


def read(reading: Reading) -> None:
    state = reading.resume(State)

    def handle(record: Record) -> None:
        kind, time = record.type, milliseconds(record.timestamp)
        if not state.id:
            state.id = record.id if kind == "session" and record.id else _id_in(Path(reading.log.path).name)
        transcript = reading.transcript(state.id)
        head = transcript.head
        if kind == "message" and record.message:
            _message(reading, transcript, record, record.message, time)
        elif kind == "session":
            head.cwd, head.created = record.cwd or "", time
            if origin := record.parent_session or record.branched_from:
                head.parent, head.relation = _id_in(origin), "fork"
        elif kind == "session_info":
            head.title = record.name or ""
        elif kind in ("compaction", "branch_summary", "usage"):
            transcript.note(record.summary or "", time)
            _spend(transcript, record, record.usage, record.model, time)
        elif kind not in _IGNORED_TYPES:
            reading.unknown(kind)
        if head.parent and 0 < time < head.created:
            head.inherited = transcript.length

    reading.follow(Record, handle)


def _id_in(path: str) -> str:
    """The session's id in a path from any platform. Files are named `<time>_<id>.jsonl`."""
    stem = PureWindowsPath(path).stem
    return stem.partition("_")[2] or stem


def _message(reading: Reading, transcript: Transcript, record: Record, message: Message, time: int) -> None:
    if message.role == "assistant":
        add_response(transcript, message.content, time)
        transcript.note(message.error_message or "", time)
        _spend(transcript, record, message.usage, message.model, time)
    elif message.role == "toolResult":
        output = "\n".join(add_results(transcript, message.content, time))
        transcript.result(message.tool_call_id or "", output, not message.is_error, time)
    elif message.role == "user":
        text = text_of(add_results(transcript, message.content, time))
        if skill := _SKILL.match(text):
            transcript.slash_command(f"/skill:{skill[1]}", skill[2], time)
        else:
            transcript.prompt(text, time)
    elif message.role == "bashExecution":
        transcript.note(f"!{message.command or ''}\n{message.output or ''}", time)
    elif message.role not in _IGNORED_ROLES:
        reading.unknown(f"message/{message.role}")


def _spend(transcript: Transcript, record: Record, tokens: Tokens | None, model: str | None, time: int) -> None:
    if tokens:
        transcript.spend(
            f"{time or transcript.head.id}:{record.id or transcript.length}",  # ids are short; a fork keeps both
            time,
            model or transcript.head.model,
            input=tokens.input,
            output=tokens.output,
            cache_read=tokens.cache_read,
            cache_write=tokens.cache_write,
            cache_write_1h=tokens.cache_write1h,
            reported_cost=dig(tokens.cost, "total") or None,
        )
