"""Recent sessions that put something off."""

from msgspec import Struct

from backstory.core.database import Database
from backstory.core.home import Home
from backstory.core.matching import snippet
from backstory.core.query import parse_query
from backstory.core.times import HOUR, now
from backstory.history.chunks import session_entries
from backstory.history.digest import LEFT_OPEN
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, Session, select_sessions
from backstory.history.store import reader

MOST_FOLLOW_UPS = 8
_RECENT = 72 * HOUR


class FollowUp(Struct):
    session: Session
    message: int  # the last that put something off
    snippet: str


class FollowUps(Struct):
    follow_ups: list[FollowUp]


def follow_ups(home: Home, filters: SessionFilter) -> FollowUps:
    """Top-level sessions begun in the last 72 hours and not marked handled, newest first."""
    db, found = reader(home), []
    where, values = filters.where(home)
    where += f" AND {TOP_LEVEL} AND min(started, ended) >= ? AND mark.handled IS NOT 1 ORDER BY ended DESC"
    for session in select_sessions(home, where, *values, now() - _RECENT):
        if follow_up := _last_put_off(db, session):
            found.append(follow_up)
        if len(found) == MOST_FOLLOW_UPS:
            break
    return FollowUps(found)


def _last_put_off(db: Database, session: Session) -> FollowUp | None:
    for entry in session_entries(db, session.key, "talk", first=session.inherited + 1, backwards=True):
        for mention in LEFT_OPEN.finditer(entry.text):
            if mention["put_off"]:
                return FollowUp(session, entry.number, snippet(entry.text, parse_query(mention[0]).terms).text)
    return None
