"""Parsing a text within limits, and matching its language's query. Grammars and queries load once a process."""

import re
import time
from functools import cache
from importlib import import_module
from itertools import count, pairwise
from pathlib import Path

import tree_sitter

from backstory.code import languages
from backstory.code.languages.language import Language
from backstory.code.syntax.trial import parses_within_limits

# Matching takes time by the square of the depth.
MAX_DEPTH = 400
_ORDINARY_NODES = 2000
_MAX_LOOSE_TOKENS = 20_000  # brackets that never close lie side by side in one error, which is as slow to match
_ORDINARY_CPU_SECONDS = 0.05  # for about 300 KB
_STEPS_BETWEEN_LOOKS = 16  # at the clock
_READ_BYTES = 1 << 16
_ALL_BUT_ANGLES_AND_ENDS = bytes(set(range(256)) - set(b"<>;{}"))
_MAX_ANGLES = 200
_MANY_ANGLES = re.compile(rb"[<>]{%d}" % _MAX_ANGLES)
# A line at the margin that starts something, after a blank line or the end of something else.
_PIECE_START = re.compile(rb"(?m)(?:^|[};]|^end)\r?\n(?=[A-Za-z@#\[])")
_MAX_PIECES = 2000

Captures = dict[str, list[tree_sitter.Node]]


@cache
def _grammar(entry_point: str) -> tree_sitter.Language:
    module, function = _module_and_function(entry_point)
    return tree_sitter.Language(getattr(import_module(module), function)())


def _module_and_function(entry_point: str) -> tuple[str, str]:
    module, _, function = entry_point.partition(":")
    return module, function or "language"


@cache
def _query(entry_point: str, names: tuple[str, ...]) -> tree_sitter.Query:
    folder = Path(languages.__file__).parent
    patterns = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in names)
    return tree_sitter.Query(_grammar(entry_point), patterns)


def parse(source: bytes, language: Language) -> tree_sitter.Node | None:
    """The root of a text's tree; None if parsing would take too much time or memory.

    A text that is slow, or that may explode, is first tried in a process of its own.
    """
    grammar = _grammar(language.grammar)
    root = None if _may_explode(source) else _parse_briefly(source, grammar)
    if root is None and parses_within_limits(source, *_module_and_function(language.grammar)):
        root = tree_sitter.Parser(grammar).parse(source).root_node
    return root


def _parse_briefly(
    source: bytes, grammar: tree_sitter.Language, within: list[tree_sitter.Range] | None = None
) -> tree_sitter.Node | None:
    """The root of a text's tree; None if that takes longer than ordinary code does."""
    deadline, steps = time.thread_time() + _ORDINARY_CPU_SECONDS, count(1)

    def is_late(*_: object) -> bool:
        return next(steps) % _STEPS_BETWEEN_LOOKS == 0 and time.thread_time() > deadline

    def read(start: int, _: object) -> bytes:  # only a parse that reads through a function can be stopped
        return source[start : start + _READ_BYTES]

    try:
        return tree_sitter.Parser(grammar, included_ranges=within).parse(read, progress_callback=is_late).root_node
    except ValueError:
        return None


def has_lost_its_way(root: tree_sitter.Node) -> bool:
    """Whether an error reaches the top of a tree, where it may have swallowed whole definitions."""
    return root.has_error and (root.is_error or any(node.is_error for node in root.children))


def parse_pieces(source: bytes, language: Language) -> list[tree_sitter.Node]:
    """A tree for each top-level stretch of a text, so that an error spoils only its own. Offsets are the text's."""
    starts = [0, *(found.end() for found in _PIECE_START.finditer(source))][:_MAX_PIECES]
    roots, row = [], 0
    for start, end in pairwise([*starts, len(source)]):
        end_row = row + source.count(b"\n", start, end)
        piece = tree_sitter.Range((row, 0), (end_row, 0), start, end)
        root = _parse_briefly(source, _grammar(language.grammar), [piece])
        if root is None:
            break
        roots.append(root)
        row = end_row
    return roots


def _may_explode(source: bytes) -> bool:
    """Whether one statement has very many `<`. Each may compare or open a type, and the parser keeps both readings."""
    if source.count(b"<") + source.count(b">") < _MAX_ANGLES:
        return False
    ended = source.replace(b"\n\n", b";").replace(b"</", b";")
    return bool(_MANY_ANGLES.search(ended.translate(None, _ALL_BUT_ANGLES_AND_ENDS)))


def matches(root: tree_sitter.Node, language: Language) -> list[tuple[int, Captures]]:
    """Each match of a language's query, with the number of its pattern."""
    query = _query(language.grammar, language.queries or (language.name,))
    cursor = tree_sitter.QueryCursor(query)
    cursor.set_max_start_depth(MAX_DEPTH)
    return cursor.matches(root)


def is_too_deep(root: tree_sitter.Node) -> bool:
    """Whether the tree's heaviest branch goes below what queries look at."""
    node, depth = root, 0
    while node.descendant_count > _ORDINARY_NODES:
        if node.is_error and node.child_count > _MAX_LOOSE_TOKENS:
            return True
        node, depth = max(node.children, key=lambda child: child.descendant_count), depth + 1
        if depth > MAX_DEPTH:
            return True
    return False
