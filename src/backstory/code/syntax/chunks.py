"""The one chunker: a file's lines, divided among its symbols. Keywords and vectors both index these pieces."""

from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from backstory.code.syntax.facts import CALLABLE_KINDS, Outline, Symbol

MAX_LINES = 80
_SMALLEST_VARIABLE = 4  # lines; shorter ones stay with their neighbours
_PREAMBLE = ("#", "//", "/*", "*", "@")


class Chunk(Struct, frozen=True, gc=False):
    start: int  # the first and last lines, from 1
    end: int
    symbol: int  # its index in the outline; -1 outside every symbol


def chunks_of(outline: Outline, lines: list[str]) -> list[Chunk]:
    """Divide a file into pieces that do not overlap. A symbol takes the comments above it, and a long one is cut."""
    chunks: list[Chunk] = []
    start = 0
    for owner, run in groupby(_owners(outline, lines)):
        stop = start + len(list(run))
        chunks += _divided(lines, start, stop, owner)
        start = stop
    return chunks or [Chunk(1, 1, -1)]


def _owners(outline: Outline, lines: list[str]) -> list[int]:
    """For each line, the innermost symbol with a chunk of its own that it belongs to, or -1."""
    owners = [-1] * len(lines)
    for index, symbol in enumerate(outline.symbols):
        if not _stands_alone(symbol, outline):
            continue
        first, last = symbol.start - 1, min(symbol.end, len(lines))
        if symbol.kind != "heading":
            floor = outline.symbols[symbol.parent].line if symbol.parent >= 0 else 0
            while first > floor and owners[first - 1] == symbol.parent and is_preamble(lines[first - 1]):
                first -= 1
        owners[first:last] = [index] * (last - first)
    return owners


def is_preamble(line: str) -> bool:
    """Whether a line above a definition is its comment or annotation."""
    text = line.lstrip()
    return text.startswith(_PREAMBLE) and not text.startswith(("#include", "#endif", "#define"))


def _stands_alone(symbol: Symbol, outline: Outline) -> bool:
    """Whether a symbol gets a chunk of its own. Short variables and local definitions do not."""
    if symbol.kind == "variable":
        return symbol.end - symbol.start + 1 >= _SMALLEST_VARIABLE
    return symbol.parent < 0 or outline.symbols[symbol.parent].kind not in CALLABLE_KINDS


def _divided(lines: list[str], start: int, stop: int, symbol: int) -> Iterator[Chunk]:
    """The lines from `start` to before `stop`, counted from 0, without empty ends and cut at blank lines."""
    while start < stop and not lines[stop - 1].strip():
        stop -= 1
    if stop - start == 1 and lines[start].strip() in ("}", "};", "end"):
        return
    while start < stop:
        if not lines[start].strip():
            start += 1
            continue
        end = stop
        if stop - start > MAX_LINES:
            places = range(start + MAX_LINES * 3 // 4, start + MAX_LINES // 3, -1)
            end = next((place for place in places if not lines[place].strip()), places[0])
        yield Chunk(start + 1, end, symbol)
        start = end
