"""Following calls over several steps: what a change reaches, and how one function comes to call another."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.calls import CallSite, call_site, calls_into
from backstory.code.graph.edges import Edge, Graph, is_test, name_of
from backstory.code.graph.entries import entry_reason
from backstory.code.graph.targets import definitions_of
from backstory.code.index.paths import is_test_path
from backstory.code.index.repository import repository
from backstory.code.index.snapshot import Snapshot
from backstory.code.resolve.units import Definition
from backstory.code.source import Location
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

DEFAULT_DEPTH = 3
MAX_FOLLOWED = 2000  # symbols whose calls one question follows


class Affected(Struct, frozen=True):
    path: str
    line: int  # of the call, or of a subclass's name
    name: str
    depth: int
    via: str  # what it calls or extends, one step nearer to the target
    guess: bool
    is_entry: bool


class Impact(Struct):
    targets: list[Location]
    affected: list[Affected]
    tests: list[Affected]
    is_cut: bool  # MAX_FOLLOWED was reached


class CallPath(Struct):
    steps: list[CallSite]  # empty if no chain of resolved calls was found
    is_cut: bool = False


class _User(Struct, gc=False):
    affected: Affected
    item: int | None  # None for a route, and for code outside every symbol
    is_test: bool


def impact(
    home: Home, folder: str | Path, target: str, depth: int = DEFAULT_DEPTH, progress: Progress = silent
) -> Impact:
    """A guess is listed only if it calls the target itself, and is not followed."""
    with repository(home, folder).current(progress) as index:
        targets = definitions_of(index, folder, target)
        answer = Impact([each.location for each in targets], [], [], False)
        frontier = list(dict.fromkeys(index.item_of(part) for each in targets for part in _with_methods(each)))
        del targets  # or their facts could not be let go
        seen: set[object] = set(frontier)
        certain: list[_User] = []
        guessed: dict[object, _User] = {}
        followed = 0
        for step in range(1, depth + 1):
            sources = frontier[: MAX_FOLLOWED - followed]
            answer.is_cut |= len(sources) < len(frontier)
            frontier, followed = [], followed + len(sources)
            for user in _users(index, sources, step, progress) if sources else ():
                key = user.item or (user.affected.path, user.affected.name)
                if user.affected.guess:
                    guessed.setdefault(key, user)
                elif key not in seen:
                    seen.add(key)
                    certain.append(user)
                    if user.item and not user.affected.name.rpartition(".")[2].lower().startswith("test"):
                        frontier.append(user.item)
        for user in (*certain, *(user for key, user in guessed.items() if key not in seen)):
            (answer.tests if user.is_test else answer.affected).append(user.affected)
        return answer


def _with_methods(definition: Definition) -> list[Definition]:
    unit = definition.unit
    inside = [n for n, symbol in enumerate(unit.symbols) if symbol.parent == definition.index and definition.is_class]
    return [definition, *map(unit.definition, inside)]


def _users(index: Snapshot, used: list[int], depth: int, progress: Progress) -> Iterator[_User]:
    def caller(edge: Edge) -> _User:
        site, user = call_site(edge), None if edge.call.route else edge.caller
        is_entry = bool(edge.call.route or (user and entry_reason(user)))
        affected = Affected(site.path, site.line, site.name, depth, site.callee, site.guess, is_entry)
        return _User(
            affected, index.item_of(user) if user else None, is_test(user) if user else is_test_path(site.path)
        )

    yield from (user for user in calls_into(index, used, caller, progress) if depth == 1 or not user.affected.guess)
    for base in map(index.definition, used):
        for below in index.derived(Graph).classes.subclasses(base) if base.is_class else ():
            affected = Affected(below.unit.path, below.symbol.line, name_of(below), depth, name_of(base), False, False)
            yield _User(affected, index.item_of(below), is_test(below))


def call_path(home: Home, folder: str | Path, start: str, end: str, progress: Progress = silent) -> CallPath:
    """A shortest chain of resolved calls from `start` to `end`."""
    with repository(home, folder).current(progress) as index:
        graph = index.derived(Graph)
        sources = [part for each in definitions_of(index, folder, start) for part in _with_methods(each)]
        goals = set(definitions_of(index, folder, end))
        came_by: dict[Definition, tuple[Definition, Edge] | None] = dict.fromkeys(sources)
        for followed, source in enumerate(sources):
            if followed == 10 * MAX_FOLLOWED:
                return CallPath([], is_cut=True)
            for edge in _onward(graph, source):
                if edge.target in goals:
                    steps, step = [edge], came_by[source]
                    while step:
                        steps.append(step[1])
                        step = came_by[step[0]]
                    return CallPath([call_site(each) for each in reversed(steps)])
                if edge.target not in came_by and edge.target.is_callable:
                    came_by[edge.target] = source, edge
                    sources.append(edge.target)
        return CallPath([])


def _onward(graph: Graph, source: Definition) -> Iterator[Edge]:
    for edge in graph.edges_from(source):
        if edge.link != "guess":
            yield edge
            for other in graph.overriders(edge.target):
                if graph.link(edge.unit, edge.call, other) == "dispatch":
                    yield Edge(edge.unit, edge.call, other, "dispatch")
