"""Functions that nothing can reach. When in doubt, a function counts as used."""

import re
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.edges import Graph, is_test
from backstory.code.index import vocabulary
from backstory.code.index.repository import repository
from backstory.code.index.roles import role_of
from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import Definition, Unit
from backstory.code.languages import HEADERS
from backstory.code.resolve.values import Use
from backstory.code.source import Location
from backstory.core.database import column
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

_OVERRIDE = re.compile(r"\b(override|virtual|abstract|native|extern|operator|implicit|partial)\b")
_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod", "inline"})
_BUILT_NAME = re.compile(r"""["'`](_?[a-z]{2,})(?:["']\s*\+|%s|[#$]?\{)""")


class Unused(Struct):
    unused: list[Location]


def unused(home: Home, folder: str | Path, progress: Progress = silent) -> Unused:
    """The functions that are not exported, decorated or overriding, and that no call, reference or string can mean."""
    with repository(home, folder).current(progress) as index:
        found: list[Location] = []
        files = [file for file in index.files if role_of(file.path) == "code"]
        for done, file in enumerate(files):
            progress("Looking for unused functions", done, len(files))
            index.trim()
            unit, graph = index.unit(file), index.derived(Graph)
            found += [each.location for each in unit.definitions() if is_unused(graph, each)]
        return Unused(found)


def is_unused(graph: Graph, function: Definition, max_files: int | None = None) -> bool:
    """Whether nothing can reach a function. If it takes more than `max_files` to be sure, the answer is no."""
    if _is_reachable_from_outside(graph, function):
        return False
    index, name = graph.index, function.symbol.name
    terms = vocabulary.terms_of(name)
    if not terms:
        return False
    paths = [file.path for file in index.files_with(terms[-1]) if role_of(file.path) != "doc"]
    if not paths or (max_files is not None and len(paths) > max_files):
        return False
    return not (_is_called(graph, function) or _may_be_built(index, function) or _is_mentioned(graph, function, paths))


def _is_called(graph: Graph, function: Definition) -> bool:
    """Whether any call but its own may reach a function."""
    targets = {name: [graph.index.item_of(function)] for name in graph.called_as(function)}
    files = graph.files_calling(targets, function.unit.path)
    return any(edge.caller is not function for file in files for edge in graph.edges_into(targets, file))


def _is_reachable_from_outside(graph: Graph, function: Definition) -> bool:
    symbol, language = function.symbol, function.unit.language
    if symbol.kind not in ("function", "method") or not _PLAIN_DECORATORS.issuperset(symbol.decorators):
        return True
    if re.match(language.implicit_calls, symbol.name) or _OVERRIDE.search(symbol.signature) or is_test(function):
        return True
    return _is_exported(function) or (symbol.kind == "method" and _may_override(graph, function))


def _is_exported(definition: Definition) -> bool:
    unit, symbol, parent = definition.unit, definition.symbol, definition.parent
    language = unit.language
    if unit.path.endswith(HEADERS):
        return True
    if language.names_closures:  # any method or property may be handed to a library, and a script's names are global
        if definition.is_member or re.match(r"\w+\s*[(:]|async \w+\(|[\w.]+ =", symbol.signature):
            return not re.match(r"private\b|(static )?#", symbol.signature)
        if parent is None and _is_script(unit):
            return True
    if parent and parent.is_callable and not language.overloads:
        return False
    return bool(re.search(language.exported, " ".join(symbol.signature.split())))


def _is_script(unit: Unit) -> bool:
    """Whether a JavaScript file neither imports nor exports."""
    bindings = (binding for listed in unit.scopes[0].names.values() for binding in listed)
    imports = any(binding.value and not binding.at for binding in bindings)
    return not imports and not any(symbol.signature.startswith("export") for symbol in unit.symbols)


def _may_override(graph: Graph, method: Definition) -> bool:
    """Whether a library, or a call through a base, may reach it."""
    parent, owner = method.parent, graph.classes.enclosing(method)
    if "private" in method.symbol.signature.split():
        return False
    if parent and (parent.symbol.kind == "interface" or (parent.symbol.kind == "extension" and parent.symbol.bases)):
        return True
    if owner is None or not owner.is_class:
        return True
    if method.unit.language.find_module and not method.unit.language.dynamic:
        return False  # Rust's and Go's own methods override nothing
    above = graph.classes.ancestry(owner)[1:]
    has_unknown_base = len(graph.classes.bases(owner)) < len(owner.symbol.bases)
    return (
        has_unknown_base
        or any(base.target is None and base.name != "object" for base in above)
        or graph.classes.member(owner, method.symbol.name, Use.CALL, inherited_only=True) is not None
    )


def _may_be_built(index: Snapshot, function: Definition) -> bool:
    """Whether its name may be built at run time: `getattr(self, "_visit_" + kind)` reaches all with that start."""
    name = function.symbol.name
    starts = [name[: found.end()] for found in re.finditer(r"(?<=[^_])_", name)]
    if any(index.files_with(vocabulary.NAME_START + start) for start in starts):
        return True
    return name.startswith(tuple(_BUILT_NAME.findall(index.text_of(function.unit.path))))


def _is_mentioned(graph: Graph, function: Definition, paths: list[str]) -> bool:
    """Whether a file has a function's name more often than definitions and resolved calls explain.

    A function can also be passed, stored, imported or named in a string, and its name shows all of these.
    """
    index, name = graph.index, function.symbol.name
    occurrence = re.compile(rf"{re.escape(name)}(?!\w)(?<!\w.{{{len(name)}}})")
    folder = function.unit.path.rpartition("/")[0]
    unread = column(index.db, "SELECT path FROM file WHERE skipped IN ('generated', 'too large')")
    unread_beside = [path for path in unread if path.rpartition("/")[0] == folder]
    for path in paths + unread_beside:
        count = len(occurrence.findall(index.text_of(path)))
        if count and count > _explained_mentions(graph, path, name):
            return True
    return False


def _explained_mentions(graph: Graph, path: str, name: str) -> int:
    """How many definitions and resolved calls of a name a file has."""
    unit = graph.index.unit_at(path)
    if unit is None:
        return 0
    definitions = [symbol for symbol in unit.symbols if symbol.name == name]
    resolved = [call for call in unit.calls.named(name) if graph.reach(unit, call).targets]
    return len(definitions) + len(resolved)
