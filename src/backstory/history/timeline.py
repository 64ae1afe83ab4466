"""Sessions in the order they happened, and what joins them."""

from collections import defaultdict
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from backstory.core.database import Database, as_json, column, rows, snapshot, value
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.redaction import redact
from backstory.history.family import IS_CHILD, PARENT_KEY, children_of
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, Session, SessionList, select_sessions, sessions_by_key
from backstory.history.store import reader


def get_timeline(home: Home, filters: SessionFilter, limit: int) -> SessionList:
    """Top-level sessions, oldest first; of too many, the latest. A limit of 0 is none."""
    db = reader(home)
    where, values = filters.where(home)
    where += f" AND {TOP_LEVEL}"
    latest = f"SELECT key FROM session WHERE {where} ORDER BY started DESC LIMIT ?"
    with snapshot(db):
        sessions = select_sessions(
            home, f"session.key IN ({latest}) ORDER BY started, session.id", *values, limit or -1
        )
        return SessionList(value(db, f"SELECT count(*) FROM session WHERE {where}", *values), sessions)


_KEYS = "(SELECT value FROM json_each(?1))"


class Edge(Struct):
    """From the parent, or the earlier session, to the other; both by id."""

    source: str
    target: str
    kind: Literal["child", "fork", "related", "files"]
    files: list[str] = []  # that the target was the next to edit after the source


class WorkGraph(Struct):
    total: int  # top-level sessions, of which the latest are shown
    sessions: list[Session]  # with their children, oldest first
    edges: list[Edge]


def work_graph(home: Home, filters: SessionFilter, limit: int) -> WorkGraph:
    db = reader(home)
    with snapshot(db):
        timeline = get_timeline(home, filters, limit)
        keys = [session.key for session in timeline.sessions]
        sql = f"""SELECT below.key FROM session CROSS JOIN session AS below
                  WHERE session.key IN {_KEYS} AND below.key IN ({children_of("session")})"""
        found = sessions_by_key(home, keys + column(db, sql, as_json(keys))).values()
        ordered = sorted(found, key=lambda session: (session.started, session.ended, session.id))
        sessions = {session.key: session for session in ordered if filters.include_hidden or not session.hidden}
        return WorkGraph(timeline.total, list(sessions.values()), _links(db, sessions) + _shared_files(db, sessions))


def _links(db: Database, sessions: dict[int, Session]) -> list[Edge]:
    sql = f"""SELECT {PARENT_KEY}, key, iif({IS_CHILD}, 'child', 'fork') FROM session WHERE key IN {_KEYS}
              UNION ALL SELECT one.key, other.key, 'related' FROM memory.related_session AS pair
                  JOIN session AS one USING (agent, id)
                  JOIN session AS other ON other.agent = pair.other_agent AND other.id = pair.other_id
                  WHERE (one.started, one.key) < (other.started, other.key)"""
    return [
        Edge(sessions[source].id, sessions[target].id, kind)
        for source, target, kind in rows(db, sql, as_json(list(sessions)))
        if source in sessions and target in sessions
    ]


def _shared_files(db: Database, sessions: dict[int, Session]) -> list[Edge]:
    """Join the sessions that edited a file in a chain. Every pair would bury the graph under a much-edited file."""
    sql = f"""SELECT DISTINCT session.key, path FROM session CROSS JOIN touch ON touch.session = session.key
              JOIN file ON file.key = touch.file WHERE session.key IN {_KEYS} AND edited AND entry > inherited"""
    editors, shared = defaultdict(set), defaultdict(list)
    for key, path in rows(db, sql, as_json(list(sessions))):
        editors[path].add(key)
    place = {key: number for number, key in enumerate(sessions)}
    for path in sorted(editors):
        for earlier, later in pairwise(sorted(editors[path], key=place.__getitem__)):
            shared[earlier, later].append(redact(relative(path, sessions[later].cwd or "") or path))
    return [
        Edge(sessions[earlier].id, sessions[later].id, "files", files) for (earlier, later), files in shared.items()
    ]
