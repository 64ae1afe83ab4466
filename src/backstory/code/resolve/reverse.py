"""Questions from a definition's end: the names that it is known by, and the classes below it.

The index's vocabulary says which files could have an answer, and each candidate there is then resolved forwards.
"""

from collections.abc import Iterator

from backstory.code.index import vocabulary
from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.declarations import Declarations
from backstory.code.resolve.members import Members
from backstory.code.resolve.values import Kind, Use, Value
from backstory.code.syntax.facts import DEFAULT_EXPORT, RETURNED, Alias
from backstory.code.syntax.typenames import base_names


class Reverse:
    def __init__(self, context: Context, declarations: Declarations, classes: Classes, members: Members) -> None:
        self._context = context
        self._index = context.index
        self._declarations = declarations
        self._classes = classes
        self._members = members

    def spellings(self, definition: Definition) -> set[str]:
        """A definition's own name, and each other name that an import or an assignment gives it."""

        def find() -> list[str]:
            names = [definition.symbol.name]
            if any(each.symbol == definition.index for each in definition.unit.scopes[0].names.get(DEFAULT_EXPORT, ())):
                names.append(DEFAULT_EXPORT)  # it is named after its file
            for name in names:  # which grows, so an alias of an alias is found too
                for unit, alias in self._aliases_of(name, definition.unit.family):
                    spelled = alias[0].removeprefix(RETURNED)
                    if spelled not in names and self._stands_for(unit, alias, definition):
                        names.append(spelled)
            return names

        known: list[str] = self._context.remember(("spellings", definition), find, [])
        return set(known)

    def _aliases_of(self, name: str, family: str) -> Iterator[tuple[Unit, Alias]]:
        for file in self._index.files_with(vocabulary.ALIASES + name):
            unit = self._index.unit(file)
            if unit.family == family:
                for alias in unit.aliases[name]:
                    yield unit, alias

    def _stands_for(self, unit: Unit, alias: Alias, definition: Definition) -> bool:
        name, scope, place = alias
        binding = unit.scopes[scope].names[name][place]
        values = self._declarations.values_of(unit, [binding], name, Use.CALL)
        return Value(Kind.DEFINITION, definition) in self._members.with_defaults(unit, values)

    def subclasses(self, cls: Definition) -> tuple[Definition, ...]:
        """The classes that name this one, or an alias of it, as a base."""

        def find() -> tuple[Definition, ...]:
            parts = self._classes.parts(cls)
            found = []
            for candidate in self._extending(self.spellings(cls)):
                below = self._classes.enclosing(candidate)
                if below and any(base.target in parts for base in self._classes.bases(below)):
                    found.append(below)
            return tuple(dict.fromkeys(found))

        return self._context.remember(("subclasses", cls), find, ())

    def _extending(self, names: set[str]) -> Iterator[Definition]:
        """The definitions that have a base of one of these names, in the order of their paths."""
        files = {file.path: file for name in names for file in self._index.files_with(vocabulary.EXTENDS + name)}
        for path in sorted(files):
            unit = self._index.unit(files[path])
            for place, symbol in enumerate(unit.symbols):
                if names.intersection(base_names(symbol)):
                    yield unit.definition(place)

    def descendants(self, cls: Definition) -> list[Definition]:
        """A class's subclasses, and theirs, to any depth."""
        found = dict.fromkeys(self.subclasses(cls))
        waiting = list(found)
        while waiting:
            fresh = [below for below in self.subclasses(waiting.pop()) if below not in found]
            found.update(dict.fromkeys(fresh))
            waiting += fresh
        return list(found)

    def overriders(self, method: Definition) -> list[Definition]:
        """The methods of other classes that override or implement this one."""
        owner = self._classes.enclosing(method) if method.symbol.kind == "method" else None
        if owner is None:
            return []
        found = []
        for item, _, kind in self._index.symbols_named(method.symbol.name):
            if kind != "method":
                continue
            other = self._index.definition(item)
            below = self._classes.enclosing(other)
            if below is None or below is owner:
                continue
            if self._classes.implements(below, owner) and self._declarations.overrides(other, method):
                found.append(other)
        return found
