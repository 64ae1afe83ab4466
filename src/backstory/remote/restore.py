"""Bringing offloaded sessions back. The remote copy remains."""

from collections.abc import Iterable
from contextlib import closing

from msgspec import Struct

from backstory.core.database import Database, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr, tr_later
from backstory.history.offload import offloaded_keys, outdated_keys, restore_text
from backstory.history.sessions import Session, find_session, sessions_by_key
from backstory.history.store import open_history, reader
from backstory.remote import state
from backstory.remote.bundles import Bundle, from_bundles
from backstory.remote.locks import writing_history
from backstory.remote.manifests import newest, read_manifests, refuse_if_any
from backstory.remote.pull import take_sessions
from backstory.remote.state import Held, held_session, held_sessions
from backstory.remote.vault import Damaged, Vault, open_vault


class RestoredSessions(Struct):
    ids: list[str]


def restored(home: Home, session: Session) -> Session:
    """The session with its text on this machine. It may use the network, so call it outside any snapshot."""
    if not session.offloaded:
        return session
    try:
        _restore_now(home, [session.key], silent)
    except BackstoryError as error:
        message = tr_later("This session is offloaded, and could not be brought back. {message}", message=error.message)
        remedy = error.remedy
        if not (session.gone or session.machine):
            remedy += " `backstory index --rebuild` reads it from the agent's log instead."
        raise BackstoryError(error.code, message, remedy) from None
    return sessions_by_key(home, [session.key])[session.key]


def restore(home: Home, session_ids: Iterable[str] | None, progress: Progress = silent) -> RestoredSessions:
    """Bring back these sessions, or with None all that are offloaded."""
    if session_ids is None:
        return _restore_now(home, offloaded_keys(reader(home)), progress)
    sessions = [find_session(home, given) for given in session_ids]
    return _restore_now(home, [session.key for session in sessions if session.offloaded], progress)


def restore_queued(home: Home, progress: Progress = silent) -> RestoredSessions:
    """Bring back the sessions that were opened while the storage was out of reach, or that wait for a merge."""
    with closing(open_history(home)) as db:
        with transaction(db):
            state.enqueue(db, "restore", outdated_keys(db), afresh=False)
        return _work_off(home, db, state.queued(db, "restore"), progress)


def _restore_now(home: Home, keys: list[int], progress: Progress) -> RestoredSessions:
    with closing(open_history(home)) as db:
        with transaction(db):
            state.enqueue(db, "restore", keys, afresh=True)
        return _work_off(home, db, keys, progress)


def _work_off(home: Home, db: Database, keys: list[int], progress: Progress) -> RestoredSessions:
    sessions = [session for session in held_sessions(db, keys) if session.offloaded]
    ids, problems, vault = [], [], None
    for done, session in enumerate(sessions):
        progress(tr("Restoring sessions"), done, len(sessions))
        try:
            vault = vault or open_vault(home)
            _restore(home, vault, db, session)
            ids.append(session.identity[1])
        except BackstoryError as error:
            state.note_failure(db, session.key, error)
            if not (vault and isinstance(error, Damaged)):
                raise
            problems.append(error)
    refuse_if_any(problems, "The other sessions were restored." if ids else "")
    return RestoredSessions(ids)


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
            restore_text(db, session.key, from_bundles(bundles).chunks)
        state.note_restored(db, session.key)
