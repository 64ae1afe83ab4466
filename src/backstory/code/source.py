"""Source text on its own, with no index: its symbols, its chunks and its fingerprints."""

import hashlib
import re

from msgspec import Struct
from tree_sitter import Node

from backstory.code.languages import language_of
from backstory.code.syntax.chunks import Chunk, chunks_of
from backstory.code.syntax.extraction import extract
from backstory.code.syntax.facts import Facts, Outline, Symbol
from backstory.code.syntax.file_names import apply_path
from backstory.code.syntax.parsing import parse
from backstory.core.redaction import redact

_DEFINITION = re.compile("definition|function|method|class|_item|import|export")  # in the type of a node
_LAYOUT_TOKENS = frozenset({b"", b",", b";", b"\\\n"})


class Location(Struct, frozen=True):
    """A symbol, and where it is. Lines count from 1."""

    path: str  # from the repository's root, with forward slashes
    line: int  # of its name
    name: str  # `Class.method`
    kind: str
    start: int  # its first and last lines, decorators included
    end: int
    signature: str  # on one line, with secrets masked


class ParsedSource(Struct, frozen=True):
    lines: list[str]
    facts: Facts
    chunks: list[Chunk]


def decode(content: bytes) -> str:
    """A source file's text, without a byte order mark and with plain line ends."""
    return _cleaned(content.decode("utf-8", "replace"))


def digest_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def locate(path: str, outline: Outline, symbol: Symbol) -> Location:
    """A symbol as answers show it."""
    signature = " ".join(redact(symbol.signature).split())
    signature = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", signature).rstrip(" :{=;")
    name = outline.qualified_name(symbol)
    return Location(path, symbol.line, name, symbol.kind, symbol.start, symbol.end, signature)


def parse_source(path: str, text: str) -> ParsedSource:
    """Read a text in the language that `path` gives. One in none, or too costly to read, has chunks but no symbols."""
    language = language_of(path, text)
    code = language.translate(text, path) if language and language.translate else text
    facts = extract(code, language) if language else Facts(Outline("markdown"))
    if language and language.folder_packages:
        is_test_package = facts.outline.package.endswith("_test")
        facts.outline.package = "/" + path.rpartition("/")[0] + (" test" if is_test_package else "")
    if language and language.default_exports:
        apply_path(facts, path, language, text.rstrip().count("\n") + 1)
    lines = text.split("\n")
    return ParsedSource(lines, facts, chunks_of(facts.outline, lines))


def symbols_in(path: str, text: str) -> list[Location]:
    """The symbols of any text, such as an old revision, in order."""
    outline = parse_source(path, _cleaned(text)).facts.outline
    return [locate(path, outline, symbol) for symbol in outline.symbols]


def fingerprint(path: str, text: str, symbol: Location | None = None) -> str:
    """A digest of a text, or of one of its symbols, that only a change in substance alters.

    Comments, docstrings, layout, the kind of quotes, trailing commas and grouping brackets do not count.
    """
    text = _cleaned(text)
    first, last = (symbol.start - 1, symbol.end - 1) if symbol else (0, text.count("\n"))
    language = language_of(path, text)
    root = None
    if language and language.grammar and not (language.translate or language.is_basic):
        root = parse(text.encode(errors="replace"), language)
    if root is None:
        tokens = " ".join(text.split("\n")[first : last + 1]).encode(errors="replace").split()
    elif symbol:
        tokens = _tokens(root, first, last)
    else:  # the order of a file's definitions is layout too
        statements = [_tokens(node, first, last) for node in root.children if not _DEFINITION.search(node.type)]
        definitions = [_tokens(node, first, last) for node in root.children if _DEFINITION.search(node.type)]
        tokens = [token for part in (*statements, *sorted(definitions)) for token in part]
    return hashlib.sha256(b"\0".join(tokens)).hexdigest()[:32]


def _cleaned(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")


def _tokens(root: Node, first_row: int, last_row: int) -> list[bytes]:
    """The leaves on those rows, with the start and end of each construct, since nesting can be all that differs."""
    tokens: list[bytes] = []
    waiting: list[Node | None] = [root]
    while waiting:
        node = waiting.pop()
        if node is None:  # the end of a construct
            tokens.append(b")")
            continue
        start, end = node.start_point[0], node.end_point[0]
        if end < first_row or start > last_row or _is_commentary(node):
            continue
        if node.type.startswith("parenthesized"):
            waiting += reversed(node.named_children)
        elif node.child_count and not node.type.endswith(("string", "string_literal")):
            if first_row <= start and end <= last_row and node.parent and not node.type.endswith(("block", "body")):
                tokens.append(b"(")
                waiting.append(None)
            waiting += reversed(node.children)
        elif start >= first_row:
            token = (node.text or b"").replace(b"'", b'"')
            if token not in _LAYOUT_TOKENS:
                tokens.append(token)
    return tokens


def _is_commentary(node: Node) -> bool:
    is_docstring = node.type == "expression_statement" and [part.type for part in node.children] == ["string"]
    return is_docstring or "comment" in node.type
