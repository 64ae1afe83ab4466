"""Searching history: one hit a session."""

from contextlib import closing
from datetime import datetime

from msgspec import Struct

from backstory.core.database import as_json, column, snapshot
from backstory.core.embedding.queries import QueryVector
from backstory.core.home import Home
from backstory.core.matching import Span, highlighted, snippet
from backstory.core.query import parse_query
from backstory.core.text import one_line
from backstory.core.times import local
from backstory.history.chunks import full_text
from backstory.history.filters import SessionFilter
from backstory.history.ranking import Ranked, rank_sessions
from backstory.history.sessions import Session, keys_for_id, sessions_by_key
from backstory.history.store import reader

_SNIPPET_CHARS = 360
_SHORTEST_ID = 8  # anything shorter is more likely a word


class SessionHit(Struct, kw_only=True, tag_field="kind", tag="session"):
    id: str
    title: str
    snippet: str
    highlights: list[Span] = []  # in the snippet
    message: int | None = None  # the number of the message that the snippet is from
    role: str | None = None
    partial: bool = False  # the session lacks some of the terms
    by_meaning: bool = False  # the snippet was chosen for its meaning, not its words
    is_output: bool = False  # the snippet is a tool's input or output, not prose such as a plan or a commit message
    score: float = 0.0
    score_parts: dict[str, float] = {}
    source: str
    project: str | None
    cwd: str | None
    machine: str | None = None
    offloaded: bool = False
    parent: str | None
    time: datetime

    def remarks(self) -> str:
        """What a reader should know of the hit: where the session is kept, and how loosely it matches."""
        remarks = []
        if self.machine:
            remarks.append(f"on {self.machine}")
        if self.offloaded:
            remarks.append("offloaded")
        if self.by_meaning:
            remarks.append("by meaning")
        elif self.partial:
            remarks.append("partial match")
        return ", ".join(remarks)


def search_history(
    text: str,
    filters: SessionFilter,
    limit: int = 10,
    query_vector: QueryVector | None = None,
    *,
    home: Home | None = None,
) -> list[SessionHit]:
    """Sessions that the query names by id, then exact matches, then the nearest. A limit of 0 is none."""
    if home is None:
        with closing(Home()) as home:
            return search_history(text, filters, limit, query_vector, home=home)
    query, limit = parse_query(text), limit or 1_000_000
    with snapshot(reader(home)):  # one snapshot, whatever is indexed meanwhile
        named = _named(home, text.strip(), filters)
        ranked = rank_sessions(home, query, filters, limit, query_vector)
        if named:
            ranked = [found for found in ranked if found.session not in named and not found.partial]
        sessions = sessions_by_key(home, named + [found.session for found in ranked])
    hits = [session_hit(sessions[key]) for key in named] + [session_hit(sessions[r.session], r) for r in ranked]
    return hits[:limit]


def _named(home: Home, text: str, filters: SessionFilter) -> list[int]:
    """The keys of the sessions whose id is this text, or starts with it."""
    if len(text) < _SHORTEST_ID or " " in text:
        return []
    db = reader(home)
    keys = keys_for_id(db, text)
    if not keys:
        return []
    where, values = filters.where(home)
    sql = f"SELECT key FROM session WHERE key IN (SELECT value FROM json_each(?)) AND {where} ORDER BY length(id)"
    return column(db, sql, as_json(keys), *values)


def session_hit(session: Session, ranked: Ranked | None = None) -> SessionHit:
    hit = SessionHit(
        id=session.id,
        title=session.title,
        snippet=one_line(session.first_user_text or "", 240),
        source=session.source,
        project=session.project,
        cwd=session.cwd,
        machine=session.machine,
        offloaded=session.offloaded,
        parent=session.parent,
        time=session.ended,
    )
    if ranked:
        hit.partial, hit.score = ranked.partial, round(ranked.score, 3)
        hit.score_parts = {name: round(part, 3) for name, part in ranked.parts.items()}
        _show_best_match(hit, ranked)
    return hit


def _show_best_match(hit: SessionHit, ranked: Ranked) -> None:
    """Give a hit its snippet. A session that matches only by its title keeps its first prompt as that."""
    if ranked.match:
        prose = ranked.match.passage.prose
        shown = highlighted(one_line(ranked.match.passage.masked(), _SNIPPET_CHARS), ranked.terms)
        if ranked.terms and not shown.highlights:  # they stand in what was cut off
            shown = snippet(ranked.match.passage.masked(), ranked.terms)
        hit.message, hit.role, time = prose.message or None, prose.role, prose.time
        hit.by_meaning = not ranked.terms
    elif ranked.entry:
        shown = snippet(full_text(ranked.entry), ranked.terms)
        hit.message, hit.role, time = ranked.entry.number, ranked.entry.role, ranked.entry.time
        hit.is_output = ranked.entry.call is not None
    else:
        return
    hit.snippet, hit.highlights = shown.text, shown.highlights
    if time:
        hit.time = local(time)
