"""Bringing offloaded sessions back. The remote copy remains."""

from collections.abc import Iterable
from contextlib import closing

from msgspec import Struct

from backstory.core.database import Database, as_json, column, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.progress import Progress, silent
from backstory.core.times import now
from backstory.history.chunks import chunk_keys
from backstory.history.ingest.writer import Writer
from backstory.history.sessions import Session, find_session, sessions_by_key
from backstory.history.store import open_history, reader
from backstory.remote import transfers
from backstory.remote.bundles import Bundle, Held, held_session, held_sessions
from backstory.remote.locks import writing_history
from backstory.remote.manifests import newest, read_manifests, refuse_if_any
from backstory.remote.pull import take_sessions
from backstory.remote.vault import Damaged, Vault, open_vault


class Restored(Struct):
    ids: list[str]


def restore_session(session: Session) -> None:
    """What `history.offloaded.opened` calls."""
    restored(current_home(), session)


def restored(home: Home, session: Session) -> Session:
    """The session with its text on this machine. It may use the network, so call it outside any snapshot."""
    if not session.offloaded:
        return session
    try:
        _restore_now(home, [session.key], silent)
    except BackstoryError as error:
        message = f"This session is offloaded, and could not be brought back. {error.message}"
        has_log = not (session.gone or session.machine)
        other_way = " `backstory index --rebuild` reads it from the agent's log instead." * has_log
        raise BackstoryError(error.code, message, error.remedy + other_way) from None
    return sessions_by_key(home, [session.key])[session.key]


def restore(home: Home, session_ids: Iterable[str] | None, progress: Progress = silent) -> Restored:
    """These sessions, or with None all that are offloaded."""
    if session_ids is None:
        return _restore_now(home, column(reader(home), "SELECT key FROM session WHERE offloaded"), progress)
    return _restore_now(
        home, [found.key for found in (find_session(home, given) for given in session_ids) if found.offloaded], progress
    )


def restore_queued(home: Home, progress: Progress = silent) -> Restored:
    """Those that were opened while the storage was out of reach."""
    with closing(open_history(home)) as db:
        return _work_off(home, db, transfers.queued(db, "restore"), progress)


def _restore_now(home: Home, keys: list[int], progress: Progress) -> Restored:
    with closing(open_history(home)) as db:
        with transaction(db):
            transfers.enqueue(db, "restore", keys, afresh=True)
        return _work_off(home, db, keys, progress)


def _work_off(home: Home, db: Database, keys: list[int], progress: Progress) -> Restored:
    sessions = list(held_sessions(db, "offloaded AND session.key IN (SELECT value FROM json_each(?))", as_json(keys)))
    restored, problems, vault = Restored([]), [], None
    for done, session in enumerate(sessions):
        progress("Restoring sessions", done, len(sessions))
        try:
            vault = vault or open_vault(home)
            _restore(home, vault, db, session)
            restored.ids.append(session.identity[1])
        except BackstoryError as error:
            transfers.note_failure(db, session.key, error)
            if not (vault and isinstance(error, Damaged)):
                raise
            problems.append(error)
    refuse_if_any(problems, "The other sessions were restored." if restored.ids else "")
    return restored


def _restore(home: Home, vault: Vault, db: Database, session: Held) -> None:
    assert session.synced
    try:
        bundles = [vault.read(path, Bundle) for path in session.synced.bundles]
    except Damaged:
        # Its machine may have replaced that version, or another machine repaired it.
        listing = newest(read_manifests(vault).listings()).get(session.identity)
        if not listing or listing.order <= session.synced.order or listing.bundles == session.synced.bundles:
            raise
        refuse_if_any(take_sessions(home, vault, [(listing, session)], silent)[1], "")
        bundles = []
    with writing_history(home, db):
        if bundles and held_session(db, session.identity) == session:  # else its log was read again meanwhile
            writer, (lowest, highest) = Writer(db), chunk_keys(session.key)
            for bundle in bundles:
                for chunk in bundle.prepared_chunks():
                    writer.swap_text(lowest + chunk.position, chunk.blobs, chunk.terms, chunk.digest)
                writer.flush()
            db.execute("DELETE FROM embedded_chunk WHERE chunk BETWEEN ? AND ?", (lowest, highest))
            db.execute("UPDATE session SET offloaded = 0 WHERE key = ?", (session.key,))
        db.execute("UPDATE synced_session SET restored = ? WHERE session = ?", (now(), session.key))
        transfers.finish(db, session.key)
