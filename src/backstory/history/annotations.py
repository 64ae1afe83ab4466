"""What people set on sessions (names, favourites, hiding), and the links between sessions."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from typing import Literal

from msgspec import Struct

from backstory.core.database import Database, column, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.redaction import redact
from backstory.core.text import one_line, well_formed
from backstory.core.times import now, to_milliseconds
from backstory.history.episodes.store import episodes_of
from backstory.history.family import PARENT_KEY, children_of, with_descendants
from backstory.history.filters import NOT_EXCLUDED, SessionFilter
from backstory.history.live import LIVE_SPAN
from backstory.history.quality import QUALITY_VERSION, work_score
from backstory.history.sessions import TITLE_CHARS, Session, SessionList, find_session, select_sessions, sessions_by_key
from backstory.history.store import reader


def hide_sessions(home: Home, session_ids: Iterable[str], hidden: bool = True) -> SessionList:
    """Keep sessions and their children out of lists, searches and agents' reads. They still count in costs."""
    return _mark(home, session_ids, "hidden", hidden)


def favour_sessions(home: Home, session_ids: Iterable[str], favourite: bool = True) -> SessionList:
    return _mark(home, session_ids, "favourite", favourite)


def mark_handled(home: Home, session_ids: Iterable[str], handled: bool = True) -> SessionList:
    """Take sessions off the list of follow-ups."""
    return _mark(home, session_ids, "handled", handled)


def rename_session(home: Home, session_id: str, name: str) -> Session:
    """Name a session. An empty name brings back the agent's own title."""
    line = well_formed(one_line(redact(name), 2 * TITLE_CHARS))
    if len(line) > TITLE_CHARS:
        raise BackstoryError("long_name", "A name holds at most {n} characters.", "Shorten it.", n=TITLE_CHARS)
    return _mark(home, [session_id], "name", line or None).sessions[0]


def _mark(
    home: Home,
    session_ids: Iterable[str],
    column: Literal["hidden", "favourite", "handled", "name"],
    setting: bool | str | None,
) -> SessionList:
    sessions = [find_session(home, given) for given in session_ids]
    with closing(open_memory(home)) as memory, transaction(memory):
        memory.executemany(
            f"""INSERT INTO session_mark (agent, id, {column}) VALUES (?, ?, ?3)
                    ON CONFLICT DO UPDATE SET {column} = ?3""",
            [(session.agent, session.id, setting) for session in sessions],
        )
    marked = sessions_by_key(home, [session.key for session in sessions])
    return SessionList(len(marked), list(marked.values()))


def link_to_parent(home: Home, child_id: str, parent_id: str) -> Session:
    """Fold a session under another. This also confirms a suggestion."""
    child, parent = find_session(home, child_id), find_session(home, parent_id)
    if child.key == parent.key:
        raise BackstoryError("self_link", "A session cannot be its own parent.")
    with closing(open_memory(home)) as memory, transaction(memory):  # checked under the lock, so no race makes a cycle
        if parent.key in column(reader(home), with_descendants("VALUES (?, ?)"), child.agent, child.id):
            raise BackstoryError(
                "link_cycle", "{parent} is already below {child}.", "Unlink it first.", parent=parent.id, child=child.id
            )
        _set_parent(memory, child, parent.agent, parent.id)
    return _reread(home, child)


def unlink_from_parent(home: Home, child_id: str) -> Session:
    """Make a session stand alone, whatever its log says. This also dismisses a suggestion."""
    child = find_session(home, child_id)
    with closing(open_memory(home)) as memory:
        _set_parent(memory, child, "", "")
    return _reread(home, child)


def _set_parent(memory: Database, child: Session, agent: str, session_id: str) -> None:
    sql = "REPLACE INTO session_link (agent, id, parent_agent, parent_id) VALUES (?, ?, ?, ?)"
    memory.execute(sql, (child.agent, child.id, agent, session_id))


def _reread(home: Home, session: Session) -> Session:
    return sessions_by_key(home, [session.key])[session.key]


def relate_sessions(home: Home, one_id: str, other_id: str, related: bool = True) -> SessionList:
    """Note that two sessions belong together, or no longer do. Returns all that the first is then related to."""
    one, other = find_session(home, one_id), find_session(home, other_id)
    if one.key == other.key:
        raise BackstoryError("self_link", "A session cannot be related to itself.")
    add = "REPLACE INTO related_session (agent, id, other_agent, other_id) VALUES (?, ?, ?, ?)"
    remove = "DELETE FROM related_session WHERE (agent, id, other_agent, other_id) = (?, ?, ?, ?)"
    with closing(open_memory(home)) as memory, transaction(memory):
        memory.executemany(
            add if related else remove, [(a.agent, a.id, b.agent, b.id) for a, b in ((one, other), (other, one))]
        )
    found = related_to(home, one)
    return SessionList(len(found), found)


def related_to(home: Home, session: Session) -> list[Session]:
    pairs = "SELECT other_agent, other_id FROM memory.related_session WHERE agent = ? AND id = ?"
    return _visible(home, f"(session.agent, session.id) IN ({pairs})", session)


def children(home: Home, session: Session) -> list[Session]:
    """A session's children, from the logs or linked by hand, oldest first."""
    where = f"""session.key IN (SELECT below.key FROM (SELECT ? AS agent, ? AS id) AS above CROSS JOIN session AS below
                                WHERE below.key IN ({children_of("above")}))"""
    return _visible(home, where, session)


def unfolded(home: Home, sessions: list[Session]) -> list[Session]:
    """These sessions, each followed by all that are below it, and none twice."""
    found: dict[int, Session] = {}
    ids = {session.id for session in sessions}
    waiting = [session for session in reversed(sessions) if session.relation != "child" or session.parent not in ids]
    while waiting:
        session = waiting.pop()
        if session.key not in found:
            found[session.key] = session
            if session.children:
                waiting += reversed(children(home, session))
    return list(found.values())


def forks(home: Home, session: Session) -> list[Session]:
    where = "session.agent = ? AND parent = ? AND parent != '' AND relation = 'fork'"
    return [fork for fork in _visible(home, where, session) if not fork.linked_by_hand]


def parent_of(home: Home, session: Session) -> Session | None:
    where = f"session.key = (SELECT {PARENT_KEY} FROM session WHERE key = ?) AND {NOT_EXCLUDED}"
    return next(iter(select_sessions(home, where, session.key)), None)


def _visible(home: Home, condition: str, session: Session) -> list[Session]:
    """The sessions that meet a condition on this one's agent and id. Hidden ones count only if it is hidden too."""
    where, values = SessionFilter(include_hidden=session.hidden).where(home)
    return select_sessions(home, f"{condition} AND {where} ORDER BY started", session.agent, session.id, *values)


class Details(Struct):
    """One session with all that is joined to it."""

    session: Session
    parent: Session | None
    children: list[Session]
    forks: list[Session]
    related: list[Session]
    outcomes: dict[str, int]  # how many of its episodes had each
    score: int  # its quality, weighed with what its episodes came to
    quality_version: int = QUALITY_VERSION

    @property
    def is_live(self) -> bool:
        return now() - to_milliseconds(self.session.ended) < LIVE_SPAN


def session_details(home: Home, session_id: str) -> Details:
    session = find_session(home, session_id)
    parent = parent_of(home, session) if session.parent else None
    episodes = episodes_of(home, session)
    outcomes = Counter[str](episode.outcome for episode in episodes)
    relatives = children(home, session), forks(home, session), related_to(home, session)
    return Details(session, parent, *relatives, dict(outcomes), work_score(session.quality, episodes))
