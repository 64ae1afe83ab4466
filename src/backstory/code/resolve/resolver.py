"""What an expression is, and so what a call reaches."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.code.index import vocabulary
from backstory.code.resolve import overloads
from backstory.code.resolve.callbacks import passed
from backstory.code.resolve.classes import Classes, is_property
from backstory.code.resolve.ducks import duck_type
from backstory.code.resolve.memo import Memo
from backstory.code.resolve.names import Names, Use, any_of, merged
from backstory.code.resolve.types import Types
from backstory.code.resolve.units import FOREIGN, UNKNOWN, Definition, Kind, Unit, Value, Values
from backstory.code.syntax.facts import MODULE, PASSED, POSITION, RESULT, RETURNED, STEPS, TYPED, Call, Expression

if TYPE_CHECKING:
    from backstory.code.index.snapshot import Snapshot

_MAX_VALUES = 12  # an expression that may be more things than this says nothing useful


class Reach(Struct, frozen=True):
    """What one call reaches."""

    targets: tuple[Definition, ...] = ()
    receivers: Values = ()  # whose subclasses may supply another method
    is_ambiguous: bool = False  # only one of the targets is meant
    is_open: bool = False  # unresolved: it could be anything of that name


class Resolver:
    def __init__(self, index: "Snapshot") -> None:
        self.index, self.memo = index, Memo()
        self._named: dict[str, list[tuple[int, str, str]]] = {}
        self.names, self.types, self.classes = Names(self), Types(self), Classes(self)

    def named(self, name: str) -> list[tuple[int, str, str]]:
        if (found := self._named.get(name)) is None:
            found = self._named[name] = self.index.symbols_named(name)
        return found

    def evaluate(self, unit: Unit, scope: int, at: int, expression: Expression, use: Use = Use.VALUE) -> Values:
        if not expression or not (head := expression[0]):
            return ()
        last = len(expression) - 1
        if head[0] == RESULT:
            call = unit.calls.ending_at(int(head[1:]))
            values = self.memo.answer(self._result, unit, call, key=(id(call), RESULT)) if call else ()
        elif head[0] == TYPED:
            values = self.types.instance(unit, scope, head[1:])
        elif head[0] == PASSED:
            values = passed(self, unit, *map(int, head[1:].split()))
        elif head == RETURNED:
            values = (Value(Kind.INSTANCE, unit.around(scope)),)
        elif head[0] == MODULE:
            values = self.names.module(unit, scope, head[1:])
        else:
            found = self.names.look_up(unit, scope, at, head, Use.VALUE if last and use is Use.CALL else use)
            if found is None and last and use is Use.TYPE:
                found = self.names.look_up(unit, scope, at, head, Use.VALUE)
            values = self._unbound(unit, head) if found is None else found
            if unit.language.implicit_self and (last or use is Use.VALUE):
                values = merged(self._read(value) for value in values)
        for place in range(1, last + 1):
            step = expression[place]
            if not values or not step or len(values) > _MAX_VALUES:
                return ()
            if step in STEPS or step[0] == POSITION:
                values = merged(self.types.step(value, step) for value in values)
            else:
                values = self._members(unit, values, step, use if place == last else Use.VALUE)
        return values

    def _unbound(self, unit: Unit, name: str) -> Values:
        """A name that nothing binds is the language's or a library's, unless its binding may be out of sight."""
        is_ours = unit.language.hidden_scope and (not name[0].isupper() or self.named(name))
        return () if is_ours and name != "std" else FOREIGN

    def _members(self, unit: Unit, holders: Values, name: str, use: Use) -> Values:
        found = []
        for holder in holders:
            values = self.member(unit, holder, name, use) or ()
            if use is Use.VALUE and holder.kind in (Kind.INSTANCE, Kind.SUPER):
                values = self.types.specialised(merged(self._read(value) for value in values), holder)
            found.append(values)
        return found[0] if len(found) == 1 else merged(found)

    def _read(self, value: Value) -> Values:
        """Naming a property gives its result."""
        target = value.target
        if value.kind is Kind.DEFINITION and target and target.is_callable and is_property(target):
            return self.returned_by(target)
        return (value,)

    def member(self, asker: Unit, holder: Value, name: str, use: Use) -> Values | None:
        """None if the holder has no such member, as far as the repository shows."""
        kind, target = holder.kind, holder.target
        if kind in (Kind.FOREIGN, Kind.UNKNOWN):
            return (holder,)
        if kind is Kind.MODULE:
            return self.names.in_module(asker, holder.name, name, use)
        if kind is Kind.NAMESPACE:
            found = self.names.in_namespace(asker, holder.name, name, use)
            return FOREIGN if found is None else found
        if target is None:
            is_length = name == "length" and use is Use.VALUE
            return (Value(Kind.INSTANCE, name="int"),) if is_length else None
        if target.symbol.kind == "namespace":
            if target.unit.language.find_module:
                return self.names.in_scope(target.unit, target.symbol.scope, name, use)
            return self.names.in_namespace(asker, target.full_name, name, use)
        if target.symbol.kind == "alias":
            aliased = self.types.instance(target.unit, target.symbol.outer, target.symbol.type)
            return self.memo.answer(self._members, asker, aliased, name, use, key=(target, name, use)) or None
        if kind is Kind.INSTANCE and (returned := target.unit.scopes[target.symbol.scope].names.get(RETURNED + name)):
            return self.names.values_of(target.unit, returned, name, use)
        found = self.classes.member(target, name, use, inherited_only=kind is Kind.SUPER)
        if found is None and name in ("__class__", "class", "this", "Companion", "prototype"):
            return (holder,)
        if found is None and name == "new" and kind is Kind.DEFINITION and target.unit.language.dynamic:
            return (holder,)  # Ruby calls a class through `new`
        return found

    def reach(self, unit: Unit, call: Call) -> Reach:
        found = self.memo.answer(lambda: (self._reach(unit, call),), key=id(call))
        return found[0] if found else Reach(is_open=True)

    def receivers(self, unit: Unit, call: Call) -> Values:
        return self.evaluate(unit, call.scope, abs(call.end) - 1, call.callee[:-1])

    def _reach(self, unit: Unit, call: Call) -> Reach:
        name, language = call.callee[-1], unit.language
        receivers: Values = ()
        if len(call.callee) > 1 and (name.isidentifier() or name[1:2].isalpha()):
            receivers = self.receivers(unit, call)
            values = self._members(unit, receivers, name, Use.CALL) if len(receivers) <= _MAX_VALUES else ()
            if not values and receivers and language.open_classes:
                values = self._extension_functions(unit, receivers, name)
            is_open = UNKNOWN[0] in receivers or not (values or (receivers and all(map(self._is_closed, receivers))))
            if is_open and language.dynamic and values in ((), UNKNOWN) and (duck := duck_type(self, unit, call)):
                receivers, values, is_open = duck, self._members(unit, duck, name, Use.CALL), False
        else:
            values = self.evaluate(unit, call.scope, abs(call.end) - 1, call.callee, Use.CALL)
            is_unbound = not values and self.names.look_up(unit, call.scope, call.end, name, Use.CALL) is None
            is_open = is_unbound and len(call.callee) == 1
            is_on_self = language.implicit_self and all(value.target and value.target.is_member for value in values)
            if is_on_self and (owner := self.classes.enclosing(unit.around(call.scope))):
                receivers = (Value(Kind.INSTANCE, owner),)
        targets = [
            target for value in self.names.with_defaults(unit, values) for target in self._invoked(unit, call, value)
        ]
        classes = [target for target in targets if not target.is_callable]
        functions = list(dict.fromkeys(target for target in targets if target.is_callable))
        is_ambiguous = False
        if language.overloads and functions and not call.route:
            functions, is_ambiguous = self._overload(unit, call, functions)
        dispatching = tuple(value for value in receivers if value.kind is Kind.INSTANCE and value.target)
        return Reach((*dict.fromkeys(classes), *functions), dispatching, is_ambiguous, is_open)

    @staticmethod
    def _is_closed(receiver: Value) -> bool:
        """Whether a member that was not found is certainly none of the repository's."""
        if receiver.target is None:
            return not receiver.is_generic
        language = receiver.target.unit.language
        return not (language.dynamic or language.open_classes) and receiver.kind is not Kind.MODULE

    def _extension_functions(self, unit: Unit, receivers: Values, name: str) -> Values:
        """Functions that extend a library's type, such as `fun String.slug()`."""
        types = {ancestor.name for value in receivers for ancestor in self._ancestry(value)} - {""}
        items = (item for item, container, _ in self.named(name) if container.rpartition(".")[2] in types)
        found = (self.index.definition(item) for item in items)
        return tuple(
            Value(Kind.DEFINITION, each)
            for each in found
            if each.unit.family == unit.family and not ((owner := self.classes.enclosing(each)) and owner.is_class)
        )

    def _invoked(self, unit: Unit, call: Call, value: Value) -> list[Definition]:
        target = value.target
        if target is None:
            return []
        language = unit.language
        if value.kind is Kind.SUPER:
            if not language.constructor or language.constructor == "constructor":
                bases = [base.target for base in self.classes.bases(target) if base.target]
                return self.classes.constructors(bases[0]) if bases else []
            return []
        if value.kind is Kind.INSTANCE and call.callee[-1] not in language.self_names:
            found = self.classes.member(target, "__call__" if language.dynamic else "apply", Use.CALL) or ()
            return [each.target for each in found if each.kind is Kind.DEFINITION and each.target]
        if target.symbol.kind == "object" and (applied := self.classes.member(target, "apply", Use.CALL)):
            return [each.target for each in applied if each.target]
        if target.is_class:
            return [target, *self.classes.constructors(target)]
        return [target] if target.is_callable or target.symbol.kind == "variable" else []

    def _ancestry(self, value: Value) -> Sequence[Value]:
        return self.classes.ancestry(value.target) if value.target else (value,)

    def parameter_types(self, function: Definition) -> tuple[Values, ...]:
        unit, symbol = function.unit, function.symbol
        return tuple(self.types.instance(unit, symbol.scope, spelled) for spelled in symbol.parameters)

    def _overload(self, unit: Unit, call: Call, functions: list[Definition]) -> tuple[list[Definition], bool]:
        """The functions that the arguments select, and whether these differ in their parameters."""
        # A C++ method's defaults are in its declaration, and hold for its definition too.
        shapes = {shape(each) for each in functions if overloads.takes(each.symbol, call)}
        fitting = [each for each in functions if shape(each) in shapes and overloads.has_labels(each.symbol, call)]
        if not fitting:  # Java's counts are exact, so this is a library's method; others have more ways to pass
            return ([], False) if unit.language.calls_skip_variables else (functions, len(functions) > 1)
        if len(shapes) > 1:
            arguments = [self.evaluate(unit, call.scope, call.end - 1, each) for each in call.arguments]
            fitting = overloads.choose([(f, self.parameter_types(f)) for f in fitting], arguments, self._ancestry)
        order = {each: place for place, each in enumerate(functions)}  # the nearest class's come first
        kept = [
            each
            for each in fitting
            if not any(
                order[other] < order[each]
                and self.classes.enclosing(other) is not self.classes.enclosing(each)
                and self.overrides(other, each)
                for other in fitting
            )
        ]
        return kept, len(set(map(shape, kept))) > 1

    def overrides(self, method: Definition, above: Definition) -> bool:
        """Whether their parameters agree, given that the name does."""
        ours, theirs = self.parameter_types(method), self.parameter_types(above)
        return len(ours) == len(theirs) and all(
            not own
            or not other
            or other[0].is_generic
            or (own[0].target, own[0].name) == (other[0].target, other[0].name)
            for own, other in zip(ours, theirs, strict=True)
        )

    def _result(self, unit: Unit, call: Call) -> Values:
        name, language = call.callee[-1], unit.language
        if name in language.super_names and len(call.callee) == 1:
            return self.evaluate(unit, call.scope, call.end - 1, call.callee)
        reach = self.reach(unit, call)
        if classes := [target for target in reach.targets if _makes_instances(target)]:
            return tuple(Value(Kind.INSTANCE, target) for target in classes)
        receivers = self.receivers(unit, call)
        if reach.targets:
            results = [self._returned_to(unit, call, target) for target in reach.targets]
            if reach.is_ambiguous and len(set(results)) > 1:
                return ()
            found = merged(results)
            return merged(self.types.specialised(found, receiver) for receiver in receivers) if receivers else found
        gives = language.library_results.get(name) if len(call.callee) > 1 else None
        if gives == "":
            return tuple(receiver for receiver in receivers if receiver.kind is Kind.INSTANCE)
        if gives in STEPS:
            return merged(self.types.step(receiver, gives) for receiver in receivers)
        if gives:
            return self.types.instance(unit, call.scope, gives)
        # By convention a capital means a class, so this is an instance of a library's.
        is_foreign = self.evaluate(unit, call.scope, call.end - 1, call.callee, Use.CALL) == FOREIGN
        made = call.callee[-2] if name in ("new", "with_capacity") and len(call.callee) > 1 else name
        is_class = (
            made[:1].isupper() and not language.folder_packages and made not in ("Some", "Ok", *language.wrappers)
        )
        return (Value(Kind.INSTANCE, name=made),) if is_foreign and is_class else ()

    def _returned_to(self, unit: Unit, call: Call, function: Definition) -> Values:
        """`<T> T check(T value)` gives back what it is given."""
        symbol = function.symbol
        if symbol.type in symbol.generics and symbol.type in symbol.parameters[: len(call.arguments)]:
            return self.evaluate(unit, call.scope, call.end - 1, call.arguments[symbol.parameters.index(symbol.type)])
        return self.returned_by(function)

    def returned_by(self, function: Definition) -> Values:
        unit, symbol = function.unit, function.symbol

        def infer() -> Values:
            if symbol.type:
                return self.types.instance(unit, symbol.scope, symbol.type)
            return any_of(
                [
                    self.types.instance(unit, returned.scope, "Self")
                    if len(returned.value) == 1 and returned.value[0] in unit.language.self_names
                    else self.evaluate(unit, returned.scope, returned.at, returned.value)
                    for returned in symbol.returns
                ]
            )

        return self.memo.answer(infer, key=(function, RESULT))

    def spellings(self, definition: Definition) -> set[str]:
        """Its own name, and each other name that an import or an assignment gives it."""

        def find() -> tuple[str, ...]:
            names = [definition.symbol.name]
            for name in names:
                for file in self.index.files_with(vocabulary.ALIASES + name):
                    unit = self.index.unit(file)
                    for alias, scope, place in unit.aliases[name] if unit.family == family else ():
                        if (spelled := alias.removeprefix(RETURNED)) not in names:
                            values = self.names.values_of(
                                unit, [unit.scopes[scope].names[alias][place]], alias, Use.CALL
                            )
                            if Value(Kind.DEFINITION, definition) in self.names.with_defaults(unit, values):
                                names.append(spelled)
            return tuple(names)

        family = definition.unit.family
        return set(self.memo.answer(find, key=(definition, "spellings")))


def _makes_instances(definition: Definition) -> bool:
    """In JavaScript, so does a capitalised function that returns nothing."""
    symbol = definition.symbol
    is_old_style = definition.unit.language.names_closures and symbol.name[0].isupper() and symbol.kind == "function"
    return definition.is_class or (is_old_style and not symbol.type and not symbol.returns)


def shape(function: Definition) -> tuple[str, ...]:
    """What tells overloads apart."""
    symbol = function.symbol
    return (*symbol.parameters, "...") if symbol.variadic else symbol.parameters
