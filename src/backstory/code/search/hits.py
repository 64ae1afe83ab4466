"""Code search: from a question to places, with their signatures, callers and callees."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from backstory.code.graph.edges import Graph, name_of
from backstory.code.graph.entries import entry_reason
from backstory.code.graph.unused import is_unused
from backstory.code.index.paths import is_test_path
from backstory.code.index.repository import Repository, repository
from backstory.code.index.snapshot import Snapshot
from backstory.code.resolve.units import Definition
from backstory.code.search.filters import narrowed
from backstory.code.search.ranking import Meaning, Ranked, Ranking, file_weights, is_name
from backstory.code.search.snippets import best_line, excerpt
from backstory.code.vectors import files_without_vectors, fill_vectors
from backstory.core.database import value
from backstory.core.embedding import NO_MODEL, model_name, require_embedder
from backstory.core.embedding.vectors import VectorTable
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.redaction import redact
from backstory.core.text import one_line, plural

Mode = Literal["graph", "vector", "both"]

DEFAULT_LIMIT = 5
SNIPPET_CHARS = 1300  # for all of an answer's hits together
_MIN_SNIPPET_CHARS = 120
SIGNATURE_CHARS = 140
_RELATED = 3  # callers, and callees, of a hit
# The search for a hit's callers stops after this much source; `callers` gives the whole list.
_CALLER_FILES, _CALLER_BYTES = 6, 150_000
_FILES_EMBEDDED_IN_PASSING = 3
_NO_VECTORS = "Searched by keyword only: this repository has no vectors yet. `backstory embed` makes them now."


class Hit(Struct):
    path: str
    line: int  # of the symbol's name; outside any symbol, the line that matches best
    name: str
    kind: str
    start: int  # the lines of the piece that matched
    end: int
    score: float
    signature: str = ""
    snippet: list[tuple[int, str]] = []  # numbered lines
    callers: list[str] = []  # `name path:line`, certain ones only
    more_callers: bool = False  # there may be others
    callees: list[str] = []
    is_entry: bool = False
    is_unused: bool = False
    cards: list[str] = []  # a line for each card about it; see recall/lessons/on_code.py
    branch: str = ""  # with the commit, for a hit of the team index that is not in the working tree
    commit: str = ""


class Found(Struct):
    root: str
    hits: list[Hit]
    retrieval: str  # what was used: `keyword`, `vector` or `keyword+vector`
    note: str = ""


def search(
    home: Home,
    folder: str | Path,
    query: str,
    *,
    mode: Mode = "both",
    limit: int = DEFAULT_LIMIT,
    path: str = "",
    extensions: Sequence[str] = (),
    docs: bool = False,
    tests: bool = False,
    snippets: bool = True,
    enrich: bool = True,
    progress: Progress = silent,
) -> Found:
    """`path` is a folder, a file or a glob. `enrich` adds callers and callees. A `limit` of 0 means all."""
    if not query.strip():
        raise BackstoryError("empty_query", "The query is empty.", "Give a name, or say what the code does.")
    repo = repository(home, folder)
    repo.refresh(progress)
    meaning, note = _compare(home, repo, query, mode) if mode != "graph" else (None, "")
    with repo.as_refreshed() as index:
        if not index.files:
            return Found(str(index.root), [], "keyword", "There are no source files here.")
        weights = file_weights(index, docs=docs, tests=tests)
        if path or extensions:
            weights = narrowed(index, weights, folder, path, extensions)
        ranking = Ranking(index, query, weights, meaning, by_keyword=mode != "vector")
        ranked = ranking.best(limit or len(index.files))
        room = SNIPPET_CHARS if snippets and mode != "graph" else 0
        hits = []
        for place, each in enumerate(ranked):
            # The first hits are the likeliest, and get the larger shares.
            share = room if place == len(ranked) - 1 else room * 2 // 5
            share = share if share >= _MIN_SNIPPET_CHARS else 0
            hits.append(_hit(index, each, ranking.evidence.weights, share, enrich))
            room -= sum(len(text) + 6 for _, text in hits[-1].snippet)
        retrieval = "vector" if mode == "vector" else "keyword+vector" if meaning else "keyword"
        return Found(str(index.root), hits, retrieval, note)


def _compare(home: Home, repo: Repository, query: str, mode: Mode) -> tuple[Meaning | None, str]:
    """The query against the repository's vectors, and a note if those are missing or incomplete."""
    if mode != "vector" and is_name(query):
        return None, ""
    if (model := model_name(home)) is None and mode != "vector":
        return None, NO_MODEL
    missing = files_without_vectors(repo, model or "")
    with repo.lock:
        has_vectors = bool(value(repo.db, "SELECT 1 FROM file WHERE size AND embedded_by = ? LIMIT 1", model))
    if mode != "vector" and not has_vectors:
        return None, _NO_VECTORS
    embedder = require_embedder()
    if len(missing) <= _FILES_EMBEDDED_IN_PASSING:
        missing = missing[fill_vectors(home, repo, embedder) :] if missing else []
    elif not has_vectors:
        raise BackstoryError("no_vectors", "This repository has no vectors yet.", "Run `backstory embed` in it.")
    vector = embedder.embed([redact(query)], threads=1)[0]
    with repo.lock:
        nearness = VectorTable("vector").compare(repo.db, embedder.name, vector)
    note = f"{plural(len(missing), 'file')} without vectors yet: matched by keyword only." if missing else ""
    return Meaning(nearness, {file_id for file_id, _, _ in missing}), note


def _hit(index: Snapshot, ranked: Ranked, terms: dict[str, float], room: int, enrich: bool) -> Hit:
    file = index.files[ranked.file]
    unit, chunk = index.unit(file), file.chunk(ranked.chunk)
    hit = Hit(file.path, chunk.start, "", "file", chunk.start, chunk.end, round(ranked.score, 3))
    place = ranked.symbol if ranked.symbol >= 0 else chunk.symbol
    lines = index.text_of(file.path).split("\n") if room or place < 0 else []
    if place < 0:
        hit.line = best_line(lines, chunk, terms)
        place = unit.outline.index_at(hit.line)
    shown = range(0)
    if place >= 0:
        definition = unit.definition(place)
        location = definition.location
        hit.line, hit.name, hit.kind = location.line, one_line(redact(location.name), 100), location.kind
        hit.signature = one_line(location.signature, SIGNATURE_CHARS)
        shown = range(location.line, location.line + definition.symbol.signature.count("\n") + 1)
        if enrich and location.kind not in ("heading", "variable"):
            _add_relations(index.derived(Graph), definition, hit)
    if room:
        hit.snippet = excerpt(lines, chunk, {} if ranked.symbol >= 0 else terms, room, shown)
    return hit


def _add_relations(graph: Graph, definition: Definition, hit: Hit) -> None:
    names = {definition.symbol.name}
    files = graph.files_calling(names, definition.unit.path)
    callers: dict[tuple[str, str], str] = {}
    room, looked_at = _CALLER_BYTES, 0
    for file in files[:_CALLER_FILES]:
        if callers and is_test_path(file.path) and not is_test_path(hit.path):
            break
        if len(callers) > _RELATED or (room < file.size and file.path != hit.path and looked_at):
            break
        room, looked_at = room - file.size, looked_at + 1
        for edge in graph.edges_into(definition, names, [file]):
            if edge.link == "guess":
                hit.more_callers = True
            elif edge.caller is not definition:
                place = f"{file.path if file.path != hit.path else ''}:{edge.call.line}"
                callers.setdefault((file.path, edge.call.route or name_of(edge.caller)), place)
                hit.is_entry |= bool(edge.call.route)
                if len(callers) > _RELATED:
                    break
    hit.callers = [f"{name} {place}" for (_, name), place in list(callers.items())[:_RELATED]]
    hit.more_callers |= len(callers) > _RELATED or looked_at < len(files)
    hit.is_entry |= bool(entry_reason(definition))
    hit.is_unused = not callers and not hit.more_callers and is_unused(graph, definition, _CALLER_FILES)
    if definition.is_callable:
        callees: dict[str, None] = {}
        for edge in graph.edges_from(definition):
            if edge.link != "guess" and edge.target.symbol.kind != "constructor":
                callees[name_of(edge.target)] = None
                if len(callees) == _RELATED:
                    break
        hit.callees = list(callees)
