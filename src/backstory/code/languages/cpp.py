"""C++."""

import re

from msgspec.structs import replace
from tree_sitter import Node

from backstory.code.languages import c
from backstory.code.syntax.expressions import inner, literal, member, name, typed
from backstory.code.syntax.facts import ELEMENT, Expression


def _definition_path(node: Node, text: str, kind: str) -> Expression:
    """GoogleTest's `TEST_F(Fixture, Name) { ... }` is a method of the fixture."""
    arguments = node.next_named_sibling
    if arguments and re.fullmatch(r"(TYPED_)?TEST(_[FP])?", text):
        return tuple(re.findall(r"\w+", (arguments.text or b"").decode(errors="replace"))[:2])
    return c.LANGUAGE.definition_path(node, text, kind)


LANGUAGE = replace(
    c.LANGUAGE,
    name="cpp",
    grammar="tree_sitter_cpp",
    queries=("cpp", "c"),
    expressions={
        **c.LANGUAGE.expressions,
        **dict.fromkeys(("namespace_identifier", "this"), name),
        "qualified_identifier": member("scope", "name"),
        **dict.fromkeys(("template_function", "template_method", "template_type"), inner("name")),
        **dict.fromkeys(("new_expression", "compound_literal_expression"), typed("type")),
        "lambda_expression": literal("lambda"),
    },
    definition_path=_definition_path,
    import_path=lambda path: path,
    outer_namespaces=True,
    self_names=frozenset({"this"}),
    implicit_self=True,
    open_classes=True,
    overloads=True,
    wrappers=frozenset({"unique_ptr", "shared_ptr", "optional", "reference_wrapper"}),
    library_results={"size": "int", "c_str": "String", **dict.fromkeys(("at", "front", "back"), ELEMENT)},
    implicit_calls=r"main$|~|operator\b",
)
