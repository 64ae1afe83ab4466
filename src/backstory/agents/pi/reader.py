"""pi's sessions: a header, then a tree of entries. They are read in file order, abandoned branches included."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec import Struct

from backstory.agents.base.formats.anthropic import Content, add_response, add_results
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import dig, milliseconds, names, text_of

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
    details: Any = None  # of a tool's result


class Record(Struct, gc=False, rename="camel"):
    type: str | None = None
    id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None  # the earlier name of parentSession
    message: Message | None = None
    name: str | None = None
    title: str | None = None  # only in oh-my-pi
    summary: str | None = None
    model: str | None = None
    usage: Tokens | None = None  # of a request outside the conversation


class State(Struct):
    id: str = ""


def read(reading: Reading) -> None:
    reading.follow(Record, Reader(reading, reading.resume(State)).handle)


class Reader:
    """Takes one session's entries. The agents that are built on pi subclass it."""

    ignored_types = names("context_edit custom custom_message label model_change thinking_level_change")
    ignored_roles = names("custom hookMessage system")
    summary_types = names("branch_summary compaction usage")  # a request outside the conversation

    def __init__(self, reading: Reading, state: State) -> None:
        self.reading, self.state = reading, state

    def handle(self, record: Record) -> None:
        kind, time, state = record.type, milliseconds(record.timestamp), self.state
        if not state.id:
            state.id = record.id if kind == "session" and record.id else _id_in(Path(self.reading.log.path).name)
        transcript = self.reading.transcript(state.id)
        head = transcript.head
        if kind == "message" and record.message:
            self.add_message(transcript, record, record.message, time)
        elif kind == "session":
            head.cwd, head.created = record.cwd or "", time
            if origin := record.parent_session or record.branched_from:
                head.parent, head.relation = _id_in(origin), "fork"
        elif kind == "session_info":
            head.title = record.name or ""
        elif kind in self.summary_types:
            transcript.note(record.summary or "", time)
            _spend(transcript, record, record.usage, record.model, time)
        elif kind not in self.ignored_types:
            self.reading.unknown(kind)
        if head.parent and 0 < time < head.created:
            head.inherited = transcript.length

    def add_message(self, transcript: Transcript, record: Record, message: Message, time: int) -> None:
        if message.role == "assistant":
            add_response(transcript, message.content, time)
            transcript.note(message.error_message or "", time)
            _spend(transcript, record, message.usage, message.model, time)
        elif message.role == "toolResult":
            output = "\n".join(add_results(transcript, message.content, time))
            failed = message.is_error or dig(message.details, "exitCode")
            transcript.result(message.tool_call_id or "", output, not failed, time)
        elif message.role == "user":
            self.add_typed(transcript, text_of(add_results(transcript, message.content, time)), time)
        elif message.role == "bashExecution":
            transcript.note(f"!{message.command or ''}\n{message.output or ''}", time)
        elif message.role not in self.ignored_roles:
            self.reading.unknown(f"message/{message.role}")

    def add_typed(self, transcript: Transcript, text: str, time: int) -> None:
        if skill := _SKILL.match(text):
            transcript.slash_command(f"/skill:{skill[1]}", skill[2], time)
        else:
            transcript.prompt(text, time)


def _id_in(path: str) -> str:
    """The session's id in a path from any platform. Files are named `<time>_<id>.jsonl`."""
    stem = PureWindowsPath(path).stem
    return stem.partition("_")[2] or stem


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
