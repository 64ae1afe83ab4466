"""The values that an expression can have."""

from collections.abc import Iterable
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from backstory.code.index.units import Definition


class Use(Enum):
    """How a name is used, since a type, a function and a variable may share one."""

    VALUE = auto()
    CALL = auto()
    TYPE = auto()


class Kind(Enum):
    DEFINITION = auto()  # a function or class itself
    INSTANCE = auto()  # of `target`, or without one of a library's type called `name`
    SUPER = auto()  # an instance of `target`, seen as its bases
    MODULE = auto()
    NAMESPACE = auto()
    FOREIGN = auto()  # certainly not defined in this repository
    UNKNOWN = auto()  # beside other values: it may also be something else


class Value(Struct, frozen=True, cache_hash=True):
    kind: Kind
    target: Definition | None = None
    name: str = ""
    arguments: tuple["Values", ...] = ()  # of a generic type
    is_generic: bool = False  # its type is the type parameter `name`, and `target` the bound


# What an expression may be. Empty means unknown. A look-up gives None when there is no such name at all.
Values = tuple[Value, ...]

NO_VALUES: Values = ()
FOREIGN: Values = (Value(Kind.FOREIGN),)
UNKNOWN: Values = (Value(Kind.UNKNOWN),)

MAX_VALUES = 12  # an expression that may be more things than this says nothing useful


def itself(definition: Definition) -> Values:
    """A function or class as a value."""
    return (Value(Kind.DEFINITION, definition),)


def instance_of(cls: Definition | None, arguments: tuple[Values, ...] = ()) -> Values:
    return (Value(Kind.INSTANCE, cls, arguments=arguments),)


def library_instance(name: str, arguments: tuple[Values, ...] = ()) -> Values:
    """An instance of a type that the repository does not define."""
    return (Value(Kind.INSTANCE, name=name, arguments=arguments),)


def targets_of(values: Values | None) -> list[Definition]:
    """The definitions behind those values that have one."""
    return [value.target for value in values or () if value.target]


def definitions_in(values: Values | None) -> list[Definition]:
    """The functions and classes that are among the values themselves, and not as instances."""
    return [value.target for value in values or () if value.kind is Kind.DEFINITION and value.target]


def merged(found: Iterable[Values]) -> Values:
    """All these values, each once and in order."""
    return tuple(dict.fromkeys(value for values in found for value in values))


def any_of(alternatives: list[Values]) -> Values:
    """The values of all alternatives, with UNKNOWN among them if some alternative is unknown."""
    if not any(alternatives):
        return ()
    return merged(values or UNKNOWN for values in alternatives)


def specialised(values: Values, receiver: Value) -> Values:
    """A member's type as seen on one receiver: `Self` and the class's type parameters are filled in."""
    owner = receiver.target
    if owner is None or receiver.is_generic or not any(value.name for value in values):
        return values
    generics = owner.symbol.generics[: len(receiver.arguments)]

    def filled(value: Value) -> Values:
        if value.name == "Self":
            return instance_of(owner, receiver.arguments)
        if value.is_generic and value.name in generics:
            return receiver.arguments[generics.index(value.name)] or (value,)
        if value.arguments and not value.is_generic:  # `List<T>`
            return (replace(value, arguments=tuple(specialised(each, receiver) for each in value.arguments)),)
        return (value,)

    return merged(filled(value) for value in values)
