"""One pass over a language's query matches, which gives a file's symbols, scopes and calls.

Every pattern has one capture that says what it found; `docs/code.md` lists them with their companions.
"""

from collections.abc import Callable
from itertools import chain
from operator import itemgetter

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax import bindings, calls, definitions, imports
from backstory.code.syntax.facts import (
    Facts,
    Outline,
)
from backstory.code.syntax.markdown import markdown_outline
from backstory.code.syntax.parsing import Captures, has_lost_its_way, is_too_deep, matches, parse, parse_pieces
from backstory.code.syntax.state import State

_TOO_DEEP, _SYNTAX_ERRORS = "nested too deeply", "syntax errors"

_Handler = Callable[[State, Node, Captures], None]
_HANDLERS: dict[str, _Handler] = {
    **dict.fromkeys(definitions.KINDS, definitions.definition),
    "anonymous": definitions.anonymous,
    "block": definitions.block,
    "closure": definitions.closure,
    "base": definitions.base,
    "decorator": definitions.decorator,
    "package": definitions.package,
    "bind": bindings.variable,
    "destructure": bindings.destructure,
    "implicit": bindings.implicit,
    "attribute": bindings.attribute,
    "parameter": bindings.parameter,
    "generic": bindings.generic,
    "return": bindings.returned,
    "call": calls.call,
    "tokens": calls.tokens,
    "reference": calls.reference,
    "read": calls.reference,
    "import": imports.imported,
    "paths": imports.paths,
}


def extract(text: str, language: Language) -> Facts:
    """The facts of one text. If it cannot be read, they are empty and say why."""
    if not language.grammar:
        return Facts(markdown_outline(text))
    source = text.encode("utf-8", "replace") + b"\n"  # some grammars need a last line to be ended
    prepared = language.prepare(source) if language.prepare else source
    root = parse(prepared, language)
    if root is None:
        return Facts(Outline(language.name), problem="too costly to parse")
    if is_too_deep(root):
        return Facts(Outline(language.name), problem=_TOO_DEEP)
    facts = _facts_of([root], source, language)
    if has_lost_its_way(root):
        in_pieces = _facts_of(parse_pieces(prepared, language), source, language)
        if len(in_pieces.outline.symbols) > len(facts.outline.symbols):
            facts = in_pieces
            facts.problem = _SYNTAX_ERRORS
    return facts


def _facts_of(roots: list[Node], source: bytes, language: Language) -> Facts:
    """The facts of a file's tree, or of the trees of its pieces."""
    state = State(source, language)
    for start, _, _, handle, node, captures in _matches_in_order(roots, language):
        while start >= state.scope_ends[-1]:
            state.scope_ends.pop()
            state.scope = state.scopes[state.scope].parent
        try:
            handle(state, node, captures)
        except RecursionError:  # which costs this match alone
            state.facts.problem = _TOO_DEEP
    definitions.attach_decorators(state)
    if not state.facts.problem and any(root.has_error for root in roots):
        state.facts.problem = _SYNTAX_ERRORS
    return state.facts


def _matches_in_order(roots: list[Node], language: Language) -> list[tuple[int, int, int, _Handler, Node, Captures]]:
    """Each match with its handler: outer nodes before inner ones, and then earlier patterns first."""
    roles: dict[int, str] = {}  # by pattern, the capture that says what it found
    found = []
    for pattern, captures in chain.from_iterable(matches(root, language) for root in roots):
        if pattern not in roles:
            roles[pattern] = next(key for key in captures if key in _HANDLERS)
        role = roles[pattern]
        node = captures[role][0]
        found.append((node.start_byte, -node.end_byte, pattern, _HANDLERS[role], node, captures))
    return sorted(found, key=itemgetter(0, 1, 2))
