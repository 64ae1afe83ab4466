"""C#."""

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import (
    Reader,
    child,
    inner,
    literal,
    member,
    name,
    number,
    operation,
    result,
    typed,
)
from backstory.code.syntax.facts import ELEMENT, Expression


def _conditional_member(node: Node, reader: Reader) -> Expression:
    """In `a?.b()` the receiver is written outside the call."""
    receiver: Expression = ()
    access = node.parent
    while access:
        condition = child(access, "condition") if access.type == "conditional_access_expression" else None
        if condition and condition.end_byte <= node.start_byte:  # in `a?.b?.c`, `.b` is itself the inner condition
            receiver = reader.read(condition)
            break
        access = access.parent
    return (receiver or ("",)) + reader.read(child(node, "name"))


LANGUAGE = Language(
    name="csharp",
    hidden_scope=True,
    grammar="tree_sitter_c_sharp",
    expressions={
        **dict.fromkeys(("identifier", "this", "base", "predefined_type"), name),
        "member_access_expression": member("expression", "name"),
        "qualified_name": member("qualifier", "name"),
        "member_binding_expression": _conditional_member,
        "invocation_expression": result,
        "element_access_expression": inner("expression", ELEMENT),
        **dict.fromkeys(("generic_name", "parenthesized_expression", "await_expression"), inner(0)),
        "postfix_unary_expression": inner(0),
        **dict.fromkeys(("argument", "conditional_access_expression"), inner(-1)),
        **dict.fromkeys(("object_creation_expression", "cast_expression", "array_creation_expression"), typed("type")),
        "as_expression": typed("right"),
        "binary_expression": operation,
        **dict.fromkeys(("integer_literal", "real_literal"), number),
        **dict.fromkeys(("string_literal", "interpolated_string_expression"), literal("String")),
        "character_literal": literal("char"),
        "boolean_literal": literal("boolean"),
        "null_literal": literal("null"),
        "lambda_expression": literal("lambda"),
    },
    outer_namespaces=True,
    super_names=frozenset({"base"}),
    implicit_self=True,
    open_classes=True,
    overloads=True,
    labels_arguments=True,
    wrappers=frozenset({"Task", "ValueTask", "Nullable"}),
    library_results={
        "ToString": "String",
        "Count": "int",
        "Length": "int",
        "First": ELEMENT,
        "ToList": "",
        "Where": "",
    },
    element_callbacks=frozenset({"ForEach", "Select", "SelectMany", "Where", "Any", "All", "First", "OrderBy"}),
    exported=r"\b(public|protected)\b",
    implicit_calls=r"(Main|Dispose)$",
)
