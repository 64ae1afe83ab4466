"""One pass over a language's query matches, which gives a file's symbols, scopes and calls.

Every pattern has one capture that says what it found; `docs/code.md` lists them with their companions.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import chain
from operator import itemgetter

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import Reader, split_path
from backstory.code.syntax.facts import (
    CALLABLE_KINDS,
    DEFAULT_EXPORT,
    ELEMENT,
    ENTRIES,
    GENERIC,
    MEMBER_HOLDERS,
    MODULE,
    POSITION,
    RECEIVER,
    RETURNED,
    TYPED,
    Binding,
    Call,
    Expression,
    Facts,
    Form,
    Outline,
    Scope,
    Symbol,
)
from backstory.code.syntax.imports import WILDCARD, imported_paths
from backstory.code.syntax.markdown import markdown_outline
from backstory.code.syntax.mounts import MOUNTERS, mounts
from backstory.code.syntax.parsing import Captures, has_lost_its_way, is_too_deep, matches, parse, parse_pieces
from backstory.code.syntax.rails import drawn_routes
from backstory.code.syntax.routes import REGISTRARS, add_decorated_route, registration

_KINDS = ("function", "constructor", "macro", "class", "interface", "object", "extension", "namespace", "alias")
_INFERRED_TYPES = ("var", "auto", "Final", "ClassVar", "TypeAlias")
# How the value of a binding follows from the node with each capture.
_VALUE_STEPS: dict[str, Expression] = {"value": (), "each": (ELEMENT,), "entries": (ENTRIES, ELEMENT)}
_MAX_NESTED_SYMBOLS = 100
_MAX_SIGNATURE_LEAD = 40  # bytes before a definition on its line, such as `export default`
_TOO_DEEP, _SYNTAX_ERRORS = "nested too deeply", "syntax errors"
_LABEL = re.compile(rb"(\w+) ?[:=](?![:=>])")


def extract(text: str, language: Language) -> Facts:
    """The facts of one text. If it cannot be read, they are empty and say why."""
    if not language.grammar:
        return Facts(markdown_outline(text))
    source = text.encode("utf-8", "replace") + b"\n"  # some grammars need a last line to be ended
    prepared = language.prepare(source) if language.prepare else source
    root = parse(prepared, language)
    if root is None:
        return Facts(Outline(language.name), problem="too costly to parse")
    if is_too_deep(root):
        return Facts(Outline(language.name), problem=_TOO_DEEP)
    facts = _Extraction(source, language).run([root])
    if has_lost_its_way(root):
        in_pieces = _Extraction(source, language).run(parse_pieces(prepared, language))
        if len(in_pieces.outline.symbols) > len(facts.outline.symbols):
            facts = in_pieces
            facts.problem = _SYNTAX_ERRORS
    return facts


class _Extraction:
    """The state of one pass. Each public method handles one kind of match, as `_HANDLERS` lists."""

    def __init__(self, source: bytes, language: Language) -> None:
        self.language, self.source = language, source
        self.reader = Reader(source, language.expressions)
        self.text, self.read = self.reader.text, self.reader.read
        self.outline = Outline(language.name)
        self.facts = Facts(self.outline)
        self.symbols, self.scopes, self.calls = self.outline.symbols, self.facts.scopes, self.facts.calls
        self.scope = 0  # the current one
        self.scope_ends = [len(source) + 1]  # the byte where each open scope ends, innermost last
        self.name_starts: dict[int, int] = {}  # the byte where each symbol's name starts, to the symbol's index
        self.decorators: list[Node] = []
        self.closures: dict[int, Node] = {}  # by their scopes
        self.wrapped: set[int] = set()  # where the closures start that are named, as in `f = debounce(() => {})`
        self.returned_functions: dict[int, int] = {}  # where each starts, to the scope of the function that returns it
        self.name_ends: set[int] = set()  # of the names that a call, reference or assignment already accounts for

    def run(self, roots: list[Node]) -> Facts:
        """The facts of a file's tree, or of the trees of its pieces."""
        roles: dict[int, str] = {}
        events = []
        for pattern, captures in chain.from_iterable(matches(root, self.language) for root in roots):
            if pattern not in roles:
                roles[pattern] = next(key for key in captures if key in _HANDLERS)
            role = roles[pattern]
            node = captures[role][0]
            events.append((node.start_byte, -node.end_byte, pattern, role, node, captures))
        events.sort(key=itemgetter(0, 1, 2))  # outer nodes before inner ones, and then earlier patterns first
        for start, _, _, role, node, captures in events:
            while start >= self.scope_ends[-1]:
                self.scope_ends.pop()
                self.scope = self.scopes[self.scope].parent
            try:
                _HANDLERS[role](self, node, captures)
            except RecursionError:  # which costs this match alone
                self.facts.problem = _TOO_DEEP
        self._attach_decorators()
        if not self.facts.problem and any(root.has_error for root in roots):
            self.facts.problem = _SYNTAX_ERRORS
        return self.facts

    def _captured(self, captures: Captures, key: str) -> str:
        return self.text(captures[key][0]) if key in captures else ""

    def _type(self, node: Node, captures: Captures) -> str:
        """The type that a declaration has, as it is spelled."""
        spelled, declared_type = self._captured(captures, "type"), self.language.declared_type
        return declared_type(node, spelled, self.reader) if declared_type else spelled

    def _opener(self) -> Symbol | None:
        """The symbol whose own scope is the current one."""
        index = self.scopes[self.scope].symbol
        return self.symbols[index] if index >= 0 and self.symbols[index].scope == self.scope else None

    def _bind(self, name: str, binding: Binding, scope: int | None = None) -> None:
        self.scopes[self.scope if scope is None else scope].names.setdefault(name, []).append(binding)

    def _add_symbol(self, kind: str, name: str, named: Node, node: Node, signature_end: int) -> Symbol:
        newline = self.source.rfind(b"\n", max(0, node.start_byte - _MAX_SIGNATURE_LEAD), node.start_byte)
        signature_start = newline + 1 if newline >= 0 or node.start_byte <= _MAX_SIGNATURE_LEAD else node.start_byte
        last_row, last_column = node.end_point
        symbol = Symbol(
            name,
            kind,
            line=named.start_point[0] + 1,
            start=node.start_point[0] + 1,
            end=last_row + 1 if last_column else last_row,
            signature=self.source[signature_start:signature_end].decode("utf-8", "replace").strip(),
            parent=self.scopes[self.scope].symbol,
            outer=self.scope,
            scope=self.scope,
        )
        self.name_starts[named.start_byte] = len(self.symbols)
        self.symbols.append(symbol)
        return symbol

    def _line_end(self, node: Node) -> int:
        newline = self.source.find(b"\n", node.start_byte, node.end_byte)
        return node.end_byte if newline < 0 else newline

    def define(self, node: Node, captures: Captures) -> None:
        """A function, class or other named definition."""
        kind = next(key for key in captures if key in _KINDS)
        named = captures["name"][0]
        if named.start_byte in self.name_starts:
            return  # an earlier, more particular pattern has it
        if len(self.scope_ends) > _MAX_NESTED_SYMBOLS:
            raise RecursionError
        *owners, name = self.language.definition_path(named, self.text(named), kind) or ("",)
        if not name:
            return
        owner = ".".join(owners) or self._captured(captures, "owner")
        if kind == "function":
            kind = self._kind_of_function(name, owner)
        index = len(self.symbols)
        symbol = self._add_symbol(kind, name, named, node, self._signature_end(node, captures, kind))
        symbol.owner, symbol.type = owner, self._type(node, captures)
        symbol.is_getter, symbol.is_static = "getter" in captures, "static" in captures
        if not owner and kind != "extension" and (kind == "method" or "property" not in captures):
            self._bind(name, Binding((), self.scope, 0, index))
        if node.start_byte in self.returned_functions:
            self._bind(RETURNED + name, Binding((), self.scope, 0, index), self.returned_functions[node.start_byte])
        if "wrapped" in captures:
            self.wrapped.add(captures["wrapped"][0].start_byte)
        if kind != "alias":
            self._open(node, index)
            symbol.scope = self.scope

    def _kind_of_function(self, name: str, owner: str) -> str:
        """Whether a function that is defined here is a plain one, a method or a constructor."""
        around = self._opener()
        if owner:
            holder = owner.rpartition(".")[2]
        elif around and around.kind in MEMBER_HOLDERS:
            holder = around.name
        else:
            return "function"
        if name == self.language.constructor or (self.language.overloads and name == holder):
            return "constructor"
        return "method"

    def _signature_end(self, node: Node, captures: Captures, kind: str) -> int:
        body = captures["body"][0] if "body" in captures else node.child_by_field_name("body")
        if body:
            return body.start_byte
        return node.end_byte if kind in CALLABLE_KINDS else self._line_end(node)

    def anonymous(self, node: Node, captures: Captures) -> None:
        """The body of a class without a name."""
        symbol = self._add_symbol("class", "(anonymous)", node, node, node.start_byte)
        symbol.bases = ((TYPED + self._captured(captures, "type"),),)
        del self.name_starts[node.start_byte]
        self._open(node, len(self.symbols) - 1)
        symbol.scope = self.scope

    def _open(self, node: Node, symbol: int) -> None:
        self.scopes.append(Scope(self.scope, symbol))
        self.scope = len(self.scopes) - 1
        self.scope_ends.append(node.end_byte)

    def block(self, node: Node, captures: Captures) -> None:
        if node.end_byte != self.scope_ends[-1]:
            self._open(node, self.scopes[self.scope].symbol)

    def closure(self, node: Node, captures: Captures) -> None:
        """An unnamed function. In `f = () => {}` it is the named one that was just opened."""
        is_named = self.language.names_closures and self._opener() and node.end_byte == self.scope_ends[-1]
        if not is_named and node.start_byte not in self.wrapped:
            self._open(node, self.scopes[self.scope].symbol)
            self.closures[self.scope] = node

    def call(self, node: Node, captures: Captures) -> None:
        named = captures["callee"][0]
        callee = self.read(named)
        if "receiver" in captures:
            callee = (self.read(captures["receiver"][0]) or ("",)) + callee
        if not callee or (self.language.is_basic and named.start_byte in self.name_starts):
            return  # in some grammars the head of a definition is a call
        if "assigned" in captures:  # Ruby's `order.total = 1` runs `total=`
            callee = (*callee[:-1], f"{callee[-1]}=")
        elif named.end_byte in self.name_ends and self.language.calls_without_brackets:
            return
        call = Call(callee, named.end_point[0] + 1, self.scope, node.end_byte)
        self.calls.append(call)
        self.name_ends.add(named.end_byte)
        if self.language.overloads:
            arguments = self.language.arguments(node)
            call.arguments = tuple(map(self.read, arguments))
            if self.language.labels_arguments:
                labels = (_LABEL.match(self.source, argument.start_byte) for argument in arguments)
                call.labels = tuple(label[1].decode() for label in labels if label)
        self._add_routes(call, node)

    def _add_routes(self, call: Call, node: Node) -> None:
        """Record the web routes that a call registers or mounts."""
        name = call.callee[-1]
        if name in REGISTRARS:
            arguments = self.language.arguments(node)
            registered = registration(call, node, arguments, self.reader)
            if registered:
                self.calls.append(registered)
                self.name_ends.update(each.end_byte for each in arguments if self.read(each) == registered.callee)
        if name in MOUNTERS:
            self.calls += mounts(call, node, self.language.arguments(node), self.reader)
        if name == "draw" and b".routes.draw" in self.source[node.start_byte : node.end_byte].partition(b"\n")[0]:
            self.calls += drawn_routes(node, self.scope, self.reader)

    def tokens(self, node: Node, captures: Captures) -> None:
        """The calls in a stretch that the grammar leaves as bare tokens, such as a macro's arguments."""
        for callee, named, arguments in self.language.calls_in_tokens(node, self.reader):
            self.calls.append(Call(callee, named.end_point[0] + 1, self.scope, arguments.end_byte))

    def reference(self, node: Node, captures: Captures) -> None:
        """A name without a call. It is a use of a function or a property if it turns out to mean one."""
        end = node.end_byte
        if end in self.name_ends:
            return
        self.name_ends.add(end)
        path = self.read(captures["callee"][0] if "callee" in captures else node)
        if "receiver" in captures and path:
            path = (self.read(captures["receiver"][0]) or ("",)) + path
        elif "each" in captures:
            path = (*(self.read(captures["each"][0]) or ("",)), ELEMENT, *path)
        if not path or not path[-1].rstrip("?!").isidentifier() or (len(path) == 1 and self._is_local(path[0])):
            return
        form: Form = "read" if "read" in captures else "reference"
        self.calls.append(Call(path, node.end_point[0] + 1, self.scope, -end, form=form))

    def _is_local(self, name: str) -> bool:
        """Whether a name is a parameter or a variable here. Most names that are passed are, and need no record."""
        number = self.scope
        while number > 0:
            scope = self.scopes[number]
            if name in scope.names:
                nearest = scope.names[name][-1]
                return nearest.at > 0 and not self.language.calls_skip_variables
            number = scope.parent
        return False

    def _value(self, node: Node, captures: Captures) -> Expression:
        """What a binding's captures say that its name holds. A declared type counts before a value."""
        if "unknown" in captures:
            return ()
        if "repeats" in captures:  # Go's constants after an `iota`
            earlier = self.scopes[self.scope].names
            return earlier[next(reversed(earlier))][-1].value if earlier else ()
        member = (self._captured(captures, "member"),) if "member" in captures else ()
        spelled = self._type(node, captures)
        if spelled and spelled not in _INFERRED_TYPES:
            if "array" in captures or "variadic" in captures:
                spelled += "[]"
            return (TYPED + spelled, *member)
        for key, steps in _VALUE_STEPS.items():
            value = self.read(captures[key][0]) if key in captures else ()
            if value:
                return value + steps + member
        return ()

    def _names(self, node: Node, captures: Captures) -> list[tuple[Node, Expression]]:
        """The names that a binding gives values to: one, or with `@names` those of a tuple."""
        value = self._value(node, captures)
        if "name" in captures:
            return [(self.language.declared_name(captures["name"][0]), value)]
        names = captures["names"][0].named_children if "names" in captures else []
        if len(names) == 1:
            return [(names[0], value)]
        return [
            (name, (*value, f"{POSITION}{place}") if value else ())
            for place, name in enumerate(names)
            if not name.child_count
        ]

    def bind(self, node: Node, captures: Captures) -> None:
        """A variable or field. One at the top of a file or namespace is a symbol too."""
        scope = self.scopes[self.scope]
        opener = self._opener()
        is_global = self.scope == 0 or (opener is not None and opener.kind == "namespace")
        # A loop's variable holds inside the loop; any other from the end of its declaration.
        at = captures["each"][0].end_byte if "each" in captures else node.end_byte
        for named, value in self._names(node, captures):
            if named.start_byte in self.name_starts:
                continue
            name = self.text(named)
            earlier = scope.names.get(name)
            if earlier and earlier[-1].at == at:
                continue  # an earlier, more particular pattern has it
            binding = Binding(value, self.scope, at)
            is_import = bool(value) and value[0].startswith(MODULE)
            if is_global and not earlier and not is_import and "each" not in captures:
                binding.symbol = len(self.symbols)
                self._add_symbol("variable", name, named, node, self._line_end(node))
            self._bind(name, binding)

    def destructure(self, node: Node, captures: Captures) -> None:
        """The names in a pattern, which the language reads. They hold from the end of this node."""
        value = self._value(node, captures)
        closure = self.closures.get(self.scope)
        if closure and "passed" in captures:
            value = self.language.passed_to(closure, node)
        for name, held in self.language.pattern_names(captures["pattern"][0], value, self.reader):
            self._bind(name, Binding(held, self.scope, node.end_byte))

    def implicit(self, node: Node, captures: Captures) -> None:
        """What a closure is given without naming it: `it`, and with `@wildcard` a receiver whose members it sees."""
        given = self.language.passed_to(node, node)
        if self.closures.get(self.scope) != node:
            return
        if node.named_child_count and not node.named_children[0].type.endswith("parameters"):
            self._bind("it", Binding(given, self.scope, node.start_byte))
        if given and "wildcard" in captures:
            self.scopes[self.scope].wildcards += ((f"{given[0].rpartition(' ')[0]} {RECEIVER}",),)

    def attribute(self, node: Node, captures: Captures) -> None:
        """`self.name = value`: a member of the class around."""
        self.name_ends.add(captures["name"][0].end_byte)
        if "holder" in captures and self.text(captures["holder"][0]) not in self.language.self_names:
            return
        index = self.scopes[self.scope].symbol
        while index >= 0 and self.symbols[index].kind not in MEMBER_HOLDERS:
            index = self.symbols[index].parent
        if index >= 0:
            binding = Binding(self._value(node, captures), self.scope, node.end_byte)
            self._bind(self._captured(captures, "name"), binding, self.symbols[index].scope)

    def parameter(self, node: Node, captures: Captures) -> None:
        closure = self.closures.get(self.scope) if self.language.element_callbacks else None
        for named, value in self._names(node, captures):
            given = self.language.passed_to(closure, node) if closure and not value else value
            self._bind(self.text(named), Binding(given, self.scope, node.end_byte))
            if value and "type" not in captures:  # a default is only one of the values that it can have
                self._bind(self.text(named), Binding((), self.scope, node.end_byte))
        function = self._opener() if self.language.overloads else None
        if function:
            self._add_parameter_type(function, node, captures)

    def _add_parameter_type(self, function: Symbol, node: Node, captures: Captures) -> None:
        """Record what choosing among overloads needs to know of a parameter."""
        spelled, declared = self.text(node), self._type(node, captures)
        if spelled == "void":
            return
        if spelled.startswith("this "):  # C#'s extension methods
            function.owner = declared
            return
        function.parameters += (f"{declared}[]" if "array" in captures else declared,)
        if "variadic" in captures:
            function.variadic = True
        elif not self.language.has_default(node, spelled):
            function.required += 1

    def generic(self, node: Node, captures: Captures) -> None:
        name = self._captured(captures, "name")
        self._bind(name, Binding((GENERIC, self._captured(captures, "type")), self.scope, 0))
        opener = self._opener()
        if opener and name not in opener.generics:
            opener.generics += (name,)

    def base(self, node: Node, captures: Captures) -> None:
        if opener := self._opener():
            opener.bases += ((TYPED + self.text(node),),)

    def returned(self, node: Node, captures: Captures) -> None:
        """A returned value, from which a function without a declared result gets its type."""
        scope, index = self.scope, self.scopes[self.scope].symbol
        if index < 0 or self.symbols[index].type:
            return
        function = self.symbols[index]
        while scope != function.scope:
            if scope in self.closures:
                return  # it is the closure that returns
            scope = self.scopes[scope].parent
        literal = node.named_children[0] if node.type == "as_expression" else node
        value = self.read(node)
        if not value and literal.type == "object":
            self._bind_returned_members(literal, scope)
            value = (RETURNED,)
        if value:
            function.returns += (Binding(value, self.scope, node.end_byte),)

    def _bind_returned_members(self, literal: Node, scope: int) -> None:
        """Bind the members of an object that a JavaScript function returns. Its methods wait for their definitions."""
        for member in literal.named_children:
            key = member.child_by_field_name("key") or member
            value = self.read(member.child_by_field_name("value") or member)
            if value:
                self._bind(RETURNED + self.text(key), Binding(value, self.scope, member.end_byte), scope)
            self.returned_functions[member.start_byte] = scope

    def decorator(self, node: Node, captures: Captures) -> None:
        self.decorators.append(node)

    def _attach_decorators(self) -> None:
        """Give each decorator to the next name, since some grammars put it inside its definition and some before."""
        starts = sorted(self.name_starts)
        for node in self.decorators:
            place = bisect_left(starts, node.end_byte)
            if place == len(starts):
                continue
            between = self.source[node.end_byte : starts[place]]
            if b";" in between or b"}\n" in between:
                continue  # it is on something that is no symbol, such as a field
            symbol, text = self.symbols[self.name_starts[starts[place]]], self.text(node)
            symbol.decorators += (text.partition("(")[0].strip("@#[] "),)
            add_decorated_route(symbol, text)
            symbol.start = min(symbol.start, node.start_point[0] + 1)
            symbol.signature = symbol.signature.replace(text, "", 1).strip()

    def package(self, node: Node, captures: Captures) -> None:
        self.outline.package = ".".join(filter(None, (self.outline.package, *split_path(self.text(node)))))

    def _import(self, name: str, value: Expression) -> None:
        if name == WILDCARD:
            self.scopes[self.scope].wildcards += (value,)
        else:
            self._bind(name, Binding(value, self.scope, 0), 0 if name == DEFAULT_EXPORT else None)

    def imported(self, node: Node, captures: Captures) -> None:
        """An import or export whose parts the query has picked out."""
        module = self._captured(captures, "module").strip("\"'`")
        name = self._captured(captures, "name")
        if not name and "default" in captures:
            name = DEFAULT_EXPORT
        value: Expression = (name,) if name else ()
        if "value" in captures:
            value = self.read(captures["value"][0])
        elif module:
            value = (MODULE + module, *value)
        if "wildcard" in captures:
            local = WILDCARD
        elif "as_default" in captures:
            local = DEFAULT_EXPORT
        else:
            local = self._captured(captures, "as") or name
        if not local:
            local, value = self.language.bare_import(module)
        if value and value != (local,):
            self._import(local, value)

    def paths(self, node: Node, captures: Captures) -> None:
        """An import statement that is a tree of paths."""
        if "global" in captures:
            self.outline.shares_imports = True
        for name, path in imported_paths(self.text(node)):
            self._import(WILDCARD if "wildcard" in captures else name, self.language.import_path(path))


_HANDLERS: dict[str, Callable[[_Extraction, Node, Captures], None]] = {
    **dict.fromkeys(_KINDS, _Extraction.define),
    "anonymous": _Extraction.anonymous,
    "block": _Extraction.block,
    "closure": _Extraction.closure,
    "call": _Extraction.call,
    **dict.fromkeys(("reference", "read"), _Extraction.reference),
    "bind": _Extraction.bind,
    "destructure": _Extraction.destructure,
    "implicit": _Extraction.implicit,
    "tokens": _Extraction.tokens,
    "attribute": _Extraction.attribute,
    "parameter": _Extraction.parameter,
    "generic": _Extraction.generic,
    "base": _Extraction.base,
    "return": _Extraction.returned,
    "decorator": _Extraction.decorator,
    "package": _Extraction.package,
    "import": _Extraction.imported,
    "paths": _Extraction.paths,
}
