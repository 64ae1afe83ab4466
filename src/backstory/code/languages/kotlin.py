"""Kotlin."""

import re

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import fixed, inner, literal, member, name, number, result, typed
from backstory.code.syntax.facts import ELEMENT

_ONE_LINE_BODY = re.compile(rb"\b(?:class|interface|object)\b[^\n{]*\{[^\n]*[^\s{;,] \}")


def _end_members(source: bytes) -> bytes:
    """Write `class A { fun f() }` as `class A { fun f();}`, since the grammar wants each member ended."""
    return _ONE_LINE_BODY.sub(lambda found: found[0][:-2] + b";}", source)


def _arguments(call: Node) -> list[Node]:
    """A call's arguments, a trailing lambda included."""
    found = []
    for part in call.named_children[1:]:
        if part.type == "value_arguments":
            found += [argument for argument in part.named_children if not argument.is_extra]
        elif part.type == "annotated_lambda":
            found.append(part)
    # `f(a) { ... }` is parsed as a call of `f(a)`.
    after = call.next_named_sibling
    if after and after.type == "annotated_lambda":
        found.append(after)
    return found


def _has_default(parameter: Node, text: str) -> bool:
    after = parameter.next_sibling
    return after is not None and after.type == "="


LANGUAGE = Language(
    name="kotlin",
    hidden_scope=True,
    family="jvm",
    grammar="tree_sitter_kotlin",
    expressions={
        "identifier": name,
        "this_expression": fixed("this"),
        "super_expression": fixed("super"),
        "navigation_expression": member(0, -1),
        "call_expression": result,
        "index_expression": inner(0, ELEMENT),
        **dict.fromkeys(("parenthesized_expression", "unary_expression", "user_type"), inner(0)),
        "value_argument": inner(-1),
        "as_expression": typed("right"),
        **dict.fromkeys(("number_literal", "float_literal"), number),
        "string_literal": literal("String"),
        **dict.fromkeys(("annotated_lambda", "lambda_literal"), literal("lambda")),
    },
    prepare=_end_members,
    arguments=_arguments,
    definition_path=lambda node, text, kind: (text.strip("`"),),
    has_default=_has_default,
    file_private=r"\bprivate\b",
    constructor="constructor",
    implicit_self=True,
    open_classes=True,
    overloads=True,
    labels_arguments=True,
    library_results={"toString": "String", "first": ELEMENT, "last": ELEMENT, "apply": "", "also": ""},
    exported=r"^(?!.*\b(private|internal)\b)",
    implicit_calls=r"(main|invoke)$",
)
