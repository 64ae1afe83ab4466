"""Sessions in the order they happened."""

from backstory.core.database import snapshot, value
from backstory.core.home import Home
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, SessionList, select_sessions
from backstory.history.store import reader

TIMELINE_SESSIONS = 200


def get_timeline(home: Home, chosen: SessionFilter, limit: int = TIMELINE_SESSIONS) -> SessionList:
    """Top-level sessions, oldest first; of too many, the latest. A limit of 0 is none."""
    db = reader(home)
    where, values = chosen.where(db)
    where += f" AND {TOP_LEVEL}"
    latest = f"SELECT key FROM session WHERE {where} ORDER BY started DESC LIMIT ?"
    with snapshot(db):
        sessions = select_sessions(db, f"session.key IN ({latest}) ORDER BY started, session.id", *values, limit or -1)
        return SessionList(value(db, f"SELECT count(*) FROM session WHERE {where}", *values), sessions)
