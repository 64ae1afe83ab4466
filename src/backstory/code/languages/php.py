"""PHP."""

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import Reader, inner, literal, member, name, result, split_path
from backstory.code.syntax.facts import ELEMENT, MODULE, Expression


def _qualified_name(node: Node, reader: Reader) -> Expression:
    text = reader.text(node)
    path = split_path(text)
    return (MODULE, *path) if text.startswith("\\") else path


LANGUAGE = Language(
    name="php",
    hidden_scope=True,
    grammar="tree_sitter_php:language_php",
    expressions={
        **dict.fromkeys(("name", "variable_name", "relative_scope", "string_content"), name),
        "qualified_name": _qualified_name,
        **dict.fromkeys(("member_access_expression", "nullsafe_member_access_expression"), member("object", "name")),
        **dict.fromkeys(("function_call_expression", "member_call_expression", "scoped_call_expression"), result),
        **dict.fromkeys(("nullsafe_member_call_expression", "object_creation_expression"), result),
        "subscript_expression": inner(0, ELEMENT),
        **dict.fromkeys(("parenthesized_expression", "clone_expression"), inner(0)),
        "argument": inner(-1),
        **dict.fromkeys(("string", "encapsed_string"), literal("string")),
    },
    self_names=frozenset({"$this", "self", "static"}),
    super_names=frozenset({"parent"}),
    constructor="__construct",
    inherits_constructors=True,
    super_constructs=False,
    dynamic=True,
    implicit_calls=r"__",
)
