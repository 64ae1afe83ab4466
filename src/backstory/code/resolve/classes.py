"""Classes: their parts, their ancestry and their members."""

import re
from typing import TYPE_CHECKING

from backstory.code.index import vocabulary
from backstory.code.resolve.names import Use, any_of, merged
from backstory.code.resolve.typenames import parse_type
from backstory.code.resolve.units import Definition, Kind, Value, Values
from backstory.code.syntax.facts import CLASS_KINDS, GENERIC, MEMBER_HOLDERS, TYPED

if TYPE_CHECKING:
    from backstory.code.resolve.resolver import Resolver


class Classes:
    def __init__(self, resolver: "Resolver") -> None:
        self.resolver, self.index, self.memo = resolver, resolver.index, resolver.memo

    def enclosing(self, definition: Definition | None) -> Definition | None:
        """The class that `self` is an instance of, inside a definition."""
        while definition and not definition.is_class:
            if definition.symbol.owner or definition.symbol.kind == "extension":
                return self._extended(definition) or (None if definition.symbol.owner else definition)
            definition = definition.parent
        return definition and self._principal(definition)

    def _extended(self, definition: Definition) -> Definition | None:
        """The class that an extension, or a method outside its class, belongs to."""

        def find() -> tuple[Definition, ...]:
            unit, symbol = definition.unit, definition.symbol
            found = self.resolver.types.instance(unit, symbol.outer, symbol.owner or symbol.type)
            if not found and symbol.owner:  # JavaScript's classes may be functions
                found = self.resolver.names.look_up(unit, symbol.outer, 0, symbol.owner, Use.VALUE) or ()
            return tuple(self._principal(value.target) for value in found if value.target and not value.is_generic)

        return next(iter(self.memo.answer(find, key=(definition, "extended"))), None)

    def _principal(self, definition: Definition) -> Definition:
        """One part stands for a class that is written in several."""
        return self.parts(definition)[0] if definition.is_class else definition

    def parts(self, cls: Definition) -> tuple[Definition, ...]:
        language = cls.unit.language
        if not language.open_classes or language.find_module or cls.symbol.kind == "extension":
            return (cls,)

        def find() -> tuple[Definition, ...]:
            container = cls.unit.outline.container(cls.symbol)
            named = self.resolver.named(cls.symbol.name)
            same = (
                self.index.definition(item) for item, held, kind in named if held == container and kind in CLASS_KINDS
            )
            return tuple(part for part in same if part.unit.family == cls.unit.family)

        return self.memo.answer(find, key=(cls, "parts")) or (cls,)

    def _extensions(self, cls: Definition) -> list[Definition]:
        named = self.resolver.named(cls.symbol.name) if cls.unit.language.open_classes else ()
        found = (self.index.definition(item) for item, _, kind in named if kind == "extension")
        return [extension for extension in found if self._extended(extension) is cls]

    def bases(self, cls: Definition) -> Values:
        def find() -> Values:
            return merged(
                self._base(part, base[len(TYPED) :])
                for part in (*self.parts(cls), *self._extensions(cls))
                for (base,) in part.symbol.bases
            )

        return self.memo.answer(find, key=(cls, "bases"))

    def _base(self, cls: Definition, spelled: str) -> Values:
        found = self.resolver.types.instance(cls.unit, cls.symbol.outer, spelled)
        return tuple(value for value in found if value.target is not cls)

    def ancestry(self, cls: Definition) -> Values:
        """The class and all above it, in the order that members are searched. Library types have no target."""

        def find() -> Values:
            line = [Value(Kind.INSTANCE, self._principal(cls))]
            for base in self.bases(self._principal(cls)):
                line += self.ancestry(base.target) if base.target else [Value(Kind.INSTANCE, name=base.name)]
            # A base that several share comes after all of them.
            return (line[0], *reversed(dict.fromkeys(value for value in reversed(line) if value != line[0])))

        return self.memo.answer(find, key=(cls, "ancestry"))

    def inherits(self, cls: Definition, base: Definition) -> bool:
        base = self._principal(base)
        return any(ancestor.target is base for ancestor in self.ancestry(cls))

    def implements(self, cls: Definition, interface: Definition) -> bool:
        """Whether an instance of `cls` can stand where `interface` is wanted."""
        if self.inherits(cls, interface):
            return True
        if not (interface.unit.language.structural and interface.symbol.kind == "interface"):
            return False
        holders = [ancestor.target for ancestor in self.ancestry(interface) if ancestor.target]
        wanted = [name for holder in holders for name in holder.unit.scopes[holder.symbol.scope].names]
        return all(self.member(cls, name, Use.CALL) for name in wanted)

    def subclasses(self, cls: Definition) -> tuple[Definition, ...]:
        """Those that name it, or an alias of it, as a base."""

        def find() -> tuple[Definition, ...]:
            names, found = self.resolver.spellings(cls), {}
            files = {file.path: file for name in names for file in self.index.files_with(vocabulary.EXTENDS + name)}
            for path in sorted(files):
                unit = self.index.unit(files[path])
                for place, symbol in enumerate(unit.symbols):
                    if any(names.intersection(parse_type(base[1:]).path[-1:]) for (base,) in symbol.bases):
                        below = self.enclosing(unit.definition(place))
                        if below and any(base.target in self.parts(cls) for base in self.bases(below)):
                            found[below] = True
            return tuple(found)

        return self.memo.answer(find, key=(cls, "subclasses"))

    def descendants(self, cls: Definition) -> list[Definition]:
        found = dict.fromkeys(self.subclasses(cls))
        waiting = list(found)
        while waiting:
            fresh = [below for below in self.subclasses(waiting.pop()) if below not in found]
            found.update(dict.fromkeys(fresh))
            waiting += fresh
        return list(found)

    def implicit_member(self, inside: Definition, name: str, use: Use) -> Values | None:
        """A bare name that is a member of the class around."""
        owner = self.enclosing(inside)
        if owner is None or (use is Use.TYPE and name == owner.symbol.name):
            return None
        return self.member(owner, name, use)

    def member(self, cls: Definition, name: str, use: Use, *, inherited_only: bool = False) -> Values | None:
        """None if neither the class nor any ancestor in the repository has it."""

        def find() -> tuple[Values, ...]:
            found: Values | None = None
            for ancestor in self.ancestry(cls)[inherited_only:]:
                if ancestor.target and (own := self._own_member(ancestor.target, name, use)) is not None:
                    found = merged([found or (), own])
                    gathers_overloads = use is Use.CALL and cls.unit.language.overloads
                    if found and not gathers_overloads:
                        break
            return () if found is None else (found,)

        return next(iter(self.memo.answer(find, key=(cls, name, use, inherited_only))), None)

    def _own_member(self, cls: Definition, name: str, use: Use) -> Values | None:
        names, language = self.resolver.names, cls.unit.language
        found: list[Values] = []
        functions: list[Values] = []
        for part in self.parts(cls):
            scope = part.unit.scopes[part.symbol.scope]
            for binding in scope.names.get(name, ()) if part.symbol.kind in MEMBER_HOLDERS else ():
                kind = part.unit.symbols[binding.symbol].kind if binding.symbol >= 0 else ""
                if use is Use.TYPE and kind not in (*CLASS_KINDS, "alias") and binding.value[:1] != (GENERIC,):
                    continue
                if kind != "constructor" or name != cls.symbol.name:
                    values = names.values_of(part.unit, [binding], name, use)
                    (functions if kind == "method" else found).append(values)
        if language.open_classes or (not found and not functions and language.names_closures):
            for definition in self.members_elsewhere(cls, name):
                if definition.symbol.kind != "constructor" or name != cls.symbol.name:
                    (functions if definition.is_callable else found).append(names.defined(definition, use))
        if use is Use.CALL and (functions or language.calls_skip_variables):
            found = functions or [values for values in found if values and values[0].kind is Kind.DEFINITION]
        elif use is not Use.TYPE and not any(found) and not language.calls_skip_variables:
            found += functions
        return any_of(found) if found else None

    def members_elsewhere(self, cls: Definition, name: str) -> list[Definition]:
        """Those written outside the body of the class."""
        suffix, found = f".{cls.symbol.name}", []
        for item, container, _ in self.resolver.named(name):
            if container.endswith(suffix) or container == cls.symbol.name:
                definition = self.index.definition(item)
                holder = definition if definition.symbol.owner else definition.parent
                is_outside = holder and (holder is definition or holder.symbol.kind == "extension")
                if holder and is_outside and (holder is cls or self._extended(holder) is cls):
                    found.append(definition)
        # A type's own method hides a trait's of the same name.
        own = [
            each for each in found if not (each.parent and each.parent.symbol.bases and each.unit.language.find_module)
        ]
        return own or found

    def constructors(self, cls: Definition) -> list[Definition]:
        language = cls.unit.language
        if language.constructor and not (language.overloads and language.constructor != "init"):
            found = self.member(cls, language.constructor, Use.CALL) or ()
            return [value.target for value in found if value.target and value.target.is_callable]
        name = language.constructor or cls.symbol.name
        inside = [
            part.unit.definition(binding.symbol)
            for part in self.parts(cls)
            for binding in part.unit.scopes[part.symbol.scope].names.get(name, ())
            if binding.symbol >= 0
        ]
        outside = self.members_elsewhere(cls, name) if language.open_classes else []
        return [each for each in inside + outside if each.symbol.kind == "constructor"]


def is_property(function: Definition) -> bool:
    """Whether naming it is enough to run it."""
    symbol = function.symbol
    if function.unit.language.calls_without_brackets:
        return not symbol.required
    return any(name.endswith("property") for name in symbol.decorators) or bool(
        function.unit.language.names_closures and re.match(r"(\w+ )*get \w", symbol.signature)
    )
