"""Methods that are added to a type from outside: extension functions, and Rust's traits for a library's types."""

from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.classes import Classes
from backstory.code.resolve.context import Context
from backstory.code.resolve.members import can_see
from backstory.code.resolve.values import Kind, Use, Value, Values, targets_of
from backstory.code.syntax.facts import CALLABLE_KINDS, MODULE, TYPED, Call
from backstory.code.syntax.typenames import parse_type
from backstory.core.terms import parts

_MAX_NAMESAKES = 40


class Extensions:
    def __init__(self, context: Context, classes: Classes) -> None:
        self._context = context
        self._index = context.index
        self._classes = classes

    def called(self, unit: Unit, call: Call, receivers: Values) -> Values:
        """The extensions that a call means, once no member of its receivers has been found."""
        name = call.callee[-1]
        items = [item for item, _, kind in self._index.symbols_named(name) if kind in CALLABLE_KINDS]
        types = {ancestor.name for value in receivers for ancestor in self._classes.lineage(value) if ancestor.name}
        found = self._of_types(unit, name, types)
        if not found and unit.language.extensions and 0 < len(items) <= _MAX_NAMESAKES:
            found = self._in_sight(unit, call, receivers, [self._index.definition(item) for item in items])
        return tuple(Value(Kind.DEFINITION, function) for function in found)

    def _of_types(self, unit: Unit, name: str, types: set[str]) -> list[Definition]:
        """The functions of this name that extend one of these library types, such as `fun String.slug()`."""
        found = []
        for item, container, _ in self._index.symbols_named(name):
            if container.partition("<")[0].rpartition(".")[2] not in types:
                continue
            function = self._index.definition(item)
            owner = self._classes.enclosing(function)
            if can_see(unit, function) and (owner is None or not owner.is_class):
                found.append(function)
        return found

    def _in_sight(self, unit: Unit, call: Call, receivers: Values, namesakes: list[Definition]) -> list[Definition]:
        """The extension that is imported here, where the receiver's type, or what it extends, is not known.

        The receiver might have a member of that name instead. So no class of the repository may have such a method,
        and the name must have several words, be imported itself, or extend every type.
        """
        name = call.callee[-1]
        namesakes = [each for each in namesakes if can_see(unit, each)]
        if len(parts(name)) < 2 and name not in unit.scopes[0].names and not all(map(_extends_anything, namesakes)):
            return []
        is_unknown = not receivers or any(each.kind is not Kind.INSTANCE for each in receivers)
        if is_unknown and any(each.is_member and not self._is_extension(each) for each in namesakes):
            return []
        found = [each for each in namesakes if self._is_extension(each) and self._is_imported(unit, call, each)]
        if not is_unknown:  # then it is none of the repository's classes that these extend
            found = [each for each in found if not self._extends_our_class(each)]
        declared = [each for each in found if each.parent and each.parent.symbol.kind == "interface"]
        if len(declared) == 1:  # which of a trait's implementations runs is not known
            implementations = [each for each in found if each not in declared]
            return implementations if len(implementations) == 1 else declared
        owners = {parse_type(each.symbol.owner).path for each in found}
        return found if len(owners) == 1 and not declared else []

    def _is_extension(self, function: Definition) -> bool:
        return bool(function.symbol.owner or (function.unit.language.module_tree and self.trait_of(function)))

    def _extends_our_class(self, function: Definition) -> bool:
        owner = self._classes.enclosing(function)
        return owner is not None and owner.is_class and owner is not function.parent

    def trait_of(self, method: Definition) -> Definition | None:
        """The interface that declares a method, or whose implementation holds it, as in `impl Trait for Type`."""
        holder = method.parent
        if holder is None or holder.symbol.kind == "interface":
            return holder
        if holder.symbol.kind != "extension" or not holder.symbol.bases:
            return None
        spelled = holder.symbol.bases[0][0].removeprefix(TYPED)
        traits = targets_of(self._context.instance(holder.unit, holder.symbol.outer, spelled))
        return next((trait for trait in traits if trait.symbol.kind == "interface"), None)

    def _is_imported(self, unit: Unit, call: Call, function: Definition) -> bool:
        """Whether a call sees an extension: its trait or class is in scope, or it is of this package or imported."""
        holder = self.trait_of(function) or function.parent
        package, name, top = function.unit.outline.package, function.symbol.name, unit.scopes[0]
        path = (MODULE, *filter(None, package.split(".")))
        if holder:
            sees_package = path in top.wildcards or f"{unit.outline.package}.".startswith(f"{package}.")
            if package and sees_package and unit.language.outer_namespaces:
                return True  # in C#, even where another class hides the holder's name
            meanings = self._context.evaluate(unit, call.scope, 0, (holder.symbol.name,), Use.TYPE)
            return holder in targets_of(meanings)
        imports = [binding.value for binding in top.names.get(name, ()) if binding.value[:1] == (MODULE,)]
        if imports:
            return (*path, name) in imports
        return package == unit.outline.package or path in top.wildcards


def _extends_anything(function: Definition) -> bool:
    """Whether a function's receiver is a type parameter, its own or that of the block around it."""
    symbol = function.symbol
    around = function.unit.scopes[symbol.outer].names.get(symbol.owner, [])
    return symbol.owner in symbol.generics or any(binding.is_generic for binding in around)
