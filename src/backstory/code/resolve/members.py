"""What `holder.name` means, where the holder is a module, a namespace, a class or an instance."""

import re

from backstory.code.index.units import Definition, Unit
from backstory.code.languages import HEADERS
from backstory.code.languages.layout import join, shared_depth
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.declarations import Declarations, visible
from backstory.code.resolve.values import (
    FOREIGN,
    NO_VALUES,
    Kind,
    Use,
    Value,
    Values,
    library_instance,
    merged,
    specialised,
)
from backstory.code.syntax.facts import DEFAULT_EXPORT, RETURNED
from backstory.code.syntax.typenames import TUPLE

# Members that lead back to what holds them, for our purposes.
_SELF_MEMBERS = frozenset({"__class__", "class", "this", "Companion", "prototype", "Value"})
_PARTS = {"0": 0, "1": 1, "2": 2, "first": 0, "second": 1}  # of a tuple or a pair


class Members:
    """Throughout, `asker` is the file in which the name is written, and None means that there is no such member."""

    def __init__(self, context: Context, declarations: Declarations, classes: Classes) -> None:
        self._context = context
        self._index = context.index
        self._declarations = declarations
        self._classes = classes

    def of_any(self, asker: Unit, holders: Values, name: str, use: Use) -> Values:
        """What `holder.name` gives for any of these holders, with properties read and type parameters filled in."""
        found = []
        for holder in holders:
            values = self.of(asker, holder, name, use) or ()
            if use is Use.VALUE and holder.kind in (Kind.INSTANCE, Kind.SUPER):
                values = specialised(merged(map(self._declarations.read, values)), holder)
            found.append(values)
        return found[0] if len(found) == 1 else merged(found)

    def of(self, asker: Unit, holder: Value, name: str, use: Use) -> Values | None:
        """One holder's member, as it is declared."""
        if holder.kind in (Kind.FOREIGN, Kind.UNKNOWN):
            return (holder,)
        if holder.kind is Kind.MODULE:
            return self._in_module(asker, holder.name, name, use)
        if holder.kind is Kind.NAMESPACE:
            found = self.in_namespace(asker, holder.name, name, use)
            return FOREIGN if found is None else found
        target = holder.target
        if target is None:
            if holder.name in (TUPLE, "pair", "Pair") and name in _PARTS and use is Use.VALUE:
                return merged(holder.arguments[_PARTS[name] :][:1])
            return library_instance("int") if name == "length" and use is Use.VALUE else None
        if target.symbol.kind == "namespace":
            if target.unit.language.find_module:
                return self._in_scope(target.unit, target.symbol.scope, name, use)
            return self.in_namespace(asker, target.full_name, name, use)
        if target.symbol.kind == "alias":
            return self._of_alias(asker, target, name, use)
        return self._of_class(holder, target, name, use)

    def _of_alias(self, asker: Unit, alias: Definition, name: str, use: Use) -> Values | None:
        aliased = self._context.instance(alias.unit, alias.symbol.outer, alias.symbol.type)
        question = ("alias member", alias, name, use)
        return self._context.remember(question, lambda: self.of_any(asker, aliased, name, use), NO_VALUES) or None

    def _of_class(self, holder: Value, cls: Definition, name: str, use: Use) -> Values | None:
        if holder.kind is Kind.INSTANCE and RETURNED + name in cls.own_names:  # of an object that a function returns
            return self._declarations.values_of(cls.unit, cls.own_names[RETURNED + name], name, use)
        found = self._classes.member(cls, name, use, inherited_only=holder.kind is Kind.SUPER)
        if found is not None:
            return found
        calls_the_class = name == "new" and holder.kind is Kind.DEFINITION and cls.unit.language.dynamic  # as in Ruby
        return (holder,) if calls_the_class or name in _SELF_MEMBERS else None

    def imported_module(self, unit: Unit, scope: int, spelled: str) -> Values:
        """The module that an import spells. In a language without modules, it is the global namespace."""
        language = unit.language
        find_module = language.find_module
        if not find_module:
            return (Value(Kind.NAMESPACE),)
        if language.module_tree:
            spelled = _from_inline_module(unit, scope, spelled)

        def find() -> Values:
            name = find_module(spelled, unit.path, self._index.layout)
            if name is None:
                return FOREIGN
            return (Value(Kind.NAMESPACE if language.folder_packages else Kind.MODULE, name=name),)

        return self._context.remember(("module", unit, spelled), find, ())

    def _in_module(self, asker: Unit, module: str, name: str, use: Use) -> Values | None:
        language, layout = asker.language, self._index.layout
        if name == "super" and language.module_tree:
            return (Value(Kind.MODULE, name=module.rpartition("/")[0]),)
        path = layout.file_of(module, language.module_files)
        unit = self._index.unit_at(path) if path else None
        found = self._exported(unit, name, use) if unit else None
        if not found and language.submodules:
            inner = join(module, name)
            if inner in layout.folders or layout.file_of(inner, language.module_files):
                return (Value(Kind.MODULE, name=inner),)
        return found

    def _exported(self, unit: Unit, name: str, use: Use) -> Values | None:
        """A name at the top of a file, or else a member of its default export, as after `module.exports = object`."""
        found = self._in_scope(unit, 0, name, use)
        if found is not None or name == DEFAULT_EXPORT or DEFAULT_EXPORT not in unit.scopes[0].names:
            return found
        exported = self._in_scope(unit, 0, DEFAULT_EXPORT, Use.VALUE) or ()
        return merged(self.of(unit, value, name, use) or () for value in exported) or None

    def with_defaults(self, asker: Unit, values: Values) -> Values:
        """The values with each module replaced by its default export, for which it stands when called or extended."""
        if not asker.language.default_exports:
            return values
        found: list[Values] = []
        for value in values:
            if value.kind is Kind.MODULE:
                found.append(self._in_module(asker, value.name, DEFAULT_EXPORT, Use.CALL) or ())
            else:
                found.append((value,))
        return merged(found)

    def _in_scope(self, unit: Unit, scope: int, name: str, use: Use) -> Values | None:
        """A member of a file, or of a module written inside one."""
        bindings = visible(unit, unit.scopes[scope].names.get(name, []), 0, use)
        if bindings:
            return self._declarations.values_of(unit, bindings, name, use)
        return self.through_wildcards(unit, scope, name, use)

    def through_wildcards(self, unit: Unit, scope: int, name: str, use: Use) -> Values | None:
        """A name that one of a scope's wildcard imports brings in."""
        wildcards = unit.scopes[scope].wildcards
        if not wildcards:
            return None

        def sources() -> Values:
            return merged(self._context.evaluate(unit, scope, 0, path) for path in wildcards)

        def search() -> Values | None:
            for source in self._context.remember(("wildcards", unit, scope), sources, NO_VALUES):
                found = self.of(unit, source, name, use)
                if found and found != FOREIGN:
                    return found
            return None

        return self._context.remember(("wildcard member", unit, scope, name, use), search, None)

    def in_namespace(self, asker: Unit, namespace: str, name: str, use: Use) -> Values | None:
        """A member of a namespace, in whichever file it is defined. The global namespace is ""."""
        items = [
            item
            for item, container, kind in self._index.symbols_named(name)
            if container == namespace and kind not in ("namespace", "extension", "heading")
        ]
        found = self.nearest(asker, items, use)
        if found is not None:
            return found
        inner = f"{namespace}.{name}" if namespace else name
        if use is not Use.CALL and self._index.has_namespace(inner):
            return (Value(Kind.NAMESPACE, name=inner),)
        return None

    def nearest(self, asker: Unit, items: list[int], use: Use) -> Values | None:
        """Of rival definitions, as in two programs of one repository, those nearest to the file that asks."""
        found = [definition for definition in map(self._index.definition, items) if can_see(asker, definition)]
        if use is Use.TYPE:
            found = [definition for definition in found if not definition.is_callable]
        if not found:
            return None
        are_overloads = asker.language.overloads and found[0].is_callable
        if not are_overloads:
            deepest = max(shared_depth(asker.path, each.unit.path) for each in found)
            found = [each for each in found if shared_depth(asker.path, each.unit.path) == deepest]
        return merged(self._declarations.defined(definition, use) for definition in found)


def _from_inline_module(unit: Unit, scope: int, spelled: str) -> str:
    """An import that is written inside `mod name { ... }`, as the file itself would spell it."""
    around = unit.around(scope)
    while around and around.symbol.kind != "namespace":
        around = around.parent
    if around is None:
        return spelled
    if spelled == "super":
        return "self"
    inline = unit.outline.qualified_name(around.symbol).replace(".", "/")
    return spelled.replace("./", f"./{inline}/")


def can_see(asker: Unit, definition: Definition) -> bool:
    """Whether a definition is of a file's family, and is not private to another file."""
    unit = definition.unit
    if unit is asker:
        return True
    if unit.family != asker.family:
        return False
    private = unit.language.file_private
    if not private or unit.path.endswith(HEADERS):
        return True
    return not re.search(private, definition.symbol.signature)
