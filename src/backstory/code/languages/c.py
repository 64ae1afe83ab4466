"""C, and what C++ shares with it."""

import re

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import inner, literal, member, name, number, operation, result, typed
from backstory.code.syntax.facts import ELEMENT

# Macros that only annotate a declaration, which the grammar would take for its name or type.
_ANNOTATION = re.compile(
    rb"(?:(?<=class )|(?<=struct ))[A-Z][A-Z0-9]*_[A-Z0-9_]+(?= +[A-Za-z]\w*(?: final)?\s*[:{])"
    rb"|^[A-Z][A-Z0-9_]*_(?:API|EXPORT|INLINE|EXTERN|NODISCARD)(?=\s+[a-zA-Z])"
    rb"|^NORETURN\b|(?<= )(?:WINAPI|CALLBACK|APIENTRY)(?= \w)|(?<=\" )PRI[dioux]\w+"
    rb'|^[A-Z][A-Z_]+\("[^"\n]*"\)(?=\n[a-z])'
    rb"|(?<=[\w)\s] )[A-Z_]*(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED)\([^()\n]*\)",
    re.MULTILINE,
)
_CONDITIONAL = re.compile(rb"(?m)^[ \t]*#[ \t]*(if|el|endif)(?:.*\\\r?\n)*.*")
_COMMENT_OR_STRING = re.compile(rb"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'[{}"]'""")
_CONTINUATION = re.compile(rb"\s*(?:[:,]|&&|\|\||else\b)")
_ALL_BUT_LINE_ENDS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def _for_the_grammar(source: bytes) -> bytes:
    """Blank out annotations, and all but the first branch of each `#if` that cuts through a statement or a block."""
    text = bytearray(_ANNOTATION.sub(lambda found: b" " * len(found[0]), source))
    open_groups: list[list[re.Match[bytes]]] = []
    for directive in _CONDITIONAL.finditer(source):
        if directive[1] == b"if":
            open_groups.append([])
        if not open_groups:
            continue
        open_groups[-1].append(directive)
        if directive[1] == b"endif":
            opening, second, *_ = open_groups.pop()
            if _is_partial(text[opening.end() : second.start()]):
                for start, end in (opening.span(), (second.start(), directive.end())):
                    text[start:end] = text[start:end].translate(_ALL_BUT_LINE_ENDS)
    return bytes(text)


def _is_partial(branch: bytearray) -> bool:
    code = _COMMENT_OR_STRING.sub(b"", branch)
    return code.count(b"{") != code.count(b"}") or bool(_CONTINUATION.match(code))


def _declared_name(declarator: Node) -> Node:
    """The name inside `*name`, `name[3]` or `(*name)(int)`."""
    while declarator.type.endswith("declarator") and declarator.named_child_count:
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator


LANGUAGE = Language(
    name="c",
    hidden_scope=True,
    family="c",
    grammar="tree_sitter_c",
    expressions={
        **dict.fromkeys(("identifier", "field_identifier", "type_identifier"), name),
        "field_expression": member("argument", "field"),
        "call_expression": result,
        "subscript_expression": inner("argument", ELEMENT),
        "pointer_expression": inner("argument"),
        "parenthesized_expression": inner(0),
        "cast_expression": typed("type"),
        "binary_expression": operation,
        "number_literal": number,
        "string_literal": literal("String"),
        "char_literal": literal("char"),
        **dict.fromkeys(("true", "false"), literal("boolean")),
    },
    prepare=_for_the_grammar,
    declared_name=_declared_name,
    file_private=r"\bstatic\b|^#",
    self_names=frozenset(),
    super_names=frozenset(),
    exported=r"^(?!.*\bstatic\b)",
)
