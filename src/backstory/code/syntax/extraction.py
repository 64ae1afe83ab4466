"""One pass over a language's query matches, which gives a file's symbols, scopes and calls.

Every pattern has one capture that says what it found; `docs/code.md` lists them with their companions.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import Reader, passed_to, split_path
from backstory.code.syntax.facts import (
    CALLABLE_KINDS,
    ELEMENT,
    GENERIC,
    MEMBER_HOLDERS,
    MODULE,
    POSITION,
    RETURNED,
    TYPED,
    UNWRAP,
    Binding,
    Call,
    Expression,
    Facts,
    Outline,
    Scope,
    Symbol,
)
from backstory.code.syntax.imports import WILDCARD, imported_paths
from backstory.code.syntax.markdown import markdown_outline
from backstory.code.syntax.parsing import Captures, is_too_deep, matches, parse
from backstory.code.syntax.routes import REGISTRARS, decorated_route, registered_route

_KINDS = ("function", "constructor", "macro", "class", "interface", "object", "extension", "namespace", "alias")
_INFERRED_TYPES = ("var", "auto", "Final", "ClassVar", "TypeAlias")
_MAX_NESTED_SYMBOLS = 100
_LABEL = re.compile(rb"(\w+) ?[:=](?![:=>])")
_FUNCTION_LITERAL = re.compile(r"function|lambda|closure|func_literal")


def extract(text: str, language: Language) -> Facts:
    if not language.grammar:
        return Facts(markdown_outline(text))
    source = text.encode("utf-8", "replace") + b"\n"  # some grammars need a last line to be ended
    root = parse(language.prepare(source) if language.prepare else source, language)
    if root is None:
        return Facts(Outline(language.name), problem="too costly to parse")
    with suppress(RecursionError):
        if not is_too_deep(root):
            return _Extraction(source, language).run(root)
    return Facts(Outline(language.name), problem="nested too deeply")


class _Extraction:
    def __init__(self, source: bytes, language: Language) -> None:
        self.language, self.source = language, source
        reader = Reader(source, language.expressions)
        self.text, self.read = reader.text, reader.read
        self.outline = Outline(language.name)
        self.facts = Facts(self.outline)
        self.symbols, self.scopes, self.calls = self.outline.symbols, self.facts.scopes, self.facts.calls
        self.scope = 0
        self.scope_ends = [len(source) + 1]
        self.name_starts: dict[int, int] = {}  # the byte where each symbol's name starts, to the symbol's index
        self.decorators: list[Node] = []
        self.closures: dict[int, Node] = {}  # by their scopes
        self.returned_functions: dict[int, int] = {}  # where each starts, to the scope of the function that returns it

    def run(self, root: Node) -> Facts:
        roles: dict[int, str] = {}
        events = []
        for pattern, captures in matches(root, self.language):
            role = roles.get(pattern) or roles.setdefault(pattern, next(key for key in captures if key in _HANDLERS))
            node = captures[role][0]
            events.append((node.start_byte, -node.end_byte, pattern, role, node, captures))
        events.sort(key=itemgetter(0, 1, 2))
        ends, scopes = self.scope_ends, self.scopes
        for start, _, _, role, node, captures in events:
            while start >= ends[-1]:
                ends.pop()
                self.scope = scopes[self.scope].parent
            _HANDLERS[role](self, node, captures)
        self._attach_decorators()
        self.facts.problem = "syntax errors" if root.has_error else ""
        return self.facts

    def _captured(self, captures: Captures, key: str) -> str:
        return self.text(captures[key][0]) if key in captures else ""

    def _opener(self) -> Symbol | None:
        """The symbol whose own scope is the current one."""
        index = self.scopes[self.scope].symbol
        return self.symbols[index] if index >= 0 and self.symbols[index].scope == self.scope else None

    def _bind(self, name: str, binding: Binding, scope: int | None = None) -> None:
        self.scopes[self.scope if scope is None else scope].names.setdefault(name, []).append(binding)

    def _add_symbol(self, kind: str, name: str, named: Node, node: Node, signature_end: int) -> Symbol:
        start = node.start_byte
        signature = self.source[self.source.rfind(b"\n", max(0, start - 40), start) + 1 or start : signature_end]
        last_row, last_column = node.end_point
        lines = named.start_point[0] + 1, node.start_point[0] + 1, last_row + bool(last_column)
        parent = self.scopes[self.scope].symbol
        symbol = Symbol(
            name, kind, *lines, signature.decode("utf-8", "replace").strip(), parent, self.scope, self.scope
        )
        self.name_starts[named.start_byte] = len(self.symbols)
        self.symbols.append(symbol)
        return symbol

    def _line_end(self, node: Node) -> int:
        newline = self.source.find(b"\n", node.start_byte, node.end_byte)
        return node.end_byte if newline < 0 else newline

    def define(self, node: Node, captures: Captures) -> None:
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
        around = self._opener()
        if kind == "function" and (owner or (around and around.kind in MEMBER_HOLDERS)):
            holder = owner.rpartition(".")[2] or (around.name if around else "")
            is_constructor = name == self.language.constructor or (self.language.overloads and name == holder)
            kind = "constructor" if is_constructor else "method"
        body = captures["body"][0] if "body" in captures else node.child_by_field_name("body")
        index = len(self.symbols)
        header_end = body.start_byte if body else self._line_end(node) if kind not in CALLABLE_KINDS else node.end_byte
        symbol = self._add_symbol(kind, name, named, node, header_end)
        symbol.owner, symbol.type = owner, self._captured(captures, "type")
        if not owner and kind != "extension" and (kind == "method" or "property" not in captures):
            self._bind(name, Binding((), self.scope, 0, index))
        if node.start_byte in self.returned_functions:
            self._bind(RETURNED + name, Binding((), self.scope, 0, index), self.returned_functions[node.start_byte])
        if kind != "alias":
            self._open(node, index)
            symbol.scope = self.scope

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
        opener = self._opener()
        if not (opener and node.end_byte == self.scope_ends[-1] and self.language.names_closures):
            self._open(node, self.scopes[self.scope].symbol)
            self.closures[self.scope] = node

    def call(self, node: Node, captures: Captures) -> None:
        named = captures["callee"][0]
        callee = self.read(named)
        if "receiver" in captures:
            callee = (self.read(captures["receiver"][0]) or ("",)) + callee
        if not callee:
            return
        call = Call(callee, named.end_point[0] + 1, self.scope, node.end_byte)
        self.calls.append(call)
        if self.language.overloads:
            arguments = self.language.arguments(node)
            call.arguments = tuple(map(self.read, arguments))
            if self.language.labels_arguments:
                labels = (_LABEL.match(self.source, argument.start_byte) for argument in arguments)
                call.labels = tuple(label[1].decode() for label in labels if label)
        if callee[-1] in REGISTRARS:
            self._register_route(call, self.language.arguments(node))

    def _register_route(self, call: Call, arguments: list[Node]) -> None:
        if len(arguments) < 2 or arguments[0].end_byte - arguments[0].start_byte > 500:
            return
        texts = [self.text(arguments[0]), *(self._start_of(argument) for argument in arguments[1:])]
        if found := registered_route(call.callee[-1], texts):
            handler = arguments[found[1]]
            # Django's `View.as_view()` and axum's `get(handler)` wrap the handler.
            wrapped = re.match(r"([\w.]+)\.as_view\(|(?:get|post|put|patch|delete)\(([\w:]+)\)", texts[found[1]])
            callee = split_path(wrapped[1] or wrapped[2]) if wrapped else self.read(handler)
            if _FUNCTION_LITERAL.search(handler.type):
                callee = ("",)
            if callee:
                self.calls.append(Call(callee, call.line, self.scope, -call.end, route=found[0]))

    def _start_of(self, node: Node) -> str:
        return self.source[node.start_byte : min(node.end_byte, node.start_byte + 200)].decode("utf-8", "replace")

    def _value(self, captures: Captures) -> Expression:
        if "unknown" in captures:
            return ()
        if "repeats" in captures:  # Go's constants after an `iota`
            return next(reversed(self.scopes[self.scope].names.values()), [Binding((), 0, 0)])[-1].value
        member = (self._captured(captures, "member"),) if "member" in captures else ()
        if "type" in captures and (spelled := self.text(captures["type"][0])) not in _INFERRED_TYPES:
            return (TYPED + spelled + ("[]" if "array" in captures or "variadic" in captures else ""), *member)
        for key, steps in (("value", ()), ("each", (ELEMENT,)), ("unwrapped", (UNWRAP,))):
            if key in captures and (value := self.read(captures[key][0])):
                return value + steps + member
        return ()

    def _names(self, captures: Captures) -> list[tuple[Node, Expression]]:
        """The names that a binding gives values to: one, or with `@names` those of a tuple."""
        value = self._value(captures)
        if "name" in captures:
            return [(self.language.declared_name(captures["name"][0]), value)]
        names = captures["names"][0].named_children if "names" in captures else []
        if len(names) == 1:
            return [(names[0], value)]
        return [(name, value and (*value, f"{POSITION}{n}")) for n, name in enumerate(names) if not name.child_count]

    def bind(self, node: Node, captures: Captures) -> None:
        scope = self.scopes[self.scope]
        opener = self._opener()
        is_global = self.scope == 0 or (opener is not None and opener.kind == "namespace")
        # A loop's variable holds inside the loop; any other from the end of its declaration.
        at = captures["each"][0].end_byte if "each" in captures else node.end_byte
        for named, value in self._names(captures):
            if named.start_byte in self.name_starts:
                continue
            name = self.text(named)
            if (earlier := scope.names.get(name)) and earlier[-1].at == at:
                continue  # an earlier, more particular pattern has it
            binding = Binding(value, self.scope, at)
            if is_global and not earlier and "each" not in captures and (value or ("",))[0][:1] != MODULE:
                binding.symbol = len(self.symbols)
                self._add_symbol("variable", name, named, node, self._line_end(node))
            self._bind(name, binding)

    def attribute(self, node: Node, captures: Captures) -> None:
        """`self.name = value`: a member of the class around."""
        if "holder" in captures and self.text(captures["holder"][0]) not in self.language.self_names:
            return
        index = self.scopes[self.scope].symbol
        while index >= 0 and self.symbols[index].kind not in MEMBER_HOLDERS:
            index = self.symbols[index].parent
        if index >= 0:
            binding = Binding(self._value(captures), self.scope, node.end_byte)
            self._bind(self._captured(captures, "name"), binding, self.symbols[index].scope)

    def parameter(self, node: Node, captures: Captures) -> None:
        closure = self.closures.get(self.scope) if self.language.element_callbacks else None
        for named, value in self._names(captures):
            given = value or (passed_to(closure, node) if closure else ())
            self._bind(self.text(named), Binding(given, self.scope, node.end_byte))
            if value and "type" not in captures:  # a default is only one of the values that it can have
                self._bind(self.text(named), Binding((), self.scope, node.end_byte))
        if self.language.overloads and (function := self._opener()):
            spelled = self.text(node)
            if spelled.startswith("this "):  # C#'s extension methods
                function.owner = self._captured(captures, "type")
            elif spelled != "void":
                array = "[]" if "array" in captures else ""
                function.parameters += (self._captured(captures, "type") + array,)
                function.variadic |= "variadic" in captures
                function.required += "variadic" not in captures and not self.language.has_default(node, spelled)

    def generic(self, node: Node, captures: Captures) -> None:
        name = self._captured(captures, "name")
        self._bind(name, Binding((GENERIC, self._captured(captures, "type")), self.scope, 0))
        if (opener := self._opener()) and name not in opener.generics:
            opener.generics += (name,)

    def base(self, node: Node, captures: Captures) -> None:
        if opener := self._opener():
            opener.bases += ((TYPED + self.text(node),),)

    def returned(self, node: Node, captures: Captures) -> None:
        scope, index = self.scope, self.scopes[self.scope].symbol
        if index < 0 or (function := self.symbols[index]).type:
            return
        while scope != function.scope:
            if scope in self.closures:
                return  # it is the closure that returns
            scope = self.scopes[scope].parent
        literal = node.named_children[0] if node.type == "as_expression" else node
        if (value := self.read(node)) or (literal.type == "object" and (value := self._members(literal, scope))):
            function.returns += (Binding(value, self.scope, node.end_byte),)

    def _members(self, literal: Node, scope: int) -> Expression:
        """Of an object that a JavaScript function returns. Its methods are bound when their definitions come."""
        for member in literal.named_children:
            key, given = member.child_by_field_name("key") or member, member.child_by_field_name("value") or member
            if value := self.read(given):
                self._bind(RETURNED + self.text(key), Binding(value, self.scope, member.end_byte), scope)
            self.returned_functions[member.start_byte] = scope
        return (RETURNED,)

    def decorator(self, node: Node, captures: Captures) -> None:
        self.decorators.append(node)

    def _attach_decorators(self) -> None:
        """Some grammars put a decorator inside its definition and some before it; the next name is always its own."""
        starts = sorted(self.name_starts)
        for node in self.decorators:
            if (place := bisect_left(starts, node.end_byte)) < len(starts):
                between = self.source[node.end_byte : starts[place]]
                if b";" not in between and b"}\n" not in between:
                    symbol, text = self.symbols[self.name_starts[starts[place]]], self.text(node)
                    symbol.decorators += (text.partition("(")[0].strip("@#[] "),)
                    symbol.route = symbol.route or decorated_route(text)
                    symbol.start = min(symbol.start, node.start_point[0] + 1)
                    symbol.signature = symbol.signature.replace(text, "", 1).strip()

    def package(self, node: Node, captures: Captures) -> None:
        self.outline.package = ".".join(filter(None, (self.outline.package, *split_path(self.text(node)))))

    def _import(self, name: str, value: Expression) -> None:
        if name == WILDCARD:
            self.scopes[self.scope].wildcards += (value,)
        else:
            self._bind(name, Binding(value, self.scope, 0), 0 if name == "default" else None)

    def imported(self, node: Node, captures: Captures) -> None:
        """An import or export whose parts the query has picked out."""
        module = self._captured(captures, "module").strip("\"'`")
        name = self._captured(captures, "name") or ("default" if "default" in captures else "")
        value = ((MODULE + module,) if module else ()) + ((name,) if name else ())
        if "value" in captures:
            value = self.read(captures["value"][0])
        local = WILDCARD if "wildcard" in captures else "default" if "as_default" in captures else ""
        local = local or self._captured(captures, "as") or name
        if not local:
            local, value = self.language.bare_import(module)
        if value and value != (local,):
            self._import(local, value)

    def paths(self, node: Node, captures: Captures) -> None:
        """An import statement that is a tree of paths."""
        self.outline.shares_imports |= "global" in captures
        for name, path in imported_paths(self.text(node)):
            self._import(WILDCARD if "wildcard" in captures else name, self.language.import_path(path))


_HANDLERS: dict[str, Callable[[_Extraction, Node, Captures], None]] = {
    **dict.fromkeys(_KINDS, _Extraction.define),
    "anonymous": _Extraction.anonymous,
    "block": _Extraction.block,
    "closure": _Extraction.closure,
    "call": _Extraction.call,
    "bind": _Extraction.bind,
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
