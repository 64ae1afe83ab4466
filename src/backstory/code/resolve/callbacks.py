"""The type of an unnamed function's parameter, from the call that the function is passed to."""

from typing import TYPE_CHECKING

from backstory.code.resolve.names import Use, merged
from backstory.code.resolve.typenames import FUNCTION
from backstory.code.resolve.units import Definition, Unit, Values
from backstory.code.syntax.facts import ELEMENT, GENERIC

if TYPE_CHECKING:
    from backstory.code.resolve.resolver import Resolver

# Library types whose first arguments are a function's parameters.
_FUNCTIONS = frozenset({FUNCTION, "Consumer", "BiConsumer", "Function", "BiFunction", "Predicate", "Action", "Func"})


def passed(resolver: "Resolver", unit: Unit, call_end: int, argument: int, place: int) -> Values:
    if (call := unit.calls.ending_at(call_end)) is None:
        return ()
    reach, receivers = resolver.reach(unit, call), resolver.receivers(unit, call)
    if not reach.targets:
        if argument or place or call.callee[-1] not in unit.language.element_callbacks:
            return ()
        # A JavaScript map gives its values first. Any other gives keys or pairs.
        listings = (each for each in receivers if len(each.arguments) == 1 or unit.language.dynamic)
        return merged(resolver.types.step(each, ELEMENT) for each in listings)
    found = merged(
        wanted.arguments[place]
        for function in reach.targets
        if function.is_callable and not reach.is_ambiguous
        for wanted in _parameter(resolver, function, argument)
        if wanted.name in _FUNCTIONS and place < len(wanted.arguments)
    )
    return merged(resolver.types.specialised(found, receiver) for receiver in receivers) if receivers else found


def _parameter(resolver: "Resolver", function: Definition, place: int) -> Values:
    """Parameters are the first names in a function's scope, after any type parameters."""
    unit, symbol = function.unit, function.symbol
    names = [each for each in unit.scopes[symbol.scope].names.items() if each[1][0].value[:1] != (GENERIC,)]
    place += bool(unit.language.overloads and symbol.owner)  # the receiver of C#'s extension methods
    if place >= len(names):
        return ()
    name, bindings = names[place]
    return resolver.names.values_of(unit, bindings[:1], name, Use.VALUE)
