"""Reading less than a whole file: one symbol's source, or a file's outline."""

import re
from pathlib import Path
from textwrap import dedent

from msgspec import Struct

from backstory.code.graph.targets import definitions_of, find_file, unknown_file
from backstory.code.index.repository import repository
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.index.units import Definition
from backstory.code.search.snippets import masked_lines
from backstory.code.source import Location
from backstory.code.syntax.chunks import Chunk, is_preamble
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.text import printable

DEFAULT_LINES = 200
_MAX_SHOWN = 3  # of several matches; more are only listed
_CHARS_A_LINE = 75  # on average, so that a few very long lines cannot fill an answer
_LINES = re.compile(r"(?P<path>.+?)(?:(?::|#L)(?P<start>\d{1,9})(?:-L?(?P<end>\d{1,9}))?)?")
_LINES_AROUND = 10


class Source(Struct):
    path: str
    name: str  # empty for a file, or some of its lines
    start: int  # with the comment above it
    end: int
    shown_to: int  # the last line of `text`; less than `end` if it is cut
    text: str  # masked, and without the indentation that its lines share


class Sources(Struct):
    sources: list[Source]
    others: list[Location]  # matches that are not shown


class FileOutline(Struct):
    path: str
    lines: int
    symbols: list[Location]  # in order, without the short ones inside functions


def show(
    home: Home, folder: str | Path, target: str, max_lines: int = DEFAULT_LINES, progress: Progress = silent
) -> Sources:
    """The source of a symbol, a file or `PATH:FIRST-LAST`, in at most `max_lines` lines; 0 is no limit."""
    if max_lines < 0:
        raise BackstoryError("bad_argument", "The limit cannot be negative.", "Give 0 for all lines.")
    with repository(home, folder).current(progress) as index:
        plain = _plain_lines(index, folder, target.strip(), max_lines)
        if plain:
            return Sources([plain], [])
        definitions = definitions_of(index, folder, target)
        answer, room = Sources([], []), max_lines
        for each in definitions:
            is_first, size = not answer.sources, each.symbol.end - each.symbol.start + 1
            has_room = not max_lines or size <= room
            if is_first or (has_room and len(definitions) <= _MAX_SHOWN):
                answer.sources.append(_symbol_source(index, each, room if max_lines else 0))
                room -= size
            else:
                answer.others.append(each.location)
        return answer


def _plain_lines(index: Snapshot, folder: str | Path, target: str, max_lines: int) -> Source | None:
    """The lines that a target means, if it is a file, a range, or a line outside every symbol."""
    place = _LINES.fullmatch(target)
    file = find_file(index, folder, place["path"]) if place else None
    if place is None or file is None:
        if place and place["end"]:
            raise unknown_file(index, place["path"])
        return None
    lines = _lines_of(index, file)
    start, end = int(place["start"] or 1), int(place["end"] or len(lines))
    if not 1 <= start <= min(end, len(lines)):
        raise BackstoryError(
            "bad_argument", "{target} names no lines.", "The file has lines 1-{n}.", target=target, n=len(lines)
        )
    if place["start"] and not place["end"]:
        if index.unit(file).at_line(start):
            return None
        start, end = max(start - _LINES_AROUND, 1), start + _LINES_AROUND
    return _source(file.path, "", lines, start, min(end, len(lines)), max_lines)


def _symbol_source(index: Snapshot, definition: Definition, max_lines: int) -> Source:
    location = definition.location
    lines, start = _lines_of(index, index.by_path[location.path]), location.start
    while location.kind != "heading" and 1 < start <= len(lines) and is_preamble(lines[start - 2]):
        start -= 1
    return _source(location.path, location.name, lines, start, location.end, max_lines)


def _source(path: str, name: str, lines: list[str], start: int, end: int, max_lines: int) -> Source:
    last = min(end, start + max_lines - 1) if max_lines else end
    text = dedent("\n".join(printable(line).rstrip() for line in masked_lines(lines, Chunk(start, last, -1))))
    room = max(max_lines, DEFAULT_LINES) * _CHARS_A_LINE
    if max_lines and len(text) > room:
        text = text[:room].rpartition("\n")[0] or text[:room] + "…"
        last = start + text.count("\n")
    return Source(path, name, start, end, last, text)


def _lines_of(index: Snapshot, file: File) -> list[str]:
    return index.text_of(file.path).removesuffix("\n").split("\n")


def outline(home: Home, folder: str | Path, path: str, progress: Progress = silent) -> FileOutline:
    """A file's symbols, with their spans and signatures."""
    with repository(home, folder).current(progress) as index:
        file = find_file(index, folder, path.strip())
        if file is None:
            if any(each.path.startswith(path.rstrip("/") + "/") for each in index.files):
                raise BackstoryError(
                    "bad_argument", "{path} is a folder.", "Give a file, or ask for its `map`.", path=path
                )
            raise unknown_file(index, path)
        listed = [each for each in index.unit(file).definitions() if not _is_slight_local(each)]
        return FileOutline(file.path, len(_lines_of(index, file)), [each.location for each in listed])


def _is_slight_local(definition: Definition) -> bool:
    """Whether it is defined inside a function, and too short to be worth reading alone."""
    parent, symbol = definition.parent, definition.symbol
    return parent is not None and parent.is_callable and symbol.end - symbol.start < _LINES_AROUND
