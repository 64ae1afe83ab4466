"""Whether a name, at one place in the code, means a given symbol or field."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from backstory.code.graph.edges import Graph
from backstory.code.graph.occurrences import Occurrence, is_plain_word
from backstory.code.index.roles import module_path
from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.values import Kind, Use, Value, Values
from backstory.code.syntax.facts import MODULE, Binding, Call

Verdict = Literal["yes", "maybe", "no"]


class Subject(Struct, frozen=True):
    """What is looked for. With neither `item` nor `owner` it is only a name, and every occurrence may mean it."""

    name: str
    item: int | None = None  # of a symbol
    owner: int | None = None  # of a field: the item of its class
    is_alias: bool = False


class Meanings:
    """Judges the occurrences in one file. It says `no` only where it knows what else is meant."""

    def __init__(self, graph: Graph, unit: Unit) -> None:
        self._graph, self._index, self._unit = graph, graph.index, unit

    def of_call(self, written: Occurrence, subjects: Sequence[Subject]) -> Verdict | None:
        """The verdict if the name is called there, and the subjects can be called; else None."""
        targets = [self._index.definition(each.item) for each in subjects if each.item is not None]
        calls = [
            call
            for call in self._unit.calls.on_lines(written.line, written.line)
            if call.callee[-1] == written.name and call.form == "call"
        ]
        if not calls or not any(target.is_callable or target.is_class for target in targets):
            return None
        return _best(self._of_call(call, target) for call in calls for target in targets)

    def _of_call(self, call: Call, target: Definition) -> Verdict:
        unit, graph = self._unit, self._graph
        link = graph.link(unit, call, target) if target.unit.family == unit.family else None
        if link:
            return "maybe" if link == "guess" else "yes"
        reach = graph.reach(unit, call)
        if reach.targets:
            return "yes" if any(self._is_part_of(reached, target) for reached in reach.targets) else "no"
        if not self._is_within_reach(target):
            return "no"
        # A name that nothing here binds is taken for a library's, but a framework may have imported it.
        is_unbound = len(call.callee) == 1 and not self._bindings(call.scope, call.callee[0])
        return "maybe" if reach.is_open or (is_unbound and not target.is_member) else "no"

    def _is_part_of(self, reached: Definition, target: Definition) -> bool:
        """Whether a call that reaches a constructor names this class."""
        return reached.symbol.kind == "constructor" and self._graph.classes.enclosing(reached) is target

    def _is_within_reach(self, target: Definition) -> bool:
        """Another language can reach a symbol by its name, but an ordinary word there is a coincidence."""
        return target.unit.family == self._unit.family or not is_plain_word(target.symbol.name)

    def of_name(self, written: Occurrence, subjects: Sequence[Subject]) -> Verdict:
        """The verdict for a name that is not called."""
        scope = self._scope_at(written.line)
        try:
            return _best(self._of_name(written, scope, subject) for subject in subjects)
        except RecursionError:
            return "maybe"

    def _of_name(self, written: Occurrence, scope: int, subject: Subject) -> Verdict:
        if subject.owner is not None:
            return self._of_field(written, scope, self._index.definition(subject.owner))
        if subject.item is None:
            return "maybe"
        target, receiver = self._index.definition(subject.item), written.receiver
        if target.unit.family != self._unit.family:
            return "maybe" if self._is_within_reach(target) else "no"
        if receiver is None:
            return "maybe"
        if target.symbol.kind == "variable":
            return self._of_variable(written, scope, receiver, target)
        use = Use.CALL if target.is_callable else Use.TYPE
        values = self._evaluate(written, scope, (*receiver, written.name), use)
        meant = [value.target for value in values if value.kind is Kind.DEFINITION and value.target]
        parts = self._graph.classes.parts(target) if target.is_class else (target,)
        if any(each in parts for each in meant):
            return "yes"
        if receiver and target.is_member:
            owner = self._graph.classes.enclosing(target)
            return "maybe" if owner is None or self._of_receiver(written, scope, receiver, owner) != "no" else "no"
        if meant or (not receiver and self._is_local(scope, written.name)):
            return "no"
        if target.is_member and self._cannot_be_member(written):
            return "no"
        if target.symbol.kind == "alias" and self._is_only_one(target):  # it evaluates to what it stands for
            return "yes"
        return "maybe"

    def _cannot_be_member(self, written: Occurrence) -> bool:
        """Whether a bare ordinary word is in a language where members are only reached through something."""
        language = self._unit.language
        return is_plain_word(written.name) and not (language.implicit_self or language.dynamic)

    def _of_variable(self, written: Occurrence, scope: int, receiver: tuple[str, ...], target: Definition) -> Verdict:
        """A variable evaluates to its value, so it is known by the scope or the module that holds it."""
        if receiver:
            return self._holds(self._evaluate(written, scope, receiver, Use.VALUE), target)
        bindings = self._bindings(scope, written.name)
        if not bindings:
            is_beside = bool(target.container) and self._unit.outline.package == target.container
            return "yes" if is_beside else "maybe"
        if self._unit is target.unit and any(binding.symbol == target.index for binding in bindings):
            return "yes"
        imports = [binding for binding in bindings if _is_import(binding)]
        if not imports:
            return "no"
        modules = (self._graph.resolver.evaluate(self._unit, each.scope, 0, each.value[:-1]) for each in imports)
        return _best(self._holds(values, target) for values in modules)

    def _holds(self, holders: Values, variable: Definition) -> Verdict:
        """Whether one of these modules or namespaces has a variable."""
        modules = [value.name for value in holders if value.kind in (Kind.MODULE, Kind.NAMESPACE)]
        own = (variable.container, module_path(variable.unit.path), variable.unit.path.rpartition(".")[0])
        if any(module in own for module in modules) or (modules and self._is_only_one(variable)):
            return "yes"
        return "no" if holders and all(value.target for value in holders) and not variable.parent else "maybe"

    def _of_field(self, written: Occurrence, scope: int, owner: Definition) -> Verdict:
        receiver = written.receiver
        if owner.unit.family != self._unit.family:
            return "no" if is_plain_word(written.name) else "maybe"
        if receiver is None:
            return "maybe"
        if receiver:
            return self._of_receiver(written, scope, receiver, owner)
        is_label = written.after.lstrip().startswith(":") or (written.is_assigned and "(" in written.before)
        if self._is_local(scope, written.name):
            return "maybe" if is_label else "no"
        around = self._graph.classes.enclosing(self._unit.around(scope))
        if around and self._unit.language.implicit_self and self._is_kind_of(around, owner):
            return "yes"
        if around is None or self._is_kind_of(around, owner) or written.name not in around.own_names:
            return "maybe"
        return "maybe" if is_label and scope != around.symbol.scope else "no"  # another class's own field

    def _of_receiver(self, written: Occurrence, scope: int, receiver: tuple[str, ...], owner: Definition) -> Verdict:
        """Whether what stands before a member is of the class that has it."""
        values = self._evaluate(written, scope, receiver, Use.VALUE)
        return _best(self._is_of_class(value, owner) for value in values) if values else "maybe"

    def _is_of_class(self, value: Value, owner: Definition) -> Verdict:
        if value.target is None:
            return "no" if value.kind in (Kind.MODULE, Kind.NAMESPACE, Kind.FOREIGN) else "maybe"
        if not value.target.is_class:
            return "maybe"
        if self._is_kind_of(value.target, owner):
            return "yes"
        return "maybe" if self._graph.classes.implements(owner, value.target) else "no"

    def _is_kind_of(self, cls: Definition, owner: Definition) -> bool:
        return cls is owner or self._graph.classes.inherits(cls, owner)

    def _is_only_one(self, target: Definition) -> bool:
        return len(self._index.symbols_named(target.symbol.name)) == 1

    def _evaluate(self, written: Occurrence, scope: int, path: tuple[str, ...], use: Use) -> Values:
        return self._graph.resolver.evaluate(self._unit, scope, written.offset, path, use)

    def _scope_at(self, line: int) -> int:
        """The scope of a line. Scopes have no spans, so it is that of the nearest call within the same symbol."""
        unit = self._unit
        around = unit.at_line(line)
        if around is None:
            return next((call.scope for call in unit.calls.on_lines(line, line)), 0)
        calls = [call for call in around.calls if unit.scopes[call.scope].symbol == around.index]
        return min(calls, key=lambda call: abs(call.line - line)).scope if calls else around.symbol.scope

    def _bindings(self, scope: int, name: str) -> list[Binding]:
        """The bindings of a name in the innermost scope of this file that has any."""
        while scope >= 0:
            if name in self._unit.scopes[scope].names:
                return self._unit.scopes[scope].names[name]
            scope = self._unit.scopes[scope].parent
        return []

    def _is_local(self, scope: int, name: str) -> bool:
        """Whether a name is a function's own parameter or variable."""
        while scope > 0:
            around, bindings = self._unit.around(scope), self._unit.scopes[scope].names.get(name)
            if bindings and (around is None or around.is_callable):
                return not any(map(_is_import, bindings))
            scope = self._unit.scopes[scope].parent
        return False


def _is_import(binding: Binding) -> bool:
    return bool(binding.value) and binding.value[0].startswith(MODULE)


def _best(verdicts: Iterable[Verdict]) -> Verdict:
    given = set(verdicts)
    if "yes" in given:
        return "yes"
    return "maybe" if "maybe" in given else "no"
