"""Looking a name up: through scopes, imports, modules and namespaces."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import TYPE_CHECKING

from backstory.code.index import vocabulary
from backstory.code.languages import HEADERS
from backstory.code.languages.layout import join, shared_depth
from backstory.code.resolve.units import FOREIGN, UNKNOWN, Definition, Kind, Unit, Value, Values
from backstory.code.syntax.facts import GENERIC, MEMBER_HOLDERS, MODULE, Binding

if TYPE_CHECKING:
    from backstory.code.resolve.resolver import Resolver


class Use(Enum):
    """How a name is used, since a type, a function and a variable may share one."""

    VALUE = auto()
    CALL = auto()
    TYPE = auto()

    __hash__ = object.__hash__


def merged(found: Iterable[Values]) -> Values:
    return tuple(dict.fromkeys(value for values in found for value in values))


def any_of(alternatives: list[Values]) -> Values:
    """The same, keeping note of an alternative that is unknown."""
    return merged(values or UNKNOWN for values in alternatives) if any(alternatives) else ()


class Names:
    def __init__(self, resolver: "Resolver") -> None:
        self.resolver, self.index, self.memo = resolver, resolver.index, resolver.memo

    def look_up(self, unit: Unit, scope: int, at: int, name: str, use: Use) -> Values | None:
        """What a name means at a place; None if nothing in the repository binds it there."""
        language, classes, start = unit.language, self.resolver.classes, scope
        if (name in language.self_names or name in language.super_names) and not _is_reused(unit, scope, name):
            owner = classes.enclosing(unit.around(scope))
            return (Value(Kind.SUPER if name in language.super_names else Kind.INSTANCE, owner),) if owner else ()
        while scope >= 0:
            here = unit.scopes[scope]
            opener = unit.around(scope) if here.symbol >= 0 and unit.symbols[here.symbol].scope == scope else None
            is_class = opener is not None and opener.symbol.kind in MEMBER_HOLDERS
            if opener and language.implicit_self and (is_class or opener.symbol.owner):
                bindings = () if is_class else self._visible(unit, here.names.get(name, []), at, use)
                if not bindings and (found := classes.implicit_member(opener, name, use)) is not None:
                    return found
            if name in here.names:
                bindings = self._visible(unit, here.names[name], at, use)
                if is_class and scope != start:  # a class's body is no scope for its methods
                    bindings = [binding for binding in bindings if binding.value[:1] == (GENERIC,)]
                elif not bindings and scope and not is_class and language.dynamic:
                    bindings = here.names[name]  # local to all of its scope, as in `[x.y() for x in z]`
                if bindings and (found := self._bound_here(unit, scope, bindings, name, use)) is not None:
                    return found
            if (found := self._from_outside(unit, scope, opener, name, use)) is not None:
                return found
            if opener:
                at = 0  # a function may run after anything around it has been bound
            scope = here.parent
        return self._global(unit, name, use)

    def _bound_here(self, unit: Unit, scope: int, bindings: list[Binding], name: str, use: Use) -> Values | None:
        found = self.values_of(unit, bindings, name, use)
        if not found and all(binding.value == (name,) and not binding.at for binding in bindings):
            return None  # `use name;`
        is_shared = unit.language.overloads and not unit.language.find_module and use is Use.CALL
        if is_shared and found and (first := found[0].target) and first.is_callable and not first.is_member:
            container = first.unit.outline.container(first.symbol)
            return merged([found, self.in_namespace(unit, container, name, use) or ()])
        return found

    @staticmethod
    def _visible(unit: Unit, bindings: list[Binding], at: int, use: Use) -> list[Binding]:
        if use is Use.TYPE:
            kinds = [unit.symbols[binding.symbol].kind if binding.symbol >= 0 else "" for binding in bindings]
            types = [
                binding
                for binding, kind in zip(bindings, kinds, strict=True)
                if not binding.at and kind not in ("function", "method", "constructor")
            ]
            return types or (bindings if unit.language.dynamic else [])
        if use is Use.CALL and unit.language.calls_skip_variables:
            return [binding for binding in bindings if not binding.at]
        if len(bindings) == 1 and bindings[0].at <= at:
            return bindings
        visible = [binding for binding in bindings if binding.at <= at] if at else bindings
        return visible[-1:] if visible and visible[-1].at and not unit.language.dynamic else visible

    def values_of(self, unit: Unit, bindings: list[Binding], name: str, use: Use) -> Values:
        if len(bindings) == 1:
            return self._value_of(unit, bindings[0], name, use)
        return any_of([self._value_of(unit, binding, name, use) for binding in bindings])

    def _value_of(self, unit: Unit, binding: Binding, name: str, use: Use) -> Values:
        if not binding.value:
            is_defined = binding.symbol >= 0 and not binding.at
            return (
                (Value(Kind.DEFINITION, unit.definition(binding.symbol)),)
                if is_defined
                else self._as_owner(unit, binding, name)
            )
        is_called, use = use is Use.CALL, use if not binding.at or use is Use.TYPE else Use.VALUE
        found = self.memo.answer(self._evaluate, unit, binding, name, use, key=(id(binding), use))
        if is_called and binding.symbol >= 0 and all(v.kind is Kind.INSTANCE and not v.target for v in found):
            # What a library made, as in `const Page = memo(...)`, is known only as this variable.
            return (Value(Kind.DEFINITION, unit.definition(binding.symbol)),)
        return found or self._as_owner(unit, binding, name)

    @staticmethod
    def _as_owner(unit: Unit, binding: Binding, name: str) -> Values:
        """A JavaScript object that is given its methods one by one, as in `app.start = function () {}`."""
        return (
            (Value(Kind.INSTANCE, unit.definition(binding.symbol)),)
            if binding.symbol >= 0 and name in unit.owners
            else ()
        )

    def _evaluate(self, unit: Unit, binding: Binding, name: str, use: Use) -> Values:
        if binding.value[0] == GENERIC:
            bound = self.resolver.types.instance(unit, binding.scope, binding.value[1])
            return (Value(Kind.INSTANCE, bound[0].target if bound else None, name, (bound,), is_generic=True),)
        # Just before the binding holds, so that `a = a.next` sees the earlier `a`.
        return self.resolver.evaluate(unit, binding.scope, max(binding.at - 1, 0), binding.value, use)

    def _from_outside(self, unit: Unit, scope: int, opener: Definition | None, name: str, use: Use) -> Values | None:
        """From the other files of a scope's namespace, and from its wildcard imports."""
        language = unit.language
        if not language.find_module or language.folder_packages:
            is_namespace = opener and (opener.symbol.kind == "namespace" or opener.symbol.owner or opener.is_class)
            namespace = opener.full_name if opener and is_namespace else unit.outline.package if not scope else ""
            if opener and namespace and not language.outer_namespaces and opener.symbol.kind != "namespace":
                namespace = ""
            while namespace:
                if (found := self.in_namespace(unit, namespace, name, use)) is not None:
                    return found
                namespace = namespace.rpartition(".")[0] if language.outer_namespaces else ""
        return self._through_wildcards(unit, scope, name, use) if unit.scopes[scope].wildcards else None

    def _through_wildcards(self, unit: Unit, scope: int, name: str, use: Use) -> Values | None:
        def search() -> tuple[Values, ...]:
            for source in self.memo.answer(sources, key=(unit, scope)):
                if (found := self.resolver.member(unit, source, name, use)) and found != FOREIGN:
                    return (found,)
            return ()

        def sources() -> Values:
            return merged(
                self.resolver.evaluate(unit, scope, 0, path, Use.VALUE) for path in unit.scopes[scope].wildcards
            )

        return next(iter(self.memo.answer(search, key=(unit, scope, name, use))), None)

    def _global(self, unit: Unit, name: str, use: Use) -> Values | None:
        language = unit.language
        if name.endswith("!") and language.find_module:  # Rust's macros are seen throughout their crate
            return self._nearest(unit, [item for item, _, _ in self.index.symbols_named(name)], name, use)
        if not language.find_module:
            found = self.in_namespace(unit, "", name, use)
            for sharer in self.memo.answer(self._sharers, unit, key=(unit, "sharers")):
                found = self._through_wildcards(sharer, 0, name, use) if found is None else found
            return found
        if language.import_path((name,)) == (name,):  # a path may start with another crate's name
            found = self.module(unit, 0, name)
            return found if found != FOREIGN else None
        return None

    def _sharers(self, unit: Unit) -> tuple[Unit, ...]:
        """The files whose imports hold here too, as C#'s `global using` does: the nearest are of the same project."""
        files = self.index.files_with(vocabulary.SHARES_IMPORTS) if unit.language.hidden_scope else []
        nearest = max((shared_depth(unit.path, file.path) for file in files), default=0)
        units = (self.index.unit(file) for file in files if shared_depth(unit.path, file.path) == nearest)
        return tuple(each for each in units if each.family == unit.family)

    def module(self, unit: Unit, scope: int, spelled: str) -> Values:
        language = unit.language
        if not language.find_module:
            return (Value(Kind.NAMESPACE),)
        importer = unit.path
        around = unit.around(scope)
        while around and around.symbol.kind != "namespace":
            around = around.parent
        if around and not language.super_names:  # Rust, within a module written inline
            inline = unit.outline.qualified_name(around.symbol).replace(".", "/")
            spelled = "self" if spelled == "super" else spelled.replace("./", f"./{inline}/")

        def find() -> Values:
            assert language.find_module
            name = language.find_module(spelled, importer, self.index.layout)
            kind = Kind.NAMESPACE if language.folder_packages else Kind.MODULE
            return FOREIGN if name is None else (Value(kind, name=name),)

        return self.memo.answer(find, key=(MODULE, importer, spelled))

    def in_module(self, asker: Unit, module: str, name: str, use: Use) -> Values | None:
        language, layout = asker.language, self.index.layout
        if name == "super" and not language.super_names:
            return (Value(Kind.MODULE, name=module.rpartition("/")[0]),)
        path = layout.file_of(module, language.module_files)
        found = None
        if path and (unit := self.index.unit_at(path)):
            found = self.in_scope(unit, 0, name, use)
            if found is None and name != "default" and "default" in unit.scopes[0].names:  # `module.exports = object`
                exported = self.in_scope(unit, 0, "default", Use.VALUE) or ()
                found = merged(self.resolver.member(unit, value, name, use) or () for value in exported) or None
        if not found and language.submodules:
            inner = join(module, name)
            if inner in layout.folders or layout.file_of(inner, language.module_files):
                return (Value(Kind.MODULE, name=inner),)
        return found

    def with_defaults(self, asker: Unit, values: Values) -> Values:
        """A module that is called or extended stands for its default export, as after `module.exports = thing`."""
        if not asker.language.names_closures:
            return values
        return merged(
            self.in_module(asker, value.name, "default", Use.CALL) or () if value.kind is Kind.MODULE else (value,)
            for value in values
        )

    def in_scope(self, unit: Unit, scope: int, name: str, use: Use) -> Values | None:
        """A member of a file, or of a module written inside one."""
        if bindings := self._visible(unit, unit.scopes[scope].names.get(name, []), 0, use):
            return self.values_of(unit, bindings, name, use)
        return self._through_wildcards(unit, scope, name, use) if unit.scopes[scope].wildcards else None

    def in_namespace(self, asker: Unit, namespace: str, name: str, use: Use) -> Values | None:
        items = [
            item
            for item, container, kind in self.resolver.named(name)
            if container == namespace and kind not in ("namespace", "extension", "heading")
        ]
        if items and (found := self._nearest(asker, items, name, use)) is not None:
            return found
        inner = f"{namespace}.{name}" if namespace else name
        if use is not Use.CALL and self.memo.answer(lambda: (self.index.has_namespace(inner),), key=inner) == (True,):
            return (Value(Kind.NAMESPACE, name=inner),)
        return None

    def _nearest(self, asker: Unit, items: list[int], name: str, use: Use) -> Values | None:
        """Of rival definitions, as in two programs of one repository, those nearest to the file that asks."""
        found = [definition for definition in map(self.index.definition, items) if _can_see(asker, definition)]
        if use is Use.TYPE:
            found = [definition for definition in found if not definition.is_callable]
        if not found:
            return None
        depths = [shared_depth(asker.path, definition.unit.path) for definition in found]
        if not (asker.language.overloads and found[0].is_callable):
            found = [definition for definition, depth in zip(found, depths, strict=True) if depth == max(depths)]
        return merged(self.defined(definition, use) for definition in found)

    def defined(self, definition: Definition, use: Use) -> Values:
        unit, symbol = definition.unit, definition.symbol
        if symbol.kind == "variable":
            return self.values_of(unit, unit.scopes[symbol.outer].names[symbol.name][:1], symbol.name, use)
        return (Value(Kind.DEFINITION, definition),)


def _is_reused(unit: Unit, scope: int, name: str) -> bool:
    """Whether a name such as `cls` is an ordinary variable here: bound, but not as a method's first parameter."""
    while scope >= 0 and name not in unit.scopes[scope].names:
        scope = unit.scopes[scope].parent
    if scope < 0 or not unit.language.dynamic:
        return False
    function = unit.around(scope)
    is_method = function is not None and function.is_member and function.symbol.scope == scope
    return not is_method or next(iter(unit.scopes[scope].names)) != name


def _can_see(asker: Unit, definition: Definition) -> bool:
    unit = definition.unit
    if unit is asker:
        return True
    private = unit.language.file_private
    is_private = private and not unit.path.endswith(HEADERS) and re.search(private, definition.symbol.signature)
    return unit.family == asker.family and not is_private
