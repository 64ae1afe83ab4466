"""Swift."""

from tree_sitter import Node

from backstory.code.languages.kotlin import LANGUAGE as KOTLIN
from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import fixed, inner, literal, member, name, number, result, typed
from backstory.code.syntax.facts import ELEMENT


def _arguments(call: Node) -> list[Node]:
    """A call's arguments, a trailing closure included."""
    found = []
    for part in call.named_children[-1].named_children:
        if part.type == "value_arguments":
            found += [argument for argument in part.named_children if not argument.is_extra]
        elif part.type == "lambda_literal":
            found.append(part)
    return found


LANGUAGE = Language(
    name="swift",
    hidden_scope=True,
    grammar="tree_sitter_swift",
    expressions={
        **dict.fromkeys(("simple_identifier", "type_identifier"), name),
        "self_expression": fixed("self"),
        "super_expression": fixed("super"),
        "navigation_expression": member("target", "suffix"),
        "navigation_suffix": inner("suffix"),
        "call_expression": result,
        **dict.fromkeys(("try_expression", "await_expression"), inner("expr")),
        **dict.fromkeys(("postfix_expression", "user_type"), inner(0)),
        "value_argument": inner("value"),
        "as_expression": typed(-1),
        "constructor_expression": typed(0),
        **dict.fromkeys(("integer_literal", "real_literal"), number),
        "line_string_literal": literal("String"),
        "boolean_literal": literal("boolean"),
        "lambda_literal": literal("lambda"),
    },
    arguments=_arguments,
    has_default=KOTLIN.has_default,
    file_private=r"\b(file)?private\b",
    self_names=frozenset({"self", "Self"}),
    constructor="init",
    inherits_constructors=True,
    super_constructs=False,
    implicit_self=True,
    open_classes=True,
    overloads=True,
    labels_arguments=True,
    wrappers=frozenset({"Optional"}),
    library_results={"first": ELEMENT, "last": ELEMENT, "count": "int"},
    exported=r"\b(public|open)\b",
)
