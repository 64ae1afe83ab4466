"""The calls into and out of one definition."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from backstory.code.index import vocabulary
from backstory.code.index.paths import is_test_path
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.languages.layout import shared_depth
from backstory.code.resolve import overloads
from backstory.code.resolve.names import Use
from backstory.code.resolve.resolver import Reach, Resolver
from backstory.code.resolve.units import Definition, Unit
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
        """None for a call outside every symbol."""
        unit, index = self.unit, self.unit.scopes[self.call.scope].symbol
        if index < 0 or unit.symbols[index].kind == "namespace":
            index = unit.outline.index_at(self.call.line)
        return unit.definition(index) if index >= 0 else None


class Graph:
    def __init__(self, index: Snapshot) -> None:
        self.index, self.resolver = index, Resolver(index)
        self.classes = self.resolver.classes

    def reach(self, unit: Unit, call: Call) -> Reach:
        try:
            return self.resolver.reach(unit, call)
        except RecursionError:
            return Reach(is_open=True)

    def files_calling(self, names: set[str], near: str) -> list[File]:
        """The nearest first, and tests last."""
        files = {file.path: file for name in names for file in self.index.files_with(vocabulary.CALLS + name)}
        order = sorted(files, key=lambda path: (path != near and is_test_path(path), -shared_depth(near, path), path))
        return [files[path] for path in order]

    def called_as(self, target: Definition) -> set[str]:
        """The names that a call of it may use."""
        names = self.resolver.spellings(target)
        is_call_operator = target.symbol.name == "apply"
        if (target.symbol.kind == "constructor" or is_call_operator) and (owner := self.classes.enclosing(target)):
            language = target.unit.language
            heirs = self.classes.descendants(owner) if not language.overloads else []
            for cls in (owner, *heirs):
                names |= self.resolver.spellings(cls)
            names |= {"new", *language.self_names, *language.super_names}
        elif target.is_class and target.unit.language.dynamic:
            names.add("new")
        return names

    def edges_into(
        self, target: Definition, names: set[str] | None = None, files: list[File] | None = None
    ) -> Iterator[Edge]:
        names = self.called_as(target) if names is None else names
        for file in self.files_calling(names, target.unit.path) if files is None else files:
            unit = self.index.unit(file)
            if unit.family == target.unit.family:
                for call in unit.calls.named(*names):
                    if link := self.link(unit, call, target):
                        yield Edge(unit, call, target, link)

    def link(self, unit: Unit, call: Call, target: Definition) -> Link | None:
        reach = self.reach(unit, call)
        if target in reach.targets:
            return "guess" if reach.is_ambiguous and target.is_callable else "direct"
        if call.callee[-1] != target.symbol.name:
            return None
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
        if language.overloads and {"static", "private"}.intersection(target.symbol.signature.split()):
            return False
        if language.overloads and not any(self.resolver.overrides(target, named) for named in reach.targets):
            return False
        for receiver in (value.target for value in reach.receivers if value.target):
            is_virtual = receiver.symbol.kind == "interface" or not language.find_module or language.dynamic
            if is_virtual and owner is not receiver and self.classes.implements(owner, receiver):
                return True
            # A mixin calls what its fellow bases provide.
            if language.dynamic and not self.classes.inherits(receiver, owner):
                for below in self.classes.descendants(owner):
                    found = self.classes.inherits(below, receiver) and self.classes.member(
                        below, call.callee[-1], Use.CALL
                    )
                    if found and any(value.target is target for value in found):
                        return True
        return False

    def edges_from(self, source: Definition) -> Iterator[Edge]:
        unit = source.unit
        for call in source.calls:
            reach = self.reach(unit, call)
            for target in reach.targets:
                yield Edge(unit, call, target, "guess" if reach.is_ambiguous and target.is_callable else "direct")
            if reach.is_open:
                items = [item for item, _, kind in self.resolver.named(call.callee[-1]) if kind in CALLABLE_KINDS]
                for target in map(self.index.definition, items) if len(items) <= _MAX_GUESSED_CALLEES else ():
                    if target.unit.family == unit.family and _could_mean(unit, call, target):
                        yield Edge(unit, call, target, "guess")

    def overriders(self, method: Definition) -> list[Definition]:
        owner = self.classes.enclosing(method) if method.symbol.kind == "method" else None
        if owner is None:
            return []
        items = (item for item, _, kind in self.resolver.named(method.symbol.name) if kind == "method")
        return [
            other
            for other in map(self.index.definition, items)
            if (below := self.classes.enclosing(other))
            and below is not owner
            and self.classes.implements(below, owner)
            and self.resolver.overrides(other, method)
        ]


def name_of(definition: Definition | None) -> str:
    return definition.unit.outline.qualified_name(definition.symbol) if definition else TOP_LEVEL


def is_test(definition: Definition) -> bool:
    """In a test file, or marked as a test where it stands, as in Rust."""
    around: Definition | None = definition
    while around:
        if any(re.search(r"(?i)\btest$", decorator) for decorator in around.symbol.decorators):
            return True
        if around.symbol.kind == "namespace" and around.symbol.name in ("test", "tests"):
            return True
        around = around.parent
    return is_test_path(definition.unit.path)


def _could_mean(unit: Unit, call: Call, target: Definition) -> bool:
    if call.route or (unit.language.overloads and not overloads.takes(target.symbol, call)):
        return False
    parent = target.parent
    is_local = parent is not None and parent.is_callable and not unit.language.names_closures
    if len(call.callee) == 1:
        return not is_local and (unit.language.implicit_self or not target.is_member)
    return not is_local and (target.is_member or not unit.language.overloads or unit.language.hidden_scope)
