"""Erasing sessions from our files for good. The agent's own log is not touched, and is never read again."""

from collections.abc import Iterable
from contextlib import closing

from msgspec import Struct

from backstory.core.database import Database, column, rows, transaction
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.progress import Progress, silent
from backstory.history.ingest.writer import Writer
from backstory.history.sessions import Session, find_session, select_sessions
from backstory.history.store import compact, history_lock, open_history, read_meta, reader, write_meta
from backstory.history.traces import erase_mentions, forgotten_in, remove_files, scrub_backups

_LOCK_SECONDS = 120


class Forgotten(Struct):
    ids: list[str]
    logs: list[str]  # the agents' own files, which still hold these sessions
    forks: list[str]  # sessions that still hold a copy of part of them
    exports: list[str]  # that were changed after we wrote them, or could not be removed
    backups: list[str] = []  # that may still hold them


def with_children(home: Home, session_ids: Iterable[str]) -> list[Session]:
    found = {
        session.key: session for session in (find_session(home, given, even_excluded=True) for given in session_ids)
    }
    waiting = list(found.values())
    while waiting:
        new = [child for child in _offspring(home, waiting.pop(), "child") if child.key not in found]
        found |= {child.key: child for child in new}
        waiting += new
    return list(found.values())


def _offspring(home: Home, session: Session, relation: str) -> list[Session]:
    where = "parent = ? AND parent != '' AND session.agent = ? AND relation = ?"
    return select_sessions(home, where, session.id, session.agent, relation)


def forget_sessions(home: Home, session_ids: Iterable[str], progress: Progress = silent) -> Forgotten:
    """Erase these sessions and their children, here and from the backups of `memory.db`."""
    with history_lock(home, _LOCK_SECONDS):
        sessions = with_children(home, session_ids)
        ids = [session.id for session in sessions]
        sql = "SELECT DISTINCT path FROM log JOIN session ON session.log = log.key WHERE session.key = ?"
        logs = {path for session in sessions for path in column(reader(home), sql, session.key)}
        forks = [fork.id for session in sessions for fork in _offspring(home, session, "fork") if fork.id not in ids]
        # Recorded first: if this is interrupted, the next sync finishes the job.
        exports, backups = record_forgotten(home, [(session.agent, session.id) for session in sessions])
        with closing(open_history(home)) as db:
            erase_forgotten(home, db, progress)
    return Forgotten(ids, sorted(logs), forks, exports, backups)


def forgotten_sessions(home: Home) -> set[tuple[str, str]]:
    """The agent and id of each."""
    return set(forgotten_in(reader(home)))


def forget_as_told(home: Home, sessions: set[tuple[str, str]], progress: Progress) -> int:
    """Forget what another machine has, by agent and id. Returns how many sessions were here to be erased."""
    sql = "SELECT source || ':' || id FROM session WHERE agent = ? AND id = ?"
    here = [name for session in sessions for name in column(reader(home), sql, *session)]
    erased = forget_sessions(home, here, progress).ids if here else []
    if absent := sessions - forgotten_sessions(home):
        record_forgotten(home, absent)
    return len(erased)


def record_forgotten(home: Home, sessions: Iterable[tuple[str, str]]) -> tuple[list[str], list[str]]:
    """Note sessions as forgotten, by agent and id, and erase their traces. Returns the exports and backups left."""
    sessions = list(sessions)
    with closing(open_memory(home)) as memory:
        with transaction(memory):
            exports = [path for session in sessions for path in remove_files(memory, *session)]
            erase_mentions(memory, sessions)
        memory.pragma("wal_checkpoint", "truncate")
        return exports, scrub_backups(home, forgotten_in(memory), [session_id for _, session_id in sessions])


def erase_forgotten(home: Home, db: Database, progress: Progress) -> None:
    """Remove every forgotten session from the archive, and leave no trace of it in the file. It needs the lock."""
    sql = "SELECT key, log FROM memory.forgotten_session JOIN session USING (id, agent)"
    if doomed := rows(reader(home), sql):
        with transaction(db):
            writer = Writer(db)
            for session, log in doomed:
                writer.remove(session)
                db.execute("UPDATE log SET cursor = NULL, skipped = NULL WHERE key = ?", (log,))
            writer.flush()
            db.execute("DELETE FROM file WHERE key NOT IN (SELECT file FROM touch)")
            db.execute("DELETE FROM folder WHERE key NOT IN (SELECT folder FROM session)")
            write_meta(db, "unscrubbed", 1)
    if read_meta(db, "unscrubbed"):
        compact(db, progress, "Erasing")
        write_meta(db, "unscrubbed", 0)
