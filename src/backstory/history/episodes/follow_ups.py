"""Recent sessions that left something open."""

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.times import HOUR, now
from backstory.history.episodes.records import HANDED_PLAN, Claim
from backstory.history.episodes.store import episodes_of
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, Session, select_sessions

MOST_FOLLOW_UPS = 8
_RECENT = 72 * HOUR


class FollowUp(Struct):
    session: Session
    message: int  # of the latest thing that is open
    snippet: str
    others: list[Claim] = []  # what else is open, the latest first


class FollowUps(Struct):
    follow_ups: list[FollowUp]


def follow_ups(home: Home, filters: SessionFilter) -> FollowUps:
    """Top-level sessions not marked handled whose work of the last 72 hours left something open, newest first."""
    found, since = [], now() - _RECENT
    where, values = filters.where(home)
    where += f" AND {TOP_LEVEL} AND ended >= ? AND mark.handled IS NOT 1 ORDER BY ended DESC"
    for session in select_sessions(home, where, *values, since):
        recent = [episode for episode in episodes_of(home, session) if not episode.ended or episode.ended >= since]
        still_open = [item for episode in reversed(recent) for item in episode.open]
        still_open = [item for item in still_open if not item.text.startswith(HANDED_PLAN)]
        if still_open:
            found.append(FollowUp(session, still_open[0].message, still_open[0].text, still_open[1:]))
        if len(found) == MOST_FOLLOW_UPS:
            break
    return FollowUps(found)
