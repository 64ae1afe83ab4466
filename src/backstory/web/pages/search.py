"""Searching history and cards, on its page and in the command palette. Code hits come from `code.py`."""

import time
from typing import Literal

from markupsafe import Markup
from starlette.responses import Response

from backstory import Results, SessionHit
from backstory.core.embedding import Mode
from backstory.core.matching import Haystack, Span
from backstory.core.query import parse_query
from backstory.web.markup import is_markdown, marked, without_markdown
from backstory.web.routing import page
from backstory.web.visit import Visit

_HITS = 20
_MODES: tuple[Mode, ...] = ("auto", "keyword", "semantic", "hybrid")
_STORES: tuple[Literal["", "history", "cards", "code"], ...] = ("", "history", "cards", "code")


@page("/search")
def search(visit: Visit) -> Response:
    query, store, limit = visit.text("q"), visit.choice("in", _STORES), min(visit.number("limit", _HITS), 500)
    projects, sources = visit.api.session.choices("project"), visit.api.session.choices("source")
    filters = visit.filters()
    # Cards and code belong to one project at a time.
    filters["project"], filters["projects"] = visit.text("project") or None, ()
    if store == "cards":
        filters["sources"] = ()
    began, results = time.perf_counter(), Results([], [], [])
    if query and store != "code":
        mode = visit.choice("mode", _MODES)
        results = visit.api.search(query, store=store or None, mode=mode, limit=limit, **filters)
    return visit.render(
        "search.html",
        query=query,
        store=store,
        limit=limit,
        results=results,
        snippet=lambda hit: _snippet(hit, query),
        matches=lambda text: matches(text, query),
        milliseconds=(time.perf_counter() - began) * 1000,
        projects=projects,
        sources=sources,
    )


@page("/part/palette")
def palette(visit: Visit) -> Response:
    query = visit.text("q")
    hits = visit.api.search(query, limit=7, mode="keyword").hits if query else []
    return visit.render("parts/palette.html", query=query, hits=hits)


def _snippet(hit: SessionHit, query: str) -> Markup:
    """The hit's snippet with its matches marked. A tool's output is code, unless it is clearly a report."""
    if hit.is_output and not is_markdown(hit.snippet):
        return Markup("<samp>{}</samp>").format(marked(hit.snippet, hit.highlights))
    text = without_markdown(hit.snippet)
    return marked(text, matches(text, query) if hit.highlights else [])


def matches(text: str, query: str) -> list[Span]:
    """Where the query's terms stand in a text, for hits that come without highlights of their own."""
    haystack = Haystack(text)
    return sorted(span for term in parse_query(query).terms for span in haystack.find(term))
