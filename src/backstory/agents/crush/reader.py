"""Crush's database. Its token columns show only the latest call, so the one usable figure is the cost."""

import os
import re

from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import Detail, fingerprints, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, decode, dig, milliseconds, names, objects, text_at
from backstory.agents.crush import listed_projects
from backstory.core.database import Database

_SESSION_COLUMNS = "id parent_session_id title message_count cost created_at updated_at summary_message_id"
_MESSAGE_COLUMNS = "id role parts model created_at is_summary_message"
_DETAILS = [Detail("messages", "max(updated_at), sum(octet_length(parts))")]  # its times are whole seconds
_IGNORED_PARTS = names("binary finish image_url")
_FAILED = re.compile(r"(?:^|\n)Exit code -?[1-9]\d*\s*(?:<cwd>.*</cwd>\s*)?$")


def read(reading: Reading) -> None:
    data_folder = os.path.dirname(reading.log.path)
    cwd = listed_projects(reading.log.root).get(data_folder) or os.path.dirname(data_folder)
    with read_only(reading.log.path) as db:
        listed = named_rows(db, "sessions", _SESSION_COLUMNS, "WHERE id NOT LIKE 'title-%' ORDER BY updated_at")
        sessions = {str(session["id"]): session for session in listed}
        marks = {key: str(list(session.values())) for key, session in sessions.items()}
        for session_id in reading.changed(lambda: fingerprints(reading, db, marks, _DETAILS)):
            with reading.record():
                _session(reading, db, sessions[session_id], cwd)


def _session(reading: Reading, db: Database, session: Json, cwd: str) -> None:
    transcript = reading.transcript(session["id"])
    head = transcript.head
    head.cwd, head.title = cwd, text_at(session, "title")
    head.created, head.updated = milliseconds(session.get("created_at")), milliseconds(session.get("updated_at"))
    for message in named_rows(
        db, "messages", _MESSAGE_COLUMNS, "WHERE session_id = ? ORDER BY created_at, rowid", head.id
    ):
        with reading.record():
            is_summary = message.get("is_summary_message") or message["id"] == session.get("summary_message_id")
            _message(reading, transcript, message, "summary" if is_summary else message["role"])
    if parent := text_at(session, "parent_session_id"):
        head.parent, head.relation = parent, "child"  # and its cost is in the parent's
    else:
        transcript.spend_total(head.id, transcript.times_of_responses(), head.model, (0, 0, 0, 0), session.get("cost"))


def _message(reading: Reading, transcript: Transcript, message: Json, role: str) -> None:
    time, response = milliseconds(message.get("created_at")), f"#{transcript.length}"
    transcript.head.model = text_at(message, "model") or transcript.head.model
    for part in objects(decode(message["parts"])):
        kind, data = part.get("type"), part.get("data")
        if kind == "text" and role == "assistant":
            transcript.reply(text_at(data), time, response)
        elif kind == "text":
            say = transcript.prompt if role == "user" else transcript.note
            say(text_at(data), time)
        elif kind == "reasoning":
            transcript.think(text_at(data, "thinking"), time)
        elif kind == "tool_call":
            transcript.call(text_at(data, "id"), text_at(data, "name"), arguments(dig(data, "input")), time)
        elif kind == "tool_result":
            call_id, output = text_at(data, "tool_call_id"), text_at(data, "content")
            call = transcript.awaiting(call_id)
            failed = dig(data, "is_error") or (call and call.command and _FAILED.search(output[-500:]))
            transcript.result(call_id, output, not failed, time)
        elif kind == "shell_command":
            transcript.note(f"!{text_at(data, 'command')}\n{text_at(data, 'output')}", time)
        elif kind not in _IGNORED_PARTS:
            reading.unknown(kind)
