"""Functions that nothing can reach. When in doubt, a function counts as used."""

import re
from collections import Counter
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.edges import Graph, is_test
from backstory.code.graph.occurrences import files_naming, occurrences
from backstory.code.index import vocabulary
from backstory.code.index.exclusions import GENERATED, TOO_LARGE
from backstory.code.index.repository import repository
from backstory.code.index.roles import role_of
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.index.units import Definition, Unit
from backstory.code.languages import HEADERS, language_name
from backstory.code.resolve.values import Use
from backstory.code.source import Location
from backstory.core.database import value
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

_OVERRIDE = re.compile(r"\b(override|virtual|abstract|native|extern|operator|implicit|partial)\b")
_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod", "inline"})
# Names that frameworks look up: `_repr_html_`, `Page_Load`, `OnSave`, `_on_click`, `_compute_total`, `beforeSave`.
_CONVENTIONAL = re.compile(r"_\w+_$|[A-Z][A-Za-z]*_[A-Z]|_?(?:[oO]n|ng|before|after|compute|inverse)[A-Z_]")
_COMMENT_LINES = 20
_BUILT_NAME = re.compile(r"""["'`](_?[a-z]{2,})(?:["']\s*\+|%s|[#$]?\{)""")


class Unused(Struct):
    unused: list[Location]


def unused(home: Home, folder: str | Path, progress: Progress = silent) -> Unused:
    """The functions that are not exported, decorated or overriding, and whose names are written nowhere else."""
    with repository(home, folder).current(progress) as index:
        found: list[Location] = []
        files = [file for file in index.files if role_of(file.path) == "code"]
        for done, file in enumerate(files):
            progress(tr("Looking for unused functions"), done, len(files))
            index.trim()
            unit, graph = index.unit(file), index.derived(Graph)
            found += [each.location for each in unit.definitions() if is_unused(graph, each)]
        return Unused(found)


def is_unused(graph: Graph, function: Definition, max_files: int | None = None) -> bool:
    """Whether nothing can reach a function. If it takes more than `max_files` to be sure, the answer is no."""
    if _is_reachable_from_outside(graph, function):
        return False
    index = graph.index
    files = files_naming(index, [function.symbol.name])
    if max_files is not None and len(files) > max_files:
        return False
    files.sort(key=lambda file: file.path != function.unit.path)  # most are used where they are defined
    if any(_is_mentioned(index, file, function) for file in files) or _may_be_built(index, function):
        return False
    is_misread = value(index.db, "SELECT problem FROM file WHERE path = ?", function.unit.path)
    return not is_misread and function.symbol.name not in index.derived(_words_of_unindexed_code)


def _is_reachable_from_outside(graph: Graph, function: Definition) -> bool:
    symbol, language = function.symbol, function.unit.language
    if symbol.kind not in ("function", "method") or not _PLAIN_DECORATORS.issuperset(symbol.decorators):
        return True
    if re.match(language.implicit_calls, symbol.name) or _OVERRIDE.search(symbol.signature) or is_test(function):
        return True
    if _CONVENTIONAL.match(symbol.name) or _is_exported(function):
        return True
    return symbol.kind == "method" and _may_override(graph, function)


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
    """Whether a library, or a call through a base, may reach it. Some, like Unity, call private methods by name."""
    parent, owner = method.parent, graph.classes.enclosing(method)
    if parent and (parent.symbol.kind == "interface" or (parent.symbol.kind == "extension" and parent.symbol.bases)):
        return True
    if owner is None or not owner.is_class:
        return True
    if method.unit.language.find_module and not method.unit.language.dynamic:
        return False  # Rust's and Go's own methods override nothing
    if "partial" in owner.symbol.signature.split():  # its other part may be generated from markup
        return True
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


def _is_mentioned(index: Snapshot, file: File, function: Definition) -> bool:
    """Whether a file has a function's name anywhere but in a definition, or in the function and its own comment.

    Calls that are resolved to a namesake count too: this answer must not depend on the resolver being right.
    """
    symbol, unit = function.symbol, index.unit(file)
    definitions = Counter(each.line for each in unit.symbols if each.name == symbol.name and each.kind != "heading")
    for written in occurrences(index.text_of(file.path), [symbol.name]):
        is_own_comment = written.before.strip() in ("//", "///") and 0 < symbol.start - written.line <= _COMMENT_LINES
        if unit is function.unit and (symbol.start <= written.line <= symbol.end or is_own_comment):
            continue
        if not definitions[written.line]:
            return True
        definitions[written.line] -= 1
    return False


def _words_of_unindexed_code(index: Snapshot) -> set[str]:
    """The words of the generated and oversized files, which may call what nothing else does."""
    paths = [*index.left_out(GENERATED), *filter(language_name, index.left_out(TOO_LARGE))]
    return {word for path in paths for word in re.findall(r"\w+", index.text_of(path))}
