"""Loading grammars and their queries, once a process."""

import re
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import tree_sitter

from backstory.code import languages
from backstory.code.languages.language import Language

# Matching takes time by the square of the depth.
MAX_DEPTH = 400
_ORDINARY_NODES = 2000
_MAX_LOOSE_TOKENS = 20_000  # brackets that never close lie side by side in one error, which is as slow to match
_ORDINARY_CPU_SECONDS = 0.05  # for about 300 KB
_READ_BYTES = 1 << 16
_ALL_BUT_ANGLES_AND_ENDS = bytes(set(range(256)) - set(b"<>;{}"))
_MANY_ANGLES = re.compile(rb"[<>]{200}")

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
    """None if it would take too much time or memory. A text that is slow, or may explode, is first tried elsewhere."""
    grammar = _grammar(language.grammar)
    if not _may_explode(source):
        deadline = time.thread_time() + _ORDINARY_CPU_SECONDS
        with suppress(ValueError):  # it was stopped, which needs the text to come from a function
            return (
                tree_sitter.Parser(grammar)
                .parse(
                    lambda start, _: source[start : start + _READ_BYTES],
                    progress_callback=lambda *_: time.thread_time() > deadline,
                )
                .root_node
            )
    from backstory.code.syntax.trial import parses_within_limits

    is_safe = parses_within_limits(source, *_module_and_function(language.grammar))
    return tree_sitter.Parser(grammar).parse(source).root_node if is_safe else None


def _may_explode(source: bytes) -> bool:
    """Each `<` may compare or open a type, and the parser keeps both readings until the statement ends."""
    return bool(_MANY_ANGLES.search(source.replace(b"\n\n", b";").translate(None, _ALL_BUT_ANGLES_AND_ENDS)))


def matches(root: tree_sitter.Node, language: Language) -> list[tuple[int, Captures]]:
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
