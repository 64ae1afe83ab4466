"""Callers and callees."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from backstory.code.graph.edges import Edge, Graph, name_of
from backstory.code.graph.targets import definitions_of
from backstory.code.graph.unused import is_unused
from backstory.code.index.paths import is_test_path
from backstory.code.index.repository import repository
from backstory.code.index.snapshot import Snapshot
from backstory.code.resolve.units import Definition, Unit
from backstory.code.source import Location
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

T = TypeVar("T")


class CallSite(Struct, frozen=True):
    path: str
    line: int
    name: str  # the calling function, or the route that the callee handles
    callee: str
    guess: bool  # only the name, or an undecided overload, links them
    dispatch: bool  # the call names a method that the callee overrides or implements


class Callers(Struct):
    targets: list[Location]
    callers: list[CallSite]  # certain ones first
    subtypes: list[Location]  # of a class, its subclasses; of a method, those that override it
    is_unused: bool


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
    with repository(home, folder).current(progress) as index:
        graph, targets = index.derived(Graph), definitions_of(index, folder, target)
        below = [
            subtype.location
            for each in targets
            for subtype in (graph.classes.subclasses(each) if each.is_class else graph.overriders(each))
        ]
        is_dead = all(is_unused(graph, each) for each in targets)
        items = list(map(index.item_of, targets))
        answer = Callers([each.location for each in targets], [], list(dict.fromkeys(below)), is_dead)
        del graph, targets  # or their facts could not be let go
        sites = dict.fromkeys(calls_into(index, items, call_site, progress))
        answer.callers = sorted(sites, key=lambda site: (site.guess, is_test_path(site.path), site.dispatch))
        return answer


def calls_into(index: Snapshot, items: list[int], describe: Callable[[Edge], T], progress: Progress) -> Iterator[T]:
    """A common name is called in thousands of files. Each is read once for all targets, and let go along the way.

    So no `Definition` outlasts this, and `describe` must keep none.
    """
    by_name = defaultdict(list)
    for item in items:
        index.trim()
        for name in index.derived(Graph).called_as(index.definition(item)):
            by_name[name].append(item)

    def calls_in(unit: Unit, graph: Graph) -> Iterator[T]:
        for call in unit.calls.named(*(by_name.keys() & unit.calls.names)):
            for target in map(index.definition, by_name[call.callee[-1]]):
                if target.unit.family == unit.family and (link := graph.link(unit, call, target)):
                    yield describe(Edge(unit, call, target, link))

    files = index.derived(Graph).files_calling(set(by_name), index.file_of(items[0]).path)
    for done, file in enumerate(files):
        progress("Resolving calls", done, len(files))
        index.trim()
        yield from calls_in(index.unit(file), index.derived(Graph))


def callees(home: Home, folder: str | Path, target: str, progress: Progress = silent) -> Callees:
    with repository(home, folder).current(progress) as index:
        graph, targets = index.derived(Graph), definitions_of(index, folder, target)
        bases = [base.target for each in targets if each.is_class for base in graph.classes.bases(each)]
        found = callees_of(graph, targets)
        return Callees([each.location for each in targets], found, [base.location for base in bases if base])


def callees_of(graph: Graph, sources: list[Definition]) -> list[Callee]:
    edges = sorted((edge for source in sources for edge in graph.edges_from(source)), key=lambda e: e.link == "guess")
    first = {edge.target: edge for edge in reversed(edges)}
    return [
        Callee(target.unit.path, target.symbol.line, name_of(target), edge.call.line, edge.link == "guess")
        for edge in edges
        if first[target := edge.target] is edge
    ]


def call_site(edge: Edge) -> CallSite:
    name = edge.call.route or name_of(edge.caller)
    is_guess, is_dispatch = edge.link == "guess", edge.link == "dispatch"
    return CallSite(edge.unit.path, edge.call.line, name, name_of(edge.target), is_guess, is_dispatch)
