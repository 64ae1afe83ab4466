"""What a declaration says: the values that a variable holds, and what a function takes and returns."""

import re

from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.context import Context
from backstory.code.resolve.values import NO_VALUES, Kind, Use, Value, Values, any_of, instance_of, itself
from backstory.code.syntax.facts import Binding

_FUNCTION_KINDS = ("function", "method", "constructor")


def visible(unit: Unit, bindings: list[Binding], at: int, use: Use) -> list[Binding]:
    """Which of a name's bindings in one scope count for a use at the byte `at`."""
    language = unit.language
    if use is Use.TYPE:
        types = [each for each in bindings if not each.at and unit.kind_of(each) not in _FUNCTION_KINDS]
        if not types and language.dynamic:
            return bindings
        return types
    if use is Use.CALL and language.calls_skip_variables:
        return [binding for binding in bindings if not binding.at]
    earlier = [binding for binding in bindings if binding.at <= at] if at else bindings
    if earlier and earlier[-1].at and not language.dynamic:
        return earlier[-1:]  # a declaration hides those before it
    return earlier


def is_property(function: Definition) -> bool:
    """Whether naming a function is enough to run it."""
    symbol, language = function.symbol, function.unit.language
    if symbol.is_getter:
        return True
    if language.calls_without_brackets:
        return not symbol.required
    if any(name.endswith("property") for name in symbol.decorators):
        return True
    return bool(language.getter and re.match(language.getter, symbol.signature))


class Declarations:
    def __init__(self, context: Context) -> None:
        self._context = context

    def values_of(self, unit: Unit, bindings: list[Binding], name: str, use: Use) -> Values:
        """What a name may be, given these bindings of it."""
        if len(bindings) == 1:
            return self._value_of(unit, bindings[0], name, use)
        return any_of([self._value_of(unit, binding, name, use) for binding in bindings])

    def defined(self, definition: Definition, use: Use) -> Values:
        """What a definition's name stands for: a variable's first value, or else the definition itself."""
        unit, symbol = definition.unit, definition.symbol
        if symbol.kind != "variable":
            return itself(definition)
        first = unit.scopes[symbol.outer].names[symbol.name][0]
        return self._value_of(unit, first, symbol.name, use)

    def _value_of(self, unit: Unit, binding: Binding, name: str, use: Use) -> Values:
        is_symbol = binding.symbol >= 0
        if binding.value:
            # An import passes the use on to what it names. A variable holds a value, even when it is called.
            is_variable = binding.at and use is not Use.TYPE
            inner_use = Use.VALUE if is_variable else use
            found = self._context.remember(
                (id(binding), inner_use), lambda: self._evaluate(unit, binding, name, inner_use), NO_VALUES
            )
            if use is Use.CALL and is_symbol and all(each.kind is Kind.INSTANCE and not each.target for each in found):
                # What a library made, as in `const Page = memo(...)`, is known only as this variable.
                return itself(unit.definition(binding.symbol))
            if found:
                return found
        elif is_symbol and not binding.at:
            return itself(unit.definition(binding.symbol))
        if is_symbol and name in unit.owners:
            # A JavaScript object that is given its methods one by one, as in `app.start = function () {}`.
            return instance_of(unit.definition(binding.symbol))
        return ()

    def _evaluate(self, unit: Unit, binding: Binding, name: str, use: Use) -> Values:
        if binding.is_generic:
            bound = self._context.instance(unit, binding.scope, binding.value[1])
            target = bound[0].target if bound else None
            return (Value(Kind.INSTANCE, target, name, (bound,), is_generic=True),)
        # Just before the binding holds, so that `a = a.next` sees the earlier `a`.
        return self._context.evaluate(unit, binding.scope, max(binding.at - 1, 0), binding.value, use)

    def read(self, value: Value) -> Values:
        """What naming a value gives: a property's result, or else the value itself."""
        target = value.target
        if value.kind is Kind.DEFINITION and target and target.is_callable and is_property(target):
            return self.returned_by(target)
        return (value,)

    def returned_by(self, function: Definition) -> Values:
        """A function's declared result, or else what its `return` statements give."""
        return self._context.remember(("returned", function), lambda: self._infer_result(function), ())

    def _infer_result(self, function: Definition) -> Values:
        unit, symbol = function.unit, function.symbol
        if symbol.type:
            return self._context.instance(unit, symbol.scope, symbol.type)
        results = []
        for returned in symbol.returns:
            if len(returned.value) == 1 and returned.value[0] in unit.language.self_names:
                results.append(self._context.instance(unit, returned.scope, "Self"))
            else:
                results.append(self._context.evaluate(unit, returned.scope, returned.at, returned.value))
        return any_of(results)

    def parameter_types(self, function: Definition) -> tuple[Values, ...]:
        """An instance of each parameter's type. Only languages with overloads record these."""
        unit, symbol = function.unit, function.symbol
        return tuple(self._context.instance(unit, symbol.scope, spelled) for spelled in symbol.parameters)

    def parameter(self, function: Definition, place: int) -> Values:
        """What one parameter holds. Parameters are the first names in a function's scope, after any type parameters."""
        names = [(name, bindings[0]) for name, bindings in function.own_names.items() if not bindings[0].is_generic]
        if function.symbol.owner and re.search(r"\(\s*this ", function.symbol.signature):
            place += 1  # past the receiver of C#'s extension methods
        if place >= len(names):
            return ()
        name, binding = names[place]
        return self._value_of(function.unit, binding, name, Use.VALUE)

    def overrides(self, method: Definition, above: Definition) -> bool:
        """Whether two methods' parameters agree, given that their names do."""
        ours, theirs = self.parameter_types(method), self.parameter_types(above)
        return len(ours) == len(theirs) and all(map(_may_be_same_type, ours, theirs))


def _may_be_same_type(own: Values, inherited: Values) -> bool:
    if not own or not inherited or inherited[0].is_generic:
        return True
    return own[0].target is inherited[0].target and own[0].name == inherited[0].name
