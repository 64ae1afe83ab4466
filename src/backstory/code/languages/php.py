"""PHP."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from backstory.code.languages.language import Language, by_method
from backstory.code.syntax.expressions import Reader, child, inner, literal, member, name, result, split_path
from backstory.code.syntax.facts import ELEMENT, MODULE, RECORDS, TYPED, Expression

_DOCUMENTED_TYPE = r"([^\s<$*]+(?:<[^$*\n]*>[^\s<$*]*)?)"
_DOCUMENTED_NAME = re.compile(rf"@(var|property(?:-read)?)\s+{_DOCUMENTED_TYPE}\s+\$(\w+)")
_VAGUE_TYPES = frozenset({"", "array", "iterable", "object", "mixed", "Collection"})
_TAGS = {"method_declaration": "return", "function_definition": "return", "property_declaration": "var"}
_MAKERS = frozenset({"app", "resolve", "make", "get", "mock", "createMock", "createStub"})  # given `Name::class`
_RESULTS = {
    RECORDS: "query where whereIn with orderBy latest all get",
    f"{RECORDS} {ELEMENT}": "find findOrFail first firstOrFail firstOrCreate updateOrCreate create",
    "": "from tryFrom fresh refresh",
}


def _comment_before(node: Node | None, reader: Reader) -> str:
    before = node.prev_sibling if node else None
    return reader.text(before) if before and before.type == "comment" else ""


def _declared_type(node: Node, spelled: str, reader: Reader) -> str:
    """The type from `@return`, `@param` or `@var`, where the code itself gives none or a vague one."""
    if spelled.lstrip("?") not in _VAGUE_TYPES:
        return spelled
    found = None
    named = child(node, "name")
    if node.type.endswith("_parameter") and named and node.parent:
        comment = _comment_before(node.parent.parent, reader)
        found = re.search(rf"@param\s+{_DOCUMENTED_TYPE}\s+{re.escape(reader.text(named))}\b", comment)
    elif node.type in _TAGS:
        found = re.search(rf"@{_TAGS[node.type]}\s+(\$this|{_DOCUMENTED_TYPE})", _comment_before(node, reader))
    return found[1].replace("$this", "static") if found else spelled


def _documented_names(comment: Node, value: Expression, reader: Reader) -> Iterator[tuple[str, Expression]]:
    """The variables of `@var Type $name`, and the members of `@property Type $name`."""
    for tag, spelled, named in _DOCUMENTED_NAME.findall(reader.text(comment)):
        yield f"${named}" if tag == "var" else named, (TYPED + spelled,)


def _call(node: Node, reader: Reader) -> Expression:
    """A call's result. A container or a test that is given `Name::class` makes an instance of it."""
    called, arguments = child(node, "name") or child(node, "function"), child(node, "arguments")
    first = child(arguments, 0) if arguments and called and reader.start_of(called, 20) in _MAKERS else None
    made = re.fullmatch(r"([\w\\]+)::class", reader.start_of(first, 200)) if first else None
    return (TYPED + made[1],) if made else result(node, reader)


def _static_property(node: Node, reader: Reader) -> Expression:
    return tuple(part.removeprefix("$") for part in member("scope", "name")(node, reader))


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
        **dict.fromkeys(("function_call_expression", "member_call_expression", "scoped_call_expression"), _call),
        "scoped_property_access_expression": _static_property,
        "class_constant_access_expression": member(0, -1),
        "assignment_expression": inner("right"),
        **dict.fromkeys(("nullsafe_member_call_expression", "object_creation_expression"), result),
        "subscript_expression": inner(0, ELEMENT),
        **dict.fromkeys(("parenthesized_expression", "clone_expression"), inner(0)),
        "argument": inner(-1),
        **dict.fromkeys(("string", "encapsed_string"), literal("string")),
    },
    declared_type=_declared_type,
    pattern_names=_documented_names,
    self_names=frozenset({"$this", "self", "static"}),
    super_names=frozenset({"parent"}),
    constructor="__construct",
    inherits_constructors=True,
    super_constructs=False,
    dynamic=True,
    names_tell_types=True,
    library_results=by_method(_RESULTS),
    implicit_calls=r"__",
)
