"""Ruby."""

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.syntax.expressions import Reader, inner, literal, member, name, result
from backstory.code.syntax.facts import ELEMENT, Expression


def _instance_variable(node: Node, reader: Reader) -> Expression:
    return ("self", reader.text(node))


def _constant_path(node: Node, reader: Reader) -> Expression:
    rule = member("scope", "name") if node.named_child_count > 1 else inner("name")  # `::Name` has no scope
    return rule(node, reader)


LANGUAGE = Language(
    name="ruby",
    hidden_scope=True,
    grammar="tree_sitter_ruby",
    expressions={
        **dict.fromkeys(("identifier", "constant", "self"), name),
        "simple_symbol": lambda node, reader: (reader.text(node).removeprefix(":"),),
        "instance_variable": _instance_variable,
        "scope_resolution": _constant_path,
        "call": result,
        "element_reference": inner("object", ELEMENT),
        "parenthesized_statements": inner(-1),
        **dict.fromkeys(("assignment", "operator_assignment"), inner("right")),
        "string": literal("String"),
        "array": literal("Array"),
        "hash": literal("Hash"),
    },
    outer_namespaces=True,
    self_names=frozenset({"self"}),
    constructor="initialize",
    inherits_constructors=True,
    super_constructs=False,
    implicit_self=True,
    open_classes=True,
    calls_without_brackets=True,
    dynamic=True,
    exported=r"^def|^class|^module",
    implicit_calls=r"(initialize|method_missing|respond_to_missing\?|to_s|inspect|included|inherited|each)$",
)
