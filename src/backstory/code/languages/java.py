"""Java."""

from tree_sitter import Node

from backstory.code.languages.language import Language, by_method
from backstory.code.syntax.expressions import Reader, inner, literal, member, name, number, operation, result, typed
from backstory.code.syntax.facts import ELEMENT, TYPED, Expression

_FIELD = member("object", "field")
_RESULTS = {
    "String": "toString substring trim toLowerCase toUpperCase getName getSimpleName getMessage concat format",
    "int": "length size indexOf lastIndexOf hashCode compareTo intValue ordinal codePointAt parseInt",
    "long": "longValue currentTimeMillis nanoTime parseLong",
    "double": "doubleValue parseDouble",
    "float": "floatValue",
    "short": "shortValue",
    "byte": "byteValue",
    "char": "charAt charValue",
    "char[]": "toCharArray",
    "byte[]": "getBytes",
    "boolean": "equals isEmpty contains startsWith endsWith booleanValue hasNext",
    "Class": "getClass getComponentType getSuperclass getDeclaringClass getReturnType",
    ELEMENT: "get next getValue poll pop peek remove orElse orElseThrow",
    "": "iterator values clone stream filter sorted distinct findFirst",
}


def _new_array(node: Node, reader: Reader) -> Expression:
    """`new T[n][]`, with a pair of brackets for each dimension."""
    depth = sum(max(1, reader.text(size).count("[]")) for size in node.children_by_field_name("dimensions"))
    return tuple(head + "[]" * depth for head in typed("type")(node, reader))


def _field(node: Node, reader: Reader) -> Expression:
    """A field. The limits of the number types are known, since they decide between overloads."""
    path = _FIELD(node, reader)
    if len(path) == 2 and path[1] in ("MAX_VALUE", "MIN_VALUE"):
        return (TYPED + {"Integer": "int", "Character": "char"}.get(path[0], path[0].lower()),)
    return path


def _unary(node: Node, reader: Reader) -> Expression:
    return (TYPED + "boolean",) if node.children[0].type == "!" else inner("operand")(node, reader)


LANGUAGE = Language(
    name="java",
    family="jvm",
    grammar="tree_sitter_java",
    expressions={
        **dict.fromkeys(("identifier", "type_identifier", "this", "super"), name),
        "field_access": _field,
        "scoped_type_identifier": member(0, -1),
        "method_invocation": result,
        "array_access": inner("array", ELEMENT),
        **dict.fromkeys(("parenthesized_expression", "generic_type", "update_expression"), inner(0)),
        **dict.fromkeys(("object_creation_expression", "cast_expression"), typed("type")),
        "array_creation_expression": _new_array,
        "ternary_expression": inner("consequence"),
        "assignment_expression": inner("left"),
        "binary_expression": operation,
        "unary_expression": _unary,
        **dict.fromkeys(("decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"), number),
        **dict.fromkeys(("true", "false", "instanceof_expression"), literal("boolean")),
        **dict.fromkeys(("lambda_expression", "method_reference"), literal("lambda")),
        "string_literal": literal("String"),
        "character_literal": literal("char"),
        "class_literal": literal("Class"),
        "null_literal": literal("null"),
    },
    has_default=lambda parameter, text: False,
    implicit_self=True,
    calls_skip_variables=True,
    overloads=True,
    exact_argument_counts=True,
    library_results=by_method(_RESULTS),
    element_callbacks=frozenset(
        {"forEach", "map", "flatMap", "filter", "anyMatch", "allMatch", "removeIf", "ifPresent"}
    ),
    exported=r"\b(public|protected)\b",
    implicit_calls=r"(main|finalize|readObject|writeObject|readResolve|writeReplace)$",
)
