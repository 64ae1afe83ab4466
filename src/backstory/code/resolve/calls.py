"""What a call reaches, what it gives, and what it passes to a function among its arguments."""

import re
from typing import Literal

from msgspec import Struct

from backstory.code.index.units import Definition, Unit
from backstory.code.resolve import overloads
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.declarations import Declarations, is_property
from backstory.code.resolve.duck_typing import DuckTyping
from backstory.code.resolve.extensions import Extensions
from backstory.code.resolve.members import Members
from backstory.code.resolve.names import Names
from backstory.code.resolve.types import Types
from backstory.code.resolve.values import (
    FOREIGN,
    MAX_VALUES,
    UNKNOWN,
    Kind,
    Use,
    Value,
    Values,
    definitions_in,
    instance_of,
    library_instance,
    merged,
    specialised,
    targets_of,
)
from backstory.code.syntax.facts import ELEMENT, LAST, RECEIVER, RECORDS, STEPS, UNWRAP, Call, Expression
from backstory.code.syntax.typenames import FUNCTION

# Library types whose first arguments are a function's parameters.
_FUNCTION_TYPES = frozenset(
    {FUNCTION, "Consumer", "BiConsumer", "Function", "BiFunction", "Predicate", "Action", "Func"}
)
_RECEIVER_TYPE = re.compile(r"([\w.]+)(?:<.*>)?\.\(")

Usage = Literal["call", "value", "property"]


class Reach(Struct, frozen=True):
    """What one call reaches."""

    targets: tuple[Definition, ...] = ()
    receivers: Values = ()  # whose subclasses may supply another method
    is_ambiguous: bool = False  # only one of the targets is meant
    is_open: bool = False  # unresolved: it could be anything of that name


UNRESOLVED = Reach(is_open=True)


class _Callee(Struct, frozen=True):
    """What stands before a call's brackets."""

    values: Values
    receivers: Values
    is_open: bool


class Calls:
    def __init__(
        self,
        context: Context,
        declarations: Declarations,
        classes: Classes,
        members: Members,
        names: Names,
        types: Types,
    ) -> None:
        self._context = context
        self._index = context.index
        self._declarations = declarations
        self._classes = classes
        self._members = members
        self._names = names
        self._types = types
        self._duck_typing = DuckTyping(context, classes)
        self._extensions = Extensions(context, classes)

    def _evaluate(self, unit: Unit, call: Call, expression: Expression, use: Use = Use.VALUE) -> Values:
        """What an expression is at the place of a call. A registration or reference has its end negated."""
        return self._context.evaluate(unit, call.scope, abs(call.end) - 1, expression, use)

    def _receivers(self, unit: Unit, call: Call) -> Values:
        return self._evaluate(unit, call, call.callee[:-1])

    def reach(self, unit: Unit, call: Call) -> Reach:
        """The definitions that a call runs, and how sure that is."""
        return self._context.remember(("reach", id(call)), lambda: self._reach(unit, call), UNRESOLVED)

    def _reach(self, unit: Unit, call: Call) -> Reach:
        callee = self._member_callee(unit, call) if _names_a_member(call) else self._plain_callee(unit, call)
        dispatching = tuple(value for value in callee.receivers if value.kind is Kind.INSTANCE and value.target)
        if call.form != "call":
            used = [each for each in definitions_in(callee.values) if can_be_used(call, each)]
            has_overloads = unit.language.overloads and len(set(map(overloads.shape, used))) > 1
            return Reach(tuple(used), dispatching if used else (), has_overloads, callee.is_open)
        if call.route and call.callee[-1] == "new":  # an action of Rails, which makes no instance
            return Reach(tuple(each for each in targets_of(callee.values) if each.is_callable))
        invoked: list[Definition] = []
        for value in self._members.with_defaults(unit, callee.values):
            invoked += self._invoked(unit, call, value)
        targets = dict.fromkeys(invoked)
        others = [target for target in targets if not target.is_callable]
        functions = self._same_side(unit, call, [each for each in targets if each.is_callable], callee.receivers)
        is_ambiguous = False
        if unit.language.overloads and functions and not call.route:
            functions, is_ambiguous = self._choose_overload(unit, call, functions)
        return Reach((*others, *functions), dispatching, is_ambiguous, callee.is_open)

    def _member_callee(self, unit: Unit, call: Call) -> _Callee:
        """The callee of `receiver.name()`."""
        name, receivers = call.callee[-1], self._receivers(unit, call)
        values = self._members.of_any(unit, receivers, name, Use.CALL) if len(receivers) <= MAX_VALUES else ()
        if unit.language.open_classes and values in ((), UNKNOWN, FOREIGN) and not _is_path(receivers):
            extensions = self._extensions.called(unit, call, receivers)
            if extensions:
                return _Callee(extensions, receivers, is_open=False)
        is_not_ours = bool(receivers) and all(map(_is_closed, receivers))
        is_open = UNKNOWN[0] in receivers or not (values or is_not_ours)
        if is_open and unit.language.dynamic and values in ((), UNKNOWN):
            inferred = self._duck_typing.receiver_of(unit, call)
            if inferred:
                return _Callee(self._members.of_any(unit, inferred, name, Use.CALL), inferred, is_open=False)
        return _Callee(values, receivers, is_open)

    def _plain_callee(self, unit: Unit, call: Call) -> _Callee:
        """The callee of `name()`, which may be a method of the class around, or of `handlers[0]()` and the like."""
        values = self._evaluate(unit, call, call.callee, Use.CALL)
        is_open = False
        if not values and len(call.callee) == 1:
            is_open = self._names.look_up(unit, call.scope, abs(call.end), call.callee[0], Use.CALL) is None
        receivers: Values = ()
        if unit.language.implicit_self and all(value.target and value.target.is_member for value in values):
            owner = self._classes.enclosing(unit.around(call.scope))
            if owner:
                receivers = instance_of(owner)
        callee = _Callee(values, receivers, is_open)
        if len(call.callee) > 1 or not unit.language.calls_look_outwards:
            return callee
        # The receiver of an extension may be implied, by a lambda or by the function around.
        extensions = self._extensions.called(unit, call, ()) if is_open or values == FOREIGN else ()
        return _Callee(extensions, (), is_open=False) if extensions else self._outside_class(unit, call, callee)

    def _outside_class(self, unit: Unit, call: Call, callee: _Callee) -> _Callee:
        """The callee from the top of the file, if the name found a member of the class that the call cannot mean."""
        name, owner = call.callee[0], self._classes.enclosing(unit.around(call.scope))
        if call.form != "call" or owner is None or self._classes.member(owner, name, Use.CALL) is None:
            return callee
        methods = [each.symbol for each in targets_of(callee.values) if each.is_callable]
        if any(overloads.takes(each, call) and overloads.has_labels(each, call) for each in methods):
            return callee
        outside = self._names.look_up(unit, 0, 0, name, Use.CALL)
        return _Callee(outside, (), is_open=False) if outside else callee

    def _same_side(self, unit: Unit, call: Call, methods: list[Definition], receivers: Values) -> list[Definition]:
        """Of a class's own method and its instances' method of the same name, the one that a call means."""
        if len({method.symbol.is_static for method in methods}) < 2:
            return methods
        if len(call.callee) == 1 or call.callee[:-1] == ("self",):
            around = unit.around(call.scope)
            is_on_class = around is not None and around.symbol.is_static
        else:
            is_on_class = any(receiver.kind is Kind.DEFINITION for receiver in receivers)
        return [method for method in methods if method.symbol.is_static == is_on_class]

    def _invoked(self, unit: Unit, call: Call, value: Value) -> list[Definition]:
        """What runs when a value is called: a function, a class with its constructors, or a call operator."""
        target, language = value.target, unit.language
        if target is None:
            return []
        if value.kind is Kind.SUPER:
            bases = targets_of(self._classes.bases(target)) if language.super_constructs else []
            return self._classes.constructors(bases[0]) if bases else []
        if value.kind is Kind.INSTANCE and call.callee[-1] not in language.self_names:
            return definitions_in(self._classes.member(target, "__call__" if language.dynamic else "apply", Use.CALL))
        if target.symbol.kind == "object":
            applied = self._classes.member(target, "apply", Use.CALL)
            if applied:
                return targets_of(applied)
        if target.is_class:
            return [target, *self._classes.constructors(target)]
        return [target] if target.is_callable or target.symbol.kind == "variable" else []

    def _choose_overload(self, unit: Unit, call: Call, functions: list[Definition]) -> tuple[list[Definition], bool]:
        """The functions that the arguments select, and whether these differ in their parameters."""
        # By shape, since a C++ method's defaults are in its declaration and hold for its definition too.
        shapes = {overloads.shape(each) for each in functions if overloads.takes(each.symbol, call)}
        fitting = [
            each for each in functions if overloads.shape(each) in shapes and overloads.has_labels(each.symbol, call)
        ]
        if not fitting:
            if unit.language.exact_argument_counts:
                return [], False  # so it is a library's method
            return functions, len(functions) > 1
        if len(shapes) > 1:
            arguments = [self._evaluate(unit, call, argument) for argument in call.arguments]
            candidates = [(each, self._declarations.parameter_types(each)) for each in fitting]
            fitting = overloads.choose(candidates, arguments, self._classes.lineage)
        kept = []
        for function in fitting:
            nearer = functions[: functions.index(function)]  # the nearest class's come first
            if not any(self._hides(other, function) for other in fitting if other in nearer):
                kept.append(function)
        return kept, len(set(map(overloads.shape, kept))) > 1 and not _is_one_function(kept)

    def _hides(self, method: Definition, above: Definition) -> bool:
        """Whether a method overrides one of another class."""
        is_same_class = self._classes.enclosing(method) is self._classes.enclosing(above)
        return not is_same_class and self._declarations.overrides(method, above)

    def implements(self, method: Definition, declared: Definition) -> bool:
        """Whether a method is written as the implementation of a Rust trait's method that has no body."""
        is_abstract = method.unit.language.module_tree and declared.symbol.signature.endswith(";")
        return is_abstract and self._extensions.trait_of(method) is (declared.parent or declared)

    def result(self, unit: Unit, call_end: int) -> Values:
        """What is given by the call that ends at this byte."""
        call = unit.calls.ending_at(call_end)
        if call is None:
            return ()
        return self._context.remember(("result", id(call)), lambda: self._result(unit, call), ())

    def _result(self, unit: Unit, call: Call) -> Values:
        if len(call.callee) == 1 and call.callee[0] in unit.language.super_names:
            return self._evaluate(unit, call, call.callee)
        reach = self.reach(unit, call)
        classes = [target for target in reach.targets if _makes_instances(target)]
        if classes:
            return merged(map(instance_of, classes))
        receivers = self._receivers(unit, call)
        if not reach.targets:
            return self._library_result(unit, call, receivers)
        results = [self._returned_to(unit, call, target) for target in reach.targets]
        if reach.is_ambiguous and len(set(results)) > 1:
            return ()
        return _seen_on(receivers, merged(results))

    def _returned_to(self, unit: Unit, call: Call, function: Definition) -> Values:
        """What a function returns to this call. `<T> T check(T value)` gives back what it is given."""
        symbol = function.symbol
        if symbol.type in symbol.generics and symbol.type in symbol.parameters[: len(call.arguments)]:
            return self._evaluate(unit, call, call.arguments[symbol.parameters.index(symbol.type)])
        return self._declarations.returned_by(function)

    def _library_result(self, unit: Unit, call: Call, receivers: Values) -> Values:
        """What a call gives that reaches nothing in the repository: a well-known method, or a library's class."""
        name, language = call.callee[-1], unit.language
        has_receiver = len(call.callee) > 1
        if has_receiver and name in language.library_results:
            gives = language.library_results[name]
            if not gives:
                return merged(map(_as_instance, receivers))
            steps = tuple(gives.split())
            if steps[0] in STEPS:
                return self._types.follow(receivers, steps)
            return self._types.instance(unit, call.scope, gives)
        made = call.callee[-2] if has_receiver and name in ("new", "with_capacity") else name
        is_class = language.capitals_mean_classes and made[:1].isupper()
        if not is_class or made in ("Some", "Ok") or made in language.wrappers:
            return ()
        called = self._evaluate(unit, call, call.callee, Use.CALL)
        if called == FOREIGN:
            return library_instance(made)
        return tuple(each for each in called if each.kind is Kind.INSTANCE and each.target)  # an enum's variant

    def passed(self, unit: Unit, call_end: int, argument: int, parameter: int) -> Values:
        """What a parameter of an unnamed function receives, from the call that has the function as an argument."""
        call = unit.calls.ending_at(call_end)
        if call is None:
            return ()
        reach = self.reach(unit, call)
        receivers = self._receivers(unit, call)
        if parameter == RECEIVER:
            return self._lambda_receiver(unit, call, reach, receivers)
        if not reach.targets:
            return self._passed_by_library(unit, call, receivers) if parameter == 0 and argument in (0, LAST) else ()
        if reach.is_ambiguous:
            return ()
        found = []
        for function in reach.targets:
            if not function.is_callable:
                continue
            if argument == LAST:
                declared = merged(self._declarations.parameter_types(function)[-1:])
            else:
                declared = self._declarations.parameter(function, argument)
            for wanted in declared:
                if wanted.name in _FUNCTION_TYPES and parameter < len(wanted.arguments):
                    found.append(wanted.arguments[parameter])
        return _seen_on(receivers, merged(found))

    def _passed_by_library(self, unit: Unit, call: Call, receivers: Values) -> Values:
        """What a well-known method passes to its function: the receiver, or each of its elements."""
        name, language = call.callee[-1], unit.language
        if name in language.receiver_callbacks:
            return receivers
        if name not in language.element_callbacks:
            return ()
        found = []
        for receiver in receivers:
            if receiver.name == "Result":
                found.append(self._types.step(receiver, UNWRAP))
            elif receiver.kind is Kind.DEFINITION:  # `Order.find_each`
                found.append(self._types.follow((receiver,), (RECORDS, ELEMENT)))
            elif len(receiver.arguments) == 1 or language.dynamic:  # only JavaScript's map gives its values first
                found.append(self._types.step(receiver, ELEMENT))
        return merged(found)

    def _lambda_receiver(self, unit: Unit, call: Call, reach: Reach, receivers: Values) -> Values:
        """What `this` is in a Kotlin lambda: by a scope function, or by a parameter of the type `T.() -> R`."""
        if not reach.targets:
            if call.callee == ("with",) and call.arguments:
                return self._evaluate(unit, call, call.arguments[0])
            return receivers if call.callee[-1] in ("apply", "run") else ()
        function = reach.targets[-1]
        found = _RECEIVER_TYPE.match(function.symbol.parameters[-1]) if function.symbol.parameters else None
        return self._types.instance(function.unit, function.symbol.scope, found[1]) if found else ()


def can_be_used(reference: Call, definition: Definition) -> bool:
    """Whether a name without a call uses the definition that it means."""
    return definition.is_callable and (reference.form == "reference" or is_property(definition))


def usage(call: Call, target: Definition) -> Usage:
    """What a call or reference does with the definition that it reaches."""
    if call.form == "call":
        return "call"
    is_read = is_property(target) and (call.form == "read" or not target.unit.language.calls_without_brackets)
    return "property" if is_read else "value"


def _names_a_member(call: Call) -> bool:
    """Whether a call is `receiver.name()`. The name may have a mark before or after it, as `#name` and `empty?` do."""
    name = call.callee[-1]
    return len(call.callee) > 1 and (name.isidentifier() or name[1:2].isalpha())


def _is_one_function(functions: list[Definition]) -> bool:
    """Whether these are a C++ method's declaration and its definition, which may spell a type differently."""
    if len(functions) != 2 or functions[0].container != functions[1].container:
        return False
    inside, outside = sorted((each.symbol for each in functions), key=lambda symbol: symbol.owner)
    return not inside.owner and inside.signature.endswith(";") and bool(outside.owner)


def _is_path(receivers: Values) -> bool:
    """Whether what stands before a name is a module or a namespace, which nothing extends."""
    return any(receiver.kind in (Kind.MODULE, Kind.NAMESPACE) for receiver in receivers)


def _is_closed(receiver: Value) -> bool:
    """Whether a member that was not found on a receiver is certainly none of the repository's."""
    if receiver.target is None:
        return not receiver.is_generic
    language = receiver.target.unit.language
    return not (language.dynamic or language.open_classes)


def _as_instance(value: Value) -> Values:
    """An instance as it is, or an instance of a class, as `Options::default()` gives."""
    if value.kind is Kind.DEFINITION and value.target and value.target.is_class:
        return instance_of(value.target)
    return (value,) if value.kind is Kind.INSTANCE else ()


def _makes_instances(definition: Definition) -> bool:
    """Whether calling it makes an instance: a class, or in JavaScript a capitalised function that returns nothing."""
    if definition.is_class:
        return True
    symbol = definition.symbol
    if not definition.unit.language.prototypes or symbol.kind != "function":
        return False
    return symbol.name[0].isupper() and not symbol.type and not symbol.returns


def _seen_on(receivers: Values, values: Values) -> Values:
    """The values with the type parameters of each receiver filled in."""
    if not receivers:
        return values
    return merged(specialised(values, receiver) for receiver in receivers)
