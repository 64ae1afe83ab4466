"""Sessions that go on from another without holding its messages: our copies, and some agents' forks."""

import os
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from backstory.agents.base.carrying.marks import Mark, mark_in
from backstory.agents.base.records import Entry
from backstory.core.database import snapshot
from backstory.core.home import Home
from backstory.core.times import to_milliseconds
from backstory.history.annotations import parent_of
from backstory.history.chunks import session_entries
from backstory.history.filters import NOT_EXCLUDED
from backstory.history.resume import MOST_ANCESTORS
from backstory.history.sessions import Session, select_sessions
from backstory.history.store import reader


class Stretch(NamedTuple):
    """The part of a conversation that one session holds."""

    session: Session
    entries: list[Entry]


def latest_copy(home: Home, session: Session) -> Session | None:
    """The latest copy of it that its own agent has here, if that was made after its last message."""
    where = f"""session.parent = ? AND session.agent = ? AND session.log NOT NULL AND session.started >= ?
                AND {NOT_EXCLUDED} ORDER BY session.ended DESC"""
    ended = to_milliseconds(session.ended) // 1000 * 1000
    for fork in select_sessions(home, where, session.id, session.agent, ended):
        if _mark_of(home, fork) and os.path.isdir(fork.cwd or ""):
            return fork
    return None


def copies_of(home: Home, sessions: list[Session]) -> list[Session]:
    """The sessions that `resume` began from these, in any agent, and those that it began from them in turn."""
    found: dict[int, Session] = {}
    waiting = list(sessions)
    while waiting:
        for fork in select_sessions(home, "session.parent = ? AND session.parent != ''", waiting.pop().id):
            if fork.key not in found and _mark_of(home, fork):
                found[fork.key] = fork
                waiting.append(fork)
    return list(found.values())


def stretches_of(home: Home, session: Session, restore: Callable[[Session], Session]) -> list[Stretch]:
    """The session's entries, after those that it goes on from and does not hold, the oldest first."""
    stretches = [Stretch(session, _entries(home, session))]
    while len(stretches) < MOST_ANCESTORS and (origin := origin_of(home, session)):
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


def origin_of(home: Home, session: Session) -> Session | None:
    """The session that this one goes on from without holding its messages."""
    if mark := _mark_of(home, session):
        where = f"session.id = ? AND session.source = ? AND {NOT_EXCLUDED}"
        return next(iter(select_sessions(home, where, mark.session, mark.source)), None)
    return parent_of(home, session) if session.relation == "fork" and not session.inherited else None
