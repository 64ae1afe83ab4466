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


def _without_annotations(source: bytes) -> bytes:
    return _ANNOTATION.sub(lambda found: b" " * len(found[0]), source)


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
    prepare=_without_annotations,
    declared_name=_declared_name,
    file_private=r"\bstatic\b|^#",
    self_names=frozenset(),
    super_names=frozenset(),
    exported=r"^(?!.*\bstatic\b)",
)
