"""The class of an undeclared variable, from the members that are used on it.

If `x.get_converters()` and `x.apply_converters()` are both called, and one family of classes alone has both, then
that is what `x` is. One member proves nothing, and nor do names as plain as `read` and `close`.
"""

from typing import TYPE_CHECKING

from backstory.code.index.paths import is_test_path
from backstory.code.resolve.names import Use
from backstory.code.resolve.units import Definition, Kind, Unit, Value, Values
from backstory.code.syntax.facts import Call, Expression
from backstory.core.terms import parts

if TYPE_CHECKING:
    from backstory.code.resolve.resolver import Resolver

_MAX_CANDIDATES = 12


def duck_type(resolver: "Resolver", unit: Unit, call: Call) -> Values:
    receiver = call.callee[:-1]
    around = unit.around(call.scope)
    if around and receiver[0] in unit.language.self_names and len(receiver) > 1:
        around = resolver.classes.enclosing(around)  # a field is the same throughout its class
    if around is None or around.unit is not unit or not receiver[0].lstrip("$").isidentifier():
        return ()
    return resolver.memo.answer(_infer, resolver, around, receiver, key=(around, receiver))


def _infer(resolver: "Resolver", around: Definition, receiver: Expression) -> Values:
    unit, depth, classes = around.unit, len(receiver), resolver.classes
    uses = [call.callee[depth:] for call in around.calls if call.callee[:depth] == receiver and call.callee[depth:]]
    methods = {use[0] for use in uses if len(use) == 1}
    members = {use[0] for use in uses}
    telling = sorted((name for name in methods if len(parts(name)) > 1), key=lambda n: (len(resolver.named(n)), n))
    if len(members) < 2 or not telling:
        return ()
    owners = []
    items = [item for item, _, kind in resolver.named(telling[0]) if kind == "method"]
    for item in items[: _MAX_CANDIDATES + 1]:
        if is_test_path(unit.path) or not is_test_path(resolver.index.file_of(item).path):
            owner = classes.enclosing(resolver.index.definition(item))
            if owner and owner.is_class and owner.unit.family == unit.family:
                owners.append(owner)

    def has(owner: Definition, name: str) -> bool:
        return classes.member(owner, name, Use.CALL) is not None

    fitting = [
        owner
        for owner in owners
        if all(has(owner, name) for name in methods) and sum(has(owner, name) for name in members) > 1
    ]
    roots = {low for low in fitting if not any(high is not low and classes.inherits(low, high) for high in fitting)}
    return (Value(Kind.INSTANCE, roots.pop()),) if len(roots) == 1 and len(items) <= _MAX_CANDIDATES else ()
