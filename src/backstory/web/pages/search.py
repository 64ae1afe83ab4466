"""Searching history and cards, on its page and in the command palette. Code hits come from `code.py`."""

import time

from msgspec import structs
from starlette.responses import Response

from backstory.core.embedding import Mode
from backstory.core.home import current_home
from backstory.core.matching import Haystack, Span
from backstory.core.query import parse_query
from backstory.history.choices import project_choices, source_choices
from backstory.history.filters import SessionFilter
from backstory.recall.search import Results, Where, search_everything
from backstory.web.routing import page
from backstory.web.visit import Visit

_HITS = 20
_MODES: tuple[Mode, ...] = ("auto", "keyword", "semantic", "hybrid")
_STORES: dict[str, Where | None] = {"": None, "history": "history", "cards": "cards", "code": None}


@page("/search")
def search(visit: Visit) -> Response:
    visit.catch_up()
    query, store, limit = visit.text("q"), visit.choice("in", list(_STORES)), min(visit.number("limit", _HITS), 500)
    # Cards and code belong to one project at a time.
    chosen = structs.replace(visit.sessions(), project=visit.text("project") or None, projects=())
    began, results = time.perf_counter(), Results([], [], [])
    if query and store != "code":
        chosen = structs.replace(chosen, sources=()) if store == "cards" else chosen
        mode = visit.choice("mode", _MODES)
        results = search_everything(current_home(), query, chosen, limit=limit, where=_STORES[store], mode=mode)
    return visit.render(
        "search.html",
        query=query,
        store=store,
        limit=limit,
        results=results,
        milliseconds=(time.perf_counter() - began) * 1000,
        matches=lambda text: matches(text, query),
        projects=project_choices(current_home()),
        sources=source_choices(current_home()),
    )


@page("/part/palette")
def palette(visit: Visit) -> Response:
    query = visit.text("q")
    hits = search_everything(current_home(), query, SessionFilter(), limit=7, mode="keyword").hits if query else []
    return visit.render("parts/palette.html", query=query, hits=hits)


def matches(text: str, query: str) -> list[Span]:
    """For hits that come without highlights of their own."""
    haystack = Haystack(text)
    return sorted(span for term in parse_query(query).terms for span in haystack.find(term))
