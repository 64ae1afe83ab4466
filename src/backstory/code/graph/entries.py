"""Where running starts: main functions and web routes."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.edges import Graph, name_of
from backstory.code.index import vocabulary
from backstory.code.index.repository import repository
from backstory.code.index.roles import is_test_path
from backstory.code.index.units import Definition, Unit
from backstory.code.syntax.facts import INLINE_HANDLER
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.redaction import redact

_MAINS = ("main", "Main")


class Entry(Struct, frozen=True):
    path: str
    line: int
    name: str
    reason: str  # `main`, or a route such as `GET /users`


class Entries(Struct):
    entries: list[Entry]


def entry_reasons(graph: Graph, definition: Definition) -> list[str]:
    """Why running may start at a definition: `main`, or the routes that it declares."""
    symbol = definition.symbol
    if definition.is_callable and symbol.name in _MAINS:
        is_main = symbol.kind == "function" or re.search(r"\bstatic\b|\bargs\b", symbol.signature)
        is_component = symbol.name == "Main" and definition.unit.family == "javascript"
        if is_main and not is_component and not symbol.route:
            return ["main"]
    return list(map(redact, graph.routes.declared(definition))) if symbol.route and not definition.is_class else []


def entries(home: Home, folder: str | Path, *, tests: bool = False, progress: Progress = silent) -> Entries:
    """A repository's main functions and web routes. Those in test files count only with `tests`."""
    with repository(home, folder).current(progress) as index:
        candidates = [index.definition(item) for name in _MAINS for item, _, _ in index.symbols_named(name)]
        found: set[Entry] = set()
        for file in index.files_with(vocabulary.HAS_ROUTES):
            if tests or not is_test_path(file.path):
                unit = index.unit(file)
                candidates += [each for each in unit.definitions() if each.symbol.route]
                found.update(_registered(index.derived(Graph), unit))
        for each in candidates:
            if tests or not is_test_path(each.unit.path):
                found.update(_entry(each, reason) for reason in entry_reasons(index.derived(Graph), each))
        return Entries(sorted(found, key=lambda entry: (entry.path, entry.line, entry.reason)))


def _registered(graph: Graph, unit: Unit) -> Iterator[Entry]:
    """The handlers that a file registers by a call."""
    for call in unit.calls.all():
        if not call.route:
            continue
        if call.callee == INLINE_HANDLER:
            for route in graph.routes.registered(unit, call):
                yield Entry(unit.path, call.line, "(inline handler)", redact(route))
        elif handlers := graph.reach(unit, call).targets:
            yield from (_entry(handlers[0], redact(route)) for route in graph.routes.registered(unit, call))


def _entry(definition: Definition, reason: str) -> Entry:
    return Entry(definition.unit.path, definition.symbol.line, name_of(definition), reason)
