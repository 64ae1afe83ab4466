"""What the languages of templates share. Each is translated into the language that it embeds, line for line."""

import posixpath
import re
from collections.abc import Iterable

Piece = tuple[int, str]  # an offset in the template, and the code that stands for what is written there

_BRACKET_OR_STRING = re.compile(r"""[(){}\[\]]|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])*'|(?<!\S)// .*""")


def on_their_lines(template: str, pieces: Iterable[Piece]) -> str:
    """The pieces as one text, in which each starts on the line that it has in the template."""
    parts = []
    position = missing_lines = 0
    for offset, code in pieces:
        missing_lines += template.count("\n", position, offset)
        position = max(position, offset)
        parts.append("\n" * missing_lines + code)
        missing_lines = min(missing_lines, 0) - code.count("\n")
    return "".join(parts)


def after_brackets(text: str, start: int) -> int:
    """Where the bracket at `start` has been closed; the end of the text if it never is."""
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(text, start):
        if token[0] in "({[":
            depth += 1
        elif token[0] in ")}]":
            depth -= 1
        if depth == 0:
            return token.end()
    return len(text)


def pascal_case(name: str) -> str:
    """`CartRow` for `cart-row` or `cart_row`."""
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", name))


def named_by_file(path: str) -> str:
    """The name that a file gives to what it holds: its own, or its folder's if it is an index."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem == "index" and folder else stem
