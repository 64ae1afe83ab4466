"""The class of an undeclared variable, from the members that are used on it.

If `x.get_converters()` and `x.apply_converters()` are both called, and one family of classes alone has both, then
that is what `x` is. One member proves nothing, and nor do names as plain as `read` and `close`.
"""

from backstory.code.index.roles import is_test_path
from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.values import Use, Values, instance_of
from backstory.code.syntax.facts import Call, Expression
from backstory.core.terms import parts

_MAX_CANDIDATES = 12


class DuckTyping:
    def __init__(self, context: Context, classes: Classes) -> None:
        self._context = context
        self._index = context.index
        self._classes = classes

    def receiver_of(self, unit: Unit, call: Call) -> Values:
        """An instance of the one class that fits all uses of a call's receiver; nothing if there is doubt."""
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
