"""The class of an undeclared variable, from the members that are used on it.

If `x.get_converters()` and `x.apply_converters()` are both called, and one family of classes alone has both, then
that is what `x` is. One member proves nothing, and nor do names as plain as `read` and `close`.

In Ruby and PHP a name is evidence too: `@order.ship` is a method of `Order` if that class has one, and a method whose
name has three words or more, and that one class alone defines, is taken to be that class's.
"""

from backstory.code.index.roles import is_test_path
from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.values import Use, Values, instance_of
from backstory.code.syntax.facts import ELEMENT, RESULT, Call, Expression
from backstory.code.syntax.typenames import singular
from backstory.core.terms import parts

_MAX_CANDIDATES = 12
_TELLING_WORDS = 3
_PICKING = frozenset({"first", "last", "find", "find_by", "find_by!", "new", "build", "create", "create!"})


class DuckTyping:
    def __init__(self, context: Context, classes: Classes) -> None:
        self._context = context
        self._index = context.index
        self._classes = classes

    def receiver_of(self, unit: Unit, call: Call) -> Values:
        """An instance of the one class that fits all uses of a call's receiver; nothing if there is doubt."""
        found = self._by_members(unit, call)
        if not found and unit.language.names_tell_types:
            found = self._by_receiver_name(unit, call) or self._by_method_name(unit, call)
        return found

    def _by_receiver_name(self, unit: Unit, call: Call) -> Values:
        """The class that the receiver is named after, as `Order` for `@order`, `last_order` or `orders.first`."""
        words = parts(_receiver_name(unit, call))
        for first in range(len(words)):
            name = "".join(map(str.title, words[first:]))
            items = [item for item, _, kind in self._index.symbols_named(name) if kind in ("class", "interface")]
            named = [cls for cls in map(self._index.definition, items) if cls.unit.family == unit.family]
            fitting = {cls.full_name: cls for cls in named if self._classes.member(cls, call.callee[-1], Use.CALL)}
            if named:
                return instance_of(fitting.popitem()[1]) if len(fitting) == 1 else ()
        return ()

    def _by_method_name(self, unit: Unit, call: Call) -> Values:
        """The only class with a method of a long name. That class itself would be calling a library's, to wrap it."""
        name = call.callee[-1]
        if len(parts(name)) < _TELLING_WORDS or len(self._index.symbols_named(name)) != 1:
            return ()
        owners = self._classes_with(name, unit)
        if not owners or owners[0] is self._classes.enclosing(unit.around(call.scope)):
            return ()
        return instance_of(owners[0])

    def _by_members(self, unit: Unit, call: Call) -> Values:
        receiver = call.callee[:-1]
        around = unit.around(call.scope)
        if around and receiver[0] in unit.language.self_names and len(receiver) > 1:
            around = self._classes.enclosing(around)  # a field is the same throughout its class
        if around is None or around.unit is not unit or not receiver[0].lstrip("$").isidentifier():
            return ()
        return self._context.remember(("duck", around, receiver), lambda: self._infer(around, receiver), ())

    def _infer(self, around: Definition, receiver: Expression) -> Values:
        depth = len(receiver)
        callees = (call.callee for call in around.calls if call.form == "call")
        uses = [callee[depth:] for callee in callees if len(callee) > depth and callee[:depth] == receiver]
        members = {use[0] for use in uses}
        methods = {use[0] for use in uses if len(use) == 1}
        telling = [name for name in methods if len(parts(name)) > 1]
        if len(members) < 2 or not telling:
            return ()
        rarest = min(telling, key=lambda name: (len(self._index.symbols_named(name)), name))
        fitting = [cls for cls in self._classes_with(rarest, around.unit) if self._fits(cls, methods, members)]
        roots = {cls for cls in fitting if not self._inherits_any(cls, fitting)}
        return instance_of(roots.pop()) if len(roots) == 1 else ()

    def _classes_with(self, method: str, asker: Unit) -> list[Definition]:
        """The classes that define a method; none if it is too common. Those of tests count only in tests."""
        items = [item for item, _, kind in self._index.symbols_named(method) if kind == "method"]
        if len(items) > _MAX_CANDIDATES:
            return []
        if not is_test_path(asker.path):
            items = [item for item in items if not is_test_path(self._index.file_of(item).path)]
        owners = (self._classes.enclosing(self._index.definition(item)) for item in items)
        return [owner for owner in owners if owner and owner.is_class and owner.unit.family == asker.family]

    def _fits(self, cls: Definition, methods: set[str], members: set[str]) -> bool:
        """Whether a class has every method that is called, and more than one of the members that are used."""
        present = {name for name in sorted(members) if self._classes.member(cls, name, Use.CALL) is not None}
        return methods <= present and len(present) > 1

    def _inherits_any(self, cls: Definition, others: list[Definition]) -> bool:
        return any(other is not cls and self._classes.inherits(cls, other) for other in others)


def _receiver_name(unit: Unit, call: Call) -> str:
    """The last name in a call's receiver. For one that is picked from a collection, that collection's singular."""
    last = call.callee[-2]
    if last == ELEMENT and len(call.callee) > 2:
        return singular(_name_of(unit, call.callee[-3]))
    return _name_of(unit, last)


def _name_of(unit: Unit, last: str) -> str:
    earlier = unit.calls.ending_at(int(last[1:])) if last.startswith(RESULT) else None
    if earlier is None:
        return last
    if earlier.callee[-1] in _PICKING and len(earlier.callee) > 1:
        return singular(_receiver_name(unit, earlier))
    return earlier.callee[-1]
