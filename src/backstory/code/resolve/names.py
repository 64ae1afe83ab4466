"""What a bare name means at a place: it is looked for in each scope outwards, and then in the global namespace."""

from collections.abc import Iterator

from backstory.code.index import vocabulary
from backstory.code.index.units import Definition, Unit
from backstory.code.languages.layout import shared_depth
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.declarations import Declarations, visible
from backstory.code.resolve.members import Members
from backstory.code.resolve.values import FOREIGN, Kind, Use, Value, Values, instance_of, itself, merged
from backstory.code.syntax.facts import MEMBER_HOLDERS, Binding


class Names:
    def __init__(self, context: Context, declarations: Declarations, classes: Classes, members: Members) -> None:
        self._context = context
        self._index = context.index
        self._declarations = declarations
        self._classes = classes
        self._members = members

    def look_up(self, unit: Unit, scope: int, at: int, name: str, use: Use) -> Values | None:
        """What a name means at a place; None if nothing in the repository binds it there."""
        language = unit.language
        if (name in language.self_names or name in language.super_names) and not _is_reused(unit, scope, name):
            owner = self._classes.enclosing(_holder_of_self(unit.around(scope)))
            kind = Kind.SUPER if name in language.super_names else Kind.INSTANCE
            return (Value(kind, owner),) if owner else ()
        start = scope
        while scope >= 0:
            opener = unit.opener(scope)
            found = self._on_self(opener, at, name, use) if opener and language.implicit_self else None
            if found is None and name in unit.scopes[scope].names:
                bindings = _bindings_in(unit, scope, at, name, use, is_innermost=scope == start)
                found = self._bound(unit, bindings, name, use)
            if found is None:
                found = self._from_outside(unit, scope, opener, name, use)
            if found is not None:
                return found
            if opener:
                at = 0  # a function may run after anything around it has been bound
            scope = unit.scopes[scope].parent
        return self._global(unit, name, use)

    def unbound(self, unit: Unit, name: str) -> Values:
        """What a name is that nothing binds: the language's or a library's, unless its binding may be out of sight."""
        if not unit.language.hidden_scope or name == "std":
            return FOREIGN
        if name in unit.language.library_names:
            return FOREIGN
        is_unknown_class = name[0].isupper() and not self._index.symbols_named(name)
        return FOREIGN if is_unknown_class else ()

    def _on_self(self, opener: Definition, at: int, name: str, use: Use) -> Values | None:
        """A name as a member of the class that `opener` is, or that it is a method of while written outside it."""
        if opener.symbol.kind not in MEMBER_HOLDERS:
            if not opener.symbol.owner:
                return None
            if visible(opener.unit, opener.own_names.get(name, []), at, use):
                return None  # the method's own variable hides the member
        owner = self._classes.enclosing(opener)
        if owner is None or (use is Use.TYPE and name == owner.symbol.name):
            return None
        found = self._classes.member(owner, name, use)
        if found is None and name == "new" and opener.unit.language.dynamic:  # Ruby's, in a method of the class itself
            return itself(owner) if use is Use.CALL else instance_of(owner)
        return found

    def _bound(self, unit: Unit, bindings: list[Binding], name: str, use: Use) -> Values | None:
        """What these bindings give, with any overloads from the other files of a function's namespace."""
        if not bindings:
            return None
        found = self._declarations.values_of(unit, bindings, name, use)
        if not found:
            only_repeats = all(binding.value == (name,) and not binding.at for binding in bindings)  # `use name;`
            return None if only_repeats else found
        first = found[0].target
        overloads_span_files = unit.language.overloads and not unit.language.find_module
        if use is Use.CALL and overloads_span_files and first and first.is_callable and not first.is_member:
            return merged([found, self._members.in_namespace(unit, first.container, name, use) or ()])
        return found

    def _from_outside(self, unit: Unit, scope: int, opener: Definition | None, name: str, use: Use) -> Values | None:
        """A name from the other files of a scope's namespace, or from its wildcard imports."""
        if not unit.language.find_module or unit.language.folder_packages:
            for namespace in _namespaces_opened(unit, scope, opener):
                found = self._members.in_namespace(unit, namespace, name, use)
                if found is not None:
                    return found
        return self._members.through_wildcards(unit, scope, name, use)

    def _global(self, unit: Unit, name: str, use: Use) -> Values | None:
        """A name that needs no import."""
        language = unit.language
        if not language.find_module:
            found = self._members.in_namespace(unit, "", name, use)
            sharers: list[Unit] = self._context.remember(("sharers", unit), lambda: self._import_sharers(unit), [])
            for sharer in sharers:
                if found is None:
                    found = self._members.through_wildcards(sharer, 0, name, use)
            return found
        if name.endswith("!"):  # Rust's macros are seen throughout their crate
            return self._members.nearest(unit, [item for item, _, _ in self._index.symbols_named(name)], use)
        if language.import_path((name,)) == (name,):  # a path may start with another crate's name
            found = self._members.imported_module(unit, 0, name)
            return None if found == FOREIGN else found
        return None

    def _import_sharers(self, unit: Unit) -> list[Unit]:
        """The files whose imports hold here too, as C#'s `global using` does. The nearest are of the same project."""
        if not unit.language.hidden_scope:
            return []
        files = self._index.files_with(vocabulary.SHARES_IMPORTS)
        nearest = max((shared_depth(unit.path, file.path) for file in files), default=0)
        units = (self._index.unit(file) for file in files if shared_depth(unit.path, file.path) == nearest)
        return [each for each in units if each.family == unit.family]


def _bindings_in(unit: Unit, scope: int, at: int, name: str, use: Use, *, is_innermost: bool) -> list[Binding]:
    """Which of a scope's bindings of a name count, for a use in that scope or in one inside it."""
    every = unit.scopes[scope].names[name]
    bindings = visible(unit, every, at, use)
    opener = unit.opener(scope)
    if opener and opener.symbol.kind in MEMBER_HOLDERS:
        if is_innermost:
            return bindings
        return [binding for binding in bindings if binding.is_generic]  # a class's body is no scope for its methods
    if not bindings and (scope != 0 or unit.language.is_component) and unit.language.dynamic:
        return every  # a variable is local to all of its scope, as in `[x.y() for x in z]`
    return bindings


def _namespaces_opened(unit: Unit, scope: int, opener: Definition | None) -> Iterator[str]:
    """The namespaces whose names come into sight on entering a scope, innermost first."""
    sees_outwards = unit.language.outer_namespaces
    namespace = unit.outline.package if scope == 0 else ""
    if opener:
        enters_class = opener.is_class or opener.symbol.owner
        if opener.symbol.kind == "namespace" or (sees_outwards and enters_class):
            namespace = opener.full_name
    while namespace:
        yield namespace
        namespace = namespace.rpartition(".")[0] if sees_outwards else ""


def _is_reused(unit: Unit, scope: int, name: str) -> bool:
    """Whether a name such as `cls` is an ordinary variable here: bound, but not as a method's first parameter."""
    if not unit.language.dynamic:
        return False
    while scope >= 0 and name not in unit.scopes[scope].names:
        scope = unit.scopes[scope].parent
    if scope < 0:
        return False
    function = unit.opener(scope)
    if function is None or not function.is_member:
        return True
    first_parameter = next(iter(function.own_names))
    return name != first_parameter


def _holder_of_self(around: Definition | None) -> Definition | None:
    """Where to look for `this` from. An arrow function in a JavaScript object has the one around the object."""
    parent = around.parent if around else None
    if around and parent and around.unit.language.prototypes and parent.symbol.kind == "object":
        return parent.parent if around.symbol.signature.endswith("=>") else around
    return around
