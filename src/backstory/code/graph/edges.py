"""The calls into and out of one definition."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from backstory.code.graph.routes import Routes
from backstory.code.index import vocabulary
from backstory.code.index.roles import is_test_path
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.index.units import Definition, Unit
from backstory.code.languages.layout import shared_depth
from backstory.code.resolve import overloads
from backstory.code.resolve.calls import UNRESOLVED, Reach, usage
from backstory.code.resolve.resolver import Resolver
from backstory.code.resolve.values import Use, targets_of
from backstory.code.syntax.facts import CALLABLE_KINDS, Call

# `dispatch`: the call names a method that this one overrides. `guess`: only the name, or an overload, is in common.
Link = Literal["direct", "dispatch", "guess"]

TOP_LEVEL = "(top level)"
_MAX_GUESSED_CALLEES = 3


class Edge(Struct, frozen=True):
    unit: Unit
    call: Call
    target: Definition
    link: Link

    @property
    def caller(self) -> Definition | None:
        """The definition that holds the call; None if it is outside every symbol."""
        around = self.unit.around(self.call.scope)
        if around and around.symbol.kind != "namespace":
            return around
        return self.unit.at_line(self.call.line)


class Graph:
    """The call graph of one snapshot. No edge is stored: each is worked out when it is asked for."""

    def __init__(self, index: Snapshot) -> None:
        self.index, self.resolver = index, Resolver(index)
        self.classes, self.reverse = self.resolver.classes, self.resolver.reverse
        self.routes = Routes(index, self.resolver)

    def reach(self, unit: Unit, call: Call) -> Reach:
        try:
            return self.resolver.calls.reach(unit, call)
        except RecursionError:
            return UNRESOLVED

    def called_as(self, target: Definition) -> set[str]:
        """The names that a call of a definition may use."""
        names, language = self.reverse.spellings(target), target.unit.language
        runs_by_class_name = target.symbol.kind == "constructor" or target.symbol.name == "apply"
        owner = self.classes.enclosing(target) if runs_by_class_name else None
        if owner:
            heirs = [] if language.overloads else self.reverse.descendants(owner)
            for cls in (owner, *heirs):
                names |= self.reverse.spellings(cls)
            names |= {"new", *language.self_names, *language.super_names}
        elif target.is_class and language.dynamic:
            names.add("new")
        return names

    def files_calling(self, names: Iterable[str], near: str) -> list[File]:
        """The files with a call of one of these names: those nearest to the path `near` first, and tests last."""
        files = {file.path: file for name in names for file in self.index.files_with(vocabulary.CALLS + name)}
        order = sorted(files, key=lambda path: (path != near and is_test_path(path), -shared_depth(near, path), path))
        return [files[path] for path in order]

    def edges_into(self, targets: Mapping[str, Sequence[int]], file: File) -> Iterator[Edge]:
        """One file's calls of some definitions, whose items are listed under each name that they are called by."""
        unit = self.index.unit(file)
        for call in unit.calls.named(*(targets.keys() & unit.calls.names)):
            for target in map(self.index.definition, targets[call.callee[-1]]):
                link = self.link(unit, call, target) if target.unit.family == unit.family else None
                if link:
                    yield Edge(unit, self.routes.completed(unit, call) if call.route else call, target, link)

    def edges_from(self, source: Definition) -> Iterator[Edge]:
        """The calls that are written inside a definition, with what each reaches."""
        unit = source.unit
        for call in source.calls:
            reach = self.reach(unit, call)
            for target in reach.targets:
                yield Edge(unit, call, target, _resolved_link(reach, target))
            if reach.is_open:
                for target in self._guessed_callees(unit, call):
                    yield Edge(unit, call, target, "guess")

    def _guessed_callees(self, unit: Unit, call: Call) -> list[Definition]:
        """The functions with the name of an unresolved call, unless there are too many for a guess to help."""
        items = [item for item, _, kind in self.index.symbols_named(call.callee[-1]) if kind in CALLABLE_KINDS]
        if len(items) > _MAX_GUESSED_CALLEES:
            return []
        namesakes = map(self.index.definition, items)
        return [each for each in namesakes if each.unit.family == unit.family and _could_mean(unit, call, each)]

    def link(self, unit: Unit, call: Call, target: Definition) -> Link | None:
        """How a call reaches a definition; None if it does not."""
        reach = self.reach(unit, call)
        if target in reach.targets:
            return _resolved_link(reach, target)
        if call.callee[-1] != target.symbol.name:
            return None
        if any(self.resolver.calls.implements(reached, target) for reached in reach.targets):
            return "direct"
        if reach.receivers and target.symbol.kind == "method" and self._dispatches(reach, call, target):
            return "guess" if reach.is_ambiguous else "dispatch"
        return "guess" if reach.is_open and _could_mean(unit, call, target) else None

    def _dispatches(self, reach: Reach, call: Call, target: Definition) -> bool:
        """Whether some class below the receiver's would answer this call with `target`."""
        owner, language = self.classes.enclosing(target), target.unit.language
        # A base may call on itself a method that only its subclasses define.
        is_on_self = language.dynamic and (call.callee[0] in language.self_names or len(call.callee) == 1)
        if owner is None or not (reach.targets or is_on_self):
            return False
        if language.overloads:
            if {"static", "private"}.intersection(target.symbol.signature.split()):
                return False
            if not any(self.resolver.declarations.overrides(target, named) for named in reach.targets):
                return False
        for receiver in targets_of(reach.receivers):
            is_virtual = receiver.symbol.kind == "interface" or not language.find_module or language.dynamic
            if is_virtual and owner is not receiver and self.classes.implements(owner, receiver):
                return True
            if language.dynamic and self._is_mixed_in(receiver, owner, target):
                return True
        return False

    def _is_mixed_in(self, mixin: Definition, owner: Definition, method: Definition) -> bool:
        """Whether some class has both `mixin` and `owner` as bases, and so gives the mixin the owner's method."""
        if self.classes.inherits(mixin, owner):
            return False
        return any(
            self.classes.inherits(below, mixin)
            and method in targets_of(self.classes.member(below, method.symbol.name, Use.CALL))
            for below in self.reverse.descendants(owner)
        )


def _resolved_link(reach: Reach, target: Definition) -> Link:
    return "guess" if reach.is_ambiguous and target.is_callable else "direct"


def name_of(definition: Definition | None) -> str:
    return definition.unit.outline.qualified_name(definition.symbol) if definition else TOP_LEVEL


def is_test(definition: Definition) -> bool:
    """Whether a definition is in a test file, or is marked as a test where it stands, as in Rust."""
    around: Definition | None = definition
    while around:
        if any(re.search(r"(?i)\btest$", decorator) for decorator in around.symbol.decorators):
            return True
        if around.symbol.kind == "namespace" and around.symbol.name in ("test", "tests"):
            return True
        around = around.parent
    return is_test_path(definition.unit.path)


def _could_mean(unit: Unit, call: Call, target: Definition) -> bool:
    """Whether an unresolved call has a form that could reach a definition of its name."""
    language = unit.language
    if call.route or (language.overloads and not overloads.takes(target.symbol, call)):
        return False
    if usage(call, target) == "value":
        return False  # far more often it is a field or a variable
    parent = target.parent
    if parent and parent.is_callable and not language.names_closures:
        return False  # a local function
    if len(call.callee) == 1:
        return language.implicit_self or not target.is_member
    return target.is_member or not language.overloads or language.hidden_scope
