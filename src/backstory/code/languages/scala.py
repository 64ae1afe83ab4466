"""Scala."""

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import inner, literal, member, name, number, result, typed

LANGUAGE = Language(
    name="scala",
    hidden_scope=True,
    family="jvm",
    grammar="tree_sitter_scala",
    expressions={
        **dict.fromkeys(("identifier", "type_identifier", "operator_identifier"), name),
        "field_expression": member("value", "field"),
        "stable_type_identifier": member(0, -1),
        "stable_identifier": member(0, -1),
        **dict.fromkeys(("call_expression", "infix_expression"), result),
        **dict.fromkeys(("generic_function", "generic_type", "parenthesized_expression"), inner(0)),
        "instance_expression": typed(0),
        **dict.fromkeys(("integer_literal", "floating_point_literal"), number),
        **dict.fromkeys(("string", "interpolated_string_expression"), literal("String")),
        "boolean_literal": literal("boolean"),
        "lambda_expression": literal("lambda"),
    },
    definition_path=lambda node, text, kind: (text,),
    import_path=lambda path: path,  # imports are relative to what is already in scope
    outer_namespaces=True,
    constructor="this",
    super_constructs=False,
    implicit_self=True,
    calls_without_brackets=True,
    overloads=True,
    labels_arguments=True,
    implicit_calls=r"(main|apply|unapply|update)$",
)
