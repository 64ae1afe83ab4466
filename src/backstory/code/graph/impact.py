"""Following calls over several steps: what a change reaches, and how one function comes to call another."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec import Struct, field

from backstory.code.graph.calls import CallSite, call_site, calls_of
from backstory.code.graph.edges import Edge, Graph, is_test, name_of
from backstory.code.graph.entries import entry_reasons
from backstory.code.graph.references import Mentions, Reference, mentions_among, subjects_of, uses_of
from backstory.code.graph.targets import definitions_of
from backstory.code.index.repository import repository
from backstory.code.index.roles import is_test_path
from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import Definition
from backstory.code.search.records import CardMention
from backstory.code.source import Location
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

DEFAULT_DEPTH, MAX_DEPTH = 3, 20
MAX_FOLLOWED = 2000  # symbols whose calls one question follows
_MAX_PATH_FOLLOWED = 10 * MAX_FOLLOWED  # following calls forwards costs far less


class Affected(Struct, frozen=True):
    path: str
    line: int  # of the call, or of a subclass's name
    name: str
    depth: int
    via: str  # what it calls or extends, one step nearer to the target
    guess: bool
    is_entry: bool
    entry: str = ""  # `main`, or the route that it handles


class Impact(Struct):
    targets: list[Location]  # of a diff: the symbols that are new or edited
    affected: list[Affected]
    tests: list[Affected]
    is_cut: bool  # MAX_FOLLOWED was reached
    mentions: Mentions = field(default_factory=Mentions)  # the other places that name a target
    # The rest is only for a diff.
    files: list[str] = []  # all that changed
    removed: list[Location] = []  # with their old lines
    dangling: Mentions = field(default_factory=Mentions)  # the places that still name a removed symbol
    cards: list[CardMention] = []
    decisions: list[str] = []  # a cited line for each


class CallPath(Struct):
    steps: list[CallSite]  # empty if no chain of resolved calls was found
    is_cut: bool = False


class _User(Struct, gc=False):
    """A definition that calls or extends one that is affected."""

    affected: Affected
    item: int | None  # None for a route, and for code outside every symbol
    is_test: bool

    @property
    def is_test_case(self) -> bool:
        """Whether it is a test itself, which nothing calls, rather than something that tests use."""
        return self.is_test and self.affected.name.rpartition(".")[2].lower().startswith("test")


def impact(
    home: Home, folder: str | Path, target: str, depth: int = DEFAULT_DEPTH, progress: Progress = silent
) -> Impact:
    """What uses or extends a target, up to `depth` steps away."""
    with repository(home, folder).current(progress) as index:
        items = [index.item_of(each) for each in definitions_of(index, folder, target)]
        return impact_of(index, items, depth, progress, with_members=True)


def impact_of(index: Snapshot, items: list[int], depth: int, progress: Progress, *, with_members: bool) -> Impact:
    """The impact of the definitions with these items. A guess counts only as a first step, and ends there."""
    if not 1 <= depth <= MAX_DEPTH:
        raise BackstoryError(
            "bad_argument", "The depth cannot be {depth}.", "Give 1 to {most}.", depth=depth, most=MAX_DEPTH
        )
    answer = Impact([index.definition(item).location for item in items], [], [], is_cut=False)
    frontier = items
    if with_members:
        parts = (part for item in items for part in _with_methods(index.definition(item)))
        frontier = list(dict.fromkeys(map(index.item_of, parts)))
    subjects = subjects_of(index, [index.definition(item) for item in items[:MAX_FOLLOWED]])
    uses = list(uses_of(index, subjects, progress))
    seen: set[object] = set(frontier)
    certain: list[_User] = []
    guessed: dict[object, _User] = {}
    listed: set[tuple[str, int]] = set()
    followed = 0
    for step in range(1, depth + 1):
        sources = frontier[: MAX_FOLLOWED - followed]
        if len(sources) < len(frontier):
            answer.is_cut = True
        followed += len(sources)
        frontier = []
        for user in chain(_users(index, sources, step, progress), _naming_users(index, uses if step == 1 else [])):
            if step == 1:
                listed.add((user.affected.path, user.affected.line))
            key = user.item or (user.affected.path, user.affected.name)
            if user.affected.guess:
                guessed.setdefault(key, user)
            elif key not in seen:
                seen.add(key)
                certain.append(user)
                if user.item and not user.is_test_case:
                    frontier.append(user.item)
    users = certain + [user for key, user in guessed.items() if key not in seen]
    answer.affected = [user.affected for user in users if not user.is_test]
    answer.tests = [user.affected for user in users if user.is_test]
    answer.mentions = mentions_among(index, uses, listed)
    return answer


def _naming_users(index: Snapshot, uses: list[Reference]) -> Iterator[_User]:
    """What certainly uses a target without calling it, as one reads a constant or declares a variable of a type."""
    for use in uses:
        if use.guess or use.kind not in ("use", "write"):
            continue
        user = index.unit(index.by_path[use.path]).at_line(use.line)
        entry = ", ".join(entry_reasons(index.derived(Graph), user)) if user else ""
        affected = Affected(use.path, use.line, name_of(user), 1, "", guess=False, is_entry=bool(entry), entry=entry)
        yield _User(affected, index.item_of(user) if user else None, is_test(user) if user else is_test_path(use.path))


def _with_methods(definition: Definition) -> list[Definition]:
    if not definition.is_class:
        return [definition]
    unit = definition.unit
    inside = [place for place, symbol in enumerate(unit.symbols) if symbol.parent == definition.index]
    return [definition, *map(unit.definition, inside)]


def _users(index: Snapshot, used: list[int], depth: int, progress: Progress) -> Iterator[_User]:
    """What calls or extends the definitions with these items. Beyond the first step, guesses are left out."""
    if not used:
        return
    for edge in calls_of(index, used, progress):
        if depth == 1 or edge.link != "guess":
            yield _calling_user(index, edge, depth)
    for base in map(index.definition, used):
        if not base.is_class:
            continue
        for below in index.derived(Graph).reverse.subclasses(base):
            path, line = below.unit.path, below.symbol.line
            affected = Affected(path, line, name_of(below), depth, name_of(base), guess=False, is_entry=False)
            yield _User(affected, index.item_of(below), is_test(below))


def _calling_user(index: Snapshot, edge: Edge, depth: int) -> _User:
    site = call_site(edge)
    caller = None if edge.call.route else edge.caller
    entry = ", ".join(entry_reasons(index.derived(Graph), caller)) if caller else ""
    is_entry = bool(edge.call.route or entry)
    affected = Affected(site.path, site.line, site.name, depth, site.callee, site.guess, is_entry, entry)
    if caller is None:
        return _User(affected, None, is_test_path(site.path))
    return _User(affected, index.item_of(caller), is_test(caller))


def call_path(home: Home, folder: str | Path, start: str, end: str, progress: Progress = silent) -> CallPath:
    """A shortest chain of resolved calls from `start` to `end`."""
    with repository(home, folder).current(progress) as index:
        graph = index.derived(Graph)
        sources = [part for each in definitions_of(index, folder, start) for part in _with_methods(each)]
        goals = set(definitions_of(index, folder, end))
        chains: dict[Definition, tuple[Edge, ...]] = dict.fromkeys(sources, ())
        for followed, source in enumerate(sources):  # which grows, so the search is breadth first
            if followed == _MAX_PATH_FOLLOWED:
                return CallPath([], is_cut=True)
            for edge in _onward(graph, source):
                if edge.target in goals:
                    return CallPath([call_site(step) for step in (*chains[source], edge)])
                if edge.target not in chains and edge.target.is_callable:
                    chains[edge.target] = (*chains[source], edge)
                    sources.append(edge.target)
        return CallPath([])


def _onward(graph: Graph, source: Definition) -> Iterator[Edge]:
    """The certain calls of a function, and the overriding methods that they may dispatch to."""
    for edge in graph.edges_from(source):
        if edge.link != "guess":
            yield edge
            for other in graph.reverse.overriders(edge.target):
                if graph.link(edge.unit, edge.call, other) == "dispatch":
                    yield Edge(edge.unit, edge.call, other, "dispatch")
