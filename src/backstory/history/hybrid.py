"""Ranking sessions by meaning as well as by keyword."""

import math
from heapq import nlargest

from msgspec.structs import replace

from backstory.core.database import Database, row, rows
from backstory.core.embedding.queries import QueryVector
from backstory.core.home import Home
from backstory.core.query import Query
from backstory.core.ranking import KEYWORD_WEIGHT, fuse
from backstory.core.redaction import redact
from backstory.history.chunks import entry_at
from backstory.history.filters import SessionFilter
from backstory.history.ranking import LOOKED_AT, PARTIAL, Ranked, rank_sessions
from backstory.history.store import reader

_LEADING_KEYWORD_WEIGHT = 12.0
_CHANCE_COVERAGE = 0.35  # a long session holds about this much of any question
_COSINE_MARGIN = 0.03  # a passage of talk is a looser fit than a card on the same subject


def rank_hybrid(
    home: Home, query: Query, query_vector: QueryVector, filters: SessionFilter, limit: int
) -> list[Ranked]:
    """The best sessions by keywords and vectors together.

    Vectors reorder within a keyword tier and add to the lowest, so an exact identifier stays first.
    """
    if not (embedded := query_vector.embedded()):
        return rank_sessions(home, query, filters, limit)
    from backstory.core.embedding.vectors import VectorTable

    by_keyword = [] if query_vector.mode == "semantic" else rank_sessions(home, query, filters, max(limit, LOOKED_AT))
    embedder, vector = embedded
    db = reader(home)
    nearness = VectorTable("talk_vector").compare(db, embedder.name, vector)
    where, values = filters.where(home)
    allowed = {key: rest for key, *rest in rows(db, f"SELECT key, minor, ended FROM session WHERE {where}", *values)}
    found = {ranked.session: ranked for ranked in by_keyword}
    floor = -1 if query_vector.mode == "semantic" else embedder.related_cosine - _COSINE_MARGIN
    near = {key for key, cosine in nearness.best(limit, allowed).items() if cosine >= floor}
    standing = nearness.standing(near | found.keys())

    # In long dialogues keywords are by far the better evidence. Meaning leads only if they have found next to nothing,
    # and a passage stands out by more than the best of so many unrelated ones would.
    best = max(by_keyword, key=lambda ranked: ranked.score, default=None)
    stands_out = max(standing.values(), default=0) > math.sqrt(2 * math.log(nearness.count + 1))
    weight = KEYWORD_WEIGHT if best and best.coverage < _CHANCE_COVERAGE and stands_out else _LEADING_KEYWORD_WEIGHT
    top_score = best.score if best and best.score else 1
    shares = {key: ranked.score / top_score for key, ranked in found.items()}
    scores = fuse(shares, standing, weight)

    for key in near - found.keys():
        minor, ended = allowed[key]
        found[key] = Ranked(key, PARTIAL, 0, minor, ended, coverage=0)
    fused = nlargest(limit, (replace(found[key], score=score) for key, score in scores.items()), key=Ranked.order)
    for ranked in fused:
        words = weight * shares.get(ranked.session, 0)
        ranked.parts = {"words": words, "meaning": ranked.score - words}
        if ranked.session in near and ranked.coverage < _CHANCE_COVERAGE:
            _point_at_passage(db, ranked, nearness.nearest_row(ranked.session))
    return fused


def _point_at_passage(db: Database, ranked: Ranked, vector_id: int) -> None:
    """Use the nearest passage as the hit's snippet: it explains the hit better than a chance word does."""
    number, start = row(db, "SELECT entry, start FROM talk_vector WHERE id = ?", vector_id)
    if entry := entry_at(db, ranked.session, number):
        ranked.entry, ranked.terms = replace(entry, text=redact(entry.text)[start:]), []
