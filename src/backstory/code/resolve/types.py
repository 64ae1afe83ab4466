"""From a type as it is written to an instance of it, and from an instance to what it holds."""

from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.members import Members
from backstory.code.resolve.values import Kind, Use, Value, Values, instance_of, library_instance, merged
from backstory.code.syntax.facts import (
    ARITHMETIC,
    ELEMENT,
    ENTRIES,
    LISTED,
    PAIRS,
    POSITION,
    RECORDS,
    VALUES,
    Expression,
)
from backstory.code.syntax.typenames import ARRAY, FUNCTION, ITERATOR, TUPLE, UNION, TypeName, parse_type

_ANYTHING = frozenset({"any", "Any", "unknown", "object", "dynamic", "mixed", "_", "auto", "var"})
_OWN_TYPE = frozenset({"Self", "this", "self", "static"})
_GUARDS = frozenset({"Mutex", "RwLock", "RefCell", "Option", "Result"})


class Types:
    def __init__(self, context: Context, classes: Classes, members: Members) -> None:
        self._context = context
        self._classes = classes
        self._members = members

    def instance(self, unit: Unit, scope: int, spelled: str) -> Values:
        """An instance of a type, as it is spelled in a scope."""
        if not spelled:
            return ()
        question = ("instance", unit, scope, spelled)
        return self._context.remember(question, lambda: self._instance(unit, scope, parse_type(spelled)), ())

    def _instance(self, unit: Unit, scope: int, spelled: TypeName) -> Values:
        path, language = spelled.path, unit.language
        if not path or (path[-1] in _ANYTHING and not language.overloads):
            return ()
        name = path[-1]
        arguments = tuple(self._instance(unit, scope, argument) for argument in spelled.arguments)
        if name in (UNION, "Union"):
            return merged(arguments)
        if name == ITERATOR:  # which is used as a pointer to an element
            return self.follow(arguments[0], (ENTRIES, ELEMENT))
        if name in language.wrappers and arguments:
            return arguments[0]
        if name in (ARRAY, TUPLE, FUNCTION, "None", "null"):
            return library_instance(name, arguments)
        if len(path) == 1 and name in _OWN_TYPE:
            owner = self._classes.enclosing(unit.around(scope))
            return (Value(Kind.INSTANCE, owner, "Self"),) if owner else ()
        if path[0] in ("crate", "super", "self"):
            path = language.import_path(path)
        meanings = self._context.evaluate(unit, scope, 0, path, Use.TYPE)
        if meanings and all(meaning.kind is Kind.FOREIGN for meaning in meanings):
            return library_instance(name, arguments)
        return merged(self._instantiated(each, arguments) for each in self._members.with_defaults(unit, meanings))

    def _instantiated(self, meaning: Value, arguments: tuple[Values, ...]) -> Values:
        """An instance of what a type's name was found to mean."""
        if meaning.is_generic:
            return (meaning,)
        target = meaning.target
        if meaning.kind is not Kind.DEFINITION or target is None:
            return ()
        if target.symbol.kind != "alias":
            return instance_of(target, arguments) if target.is_class else ()
        aliased = self._underlying(target)
        if arguments and len(aliased) == 1 and aliased[0].name != FUNCTION:  # `type Result<T> = std::Result<T, Error>`
            return (Value(Kind.INSTANCE, aliased[0].target, aliased[0].name, arguments),)
        return aliased

    def _underlying(self, named_type: Definition) -> Values:
        return self.instance(named_type.unit, named_type.symbol.outer, named_type.symbol.type)

    def follow(self, values: Values, steps: Expression) -> Values:
        for step in steps:
            values = merged(self.step(value, step) for value in values)
        return values

    def step(self, value: Value, step: str) -> Values:
        """Follow a step of an expression that is no member's name. `syntax/facts.py` lists them."""
        if step == ARITHMETIC:
            return library_instance("int") if value.name in ("char", "short", "byte") else (value,)
        if step.startswith(POSITION):
            return _part_of_tuple(value, int(step.removeprefix(POSITION)))
        if step == ELEMENT:
            return self._element(value)
        if step == PAIRS:
            pair = library_instance(TUPLE, ((), self._element(value)))
            return library_instance(ARRAY, (pair,))
        if step == VALUES:
            return library_instance(ARRAY, (self._element(value),))
        if step == ENTRIES:
            is_map = value.name.lower().endswith("map") and len(value.arguments) == 2
            return library_instance(ARRAY, (library_instance(TUPLE, value.arguments),)) if is_map else (value,)
        if step == RECORDS:
            if value.kind is Kind.DEFINITION and value.target and value.target.is_class:
                return library_instance(ARRAY, (instance_of(value.target),))
            return (value,) if value.name == ARRAY else ()
        if step == LISTED:
            is_mapping = len(value.arguments) > 1  # which lists its keys
            return library_instance(ARRAY, (() if is_mapping else self._element(value),))
        return _unwrapped(value)

    def _element(self, collection: Value) -> Values:
        if not _may_hold_values(collection):
            return ()
        if collection.target is None:
            return collection.arguments[-1] if collection.arguments else ()
        underlying = self._underlying(collection.target)  # Go's `type Chain []Handler`
        return merged(self._element(each) for each in underlying if not each.target)


def _may_hold_values(value: Value) -> bool:
    return value.kind is Kind.INSTANCE and not value.is_generic and value.name != FUNCTION


def _unwrapped(value: Value) -> Values:
    """What an optional, a result or a lock holds."""
    if not _may_hold_values(value):
        return ()
    if value.arguments and (not value.target or value.target.symbol.name in _GUARDS):
        return value.arguments[0]
    return (value,) if value.target else ()


def _part_of_tuple(value: Value, place: int) -> Values:
    if value.name in (TUPLE, "tuple", "Tuple", "pair", "Pair"):
        return value.arguments[place] if place < len(value.arguments) else ()
    if place == 0 and value.target and value.target.unit.language.structural:  # Go's `value, ok := ...`
        return (value,)
    return ()
