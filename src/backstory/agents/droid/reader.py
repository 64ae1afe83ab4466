"""Droid's logs. Usage is only in the settings file beside each, as the session's total."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.folders import folder_named
from backstory.agents.base.formats.anthropic import Block, Content, add_response, add_results, add_typed
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import dig, milliseconds, names, number, text_at, text_of
from backstory.agents.droid import folder_name

_IGNORED_TYPES = names("agent_turn_outcome session_end todo_state")
_PLACEHOLDERS = ("New Session", "Start new session")  # in either field, until Droid has written a title
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
_FAILED = re.compile(r"\[Process exited with code -?[1-9]\d*\]\s*$")


class Message(Struct, gc=False, rename="camel"):
    role: str | None = None
    content: Content = None
    model_id: str | None = None
    visibility: str | None = None


class Record(Struct, gc=False, rename="camel"):
    type: str | None = None
    timestamp: Any = None
    title: str | None = None
    session_title: str | None = None
    cwd: str | None = None
    calling_session_id: str | None = None
    message: Message | None = None
    summary_text: str | None = None


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    reading.lines(str(path), Record, lambda record: _record(reading, reading.transcript(path.stem), record), once=True)
    for transcript in reading.transcripts.values():
        head, settings = transcript.head, reading.sidecar(path.with_suffix(".settings.json"))
        head.model = text_at(settings, "model") or head.model
        head.cwd = head.cwd or folder_named(path.parent.name, folder_name, reading.machine.project_folders)
        if parent := text_at(settings, "callingSessionId"):
            head.parent, head.relation = parent, "child"
        counts = tuple(number(dig(settings, "tokenUsage", name)) for name in _COUNTS)
        transcript.spend_total(head.id, transcript.times_of_responses(), head.model, counts)


def _record(reading: Reading, transcript: Transcript, record: Record) -> None:
    head, message, time = transcript.head, record.message, milliseconds(record.timestamp)
    if message and message.role == "assistant":
        head.model = message.model_id or head.model
        if message.visibility != "user_only":
            add_response(transcript, message.content, time)
    elif message:
        texts = add_results(transcript, message.content, time, _outcome)
        if message.visibility == "user_only":
            transcript.note("\n".join(texts), time)
        elif message.role == "user" and message.visibility != "llm_only":
            add_typed(transcript, texts, time)
    elif record.type == "session_start":
        titles = [title for title in (record.session_title, record.title) if title and title not in _PLACEHOLDERS]
        head.cwd, head.title = record.cwd or "", titles[0] if titles else ""
        if record.calling_session_id:
            head.parent, head.relation = record.calling_session_id, "child"
    elif record.type == "compaction_state":
        transcript.note(record.summary_text or "", time)
    elif record.type not in _IGNORED_TYPES:
        reading.unknown(record.type)


def _outcome(block: Block) -> tuple[str, bool]:
    output = text_of(block.content)
    return output, not (block.is_error or _FAILED.search(output[-60:]))
