"""Recent sessions that put something off."""

import re

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.matching import snippet
from backstory.core.query import parse_query
from backstory.core.times import HOUR, now
from backstory.history.chunks import session_entries
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, Session, select_sessions
from backstory.history.store import reader

MOST_FOLLOW_UPS = 8
_RECENT = 72 * HOUR
# "todo" and "review" match too much to be useful.
_PUT_OFF = re.compile(r"(?i)(?<![a-z])(?:follow-?ups?|deferred|remaining)(?![a-z])|延后|跟进")


class FollowUp(Struct):
    session: Session
    message: int  # the last that put something off
    snippet: str


class FollowUps(Struct):
    follow_ups: list[FollowUp]


def follow_ups(home: Home, chosen: SessionFilter) -> FollowUps:
    """Top-level sessions begun in the last 72 hours and not marked handled, newest first."""
    db, found = reader(home), []
    where, values = chosen.where(home)
    where += f" AND {TOP_LEVEL} AND min(started, ended) >= ? AND mark.handled IS NOT 1 ORDER BY ended DESC"
    for session in select_sessions(home, where, *values, now() - _RECENT):
        for entry in session_entries(db, session.key, "talk", first=session.inherited + 1, backwards=True):
            if mention := _PUT_OFF.search(entry.text):
                found.append(FollowUp(session, entry.number, snippet(entry.text, parse_query(mention[0]).terms).text))
                break
        if len(found) == MOST_FOLLOW_UPS:
            break
    return FollowUps(found)
