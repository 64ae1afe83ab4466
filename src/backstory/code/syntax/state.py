"""The facts of a file so far, and the place that the pass over its matches has reached."""

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import Reader
from backstory.code.syntax.facts import Binding, Facts, Outline, Scope, Symbol
from backstory.code.syntax.parsing import Captures

_MAX_SIGNATURE_LEAD = 40  # bytes before a definition on its line, such as `export default`


class State:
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

    def captured(self, captures: Captures, key: str) -> str:
        return self.text(captures[key][0]) if key in captures else ""

    def declared_type(self, node: Node, captures: Captures) -> str:
        """The type that a declaration has, as it is spelled."""
        spelled, complete = self.captured(captures, "type"), self.language.declared_type
        return complete(node, spelled, self.reader) if complete else spelled

    def opener(self) -> Symbol | None:
        """The symbol whose own scope is the current one."""
        index = self.scopes[self.scope].symbol
        return self.symbols[index] if index >= 0 and self.symbols[index].scope == self.scope else None

    def bind(self, name: str, binding: Binding, scope: int | None = None) -> None:
        self.scopes[self.scope if scope is None else scope].names.setdefault(name, []).append(binding)

    def add_symbol(self, kind: str, name: str, named: Node, node: Node, signature_end: int) -> Symbol:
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

    def line_end(self, node: Node) -> int:
        newline = self.source.find(b"\n", node.start_byte, node.end_byte)
        return node.end_byte if newline < 0 else newline

    def open_scope(self, node: Node, symbol: int) -> None:
        self.scopes.append(Scope(self.scope, symbol))
        self.scope = len(self.scopes) - 1
        self.scope_ends.append(node.end_byte)
