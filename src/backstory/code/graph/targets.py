"""What a person means by a target: a name, `Class.method`, `PATH:LINE`, `PATH:NAME` or a file."""

import os
import re
from pathlib import Path

from backstory.code.graph.occurrences import files_naming, occurrences
from backstory.code.graph.suggestions import did_you_mean, similar_names, similar_paths
from backstory.code.index.repository import repository
from backstory.code.index.roles import module_path, role_of
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.index.units import Definition, Unit
from backstory.code.languages import language_name
from backstory.code.source import Location
from backstory.code.syntax.chunks import is_preamble
from backstory.code.syntax.expressions import split_name
from backstory.core.database import column
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr_later

_PLACE = re.compile(r"(?P<path>.+?\.\w+)(?:(?::|#L)(?P<line>\d{1,9})(?:[:-]\d+)?|::?(?P<name>.+))?")
_TARGET_REMEDY = "Give a name, Class.method or PATH:LINE; a code search finds them."


def find_symbols(home: Home, folder: str | Path, target: str, progress: Progress = silent) -> list[Location]:
    """The symbols that a target means, likeliest first; for a file, all its own."""
    with repository(home, folder).current(progress) as index:
        return [definition.location for definition in definitions_of(index, folder, target)]


def definitions_of(index: Snapshot, folder: str | Path, target: str) -> list[Definition]:
    """The definitions that a target means. If there are none, that is an `unknown_symbol` error."""
    target = target.strip().removesuffix("()")
    if not target:
        raise BackstoryError("missing_target", "The target is empty.", _TARGET_REMEDY)
    place = _PLACE.fullmatch(target)
    if place and not language_name(place["path"]):
        place = None  # such as `Store.save`
    file = find_file(index, folder, place["path"]) if place else None
    if place and file:
        found = _in_file(index.unit(file), place["line"], place["name"])
    elif place and (place["line"] or place["name"] or "/" in target):
        raise unknown_file(index, place["path"])
    else:
        found = _by_name(index, target)
    if not found:
        message = tr_later("No symbol matches {target!r} in {root}.", target=target, root=index.root)
        remedy = did_you_mean(_alternatives(index, target, place["name"] if place else None)) or _TARGET_REMEDY
        raise BackstoryError("unknown_symbol", message, remedy)
    return found


def unknown_file(index: Snapshot, path: str) -> BackstoryError:
    message = tr_later("{path} is not among the indexed files of {root}.", path=path, root=index.root)
    remedy = did_you_mean(similar_paths(index, path)) or "`backstory code status` says what was left out and why."
    return BackstoryError("unknown_file", message, remedy)


def _alternatives(index: Snapshot, target: str, name_in_file: str | None) -> list[str]:
    """For a target that matches nothing: its last name where that is defined, or else names that look like it."""
    name = split_name(name_in_file or target)[-1]
    namesakes = [index.definition(item).location for item, _, _ in index.symbols_named(name)[:3]]
    return [f"{each.path}:{each.name}" for each in namesakes] or similar_names(index, name)


def fields_of(index: Snapshot, target: str) -> list[tuple[Location, int]]:
    """The fields that `field` or `Class.field` means, each with the item of its class. Fields are not symbols."""
    *owners, name = split_name(target)
    if not name.isidentifier():
        return []
    if owners:
        classes = _by_name(index, ".".join(owners))
    else:
        classes = [each for file in files_naming(index, [name]) for each in index.unit(file).definitions()]
    found = []
    for cls in classes:
        if cls.is_class and name in cls.own_names:
            line = _line_of_field(index, cls, name)
            field = Location(cls.unit.path, line, f"{cls.location.name}.{name}", "field", line, line, "")
            found.append((field, index.item_of(cls)))
    return found


def _line_of_field(index: Snapshot, cls: Definition, name: str) -> int:
    """Where a class's own body declares a field, or else where a method first assigns it."""
    written = occurrences(index.text_of(cls.unit.path), [name])
    inside = [each for each in written if cls.symbol.start <= each.line <= cls.symbol.end]
    declared = [each.line for each in inside if cls.unit.at_line(each.line) is cls and not is_preamble(each.before)]
    assigned = [each.line for each in inside if each.is_assigned]
    return [*declared, *assigned, cls.symbol.line][0]


def _in_file(unit: Unit, line: str | None, name: str | None) -> list[Definition]:
    """A file's definition at a line, or those with a name, or else all."""
    if line:
        found = unit.at_line(int(line))
        return [found] if found else []
    if name:
        return _closest([each for each in unit.definitions() if _is_called(each, split_name(name))], name)
    return unit.definitions()


def _closest(namesakes: list[Definition], name: str) -> list[Definition]:
    """Those that a name in a file means: `save` is the function, and `Cart.save` only if the file has no such one."""
    wanted = ".".join(split_name(name))
    exact = [each for each in namesakes if each.unit.outline.qualified_name(each.symbol) == wanted]
    spelled = [each for each in namesakes if each.symbol.name == split_name(name)[-1]] or namesakes
    return exact or [each for each in spelled if each.symbol.kind != "method"] or spelled


def find_file(index: Snapshot, folder: str | Path, path: str) -> File | None:
    """The indexed file that a path means: as seen from the folder, from the root, or by its ending."""
    path = path.replace("\\", "/")
    for base in (folder, index.root):
        inside = relative(os.path.realpath(os.path.join(base, os.path.expanduser(path))), str(index.root))
        if inside in index.by_path:
            return index.by_path[inside]
    endings = [file for file in index.files if file.path.endswith(f"/{path}")]
    if len(endings) > 1:
        choices = ", ".join(file.path for file in endings[:8])
        raise BackstoryError(
            "ambiguous_file",
            "{n} files are called {path}.",
            "Give one, such as: {choices}",
            n=len(endings),
            path=path,
            choices=choices,
        )
    return endings[0] if endings else None


def _by_name(index: Snapshot, target: str) -> list[Definition]:
    """The definitions with a dotted name, in any case if none has it exactly. Code comes before tests and docs."""
    path = split_name(target)
    names = [path[-1], f"{path[-1]}!"]
    if not any(map(index.symbols_named, names)):
        names = column(index.db, "SELECT DISTINCT name FROM symbol WHERE name = ? COLLATE NOCASE ORDER BY 1", path[-1])
    items = [item for name in names for item, _, kind in index.symbols_named(name) if kind != "extension"]
    found = [each for each in map(index.definition, items) if _is_called(each, path)]
    code = [each for each in found if each.symbol.kind != "heading"]
    # A Java class and its constructors share a name; the class stands for them.
    named = [each for each in code if each.symbol.kind != "constructor"] if len(path) == 1 else code
    return sorted(
        named or code or found, key=lambda each: (role_of(each.unit.path) != "code", each.symbol.kind == "variable")
    )


def _is_called(definition: Definition, path: tuple[str, ...]) -> bool:
    """Whether the dotted path ends its module, class and name."""
    module = module_path(definition.unit.path).replace("/", ".")
    own = definition.unit.outline.qualified_name(definition.symbol)
    spellings = (f".{module}.{own}", "." + definition.full_name.replace("/", "."))
    ending = "." + ".".join(path).rstrip("!").lower()
    return any(spelling.rstrip("!").lower().endswith(ending) for spelling in spellings)
