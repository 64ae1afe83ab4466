"""Code search: from a question to places, with their signatures, callers and callees."""

from pathlib import Path

from backstory.code.graph.edges import Graph, name_of
from backstory.code.graph.entries import entry_reasons
from backstory.code.graph.suggestions import did_you_mean, similar_names
from backstory.code.graph.unused import is_unused
from backstory.code.index.repository import Repository, repository
from backstory.code.index.roles import is_test_path
from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import Definition
from backstory.code.index.vocabulary import terms_in
from backstory.code.search.filters import narrowed
from backstory.code.search.ranking import Ranked, Ranking, VectorMatch, file_weights
from backstory.code.search.records import IDENTIFIER, SIGNATURE_CHARS, CodeQuery, Found, Hit, unquoted
from backstory.code.search.snippets import NUMBER_CHARS, best_line, excerpt, has_text
from backstory.code.syntax.expressions import split_name
from backstory.code.syntax.facts import Symbol
from backstory.code.vectors import files_without_vectors, fill_vectors
from backstory.core.database import value
from backstory.core.embedding import NO_MODEL, model_name, require_embedder
from backstory.core.embedding.vectors import VectorTable
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.core.translation import tr

_MIN_SNIPPET_CHARS = 120
_RELATED = 3  # callers, and callees, of a hit
# The search for a hit's callers stops after this much source; `callers` gives the whole list.
_CALLER_FILES, _CALLER_BYTES = 6, 150_000
_FILES_EMBEDDED_IN_PASSING = 3
_NO_VECTORS = "Searched by keyword only: this repository has no vectors yet. `backstory embed` makes them now."


def search(home: Home, folder: str | Path, query: CodeQuery, progress: Progress = silent) -> Found:
    """The places in a folder's working tree that answer a query best."""
    repo = repository(home, folder)
    repo.refresh(progress)
    vectors, note = _compare(repo, query) if query.wants_vectors else (None, "")
    with repo.as_refreshed() as index:
        if not index.files:
            return Found(str(index.root), [], "keyword", tr("There are no text files here."))
        weights = file_weights(index, docs=query.docs, tests=query.tests)
        if query.path or query.extensions:
            weights = narrowed(index, weights, folder, query.path, query.extensions)
        ranking = Ranking(index, query.text, weights, vectors, by_keyword=query.mode != "vector")
        ranked = ranking.best(query.limit or len(index.files))
        room = query.snippet_chars
        hits = []
        for each in ranked:
            # The first hits are the likeliest, and get the larger shares.
            share = room if each is ranked[-1] else room * 2 // 5
            hit = _hit(index, each, ranking.evidence.weights, share if share >= _MIN_SNIPPET_CHARS else 0, query.enrich)
            room -= sum(len(text) + NUMBER_CHARS for _, text in hit.snippet)
            hits.append(hit)
        if vectors and not vectors.is_related and not hits:
            note = tr("{note} Mode `vector` lists the nearest regardless.", note=note).strip()
        note = f"{_suggestion(index, ranking)} {note}".strip()
        return Found(str(index.root), hits, _retrieval(query, vectors), note)


def _suggestion(index: Snapshot, ranking: Ranking) -> str:
    """For a query that is one name, which is written nowhere: the names that it may have meant."""
    name = unquoted(ranking.query)
    if ranking.named or not IDENTIFIER.fullmatch(name) or set(terms_in(name)) <= ranking.evidence.weights.keys():
        return ""
    return did_you_mean(similar_names(index, split_name(name)[-1]))


def _retrieval(query: CodeQuery, vectors: VectorMatch | None) -> str:
    if query.mode == "vector":
        return "vector"
    return "keyword+vector" if vectors else "keyword"


def _compare(repo: Repository, query: CodeQuery) -> tuple[VectorMatch | None, str]:
    """Compare a query with the repository's vectors. The note says so if those are missing or incomplete."""
    model = model_name(repo.home)
    with repo.lock:
        has_vectors = bool(value(repo.db, "SELECT 1 FROM file WHERE size AND embedded_by = ? LIMIT 1", model))
    if not has_vectors and query.mode != "vector":
        return None, tr(_NO_VECTORS) if model else tr(NO_MODEL)
    embedder = require_embedder(repo.home)
    missing = files_without_vectors(repo, embedder.name)
    if len(missing) <= _FILES_EMBEDDED_IN_PASSING:
        fill_vectors(repo, embedder)
        missing = []
    elif not has_vectors:
        raise BackstoryError("no_vectors", "This repository has no vectors yet.", "Run `backstory embed` in it.")
    vector = embedder.embed([redact(query.text)], threads=1, is_query=True)[0]
    with repo.lock:
        nearness = VectorTable("vector").compare(repo.db, embedder.name, vector)
    note = (
        tr(
            "{n} file without vectors yet: matched by keyword only.",
            "{n} files without vectors yet: matched by keyword only.",
            n=len(missing),
        )
        if missing
        else ""
    )
    is_related = not embedder.is_calibrated or max(nearness.best(1).values(), default=0) >= embedder.related_cosine
    return VectorMatch(nearness, {file.id for file in missing}, is_related), note


def _hit(index: Snapshot, ranked: Ranked, terms: dict[str, float], room: int, enrich: bool) -> Hit:
    """A ranked chunk as a hit, with a snippet of at most `room` characters."""
    file = index.files[ranked.file]
    unit, chunk = index.unit(file), file.chunk(ranked.chunk)
    hit = Hit(file.path, chunk.start, "", "file", chunk.start, chunk.end, round(ranked.score, 3))
    place = ranked.symbol if ranked.symbol >= 0 else chunk.symbol
    lines = index.text_of(file.path).split("\n") if room or place < 0 else []
    if place < 0:
        hit.line = best_line(lines, chunk, terms)
        place = unit.outline.index_at(hit.line)
    shown = range(0)  # the lines that the signature already shows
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
    if hit.snippet and place >= 0:
        hit.last_line = _last_line_if_cut(lines, unit.symbols[place], hit.snippet, shown)
    return hit


def _last_line_if_cut(lines: list[str], symbol: Symbol, snippet: list[tuple[int, str]], signature: range) -> int:
    """A symbol's last line, if a snippet leaves out any of its text; else 0."""
    shown = {*signature, *(number for number, _ in snippet)}
    body = enumerate(lines[symbol.line : symbol.end], symbol.line + 1)
    return symbol.end if any(number not in shown and has_text(line) for number, line in body) else 0


def _add_relations(graph: Graph, definition: Definition, hit: Hit) -> None:
    _add_callers(graph, definition, hit)
    if entry_reasons(graph, definition):
        hit.is_entry = True
    if not hit.callers and not hit.more_callers:
        hit.is_unused = is_unused(graph, definition, _CALLER_FILES)
    if definition.is_callable:
        hit.callees = _first_callees(graph, definition)


def _add_callers(graph: Graph, definition: Definition, hit: Hit) -> None:
    """Add the first few certain callers, from the nearest files, and say whether there may be more."""
    targets = {definition.symbol.name: [graph.index.item_of(definition)]}
    files = graph.files_calling(targets, hit.path)
    callers: dict[tuple[str, str], str] = {}  # the place of the first call, by file and caller
    room, looked_at = _CALLER_BYTES, 0
    for file in files[:_CALLER_FILES]:
        is_own_file = file.path == hit.path
        only_tests_remain = is_test_path(file.path) and not is_test_path(hit.path)
        is_too_large = file.size > room and not is_own_file
        if len(callers) > _RELATED or (callers and only_tests_remain) or (looked_at and is_too_large):
            break
        room -= file.size
        looked_at += 1
        for edge in graph.edges_into(targets, file):
            if edge.link == "guess":
                hit.more_callers = True
            elif edge.caller is not definition:
                place = f":{edge.call.line}" if is_own_file else f"{file.path}:{edge.call.line}"
                callers.setdefault((file.path, redact(edge.call.route) or name_of(edge.caller)), place)
                if edge.call.route:
                    hit.is_entry = True
                if len(callers) > _RELATED:
                    break
    hit.callers = [f"{name} {place}" for (_, name), place in callers.items()][:_RELATED]
    if len(callers) > _RELATED or looked_at < len(files):
        hit.more_callers = True


def _first_callees(graph: Graph, function: Definition) -> list[str]:
    names: list[str] = []
    for edge in graph.edges_from(function):
        name = name_of(edge.target)
        if edge.link != "guess" and edge.target.symbol.kind != "constructor" and name not in names:
            names.append(name)
            if len(names) == _RELATED:
                break
    return names
