"""What is embedded for a file: a short text for the whole, and one for each symbol that has something to say.

Embedding costs time by the token, and names and first sentences carry most of the meaning. Keywords cover the rest.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from backstory.code.index.roles import module_path, role_of
from backstory.code.languages import language_name
from backstory.code.source import ParsedSource, decode, parse_source
from backstory.code.syntax.chunks import is_preamble
from backstory.core.redaction import redact
from backstory.core.terms import parts

_MAX_WORDS = 24
_MAX_FILE_NAMES = 10
_SMALLEST_UNDOCUMENTED = 8  # lines
_DOCSTRING = re.compile(r'\s*[rRuU]?("""|\'\'\')(.*?)(?:\1|\Z)', re.DOTALL)
_COMMENT = re.compile(r"(?m)^[ \t]*(?:#(?![\[!a-z])|//[/!]?|/?\*+(?![\w(]))(.*)")
_MARKUP = re.compile(r"</?\w+>|\{@\w+|[`*{}\[\]=]+|-{3,}|/$|https?://\S+")
_LICENCE = re.compile(r"(?i)copyright|licen[sc]e|SPDX")


class Passage(Struct):
    """A piece of a file that search ranks."""

    start: int  # the first and last lines, from 1
    end: int
    name: str  # of its symbol; empty outside every symbol
    summaries: list[str]  # the texts that are embedded for it


def passages_of(path: str, text: str) -> list[Passage]:
    """A text's chunks, each with its summaries."""
    source = parse_source(path, decode(text.encode(errors="replace")))
    outline = source.facts.outline
    found = []
    for chunk in source.chunks:
        name = outline.qualified_name(outline.symbols[chunk.symbol]) if chunk.symbol >= 0 else ""
        found.append(Passage(chunk.start, chunk.end, name, []))
    for place, summary in summaries(path, source):
        found[place].summaries.append(summary)
    return found


def summaries(path: str, source: ParsedSource) -> Iterator[tuple[int, str]]:
    """Each text, masked, with the place of the chunk that it stands for. Tests and asides get only the first.

    Files in no known language get none: they are found by keyword.
    """
    if not language_name(path):
        return
    outline, lines = source.facts.outline, source.lines
    symbols = outline.symbols
    names = dict.fromkeys(_spoken(s.name) for s in symbols if s.kind != "variable" and not s.name.startswith("_"))
    opening = _description(lines[: min(symbols[0].start - 1, 60) if symbols else 60])
    place_name = " ".join(map(_spoken, module_path(path).split("/")[-3:]))
    yield 0, f"{place_name}: {opening} {', '.join(list(names)[:_MAX_FILE_NAMES])}"
    if role_of(path) in ("test", "aside"):
        return
    said = set()
    for place, chunk in enumerate(source.chunks):
        symbol = symbols[chunk.symbol] if chunk.symbol >= 0 else None
        if symbol is None or not chunk.start <= symbol.line <= chunk.end:
            continue
        name = outline.qualified_name(symbol)
        above, body = lines[chunk.start - 1 : symbol.line - 1], lines[symbol.line : chunk.end]
        if symbol.kind == "heading":
            description = _first_words("\n".join(body))
        else:
            below_signature = body[symbol.signature.count("\n") :]
            description = _description(list(filter(is_preamble, above))) or _description(below_signature)
        is_slight = not description and symbol.end - symbol.start < _SMALLEST_UNDOCUMENTED
        if not is_slight and name not in said and not name.startswith("tests."):
            said.add(name)
            yield place, f"{_spoken(name)}: {description or _spoken(module_path(path).rpartition('/')[2])}"


def _spoken(name: str) -> str:
    """A name as separate words."""
    return " ".join(parts(redact(name))[:_MAX_WORDS]) if name.isascii() else redact(name)[:200]


def _description(lines: list[str]) -> str:
    """The docstring that the lines start with, or else their comments."""
    text = "\n".join(lines)
    if docstring := _DOCSTRING.match(text):
        return _first_words(docstring[2])
    blocks = ("\n".join(_COMMENT.findall(block)) for block in text.split("\n\n"))
    return _first_words("\n".join(block for block in blocks if not _LICENCE.search(block)))


def _first_words(text: str) -> str:
    """The start of a text's prose, before any tags or examples, without markup."""
    prose = re.split(r"(?m)^\s*(?:[@:]\w+|```|>>>|# )", redact(text), maxsplit=1)[0]
    return " ".join(_MARKUP.sub(" ", prose).split()[:_MAX_WORDS])[:300]
