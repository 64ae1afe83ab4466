"""OpenClaw's sessions: pi's entries, as rows of a database or, in earlier versions, as a file each."""

import os
import re
from functools import lru_cache

import msgspec
import zstandard

from backstory.agents.base.agent import Log, log_at
from backstory.agents.base.reading import MAX_LINE_BYTES, Reading
from backstory.agents.base.records import Head
from backstory.agents.base.sqlite import Detail, changed_rows, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, json_file, names, text_at
from backstory.agents.pi import reader as pi
from backstory.core.database import Database

_SESSION_COLUMNS = "session_id updated_at transcript_updated_at session_key spawned_by display_name"
_DETAILS = [Detail("transcript_events", "max(seq), sum(octet_length(event_json))")]
_RECORD = msgspec.json.Decoder(pi.Record, strict=False)
# What the gateway puts around a message: who sent it and where, the time, and its id.
_ENVELOPE = re.compile(
    r"(?m)^[^\n]*(?:\(untrusted[^)\n]*\):|⟦openclaw:ctx⟧)\n```json\n(?s:.*?)\n```\s*"
    r"|^\[(?:\w+ )?[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] *"
    r"|^\[message_id: [^\]\n]*\]$"
)
_NOT_TYPED = (
    "Read HEARTBEAT.md",
    "[OpenClaw heartbeat poll]",
    "A new session was started via",
    "[cron:",
    "Pre-compaction",
)
_MIRROR = "delivery-mirror"  # the model of a reply that is logged again as it is sent to a chat


def read(reading: Reading) -> None:
    if reading.log.path.endswith(".sqlite"):
        with read_only(reading.log.path) as db:
            sessions = changed_rows(reading, db, "session_windows", _SESSION_COLUMNS, _DETAILS)
            reading.each(sessions, lambda session: _read_session(reading, db, session))
        return
    reading.follow(pi.Record, _Reader(reading, reading.resume(pi.State)).handle)
    if index := log_at(os.path.join(os.path.dirname(reading.log.path), "sessions.json"), reading.log.root):
        for transcript in reading.transcripts.values():
            _describe(transcript.head, *_titles_and_parents(index).get(transcript.head.id, ("", "")))


class _Reader(pi.Reader):
    ignored_types = pi.Reader.ignored_types | names("leaf reset")

    def add_message(self, transcript: Transcript, record: pi.Record, message: pi.Message, time: int) -> None:
        if message.model != _MIRROR:
            super().add_message(transcript, record, message, time)

    def add_typed(self, transcript: Transcript, text: str, time: int) -> None:
        text = _ENVELOPE.sub("", text).strip()
        if text.startswith(_NOT_TYPED):
            transcript.note(text, time)
        else:
            super().add_typed(transcript, text, time)


def _read_session(reading: Reading, db: Database, session: Json) -> None:
    """The database also holds keys and sign-ins, in tables that are never asked."""
    session_id = session["session_id"]
    reader = _Reader(reading, pi.State(session_id))
    events = named_rows(
        db, "transcript_events", "event_json event_zstd", "WHERE session_id = ? ORDER BY seq", session_id
    )
    reading.each(events, lambda event: reader.handle(decode(_event_text(event), _RECORD)))
    if transcript := reading.transcripts.get(session_id):
        own, parent = (_chat(db, text_at(session, key)) for key in ("session_key", "spawned_by"))
        label = text_at(own, "label") if own.get("current_session_id") == session_id else ""
        _describe(transcript.head, label or text_at(session, "display_name"), text_at(parent, "current_session_id"))
        transcript.head.rank = 1  # it imported the files


def _event_text(event: Json) -> bytes | str:
    if not event.get("event_zstd"):
        return text_at(event, "event_json")
    try:
        return zstandard.decompress(event["event_zstd"], MAX_LINE_BYTES)
    except zstandard.ZstdError as error:
        raise ValueError(error) from error


def _chat(db: Database, key: str) -> Json:
    """A chat keeps its key while one session follows another."""
    found = named_rows(db, "session_nodes", "current_session_id label", "WHERE session_key = ?", key)
    return found[0] if found else {}


@lru_cache(maxsize=4)
def _titles_and_parents(index: Log) -> dict[str, tuple[str, str]]:
    chats = json_file(index.path)
    if not isinstance(chats, dict):
        return {}
    return {
        text_at(chat, "sessionId"): (
            text_at(chat, "label") or text_at(chat, "displayName"),
            text_at(chats, text_at(chat, "spawnedBy"), "sessionId"),
        )
        for chat in chats.values()
    }


def _describe(head: Head, title: str, parent: str) -> None:
    head.title = title or head.title
    if parent:
        head.parent, head.relation = parent, "child"
