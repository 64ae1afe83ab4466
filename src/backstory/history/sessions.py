"""Listing sessions and finding one by id."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from backstory.agents.registry import find_agent
from backstory.core.database import Database, as_json, column, rows, snapshot, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.prices.tariffs import Tariffs
from backstory.core.text import money, one_line, plural, short_id
from backstory.core.times import local
from backstory.history.charges import by_session, dollars, find_charges, unpriced_tokens
from backstory.history.episodes.records import Clarity
from backstory.history.family import HIDDEN_KEYS, IS_CHILD, PARENT_KEY, children_of
from backstory.history.filters import NOT_EXCLUDED, SessionFilter
from backstory.history.quality import quality_score
from backstory.history.store import reader

TITLE_CHARS = 100
SHORTEST_PREFIX = 4


class Session(Struct, kw_only=True):
    key: int  # in this machine's history.db only
    id: str
    agent: str
    source: str
    cwd: str | None
    project: str | None
    title: str
    summary: str | None = None  # by a model, if one was asked for
    first_user_text: str | None
    parent: str | None
    relation: str | None  # to the parent: "child" or "fork"
    model: str | None
    branch: str | None
    started: datetime
    ended: datetime
    gone: bool  # at the source; only the archive has it
    machine: str | None = None  # the one that it was pulled from; None for this one
    own: bool = True  # false if it came with a clone, or from a teammate
    author: str | None = None  # that person, if known
    offloaded: bool = False  # its text is in remote storage (see offload.py)
    entries: int
    inherited: int
    user_messages: int
    assistant_messages: int
    tool_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cost_usd: float | None = None  # of the usage that has a price; None if none has, or none is recorded
    unpriced_tokens: int = 0
    children: int = 0
    linked_by_hand: bool = False  # `parent` and `relation` are a person's choice, not the log's
    favourite: bool = False
    hidden: bool = False  # itself, or through a parent
    quality: int = 0  # see quality.py

    @property
    def minutes(self) -> float:
        return max(0, (self.ended - self.started).total_seconds() / 60)

    @property
    def short_id(self) -> str:
        return short_id(self.id)

    def facts(self) -> str:
        """One line that says when and where it ran, how long it is, and where its messages are kept."""
        ended = f"{self.ended:%H:%M}" if self.ended.date() == self.started.date() else f"{self.ended:%Y-%m-%d %H:%M}"
        counts = f"{plural(self.user_messages, 'prompt')}, {plural(self.tool_calls, 'tool call')}"
        facts = [self.source, f"{self.started:%Y-%m-%d %H:%M} to {ended}", self.cwd, self.model, counts]
        if self.parent:
            facts.append(f"{self.relation} of {self.parent}")
        if self.gone:
            facts.append("deleted by its agent; this is our copy")
        if self.machine:
            facts.append(f"on {self.machine}")
        if not self.own:
            facts.append(f"by {self.author or 'someone else'}, not the user")
        if self.offloaded:
            facts.append("offloaded")
        return " · ".join(filter(None, facts))

    def describe_cost(self) -> str:
        """The cost in dollars, or an empty string if no usage is recorded."""
        return money(self.cost_usd, self.unpriced_tokens) if self.cost_usd or self.unpriced_tokens else ""


class SessionList(Struct):
    total: int
    sessions: list[Session]


TOP_LEVEL = f"NOT session.minor AND NOT {IS_CHILD}"

# The path of the log of `session`, if that log holds no other session.
OWN_LOG = """(SELECT path FROM log WHERE log.key = session.log
              AND (SELECT count(*) FROM session AS held WHERE held.log = log.key) = 1)"""

_BY_KEYS = "session.key IN (SELECT value FROM json_each(?))"
_WRITTEN = "FROM memory.session_summary AS written WHERE written.agent = session.agent AND written.id = session.id"
_AGENTS_TITLE = f"iif(goal_clarity IS {Clarity.CLEARER_THAN_TITLE:d}, NULL, nullif(title, ''))"
# A fork that was only told to go on is named after its origin. That is not stored, so it goes when the origin does.
_TITLE_OF_ORIGIN = f"""iif(session.relation = 'fork' AND session.goal_clarity = {Clarity.CHORE:d}, (
    SELECT nullif(coalesce(nullif(origin.title, ''), origin.goal), '') FROM session AS origin
    WHERE origin.key = {PARENT_KEY} AND origin.folder = session.folder AND origin.key NOT IN ({HIDDEN_KEYS})), NULL)"""
# The fields of Session that come straight from SQL.
_FIELDS = {
    **{name: f"session.{name}" for name in ("key", "id", "agent", "source", "started", "ended")},
    **{name: f"session.{name}" for name in ("entries", "inherited", "offloaded", "own")},
    **{f"{kind}_tokens": f"session.{kind}" for kind in ("input", "output", "cache_read", "cache_write")},
    "cwd": "nullif(folder.path, '')",
    "project": "nullif(folder.name, '')",
    "author": "nullif(session.author, '')",
    "machine": "nullif(folder.machine, '')",
    "title": f"coalesce(mark.name, (SELECT written.title {_WRITTEN}), {_AGENTS_TITLE}, {_TITLE_OF_ORIGIN}, goal)",
    "summary": f"(SELECT summary {_WRITTEN})",
    "first_user_text": "nullif(first_prompt, '')",
    "parent": "nullif(coalesce(own_link.parent_id, parent), '')",
    "relation": "nullif(iif(own_link.id IS NULL, relation, iif(own_link.parent_id = '', '', 'child')), '')",
    "model": "nullif(model, '')",
    "branch": "nullif(branch, '')",
    "gone": "log IS NULL AND folder.machine = ''",
    "user_messages": "prompts",
    "assistant_messages": "replies",
    "tool_calls": "calls",
    "children": f"(SELECT count(*) FROM ({children_of('session')}))",
    "linked_by_hand": "own_link.id NOT NULL",
    "favourite": "mark.favourite",
    "hidden": f"session.key IN ({HIDDEN_KEYS})",
}


def list_sessions(
    home: Home, filters: SessionFilter, *, limit: int = 20, offset: int = 0, include_all: bool = False
) -> SessionList:
    """The sessions that pass the filters, newest first. A limit of 0 is none.

    Children, empty sessions and probes are listed only with `include_all`.
    """
    db = reader(home)
    where, values = filters.where(home)
    if not include_all and not filters.only:
        where += f" AND {TOP_LEVEL}"
    with snapshot(db):
        total = value(db, f"SELECT count(*) FROM session WHERE {where}", *values)
        order = "ORDER BY session.ended DESC, session.id LIMIT ? OFFSET ?"
        return SessionList(total, select_sessions(home, f"{where} {order}", *values, limit or -1, offset))


def select_sessions(home: Home, where: str, *values: Any) -> list[Session]:
    """The sessions that meet an SQL condition, with their annotations and costs."""
    sql = f"""
        SELECT {", ".join(_FIELDS.values())} FROM session JOIN folder ON folder.key = session.folder
        LEFT JOIN memory.session_mark AS mark ON mark.agent = session.agent AND mark.id = session.id
        LEFT JOIN memory.session_link AS own_link ON own_link.agent = session.agent AND own_link.id = session.id
        WHERE {where}"""
    sessions = [_session(dict(zip(_FIELDS, cells, strict=True))) for cells in rows(reader(home), sql, *values)]
    _add_costs(home, sessions)
    return sessions


def _add_costs(home: Home, sessions: list[Session]) -> None:
    keys = as_json([session.key for session in sessions])
    charges = by_session(find_charges(reader(home), Tariffs(home), _BY_KEYS, [keys]))
    for session in sessions:
        own = charges[session.key]
        if own or _counts_tokens(session):
            session.cost_usd, session.unpriced_tokens = dollars(own), unpriced_tokens(own)


def _counts_tokens(session: Session) -> bool:
    agent = find_agent(session.agent)
    return agent is not None and agent.counts_tokens


def session_titles(db: Database) -> dict[int, tuple[str, str]]:
    """Every session's id and title by its key, for a report that needs no more. A hidden one's is withheld."""
    sql = f"""SELECT key, id, iif({_FIELDS["hidden"]}, '(hidden)', {_FIELDS["title"]}), first_prompt
              FROM session LEFT JOIN memory.session_mark AS mark USING (agent, id)"""
    return {key: (id, _title(title, prompt)) for key, id, title, prompt in rows(db, sql)}


def given_titles(db: Database) -> dict[int, str]:
    """By their keys, the titles of the sessions that have one from their agent, a model or a person."""
    sql = f"""SELECT key, coalesce(mark.name, (SELECT written.title {_WRITTEN}), title) AS given
              FROM session LEFT JOIN memory.session_mark AS mark USING (agent, id) WHERE given != '' """
    return dict(rows(db, sql))


def own_logs(home: Home, filters: SessionFilter, limit: int) -> list[tuple[str, str, str, str | None]]:
    """The latest sessions' agent, id and source, and the path of the log if it holds that session alone."""
    where, values = filters.where(home)
    sql = f"SELECT agent, id, source, {OWN_LOG} FROM session WHERE {where} ORDER BY ended DESC LIMIT ?"
    return rows(reader(home), sql, *values, limit)


def _title(title: str, prompt: str | None) -> str:
    return one_line(title or prompt or "", TITLE_CHARS) or "(no prompt)"


def _session(fields: dict[str, Any]) -> Session:
    fields["title"] = _title(fields["title"], fields["first_user_text"])
    fields |= {name: local(fields[name]) for name in ("started", "ended")}
    flags = ("gone", "own", "offloaded", "favourite", "hidden", "linked_by_hand")
    fields |= {name: bool(fields[name]) for name in flags}
    session = Session(**fields)
    if not (session.input_tokens or session.output_tokens or session.cache_read_tokens or session.cache_write_tokens):
        nothing = 0 if _counts_tokens(session) else None
        session.input_tokens = session.output_tokens = session.cache_read_tokens = session.cache_write_tokens = nothing
    counts = (session.user_messages, session.assistant_messages, session.tool_calls)
    session.quality = quality_score(*counts, session.minutes, session.project is not None)
    return session


def sessions_by_key(home: Home, keys: list[int]) -> dict[int, Session]:
    return {session.key: session for session in select_sessions(home, _BY_KEYS, as_json(keys))}


def keys_for_id(db: Database, given: str) -> list[int]:
    """The sessions with this id or, failing that, with an id that starts so. `source:id` picks among equals."""
    source, _, bare = given.partition(":")
    if exact := column(db, "SELECT key FROM session WHERE id = ?1 OR id = ?3 AND source = ?2", given, source, bare):
        return exact
    starts = dict.fromkeys((given, given.lower(), f"agent-{given}")) if len(given) >= SHORTEST_PREFIX else ()
    sql = "SELECT key FROM session WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 50"
    return [key for start in starts for key in column(db, sql, start)]


def find_session(home: Home, given: str, *, even_excluded: bool = False) -> Session:
    """The one session that has this id, which may be shortened."""
    db = reader(home)
    where = _BY_KEYS if even_excluded else f"{_BY_KEYS} AND {NOT_EXCLUDED}"
    found = select_sessions(home, where, as_json(keys_for_id(db, given.strip())))
    # Some agents' children carry their parent's id as a prefix.
    ids = {session.id for session in found}
    found = [s for s in found if not (s.parent in ids and s.id.startswith(s.parent or ""))]
    if not found:
        raise BackstoryError(
            "unknown_session", "No session has the id {given!r}.", "List or search sessions for ids.", given=given
        )
    if len(found) > 1:
        choices = ", ".join(f"{session.source}:{session.id}" for session in found[:8])
        raise BackstoryError(
            "ambiguous_session",
            "{given!r} fits {n} sessions.",
            "Give one of: {choices}",
            given=given,
            n=len(found),
            choices=choices,
        )
    return found[0]


def visible_session(home: Home, given: str) -> Session:
    """The session with this id, unless it is hidden: agents may not read those."""
    session = find_session(home, given)
    if session.hidden:
        raise BackstoryError(
            "hidden_session", "The session {given!r} is hidden.", "Its user can unhide it.", given=given
        )
    return session
