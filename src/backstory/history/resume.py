"""What the archive knows for continuing a session: its log, its folder today, and the conversation that led to it."""

import os
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from backstory.agents.base.carrying.marks import Mark, mark_in
from backstory.agents.base.records import Entry
from backstory.core.database import rows, snapshot, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.projects import identify, with_aliases
from backstory.core.times import to_milliseconds
from backstory.history.annotations import parent_of
from backstory.history.chunks import session_entries
from backstory.history.filters import NOT_EXCLUDED, SessionFilter, known_projects
from backstory.history.sessions import Session, find_session, list_sessions, select_sessions
from backstory.history.store import reader

_MOST_ANCESTORS = 20  # logs could name each other


class Stretch(NamedTuple):
    """The part of a conversation that one session holds."""

    session: Session
    entries: list[Entry]


def latest_session(home: Home, folder: str) -> Session:
    """The user's latest session in the project at this folder."""
    if sessions := list_sessions(home, SessionFilter(project=folder), limit=1).sessions:
        return sessions[0]
    message = f"{identify(folder).name or folder} has no sessions."
    raise BackstoryError("no_sessions", message, "Run this in the project's folder, or give a session's id.")


def top_session(home: Home, session: Session) -> Session:
    """The session itself or, for a child, the one that the user was in."""
    for _ in range(_MOST_ANCESTORS):
        if session.relation == "child" and session.parent and not session.linked_by_hand:
            session = find_session(home, session.parent)
    return session


def log_of(home: Home, session: Session) -> str | None:
    """The path of its log, if that is on this machine."""
    sql = "SELECT path FROM log JOIN session ON session.log = log.key WHERE session.key = ?"
    return None if session.machine else value(reader(home), sql, session.key)


def folder_today(home: Home, session: Session) -> str | None:
    """The folder that it ran in or, if that is not here, the same place in another checkout of its project."""
    if not session.cwd or (not session.machine and os.path.isdir(session.cwd)):
        return session.cwd
    db = reader(home)
    sql = "SELECT project, root FROM folder JOIN session ON session.folder = folder.key WHERE session.key = ?"
    [(project, root)] = rows(db, sql, session.key)
    keys = with_aliases(db, [project])
    known = (other.root for other in known_projects(db) if other.keys & keys)
    for place in (session.cwd, os.getcwd(), root, *known):
        if os.path.isdir(place) and (found := identify(place)).keys & keys:
            if place == session.cwd:
                return place
            top = found.tree or found.root
            same_place = os.path.normpath(os.path.join(top, relative(session.cwd, root) or ""))
            return same_place if os.path.isdir(same_place) else top
    return None


def latest_copy(home: Home, session: Session) -> Session | None:
    """The latest copy of it that its own agent has here, if that was made after its last message."""
    where = f"""session.parent = ? AND session.agent = ? AND session.log NOT NULL AND session.started >= ?
                AND {NOT_EXCLUDED} ORDER BY session.ended DESC"""
    ended = to_milliseconds(session.ended) // 1000 * 1000
    for fork in select_sessions(home, where, session.id, session.agent, ended):
        if _mark_of(home, fork) and os.path.isdir(fork.cwd or ""):
            return fork
    return None


def stretches_of(home: Home, session: Session, restore: Callable[[Session], Session]) -> list[Stretch]:
    """The session's entries, after those that it goes on from and does not hold, the oldest first.

    A copy that we made holds only its own turns, and so do some agents' forks.
    """
    stretches = [Stretch(session, _entries(home, session))]
    while len(stretches) < _MOST_ANCESTORS and (origin := _origin_of(home, session)):
        if any(stretch.session.key == origin.key for stretch in stretches):
            break
        origin = restore(origin)
        stretches.insert(0, Stretch(origin, _until(_entries(home, origin), to_milliseconds(session.started))))
        session = origin
    return stretches


def _entries(home: Home, session: Session) -> list[Entry]:
    db = reader(home)
    with snapshot(db):
        return [entry for entry in session_entries(db, session.key) if not _is_mark(entry)]


def _is_mark(entry: Entry) -> bool:
    return entry.role == "note" and mark_in(entry.text) is not None


def _until(entries: list[Entry], time: int) -> list[Entry]:
    """The entries up to the end of that second, since a copy's time is in whole seconds."""
    return list(takewhile(lambda entry: entry.time // 1000 <= time // 1000, entries))


def _mark_of(home: Home, session: Session) -> Mark | None:
    opening = takewhile(lambda entry: entry.role == "note", session_entries(reader(home), session.key))
    return next(filter(None, (mark_in(note.text) for note in opening)), None)


def _origin_of(home: Home, session: Session) -> Session | None:
    if mark := _mark_of(home, session):
        where = f"session.id = ? AND session.source = ? AND {NOT_EXCLUDED}"
        return next(iter(select_sessions(home, where, mark.session, mark.source)), None)
    return parent_of(home, session) if session.relation == "fork" and not session.inherited else None
