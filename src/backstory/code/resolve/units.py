"""A file's facts in memory, and the values that its expressions can have."""

from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from backstory.code.languages import language_named
from backstory.code.source import Location, locate
from backstory.code.syntax.facts import CALLABLE_KINDS, CLASS_KINDS, MEMBER_HOLDERS, Call, Symbol
from backstory.code.syntax.packing import Calls, Definitions


class Unit(Definitions):
    def __init__(self, path: str, packed: bytes, load_calls: Callable[[], bytes]) -> None:
        super().__init__(packed)
        self.path, self.symbols, self._load_calls = path, self.outline.symbols, load_calls
        self.language = language_named(self.outline.language)
        self.family = self.language.family or self.language.name
        self._definitions: dict[int, Definition] = {}

    def definition(self, index: int) -> "Definition":
        """Always the same object, so definitions compare by identity."""
        if (found := self._definitions.get(index)) is None:
            found = self._definitions[index] = Definition(self, index)
        return found

    def around(self, scope: int) -> "Definition | None":
        index = self.scopes[scope].symbol
        return self.definition(index) if index >= 0 else None

    @cached_property
    def owners(self) -> set[str]:
        return {symbol.owner for symbol in self.symbols}

    @cached_property
    def calls(self) -> Calls:
        return Calls(self._load_calls())


class Definition:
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
        return bool(self.symbol.owner) or ((parent := self.parent) is not None and parent.symbol.kind in MEMBER_HOLDERS)

    @property
    def full_name(self) -> str:
        """With its package."""
        container = self.unit.outline.container(self.symbol)
        return f"{container}.{self.symbol.name}" if container else self.symbol.name

    @property
    def calls(self) -> list[Call]:
        """Those written inside it, in order."""
        return self.unit.calls.on_lines(self.symbol.start, self.symbol.end)

    @property
    def location(self) -> Location:
        return locate(self.unit.path, self.unit.outline, self.symbol)


class Kind(Enum):
    DEFINITION = auto()  # a function or class itself
    INSTANCE = auto()  # of `target`, or without one of a library's type called `name`
    SUPER = auto()  # an instance of `target`, seen as its bases
    MODULE = auto()
    NAMESPACE = auto()
    FOREIGN = auto()  # certainly not defined in this repository
    UNKNOWN = auto()  # beside other values: it may also be something else

    __hash__ = object.__hash__


class Value(Struct, frozen=True, cache_hash=True):
    kind: Kind
    target: Definition | None = None
    name: str = ""
    arguments: tuple["Values", ...] = ()  # of a generic type
    is_generic: bool = False  # its type is the type parameter `name`, and `target` the bound


# What an expression may be. Empty means unknown.
Values = tuple[Value, ...]

FOREIGN: Values = (Value(Kind.FOREIGN),)
UNKNOWN: Values = (Value(Kind.UNKNOWN),)
