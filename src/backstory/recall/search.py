"""One search over everything that Backstory remembers."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory.cards.model import CardSummary
from backstory.cards.scope import CardFilter
from backstory.cards.search import search_cards
from backstory.cards.store import has_cards
from backstory.core.embedding import NO_MODEL, Mode, model_name
from backstory.core.embedding.queries import QueryVector
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.projects import resolve
from backstory.core.query import parse_query
from backstory.core.times import parse_bound
from backstory.core.translation import tr, tr_later
from backstory.history.filters import SessionFilter, known_projects
from backstory.history.search import SessionHit, search_history
from backstory.history.store import reader
from backstory.history.vectors import has_vectors, history_coverage
from backstory.recall.projects import project_named
from backstory.recall.ties.staleness import check_cards

Store = Literal["history", "cards"]

_LEADING_CARDS = 3


class Results(Struct):
    hits: list[CardSummary | SessionHit]
    modes: list[str]  # the kinds of retrieval that were used
    notes: list[str]


def search_everything(
    home: Home,
    query: str,
    filters: SessionFilter,
    *,
    limit: int = 10,
    store: Store | None = None,
    tags: tuple[str, ...] = (),
    mode: Mode = "auto",
) -> Results:
    """A few good cards, then sessions. Only cards have tags, and only sessions have a source."""
    if (tags and store == "history") or (filters.sources and (tags or store == "cards")):
        raise BackstoryError("bad_filter", "Only cards have tags, and only sessions have a source.", "Drop one filter.")
    if tags:
        store = "cards"
    elif filters.sources:
        store = "history"

    def search_in(mode: Mode) -> Results:
        return _search(home, QueryVector(home, query, mode), filters, limit, store, tags)

    if mode == "auto" and not model_name(home):
        return replace(search_in("keyword"), notes=[tr(NO_MODEL)])
    if mode == "auto" and store != "cards" and parse_query(query).is_literal:
        # Where the very word is found, vectors would only add hits that lack it.
        results = search_in("keyword")
        if any(not isinstance(hit, SessionHit) or not hit.partial for hit in results.hits):
            return results
    return search_in(mode)


def _search(
    home: Home,
    query_vector: QueryVector,
    filters: SessionFilter,
    limit: int,
    store: Store | None,
    tags: tuple[str, ...],
) -> Results:
    if query_vector.mode != "auto":
        query_vector.embedded()  # fails if it is unavailable, whether or not there is anything to search
    results = Results([], [], [])
    if store != "history" and (store == "cards" or has_cards(home)):
        _add_cards(home, results, query_vector, filters, limit, tags, alone=store == "cards")
        if filters.project and not _is_known_to_history(home, filters.project):
            store = "cards"
    if store != "cards":
        _add_sessions(home, results, query_vector, filters, limit, alone=store == "history")
    hits = results.hits[: limit or None]
    return Results(hits, list(dict.fromkeys(results.modes)), list(dict.fromkeys(results.notes + query_vector.notes)))


def _add_cards(
    home: Home,
    results: Results,
    query_vector: QueryVector,
    filters: SessionFilter,
    limit: int,
    tags: tuple[str, ...],
    *,
    alone: bool,
) -> None:
    check_cards(home)
    within = CardFilter(
        project=project_named(home, filters.project),
        tags=tags,
        since=parse_bound(filters.since) if filters.since else None,
        until=parse_bound(filters.until, end=True) if filters.until else None,
    )
    found = search_cards(home, query_vector.text, within, limit=limit if alone else _LEADING_CARDS, mode=query_vector)
    results.hits += [hit for hit in found.hits if alone or not hit.weak]
    results.modes.append(found.mode)
    results.notes += found.notes


def _add_sessions(
    home: Home, results: Results, query_vector: QueryVector, filters: SessionFilter, limit: int, *, alone: bool
) -> None:
    if query_vector.mode != "keyword":
        coverage = history_coverage(home, filters)
        if missing := coverage.sessions - coverage.embedded:
            note = tr_later(
                "{n} session of {sessions:,} cannot be fully searched by meaning yet.",
                "{n} sessions of {sessions:,} cannot be fully searched by meaning yet.",
                n=missing,
                sessions=coverage.sessions,
            )
            if query_vector.mode != "auto" and not has_vectors(home) and (alone or not results.modes):
                raise BackstoryError("no_vectors", note, "Run `backstory embed`.")
            results.notes.append(tr("{note} Run `backstory embed`.", note=note))
    by_meaning = query_vector.mode == "semantic" or (has_vectors(home) and query_vector.embedded())
    results.hits += search_history(query_vector.text, filters, limit, query_vector if by_meaning else None, home=home)
    results.modes.append(query_vector.used if by_meaning else "keyword")


def _is_known_to_history(home: Home, project: str) -> bool:
    try:
        resolve(project, known_projects(reader(home)))
    except BackstoryError as error:
        return error.code != "unknown_project"
    return True
