"""The resolver: it joins the layers, and evaluates an expression by giving each part to the layer that knows it."""

from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import Unit
from backstory.code.resolve.calls import Calls
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.declarations import Declarations
from backstory.code.resolve.members import Members
from backstory.code.resolve.names import Names
from backstory.code.resolve.reverse import Reverse
from backstory.code.resolve.types import Types
from backstory.code.resolve.values import MAX_VALUES, Use, Values, instance_of, merged
from backstory.code.syntax.facts import MODULE, PASSED, POSITION, RESULT, RETURNED, STEPS, TYPED, Expression


class Resolver:
    """Answers for one snapshot of the index, and remembers what it has worked out."""

    def __init__(self, index: Snapshot) -> None:
        context = Context(index, self.evaluate)
        self.declarations = Declarations(context)
        self.classes = Classes(context, self.declarations)
        self.members = Members(context, self.declarations, self.classes)
        self.names = Names(context, self.declarations, self.classes, self.members)
        self.types = Types(context, self.classes, self.members)
        self.calls = Calls(context, self.declarations, self.classes, self.members, self.names, self.types)
        self.reverse = Reverse(context, self.declarations, self.classes, self.members)

    def evaluate(self, unit: Unit, scope: int, at: int, expression: Expression, use: Use = Use.VALUE) -> Values:
        """What an expression may be, as written in `scope` at the byte `at`. `use` is that of its last name."""
        if not expression or not expression[0]:
            return ()
        head, *steps = expression
        values = self._head(unit, scope, at, head, use, is_last=not steps)
        for number, step in enumerate(steps, 1):
            if not values or not step or len(values) > MAX_VALUES:
                return ()
            if step in STEPS or step.startswith(POSITION):
                values = merged(self.types.step(value, step) for value in values)
            else:
                values = self.members.of_any(unit, values, step, use if number == len(steps) else Use.VALUE)
        return values

    def _head(self, unit: Unit, scope: int, at: int, head: str, use: Use, *, is_last: bool) -> Values:
        """What an expression starts with: something that a marker introduces, or else a name."""
        marker, rest = head[0], head[1:]
        if marker == RESULT:
            return self.calls.result(unit, int(rest))
        if marker == TYPED:
            return self.types.instance(unit, scope, rest)
        if marker == PASSED:
            call_end, argument, parameter = map(int, rest.split())
            return self.calls.passed(unit, call_end, argument, parameter)
        if marker == MODULE:
            return self.members.imported_module(unit, scope, rest)
        if head == RETURNED:
            return instance_of(unit.around(scope))
        return self._name(unit, scope, at, head, use, is_last=is_last)

    def _name(self, unit: Unit, scope: int, at: int, name: str, use: Use, *, is_last: bool) -> Values:
        # In `a.b()` the first name is a value. In the type `a.B` it is a type or a namespace if it can be, or a value.
        is_receiver = use is Use.CALL and not is_last
        values = self.names.look_up(unit, scope, at, name, Use.VALUE if is_receiver else use)
        if values is None and use is Use.TYPE and not is_last:
            values = self.names.look_up(unit, scope, at, name, Use.VALUE)
        if values is None:
            return self.names.unbound(unit, name)
        if unit.language.implicit_self and (use is Use.VALUE or not is_last):
            return merged(map(self.declarations.read, values))
        return values
