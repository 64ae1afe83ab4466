"""What one file says, before any name in it is resolved."""

from typing import Literal

from msgspec import Struct, field

# An expression is a head and then steps: `self.items[0].name` is ("self", "items", ELEMENT, "name").
# It is empty when nothing useful can be said about it.
Expression = tuple[str, ...]

# A head is a name, or starts with one of these.
TYPED = ":"  # an instance of the type whose source text follows
RESULT = "("  # the result of the call that ends at the byte that follows
MODULE = "<"  # the module that follows, as an import spells it; alone, the global namespace
PASSED = "="  # what an unnamed function is called with; see `expressions.passed_to`
GENERIC = "'"  # a type parameter; the text of its bound is the one step
# A step is a member's name, or one of these.
ELEMENT = "[]"
UNWRAP = "?"  # what an optional, a result or a future holds
LISTED = "[*]"  # a list of its elements
PAIRS = "{}"  # a list of each element with its key or number
VALUES = "[v]"  # a list of its elements, or of a map's values
ENTRIES = "[=]"  # a list of a map's keys with their values; any other collection stays as it is
RECORDS = "[+]"  # a list of a class's instances, as a query gives; a list stays as it is
ARITHMETIC = "+"
POSITION = ","  # of a tuple, followed by a number
STEPS = frozenset({ELEMENT, UNWRAP, LISTED, PAIRS, VALUES, ENTRIES, RECORDS, ARITHMETIC})

# Places in a PASSED head: the last argument of a call, and what `this` is inside that argument.
LAST, RECEIVER = -1, -1

# Before a name in a function's scope, this makes it a member of the object literal that the function returns.
RETURNED = "."
# The name that a file's default export is bound to.
DEFAULT_EXPORT = "default"

INLINE_HANDLER: Expression = ("",)  # the callee of a route whose handler has no name

Alias = tuple[str, int, int]  # a name, its scope, and which of its bindings there

# How a name is written: called; where a function may be handed on as a value; or where only a property would run.
Form = Literal["call", "reference", "read"]

CALLABLE_KINDS = frozenset({"function", "method", "constructor", "macro"})
CLASS_KINDS = frozenset({"class", "interface", "object"})
# An extension adds members to a type that is defined elsewhere, as Rust's `impl` does.
MEMBER_HOLDERS = CLASS_KINDS | {"extension"}


class Symbol(Struct, array_like=True, gc=False):
    name: str
    kind: str
    line: int  # of the name
    start: int  # the first and last lines, decorators included
    end: int
    signature: str = ""
    parent: int = -1  # its index among the file's symbols
    outer: int = 0  # the scope that holds it
    scope: int = 0  # the scope that it opens, or `outer` again
    owner: str = ""  # the type that a method written outside its class belongs to
    type: str = ""  # the declared result, or what an alias stands for
    bases: tuple[Expression, ...] = ()
    generics: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()  # their declared types, in languages with overloads
    required: int = 0
    variadic: bool = False
    decorators: tuple[str, ...] = ()
    returns: tuple["Binding", ...] = ()
    route: str = ""  # `GET /users`, if a decorator makes it a web handler
    router: Expression = ()  # whose decorator that is
    is_getter: bool = False  # its syntax makes it a property, which runs when it is named
    is_static: bool = False  # it is the class's own, where an instance may have another method of the same name


class Binding(Struct, array_like=True, gc=False):
    """One meaning of a name."""

    value: Expression
    scope: int  # where the value is written
    at: int  # the byte from which it holds; 0 if it holds throughout its scope
    symbol: int = -1

    @property
    def is_generic(self) -> bool:
        """Whether the name is a type parameter."""
        return self.value[:1] == (GENERIC,)


class Scope(Struct, array_like=True, gc=False):
    parent: int
    symbol: int  # the innermost symbol around it
    names: dict[str, list[Binding]] = {}
    wildcards: tuple[Expression, ...] = ()  # whose members are all imported


class Call(Struct, array_like=True, gc=False):
    callee: Expression
    line: int
    scope: int
    end: int  # the byte, which identifies the call; negated in a registration or reference, which has no result
    arguments: tuple[Expression, ...] = ()  # of a registration, its router
    labels: tuple[str, ...] = ()  # of the arguments that have one
    route: str = ""  # set when this is no call, but the callee's registration as a web handler
    form: Form = "call"


class Outline(Struct, array_like=True, gc=False):
    """A file's symbols, in the order of the text."""

    language: str
    package: str = ""
    symbols: list[Symbol] = []
    shares_imports: bool = False  # its wildcard imports hold for its whole project

    def qualified_name(self, symbol: Symbol) -> str:
        """A symbol's dotted name, such as `Class.method`, without the package."""
        name = f"{symbol.owner}.{symbol.name}" if symbol.owner else symbol.name
        if symbol.parent < 0 or symbol.kind == "heading":
            return name
        return f"{self.qualified_name(self.symbols[symbol.parent])}.{name}"

    def container(self, symbol: Symbol) -> str:
        """The dotted name of what holds a symbol, package included."""
        around = self.qualified_name(self.symbols[symbol.parent]) if symbol.parent >= 0 else ""
        return ".".join(filter(None, (self.package, around, symbol.owner)))

    def index_at(self, line: int) -> int:
        """The symbol named on this line, else the innermost one around it, else -1."""
        found = -1
        for index, symbol in enumerate(self.symbols):
            if symbol.start <= line <= symbol.end:
                if symbol.line == line and symbol.kind in CALLABLE_KINDS:
                    return index
                found = index
        return found


class Facts(Struct):
    outline: Outline
    scopes: list[Scope] = field(default_factory=lambda: [Scope(-1, -1)])  # the first is the file's own
    calls: list[Call] = []
    problem: str = ""  # why some symbols may be missing

    def aliases(self) -> dict[str, list[Alias]]:
        """The names that are bound to another name, by that other. A whole module counts as its default export."""
        found: dict[str, list[Alias]] = {}
        for number, scope in enumerate(self.scopes):
            for name, bindings in scope.names.items():
                for place, binding in enumerate(bindings):
                    last = binding.value[-1] if binding.value else name
                    if last.startswith(MODULE):
                        found.setdefault(DEFAULT_EXPORT, []).append((name, number, place))
                    elif last != name and last.isidentifier():
                        found.setdefault(last, []).append((name, number, place))
        return found
