"""Where running starts: main functions and web routes."""

import re
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.edges import Graph, name_of
from backstory.code.index import vocabulary
from backstory.code.index.paths import is_test_path
from backstory.code.index.repository import repository
from backstory.code.resolve.units import Definition
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

_MAINS = ("main", "Main")


class Entry(Struct, frozen=True):
    path: str
    line: int
    name: str
    reason: str  # `main`, or a route such as `GET /users`


class Entries(Struct):
    entries: list[Entry]


def entry_reason(definition: Definition) -> str:
    symbol = definition.symbol
    if symbol.name in _MAINS and definition.is_callable:
        return "main" if symbol.kind == "function" or re.search(r"\bstatic\b|\bargs\b", symbol.signature) else ""
    if symbol.route and definition.is_callable:
        verb, _, path = symbol.route.partition(" ")
        prefix = parent.symbol.route.partition(" ")[2] if (parent := definition.parent) else ""
        return f"{verb} /{'/'.join(filter(None, (prefix.strip('/'), path.lstrip('/'))))}"
    return ""


def entries(home: Home, folder: str | Path, *, tests: bool = False, progress: Progress = silent) -> Entries:
    with repository(home, folder).current(progress) as index:
        graph = index.derived(Graph)
        marked = [index.definition(item) for name in _MAINS for item, _, _ in index.symbols_named(name)]
        found = []
        for file in index.files_with(vocabulary.HAS_ROUTES):
            if tests or not is_test_path(file.path):
                unit = index.unit(file)
                marked += [unit.definition(place) for place, symbol in enumerate(unit.symbols) if symbol.route]
                for call in (call for call in unit.calls.all() if call.route):
                    if call.callee == ("",):
                        found.append(Entry(unit.path, call.line, "(inline handler)", call.route))
                    for target in graph.reach(unit, call).targets[:1]:
                        found.append(Entry(target.unit.path, target.symbol.line, name_of(target), call.route))
        for each in marked:
            if (reason := entry_reason(each)) and (tests or not is_test_path(each.unit.path)):
                found.append(Entry(each.unit.path, each.symbol.line, name_of(each), reason))
        return Entries(sorted(set(found), key=lambda entry: (entry.path, entry.line, entry.reason)))
