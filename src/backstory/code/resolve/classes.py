"""Classes: their parts, their ancestry and their members."""

from collections.abc import Iterator

from backstory.code.index.units import Definition
from backstory.code.resolve.context import Context
from backstory.code.resolve.declarations import Declarations
from backstory.code.resolve.values import Kind, Use, Value, Values, any_of, library_instance, merged, targets_of
from backstory.code.syntax.facts import CLASS_KINDS, MEMBER_HOLDERS, TYPED

_TYPE_KINDS = CLASS_KINDS | {"alias"}


class Classes:
    def __init__(self, context: Context, declarations: Declarations) -> None:
        self._context = context
        self._index = context.index
        self._declarations = declarations

    def enclosing(self, definition: Definition | None) -> Definition | None:
        """The class that `self` is an instance of, inside a definition."""
        while definition and not definition.is_class:
            if definition.symbol.owner:
                return self._extended(definition)
            if definition.symbol.kind == "extension":
                return self._extended(definition) or definition  # which stands in for a library's type
            definition = definition.parent
        return self._principal(definition) if definition else None

    def _extended(self, definition: Definition) -> Definition | None:
        """The class that an extension, or a method outside its class, belongs to."""
        unit, symbol = definition.unit, definition.symbol

        def find() -> Definition | None:
            found = self._context.instance(unit, symbol.outer, symbol.owner or symbol.type)
            if not found and symbol.owner and unit.language.prototypes:  # the class may be a function
                found = self._context.evaluate(unit, symbol.outer, 0, (symbol.owner,))
            for value in found:
                if value.target and not value.is_generic:
                    return self._principal(value.target)
            return None

        return self._context.remember(("extended", definition), find, None)

    def _principal(self, definition: Definition) -> Definition:
        """The one part that stands for a class that is written in several."""
        return self.parts(definition)[0] if definition.is_class else definition

    def parts(self, cls: Definition) -> tuple[Definition, ...]:
        """Every place where a class is opened, as with C#'s `partial` or in Ruby."""
        language = cls.unit.language
        if not language.open_classes or language.find_module or cls.symbol.kind == "extension":
            return (cls,)

        def find() -> tuple[Definition, ...]:
            container = cls.container
            namesakes = [
                self._index.definition(item)
                for item, held_by, kind in self._index.symbols_named(cls.symbol.name)
                if held_by == container and kind in CLASS_KINDS
            ]
            return tuple(part for part in namesakes if part.unit.family == cls.unit.family)

        return self._context.remember(("parts", cls), find, ()) or (cls,)

    def _extensions(self, cls: Definition) -> list[Definition]:
        if not cls.unit.language.open_classes:
            return []
        namesakes = self._index.symbols_named(cls.symbol.name)
        extensions = (self._index.definition(item) for item, _, kind in namesakes if kind == "extension")
        return [extension for extension in extensions if self._extended(extension) is cls]

    def bases(self, cls: Definition) -> Values:
        """An instance of each type that a class, or an extension of it, names as a base."""

        def named_bases() -> Iterator[Values]:
            for part in (*self.parts(cls), *self._extensions(cls)):
                for (base,) in part.symbol.bases:
                    found = self._context.instance(part.unit, part.symbol.outer, base.removeprefix(TYPED))
                    yield tuple(value for value in found if value.target is not part)

        return self._context.remember(("bases", cls), lambda: merged(named_bases()), ())

    def ancestry(self, cls: Definition) -> Values:
        """The class and all above it, in the order that members are searched. Library types have no target."""

        def find() -> Values:
            principal = self._principal(cls)
            own = Value(Kind.INSTANCE, principal)
            above: list[Value] = []
            for base in self.bases(principal):
                above += self.ancestry(base.target) if base.target else library_instance(base.name)
            # A base that several share comes after all of them, so the last mention of each counts.
            last_first = dict.fromkeys(value for value in reversed(above) if value != own)
            return (own, *reversed(last_first))

        return self._context.remember(("ancestry", cls), find, ())

    def lineage(self, instance: Value) -> Values:
        """The ancestry of an instance's class. That of a library's type is unknown, so it is just the instance."""
        return self.ancestry(instance.target) if instance.target else (instance,)

    def inherits(self, cls: Definition, base: Definition) -> bool:
        base = self._principal(base)
        return any(ancestor.target is base for ancestor in self.ancestry(cls))

    def implements(self, cls: Definition, interface: Definition) -> bool:
        """Whether an instance of `cls` can stand where `interface` is wanted."""
        if self.inherits(cls, interface):
            return True
        if not (interface.unit.language.structural and interface.symbol.kind == "interface"):
            return False
        wanted = [name for holder in targets_of(self.ancestry(interface)) for name in holder.own_names]
        return all(self.member(cls, name, Use.CALL) for name in wanted)

    def member(self, cls: Definition, name: str, use: Use, *, inherited_only: bool = False) -> Values | None:
        """A member of a class; None if neither the class nor any ancestor in the repository has it."""

        def find() -> Values | None:
            gathers_overloads = use is Use.CALL and cls.unit.language.overloads
            ancestry = self.ancestry(cls)
            found: Values | None = None
            for ancestor in targets_of(ancestry[1:] if inherited_only else ancestry):
                own = self._own_member(ancestor, name, use)
                if own is None:
                    continue
                found = merged([found or (), own])
                if found and not gathers_overloads:
                    break
            return found

        return self._context.remember(("member", cls, name, use, inherited_only), find, None)

    def _own_member(self, cls: Definition, name: str, use: Use) -> Values | None:
        """A member that a class does not inherit. Where a method and a field share the name, the use decides."""
        language = cls.unit.language
        members = list(self._members_inside(cls, name, use))
        if language.open_classes or (language.prototypes and not members):
            for definition in self._members_elsewhere(cls, name):
                if not _names_its_class(cls, name, definition.symbol.kind):
                    members.append((definition.is_callable, self._declarations.defined(definition, use)))
        methods = [values for is_method, values in members if is_method]
        found = [values for is_method, values in members if not is_method]
        if use is Use.CALL and methods:
            found = methods
        elif use is Use.CALL and language.calls_skip_variables:
            found = [values for values in found if values and values[0].kind is Kind.DEFINITION]
        elif use is not Use.TYPE and not any(found) and not language.calls_skip_variables:
            found += methods
        return any_of(found) if found else None

    def _members_inside(self, cls: Definition, name: str, use: Use) -> Iterator[tuple[bool, Values]]:
        """The members of this name in a class's body, each with whether it is a method."""
        for part in self.parts(cls):
            if part.symbol.kind not in MEMBER_HOLDERS:
                continue
            for binding in part.own_names.get(name, ()):
                kind = part.unit.kind_of(binding)
                if use is Use.TYPE and kind not in _TYPE_KINDS and not binding.is_generic:
                    continue
                if not _names_its_class(cls, name, kind):
                    yield kind == "method", self._declarations.values_of(part.unit, [binding], name, use)

    def _members_elsewhere(self, cls: Definition, name: str) -> list[Definition]:
        """The members of this name that are written outside the body of a class."""
        found = []
        for item, container, _ in self._index.symbols_named(name):
            if container != cls.symbol.name and not container.endswith(f".{cls.symbol.name}"):
                continue
            definition = self._index.definition(item)
            holder = _outside_holder(definition)
            if holder and (holder is cls or self._extended(holder) is cls):
                found.append(definition)
        # A type's own method hides a trait's of the same name.
        return [each for each in found if not _implements_trait(each)] or found

    def constructors(self, cls: Definition) -> list[Definition]:
        """The functions that may run when an instance is made."""
        language = cls.unit.language
        if language.inherits_constructors:
            return [each for each in targets_of(self.member(cls, language.constructor, Use.CALL)) if each.is_callable]
        name = language.constructor or cls.symbol.name
        found = [
            part.unit.definition(binding.symbol)
            for part in self.parts(cls)
            for binding in part.own_names.get(name, ())
            if binding.symbol >= 0
        ]
        if language.open_classes:
            found += self._members_elsewhere(cls, name)
        return [each for each in found if each.symbol.kind == "constructor"]


def _names_its_class(cls: Definition, name: str, kind: str) -> bool:
    """Whether a member is a constructor with its class's name. That name still means the class."""
    return kind == "constructor" and name == cls.symbol.name


def _outside_holder(member: Definition) -> Definition | None:
    """What names the class of a member that is written outside it: the member itself, or its extension."""
    if member.symbol.owner:
        return member
    parent = member.parent
    return parent if parent and parent.symbol.kind == "extension" else None


def _implements_trait(method: Definition) -> bool:
    parent = method.parent
    return bool(parent and parent.symbol.bases and method.unit.language.find_module)
