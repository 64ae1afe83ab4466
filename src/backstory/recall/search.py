"""One search over everything that Backstory remembers."""

from typing import Literal

from msgspec import Struct

from backstory.cards.model import CardSummary
from backstory.core.database import value
from backstory.core.embedding import NO_MODEL, Mode, is_warm, model_name
from backstory.core.embedding.queries import QueryMeaning
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.projects import resolve
from backstory.core.query import parse_query
from backstory.core.text import plural
from backstory.core.times import parse_bound
from backstory.history.filters import SessionFilter, known_projects
from backstory.history.search import SessionHit, search_history
from backstory.history.store import reader
from backstory.history.vectors import has_vectors, history_coverage

Where = Literal["history", "cards"]

_LEADING_CARDS = 3


class Results(Struct):
    hits: list[CardSummary | SessionHit]
    modes: list[str]  # the kinds of retrieval that were used
    notes: list[str]


def search_everything(
    home: Home,
    query: str,
    chosen: SessionFilter,
    *,
    limit: int = 10,
    where: Where | None = None,
    tags: tuple[str, ...] = (),
    mode: Mode = "auto",
    hurried: bool = False,
) -> Results:
    """A few good cards, then sessions. Only cards have tags, and only sessions have a source.

    A short-lived process is `hurried`: in `auto` mode it loads the model only if keywords find no whole match.
    """
    if (tags and where == "history") or (chosen.sources and (tags or where == "cards")):
        raise BackstoryError("bad_filter", "Only cards have tags, and only sessions have a source.", "Drop one filter.")
    where = "cards" if tags else "history" if chosen.sources else where
    if mode == "auto" and not model_name(home):
        results = _search(home, QueryMeaning(home, query, "keyword"), chosen, limit, where, tags)
        return Results(results.hits, results.modes, [NO_MODEL])
    if mode == "auto" and hurried and where != "cards" and not is_warm(home):
        results = _search(home, QueryMeaning(home, query, "keyword"), chosen, limit, where, tags)
        if any(isinstance(hit, CardSummary) or not hit.partial for hit in results.hits):
            return results
    return _search(home, QueryMeaning(home, query, mode), chosen, limit, where, tags)


def match_mark(hit: SessionHit) -> str:
    match = "by meaning" if hit.by_meaning else "partial match" if hit.partial else ""
    return ", ".join(filter(None, [hit.machine and f"on {hit.machine}", "offloaded" * hit.offloaded, match]))


def _search(
    home: Home, sense: QueryMeaning, chosen: SessionFilter, limit: int, where: Where | None, tags: tuple[str, ...]
) -> Results:
    if sense.mode != "auto":
        sense.embedded()  # fails if it is unavailable, whether or not there is anything to search
    results = Results([], [], [])
    if where != "history" and (where == "cards" or value(reader(home), "SELECT 1 FROM memory.card LIMIT 1")):
        _add_cards(home, results, sense, chosen, limit, tags, alone=where == "cards")
        if chosen.project and not _is_known_to_history(home, chosen.project):
            where = "cards"
    if where != "cards":
        _add_sessions(home, results, sense, chosen, limit, alone=where == "history")
    hits = results.hits[: limit or None]
    return Results(hits, list(dict.fromkeys(results.modes)), list(dict.fromkeys(results.notes + sense.notes)))


def _add_cards(
    home: Home,
    results: Results,
    sense: QueryMeaning,
    chosen: SessionFilter,
    limit: int,
    tags: tuple[str, ...],
    *,
    alone: bool,
) -> None:
    from backstory.cards.scope import CardFilter
    from backstory.cards.search import search_cards
    from backstory.recall.projects import project_named
    from backstory.recall.ties.staleness import check_cards

    check_cards(home)
    within = CardFilter(
        project=project_named(home, chosen.project),
        tags=tags,
        since=parse_bound(chosen.since) if chosen.since else None,
        until=parse_bound(chosen.until, end=True) if chosen.until else None,
    )
    found = search_cards(home, sense.text, within, limit=limit if alone else _LEADING_CARDS, mode=sense)
    results.hits += [hit for hit in found.hits if alone or not hit.weak]
    results.modes.append(found.mode)
    results.notes += found.notes


def _add_sessions(
    home: Home, results: Results, sense: QueryMeaning, chosen: SessionFilter, limit: int, *, alone: bool
) -> None:
    if sense.mode == "auto" and parse_query(sense.text).is_literal:
        hits = search_history(sense.text, chosen, limit, home=home)
        if any(not hit.partial for hit in hits):  # meaning would only add sessions that lack it
            results.hits += hits
            results.modes.append("keyword")
            return
    if sense.mode != "keyword":
        coverage = history_coverage(home)
        if missing := coverage.sessions - coverage.embedded:
            note = f"{plural(missing, 'session')} of {coverage.sessions:,} cannot be searched by meaning yet."
            if sense.mode != "auto" and not has_vectors(home) and (alone or not results.modes):
                raise BackstoryError("no_vectors", note, "Run `backstory embed`.")
            results.notes.append(f"{note} Run `backstory embed`.")
    by_meaning = sense.mode == "semantic" or (has_vectors(home) and sense.embedded())
    results.hits += search_history(sense.text, chosen, limit, sense if by_meaning else None, home=home)
    results.modes.append(sense.used if by_meaning else "keyword")


def _is_known_to_history(home: Home, project: str) -> bool:
    try:
        resolve(project, known_projects(reader(home)))
    except BackstoryError as error:
        return error.code != "unknown_project"
    return True
