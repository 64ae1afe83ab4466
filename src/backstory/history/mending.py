"""Making the archive whole again, after its readable rows have been saved from a damaged file."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from backstory.agents.base.records import Head
from backstory.core.backups import copy_name
from backstory.core.database import Database, column, row, rows, transaction, value
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.text import plural
from backstory.core.translation import tr
from backstory.history.chunks import POSITION_BITS, Blobs, chunk_keys, digest_of, stored_blobs, unpack
from backstory.history.copies import Copy, add_copy, add_copy_files, store_copy, survey_copies, take_copy
from backstory.history.exclusions import folder_rules
from backstory.history.ingest.ledger import folder_key
from backstory.history.ingest.run import bring_up_to_date, discard_indexes
from backstory.history.ingest.writer import Writer
from backstory.history.portable import Identity, session_state

# What is written along with a transcript. Once rows of these are lost, every session is stored afresh.
_BESIDE_THE_TEXT = {"chunk", "call", "touch", "file", "spend"}
_IN_REMOTE = "It was offloaded, so `backstory remote pull` brings it back."


class LostSession(Struct):
    id: str  # empty if not even that can be read
    title: str
    detail: str


class _Broken(Struct):
    """A session that lacks part of its text or its usage."""

    remains: Copy
    title: str
    entries: int  # that it had; 0 if its row is lost
    readable: int


def find_damaged_text(db: Database) -> str:
    """Say which session's text is not what was stored, or "". SQLite cannot tell."""
    for key, digest, *blobs in db.execute("SELECT key, digest, talk, work FROM chunk JOIN chunk_text USING (key)"):
        if not _is_sound((blobs[0], blobs[1]), digest):
            session_id = value(db, "SELECT id FROM session WHERE key = ?", key >> POSITION_BITS)
            return f"part of session {session_id} cannot be read"
    return ""


def _is_sound(blobs: Blobs, digest: int | None) -> bool:
    found = digest_of(blobs)
    return found is not None and (not digest or digest == found)


class Mender:
    """Works on an archive that nothing else writes to. Call its public methods in the order given here."""

    def __init__(self, home: Home, db: Database, progress: Progress) -> None:
        self._home, self._db, self._progress = home, db, progress
        self._broken: dict[Identity, _Broken] = {}
        self._nameless: list[Blobs] = []  # the first chunk of each transcript whose session is not known at all
        self._unsure: set[int] = set()
        self._lost: list[LostSession] = []
        self.saved = self.from_logs = self.from_copies = 0  # sessions

    def adopt_orphans(self, names: Iterable[list[Any]]) -> None:
        """Give a stand-in to each lost row of a session or folder. `names` holds each session's id, agent and key."""
        db, rules = self._db, folder_rules(self._home, self._db)
        with transaction(db):
            for session_id, agent, key in names:
                sql = """INSERT OR IGNORE INTO session (key, agent, id, source, folder, head, offloaded)
                         VALUES (?1, ?2, ?3, ?2, 0, ?4, ?1 IN (SELECT session FROM offloaded_session))"""
                db.execute(sql, (key, agent, session_id, msgspec.msgpack.encode(Head(session_id, agent))))
            for key, head in rows(db, "SELECT key, head FROM session WHERE folder NOT IN (SELECT key FROM folder)"):
                folder = folder_key(db, msgspec.msgpack.decode(head, type=Head).cwd, rules)
                db.execute("UPDATE session SET folder = ? WHERE key = ?", (folder, key))
                self._unsure.add(key)
            is_orphan = f"key >> {POSITION_BITS} NOT IN (SELECT key FROM session)"
            sql = f"SELECT talk, work, min(key) FROM chunk_text WHERE {is_orphan} GROUP BY key >> {POSITION_BITS}"
            self._nameless = [(talk, work) for talk, work, _ in rows(db, sql)]
            db.execute(f"DELETE FROM chunk_text WHERE {is_orphan}; DELETE FROM chunk WHERE {is_orphan}")

    def sort_out(self, damaged_tables: set[str], stranded: Iterable[int]) -> None:
        """Take out the sessions that are not whole, and have the rest indexed anew.

        `stranded` are the offloaded sessions of which it is no longer known where their text is.
        """
        db = self._db
        keys = column(db, "SELECT key FROM session")
        spoilt = {key for key in keys if self._drop_unsound_text(key) or not self._has_its_usage(key)}
        spoilt.update(stranded, self._unsure)
        lacks_rows = bool(damaged_tables & _BESIDE_THE_TEXT)
        for number, key in enumerate(keys):
            self._progress(tr("Checking sessions"), number, len(keys))
            is_whole = key not in spoilt
            with transaction(db):
                if value(db, "SELECT offloaded FROM session WHERE key = ?", key):
                    self._sort_offloaded(key, is_whole and not lacks_rows)
                elif not is_whole:
                    self._take_out(key)
                elif lacks_rows:
                    copy = take_copy(db, key)
                    self._remove(key)
                    store_copy(self._home, self._db, copy)
        db.execute("DELETE FROM copy_due; DELETE FROM meta WHERE name = 'copies'")
        discard_indexes(db)
        self.saved = value(db, "SELECT count(*) FROM session")

    def add_copies(self) -> None:
        """Store each second copy that has more than the archive, and set the damaged ones aside."""
        survey = survey_copies(self._home, self._db)
        self.from_copies += add_copy_files(self._home, self._db, survey.unmatched, self._progress)
        known = {copy_name(*identity) for identity in (*self._broken, *rows(self._db, "SELECT agent, id FROM session"))}
        for path in survey.damaged:
            if path.name not in known:
                self._lost.append(LostSession("", "", f"Its only copy, {path.name}, is damaged."))
            path.replace(path.with_suffix(".damaged"))

    def read_logs(self) -> None:
        lacking = self._still_broken()
        bring_up_to_date(self._home, self._db, None, self._progress)
        self.from_logs = len(lacking) - len(self._still_broken())

    def lacks_some(self) -> bool:
        return bool(self._still_broken() or self._nameless)

    def add_backup(self, backup: Database) -> None:
        """Store the sessions that a backup of the archive has, and the archive lacks wholly or in part."""
        broken = self._still_broken()
        for key, agent, session_id in rows(backup, "SELECT key, agent, id FROM session WHERE NOT offloaded"):
            if (agent, session_id) in broken or not session_state(self._db, (agent, session_id)):
                self.from_copies += add_copy(self._home, self._db, take_copy(backup, key))

    def finish(self) -> list[LostSession]:
        """Put back the remains of each session that nothing has made whole, and say what is lost."""
        for identity, broken in self._still_broken().items():
            if broken.readable:
                with transaction(self._db):
                    store_copy(self._home, self._db, broken.remains)
            self._lost.append(LostSession(identity[1], broken.title, _what_is_lost(broken, self._count(identity))))
        if self._nameless:
            stored = {hash(blobs) for blobs in self._db.execute("SELECT talk, work FROM chunk_text")}
            detail = "Some of its text is in the damaged file, but not whose it is."
            self._lost += [LostSession("", "", detail) for blobs in self._nameless if hash(blobs) not in stored]
        return self._lost

    def _still_broken(self) -> dict[Identity, _Broken]:
        found = {}
        for identity, broken in self._broken.items():
            state = session_state(self._db, identity)
            if not state or state.entries < max(broken.entries, broken.readable):
                found[identity] = broken
        return found

    def _count(self, identity: Identity) -> int:
        state = session_state(self._db, identity)
        return len(_numbers(stored_blobs(self._db, state.key))) if state else 0

    def _drop_unsound_text(self, session: int) -> bool:
        """Delete a session's chunks that cannot be read. Returns whether it lacks any."""
        db, (lowest, highest) = self._db, chunk_keys(session)
        sql = "SELECT key, digest, talk, work FROM chunk_text LEFT JOIN chunk USING (key) WHERE key BETWEEN ? AND ?"
        sound = []
        for key, digest, talk, work in rows(db, sql, lowest, highest):
            if _is_sound((talk, work), digest):
                sound.append(key)
            else:
                db.execute("DELETE FROM chunk_text WHERE key = ?", (key,))
        entries, offloaded = row(db, "SELECT entries, offloaded FROM session WHERE key = ?", session)
        if sound != list(range(lowest, lowest + len(sound))):
            return True
        if offloaded:  # its chunks hold few of its entries, and only their rows tell which they stand for
            sql = "SELECT count(*), max(last) FROM chunk WHERE key BETWEEN ? AND ?"
            return bool(row(db, sql, lowest, highest) != (len(sound), entries))
        last = rows(db, "SELECT talk, work FROM chunk_text WHERE key = ?", sound[-1]) if sound else []
        return bool(max(_numbers(last), default=0) != entries)

    def _has_its_usage(self, session: int) -> bool:
        sql = """SELECT (input, output) IS (
                     SELECT sum(input * counted), sum(output * counted) FROM usage WHERE session = session.key)
                 FROM session WHERE key = ?"""
        return bool(value(self._db, sql, session))

    def _sort_offloaded(self, session: int, is_whole: bool) -> None:
        if is_whole:
            sql = """INSERT OR IGNORE INTO offloaded_session (session, keywords, entries)
                     SELECT key, '', entries FROM session WHERE key = ?"""
            self._db.execute(sql, (session,))
        else:
            session_id, title = row(self._db, "SELECT id, title FROM session WHERE key = ?", session)
            self._lost.append(LostSession(session_id, title, _IN_REMOTE))
            self._remove(session)

    def _take_out(self, session: int) -> None:
        sql = "SELECT iif(title = '', first_prompt, title), entries FROM session WHERE key = ?"
        title, entries = row(self._db, sql, session)
        remains, readable = take_copy(self._db, session), len(_numbers(stored_blobs(self._db, session)))
        self._broken[remains.session.identity] = _Broken(remains, title, entries, readable)
        self._remove(session)

    def _remove(self, session: int) -> None:
        writer = Writer(self._db)
        writer.remove(session)
        writer.flush()
        self._db.execute("DELETE FROM chunk_text WHERE key BETWEEN ? AND ?", chunk_keys(session))


def _numbers(chunks: Iterable[Blobs]) -> list[int]:
    return [entry.number for blobs in chunks for entry in unpack(*blobs)]


def _what_is_lost(broken: _Broken, kept: int) -> str:
    if not kept:
        return "All of it is lost."
    if not broken.entries:
        return f"Its title and folder are lost. It keeps {plural(kept, 'message')}."
    if kept < broken.entries:
        return f"It has lost {broken.entries - kept:,} of its {plural(broken.entries, 'message')}."
    return "It keeps every message, but may lack some of its token counts or its project."
