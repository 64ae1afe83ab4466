"""OpenCode's storage: JSON files, then the tables `message` and `part`, then `session_message`.

Older generations stay on disk after an upgrade; a higher `rank` makes the newest one with messages count.
The database also holds credentials, so only the tables named here are touched.
"""

from collections import defaultdict
from pathlib import Path

from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import Detail, columns, fingerprints, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, milliseconds, number, objects, text_of
from backstory.agents.opencode.copies import is_half_copy
from backstory.agents.opencode.messages import add_message, describe_session
from backstory.core.database import Database, rows

_SESSION_COLUMNS = "id parent_id fork_session_id directory title version time_created time_updated"
# A session's own `time_updated` can be older than its newest part.
_DETAILS = [Detail(table, "max(time_updated)") for table in ("message", "part", "session_message")]
_NOTE_TYPES = ("shell", "compaction")
_IGNORED_TYPES = ("synthetic", "system", "idle", "model-switched", "agent-switched")


def read(reading: Reading) -> None:
    if reading.log.path.endswith(".json"):
        _read_files(reading)
        return
    with read_only(reading.log.path) as db:
        listed = [row for table in ("session", "session_v2") for row in named_rows(db, table, _SESSION_COLUMNS)]
        sessions = {text_of(session["id"]): session for session in listed}
        by_activity = sorted(sessions.items(), key=lambda pair: number(pair[1].get("time_updated")))
        marks = {
            key: f"{row.get('time_updated')}:{row.get('title')}:{row.get('directory')}" for key, row in by_activity
        }
        tables = [detail.table for detail in _DETAILS if columns(db, detail.table)]
        for session_id in reading.changed(lambda: fingerprints(reading, db, marks, _DETAILS)):
            with reading.record():
                session = sessions[session_id]
                title, created = text_of(session.get("title")), number(session.get("time_created"))
                if "part" in tables and is_half_copy(db, session_id, title, created):
                    continue  # or `resume` would offer it; the next copy replaces it
                transcript = reading.transcript(session_id)
                describe_session(transcript, session)
                version = text_of(session.get("version"))
                if "session_message" in tables:
                    _read_second_generation(reading, db, transcript, version)
                # A late 1.x database has the newer table too, without the conversation.
                if "message" in tables and all(entry.role == "note" for entry in transcript.entries):
                    _read_first_generation(reading, db, transcript, version)
                transcript.head.rank = 1 if transcript.entries else -1


def _read_first_generation(reading: Reading, db: Database, transcript: Transcript, version: str) -> None:
    parts: defaultdict[str, list[Json]] = defaultdict(list)
    session_id = transcript.head.id
    sql = "SELECT message_id, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id"
    for message_id, data in rows(db, sql, session_id):
        with reading.record():
            parts[message_id].append(dict(decode(data)))
    sql = "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
    for message_id, created, data in rows(db, sql, session_id):
        with reading.record():
            message = {"time": {"created": created}, **decode(data), "id": message_id}
            add_message(reading, transcript, message, parts[message_id], version)


def _read_second_generation(reading: Reading, db: Database, transcript: Transcript, version: str) -> None:
    order = "seq" if "seq" in columns(db, "session_message") else "time_created, id"
    sql = (
        f"SELECT id, type, time_created, CAST(data AS BLOB) FROM session_message WHERE session_id = ? ORDER BY {order}"
    )
    for message_id, kind, created, data in rows(db, sql, transcript.head.id):
        with reading.record():
            message = {"time": {"created": created}, **decode(data), "id": message_id, "role": kind}
            if kind in ("user", "assistant"):
                parts = [{"type": "text", "text": message.get("text")}] if kind == "user" else message.get("content")
                add_message(reading, transcript, message, parts or [], version)
            elif kind in _NOTE_TYPES:
                texts = (text_of(message.get(key)) for key in ("command", "output", "summary", "text"))
                transcript.note("\n".join(filter(None, texts)), milliseconds(created))
            elif kind not in _IGNORED_TYPES:
                reading.unknown(kind)


def _read_files(reading: Reading) -> None:
    path, storage = Path(reading.log.path), Path(reading.log.root)
    session = reading.document(str(path), dict)
    exported = objects(session.get("messages"))  # in a checkpoint, which holds what `opencode export` writes
    session = session["info"] if exported else session
    transcript = reading.transcript(session.get("id") or path.stem)
    created = (session.get("time") or {}).get("created")
    describe_session(transcript, {**session, "parent_id": session.get("parentID"), "time_created": created})
    version = text_of(session.get("version"))
    if exported:
        reading.each(exported, lambda one: add_message(reading, transcript, one["info"], one["parts"], version))
        return
    oldest_layout = path.parent.name == "info"  # 0.x kept messages and parts below `session`
    session_id = transcript.head.id
    messages = _documents(reading, storage / ("session" if oldest_layout else "") / "message" / session_id)
    part_folder = storage / "session/part" / session_id if oldest_layout else storage / "part"
    for message in sorted(messages, key=_created):
        with reading.record():
            parts = _documents(reading, part_folder / message["id"])
            add_message(reading, transcript, message, parts, version)


def _created(message: Json) -> int:
    times = message.get("time")
    return milliseconds(times.get("created")) if isinstance(times, dict) else 0


def _documents(reading: Reading, folder: Path) -> list[Json]:
    found = []
    for path in sorted(folder.glob("*.json")):
        with reading.record():
            found.append({"id": path.stem, **reading.document(str(path), dict)})
    return found
