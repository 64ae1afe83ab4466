"""Callers and callees."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.edges import Edge, Graph, name_of
from backstory.code.graph.references import Mentions, mentions_of, subjects_of
from backstory.code.graph.targets import definitions_of
from backstory.code.graph.unused import is_unused
from backstory.code.index.repository import repository
from backstory.code.index.roles import is_test_path
from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import Definition
from backstory.code.resolve.calls import Usage, usage
from backstory.code.resolve.values import targets_of
from backstory.code.source import Location
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.redaction import redact
from backstory.core.translation import tr


class CallSite(Struct, frozen=True):
    path: str
    line: int
    name: str  # the calling function, or the route that the callee handles
    callee: str
    guess: bool  # only the name, or an undecided overload, links them
    dispatch: bool  # the call names a method that the callee overrides or implements
    kind: Usage = "call"  # or the callee is handed on as a `value`, or read as a `property`


class Callers(Struct):
    targets: list[Location]
    callers: list[CallSite]  # certain ones first
    subtypes: list[Location]  # of a class, its subclasses; of a method, those that override it
    is_unused: bool
    mentions: Mentions  # the other places that name it


class Callee(Struct, frozen=True):
    path: str
    line: int
    name: str
    called_at: int  # the first line that calls it
    guess: bool


class Callees(Struct):
    targets: list[Location]
    callees: list[Callee]
    bases: list[Location]


def callers(home: Home, folder: str | Path, target: str, progress: Progress = silent) -> Callers:
    """Every call of what a target means, and what extends or overrides it, and the other places that name it."""
    with repository(home, folder).current(progress) as index:
        graph, targets = index.derived(Graph), definitions_of(index, folder, target)
        subtypes = [
            subtype.location
            for each in targets
            for subtype in (graph.reverse.subclasses(each) if each.is_class else graph.reverse.overriders(each))
        ]
        are_unused = all(is_unused(graph, each) for each in targets)
        locations, items = [each.location for each in targets], [index.item_of(each) for each in targets]
        subjects = subjects_of(index, targets)
        del graph, targets  # or their facts could not be let go
        sites = _call_sites(index, items, progress)
        listed = {(each.path, each.line) for each in sites} | {(each.path, each.line) for each in subtypes}
        mentions = mentions_of(index, subjects, listed, progress)
        return Callers(locations, sites, list(dict.fromkeys(subtypes)), are_unused, mentions)


def call_sites(home: Home, folder: str | Path, target: str) -> list[CallSite]:
    """Only the calls of a target, which costs less than `callers`."""
    with repository(home, folder).current() as index:
        return _call_sites(index, [index.item_of(each) for each in definitions_of(index, folder, target)], silent)


def _call_sites(index: Snapshot, items: list[int], progress: Progress) -> list[CallSite]:
    sites = dict.fromkeys(map(call_site, calls_of(index, items, progress)))
    return sorted(sites, key=lambda site: (site.guess, is_test_path(site.path), site.dispatch))


def calls_of(index: Snapshot, items: list[int], progress: Progress) -> Iterator[Edge]:
    """Every call in the repository of the definitions with these items.

    A common name is called in thousands of files, so loaded facts are let go along the way: keep no `Definition`.
    """
    targets = defaultdict(list)
    for item in items:
        index.trim()
        for name in index.derived(Graph).called_as(index.definition(item)):
            targets[name].append(item)
    files = index.derived(Graph).files_calling(targets, index.file_of(items[0]).path)
    for done, file in enumerate(files):
        progress(tr("Resolving calls"), done, len(files))
        index.trim()
        yield from index.derived(Graph).edges_into(targets, file)


def callees(home: Home, folder: str | Path, target: str, progress: Progress = silent) -> Callees:
    """What a target calls in the repository, and what it extends."""
    with repository(home, folder).current(progress) as index:
        graph, targets = index.derived(Graph), definitions_of(index, folder, target)
        bases = [base for each in targets if each.is_class for base in targets_of(graph.classes.bases(each))]
        found = _callees_of(graph, targets)
        return Callees([each.location for each in targets], found, [base.location for base in bases])


def _callees_of(graph: Graph, sources: list[Definition]) -> list[Callee]:
    """Each callee once, at its first call. Certain ones come before guesses."""
    edges = [edge for source in sources for edge in graph.edges_from(source)]
    found: dict[Definition, Callee] = {}
    for edge in sorted(edges, key=lambda edge: edge.link == "guess"):
        target = edge.target
        if target not in found:
            is_guess = edge.link == "guess"
            found[target] = Callee(target.unit.path, target.symbol.line, name_of(target), edge.call.line, is_guess)
    return list(found.values())


def call_site(edge: Edge) -> CallSite:
    name = redact(edge.call.route) or name_of(edge.caller)
    is_guess, is_dispatch = edge.link == "guess", edge.link == "dispatch"
    kind = usage(edge.call, edge.target)
    return CallSite(edge.unit.path, edge.call.line, name, name_of(edge.target), is_guess, is_dispatch, kind)
