"""A file's facts in memory, the definitions in it, and the numbers by which the index knows them."""

from collections.abc import Callable
from functools import cached_property

from backstory.code.languages import language_named
from backstory.code.source import Location, locate
from backstory.code.syntax.facts import CALLABLE_KINDS, CLASS_KINDS, MEMBER_HOLDERS, Binding, Call, Symbol
from backstory.code.syntax.packing import Calls, Definitions

# An item is a symbol or a chunk as one number: its file's id, shifted, plus its place in the file.
_PLACE_BITS = 24


def item_at(file_id: int, place: int) -> int:
    return file_id << _PLACE_BITS | place


def split_item(item: int) -> tuple[int, int]:
    """The id of an item's file, and its place there."""
    return divmod(item, 1 << _PLACE_BITS)


def item_range(file_id: int) -> tuple[int, int]:
    """A file's first item, and the first that is not the file's."""
    return item_at(file_id, 0), item_at(file_id + 1, 0)


class Unit(Definitions):
    """One indexed file. Its calls are loaded only when they are asked for."""

    def __init__(self, path: str, packed: bytes, load_calls: Callable[[], bytes]) -> None:
        super().__init__(packed)
        self.path, self.symbols, self._load_calls = path, self.outline.symbols, load_calls
        self.language = language_named(self.outline.language)
        self.family = self.language.family or self.language.name
        self._definitions: dict[int, Definition] = {}

    def definition(self, index: int) -> "Definition":
        """The symbol at this index. It is always the same object, so definitions compare by identity."""
        if index not in self._definitions:
            self._definitions[index] = Definition(self, index)
        return self._definitions[index]

    def definitions(self) -> list["Definition"]:
        return [self.definition(index) for index in range(len(self.symbols))]

    def around(self, scope: int) -> "Definition | None":
        """The innermost definition around a scope."""
        index = self.scopes[scope].symbol
        return self.definition(index) if index >= 0 else None

    def at_line(self, line: int) -> "Definition | None":
        """The definition that is named on a line, or else the innermost one around it."""
        index = self.outline.index_at(line)
        return self.definition(index) if index >= 0 else None

    def opener(self, scope: int) -> "Definition | None":
        """The definition whose own scope this is. A block or a closure has none."""
        around = self.around(scope)
        return around if around and around.symbol.scope == scope else None

    def kind_of(self, binding: Binding) -> str:
        """The kind of the symbol that a binding defines; empty if it defines none."""
        return self.symbols[binding.symbol].kind if binding.symbol >= 0 else ""

    @cached_property
    def owners(self) -> set[str]:
        """The names of the types that are given methods outside their bodies here."""
        return {symbol.owner for symbol in self.symbols}

    @cached_property
    def calls(self) -> Calls:
        return Calls(self._load_calls())


class Definition:
    """A symbol together with its file."""

    __slots__ = ("index", "is_callable", "is_class", "symbol", "unit")

    def __init__(self, unit: Unit, index: int) -> None:
        self.unit, self.index = unit, index
        self.symbol: Symbol = unit.symbols[index]
        self.is_callable = self.symbol.kind in CALLABLE_KINDS
        self.is_class = self.symbol.kind in CLASS_KINDS

    @property
    def parent(self) -> "Definition | None":
        return self.unit.definition(self.symbol.parent) if self.symbol.parent >= 0 else None

    @property
    def is_member(self) -> bool:
        if self.symbol.owner:
            return True
        parent = self.parent
        return parent is not None and parent.symbol.kind in MEMBER_HOLDERS

    @property
    def own_names(self) -> dict[str, list[Binding]]:
        """What its own scope binds: a class's members, or a function's parameters and variables."""
        return self.unit.scopes[self.symbol.scope].names

    @property
    def container(self) -> str:
        """The dotted name of what holds it, package included."""
        return self.unit.outline.container(self.symbol)

    @property
    def full_name(self) -> str:
        """Its dotted name, package included."""
        container = self.container
        return f"{container}.{self.symbol.name}" if container else self.symbol.name

    @property
    def calls(self) -> list[Call]:
        """The calls written inside it, in order."""
        return self.unit.calls.on_lines(self.symbol.start, self.symbol.end)

    @property
    def location(self) -> Location:
        return locate(self.unit.path, self.unit.outline, self.symbol)
