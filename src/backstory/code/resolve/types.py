"""From a type as it is written to an instance of it."""

from typing import TYPE_CHECKING

from backstory.code.resolve.names import Use, merged
from backstory.code.resolve.typenames import ARRAY, FUNCTION, TUPLE, UNION, TypeName, parse_type
from backstory.code.resolve.units import Definition, Kind, Unit, Value, Values
from backstory.code.syntax.facts import ARITHMETIC, ELEMENT, LISTED, PAIRS, POSITION

if TYPE_CHECKING:
    from backstory.code.resolve.resolver import Resolver

_ANYTHING = frozenset({"any", "Any", "unknown", "object", "dynamic", "mixed", "_", "auto", "var"})
_OWN_TYPE = frozenset({"Self", "this", "self", "static"})
_GUARDS = frozenset({"Mutex", "RwLock", "RefCell", "Option", "Result"})


class Types:
    def __init__(self, resolver: "Resolver") -> None:
        self.resolver = resolver

    def instance(self, unit: Unit, scope: int, spelled: str) -> Values:
        if not spelled:
            return ()
        return self.resolver.memo.answer(self._instance, unit, scope, parse_type(spelled), key=(unit, scope, spelled))

    def _instance(self, unit: Unit, scope: int, spelled: TypeName) -> Values:
        path, language = spelled.path, unit.language
        if not path or (path[-1] in _ANYTHING and not language.overloads):
            return ()
        arguments = tuple(self._instance(unit, scope, argument) for argument in spelled.arguments)
        if path[-1] in (UNION, "Union"):
            return merged(arguments)
        if path[-1] in language.wrappers and arguments:
            return arguments[0]
        if path[-1] in (ARRAY, TUPLE, FUNCTION, "None", "null"):
            return (Value(Kind.INSTANCE, None, path[-1], arguments),)
        if len(path) == 1 and path[0] in _OWN_TYPE:
            owner = self.resolver.classes.enclosing(unit.around(scope))
            return (Value(Kind.INSTANCE, owner, "Self"),) if owner else ()
        if path[0] in ("crate", "super", "self"):
            path = language.import_path(path)
        meanings = self.resolver.evaluate(unit, scope, 0, path, Use.TYPE)
        found = merged(self._of(meaning, arguments) for meaning in self.resolver.names.with_defaults(unit, meanings))
        if found or not all(meaning.kind is Kind.FOREIGN for meaning in meanings):
            return found
        return (Value(Kind.INSTANCE, None, path[-1], arguments),) if meanings else ()

    def _of(self, meaning: Value, arguments: tuple[Values, ...]) -> Values:
        if meaning.is_generic:
            return (meaning,)
        if meaning.kind is not Kind.DEFINITION or (target := meaning.target) is None:
            return ()
        if target.symbol.kind == "alias":
            aliased = self.instance(target.unit, target.symbol.outer, target.symbol.type)
            if (
                arguments and len(aliased) == 1 and aliased[0].name != FUNCTION
            ):  # `type Result<T> = std::Result<T, Error>`
                return (Value(Kind.INSTANCE, aliased[0].target, aliased[0].name, arguments),)
            return aliased
        return (Value(Kind.INSTANCE, target, "", arguments),) if target.is_class else ()

    def step(self, value: Value, step: str) -> Values:
        """An element, a part of a tuple, what is wrapped, or the result of arithmetic."""
        if step == ARITHMETIC:
            return (Value(Kind.INSTANCE, name="int"),) if value.name in ("char", "short", "byte") else (value,)
        if step[0] == POSITION:
            place = int(step[1:])
            if value.name in (TUPLE, "tuple", "Tuple"):
                return value.arguments[place] if place < len(value.arguments) else ()
            return (value,) if not place and value.target and not value.target.unit.language.dynamic else ()
        if step in (LISTED, PAIRS):
            elements = self.step(value, ELEMENT)
            if step == PAIRS:
                elements = (Value(Kind.INSTANCE, None, TUPLE, ((), elements)),)
            elif len(value.arguments) > 1:  # a mapping lists its keys
                elements = ()
            return (Value(Kind.INSTANCE, None, ARRAY, (elements,)),)
        if value.is_generic or value.kind is not Kind.INSTANCE or value.name == FUNCTION:
            return ()
        if step == ELEMENT:
            if value.target and value.target.symbol.type:  # Go's `type Chain []Handler`
                listed = self.instance(value.target.unit, value.target.symbol.outer, value.target.symbol.type)
                return merged(self.step(inner, ELEMENT) for inner in listed if not inner.target)
            return value.arguments[-1] if value.arguments and not value.target else ()
        if value.arguments and (not value.target or value.target.symbol.name in _GUARDS):
            return value.arguments[0]
        return (value,) if value.target else ()

    @staticmethod
    def specialised(values: Values, receiver: Value) -> Values:
        """A member's type, as seen on one receiver: `Self` and the class's type parameters are filled in."""

        def fill(value: Value, owner: Definition) -> Values:
            if value.name == "Self":
                return (Value(Kind.INSTANCE, owner, "", receiver.arguments),)
            if value.is_generic and value.name in owner.symbol.generics[: len(receiver.arguments)]:
                return receiver.arguments[owner.symbol.generics.index(value.name)] or (value,)
            return (value,)

        owner = receiver.target
        if owner is None or receiver.is_generic or not any(value.name for value in values):
            return values
        return merged(fill(value, owner) for value in values)
