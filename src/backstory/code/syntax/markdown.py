"""Markdown's symbols are its headings."""

import re
from collections.abc import Iterator

from backstory.code.syntax.facts import Outline, Symbol

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*")


def markdown_outline(text: str) -> Outline:
    """The headings of a text. Each spans the lines up to the next of its level or a higher one."""
    lines = text.removesuffix("\n").split("\n")
    headings: list[Symbol] = []
    unfinished: list[tuple[int, int]] = []  # level and index
    for number, level, title in _headings(lines):
        while unfinished and unfinished[-1][0] >= level:
            _, index = unfinished.pop()
            headings[index].end = number - 1
        parent = unfinished[-1][1] if unfinished else -1
        unfinished.append((level, len(headings)))
        headings.append(Symbol(title, "heading", number, number, len(lines), lines[number - 1].strip(), parent))
    return Outline("markdown", symbols=headings)


def _headings(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The line, level and title of each heading that is outside the front matter and fenced code."""
    front_matter = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0
    fence = ""
    for number, line in enumerate(lines[front_matter:], front_matter + 1):
        marks = _FENCE.match(line)
        if fence:
            if marks and marks[1].startswith(fence):
                fence = ""
        elif marks:
            fence = marks[1]
        elif heading := _HEADING.match(line):
            hashes, title = heading.groups()
            yield number, len(hashes), title.rstrip().rstrip("#").rstrip() or title
        elif line[:1].isalnum() and number < len(lines) and _UNDERLINE.fullmatch(lines[number]):
            level = 1 if "=" in lines[number] else 2
            yield number, level, line.strip()
