"""C#."""

from tree_sitter import Node

from backstory.code.languages.language import Language, by_method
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

_RESULTS = {
    "String": "ToString",
    "int": "Count Length",
    ELEMENT: "First FirstOrDefault Single SingleOrDefault Last LastOrDefault Find GetValueOrDefault Dequeue Pop Peek "
    "FirstAsync FirstOrDefaultAsync SingleAsync SingleOrDefaultAsync FindAsync",
    "": "ToList ToArray ToListAsync Where OrderBy OrderByDescending ThenBy Skip Take Distinct Include ConfigureAwait",
}
_ELEMENT_CALLBACKS = (
    "ForEach Select SelectMany Where Any All Count Sum First FirstOrDefault Single SingleOrDefault OrderBy "
    "OrderByDescending ThenBy GroupBy ToDictionary"
)
_GIVING_THEIR_TYPE = frozenset({"GetService", "GetRequiredService", "Resolve", "Deserialize"})


def _invocation(node: Node, reader: Reader) -> Expression:
    """A call's result. That of `GetService<A>()` is an `A`."""
    function = child(node, "function")
    named = child(function, "name") if function else None
    if named and named.type == "generic_name" and reader.text(named.children[0]) in _GIVING_THEIR_TYPE:
        return typed(0)(named.children[-1], reader)
    return result(node, reader)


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
        "invocation_expression": _invocation,
        "conditional_expression": inner("consequence"),
        "with_expression": inner(0),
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
    extensions=True,
    overloads=True,
    labels_arguments=True,
    wrappers=frozenset({"Task", "ValueTask", "Nullable", "Lazy", "IOptions"}),
    library_results=by_method(_RESULTS),
    element_callbacks=frozenset(_ELEMENT_CALLBACKS.split()),
    exported=r"\b(public|protected)\b",
    implicit_calls=r"(Main|Dispose)$",
)
