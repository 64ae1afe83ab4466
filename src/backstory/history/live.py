"""Sessions that are going on now, judged by their logs."""

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.core.database import rows, snapshot
from backstory.core.home import Home
from backstory.core.times import HOUR, MINUTE, now
from backstory.history.chunks import entry_at
from backstory.history.damage import Warn, skipping_damage, unheard
from backstory.history.family import IS_CHILD, PARENT_KEY
from backstory.history.filters import SessionFilter
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import reader

LIVE_SPAN = 10 * MINUTE
_CLOCK_SKEW = HOUR


class LiveSession(Struct):
    session: Session
    working: bool  # else it has replied or asked, and waits for its user
    live_children: int


class Live(Struct):
    count: int
    sessions: list[LiveSession]  # the most recently active first
    note: str = "Live means that its log took a message in the last 10 minutes."


def live_sessions(home: Home, chosen: SessionFilter, warn: Warn = unheard) -> Live:
    """A session is live while one of its children is."""
    db, moment = reader(home), now()
    where, values = chosen.where(home)
    sql = f"""SELECT key, id, coalesce(iif({IS_CHILD}, {PARENT_KEY}, NULL), key), entries FROM session
              WHERE ended BETWEEN ? AND ? AND log NOT NULL AND NOT minor AND {where} ORDER BY ended DESC"""
    found: dict[int, LiveSession] = {}
    with snapshot(db):
        active = rows(db, sql, moment - LIVE_SPAN, moment + _CLOCK_SKEW, *values)
        sessions = sessions_by_key(home, [top for _, _, top, _ in active])
        for key, session_id, top, entries in active:
            with skipping_damage(session_id, warn):
                last = entry_at(db, key, entries)
                is_working = last is not None and _is_agents_turn(last)
                live = found.setdefault(top, LiveSession(sessions[top], False, 0))
                live.working |= is_working
                live.live_children += key != top and is_working
    return Live(len(found), list(found.values()))


def _is_agents_turn(last: Entry) -> bool:
    if last.call and last.call.kind == "question" and last.call.awaiting:
        return False
    return last.role in ("user", "thinking", "tool")
