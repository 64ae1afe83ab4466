"""C++."""

import re
from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node

from backstory.code.languages import c
from backstory.code.languages.language import by_method
from backstory.code.syntax.expressions import Reader, child, inner, literal, name, result, typed
from backstory.code.syntax.facts import ELEMENT, ENTRIES, MODULE, POSITION, TYPED, Expression

_CALLEE_BYTES = 200
_MAKER = re.compile(r"(?:std::)?(?:make_unique|make_shared|\w+_cast)<(.*)>")
_LIBRARY_NAMES = "string string_view vector deque list queue set map unordered_set unordered_map pair array va_list"
_RESULTS = {
    "int": "size",
    "CString": "c_str",
    ELEMENT: "at front back top",
    f"{ENTRIES} {ELEMENT}": "begin cbegin rbegin find",  # an iterator is used as a pointer to its element
    "": "get value lock release",  # of a smart pointer or an optional, which stands for what it holds
}


def _definition_path(node: Node, text: str, kind: str) -> Expression:
    """GoogleTest's `TEST_F(Fixture, Name) { ... }` is a method of the fixture."""
    arguments = node.next_named_sibling
    if arguments and re.fullmatch(r"(TYPED_)?TEST(_[FP])?", text):
        return tuple(re.findall(r"\w+", (arguments.text or b"").decode(errors="replace"))[:2])
    return c.LANGUAGE.definition_path(node, text, kind)


def _declared_type(node: Node, spelled: str, reader: Reader) -> str:
    """A pointer to `char` is a string of its own kind, which decides between overloads."""
    declarator = child(node, "declarator")
    return "CString" if spelled == "char" and declarator and "pointer" in declarator.type else spelled


def _call(node: Node, reader: Reader) -> Expression:
    """A call's result. That of a cast or of `make_unique<T>()` is in its name, and `std::move(a)` is `a`."""
    function, arguments = child(node, "function"), child(node, "arguments")
    spelled = reader.start_of(function, _CALLEE_BYTES) if function else ""
    if made := _MAKER.fullmatch(spelled):
        return (TYPED + made[1],)
    if spelled == "std::move" and arguments:
        return reader.read(child(arguments, 0))
    return result(node, reader)


def _qualified(node: Node, reader: Reader) -> Expression:
    """`a::b`, or `::b` in the global namespace."""
    scope = child(node, "scope")
    return ((reader.read(scope) or ("",)) if scope else (MODULE,)) + (reader.read(child(node, "name")) or ("",))


def _pattern_names(pattern: Node, value: Expression, reader: Reader) -> Iterator[tuple[str, Expression]]:
    """The variable of a range's loop, or the names in `auto [key, value]`."""
    while pattern.type in ("reference_declarator", "pointer_declarator"):
        pattern = pattern.named_children[-1]
    if pattern.type != "structured_binding_declarator":
        yield reader.text(pattern), value
        return
    for place, named in enumerate(pattern.named_children):
        yield reader.text(named), (*value, f"{POSITION}{place}") if value else ()


LANGUAGE = replace(
    c.LANGUAGE,
    name="cpp",
    grammar="tree_sitter_cpp",
    queries=("cpp", "c"),
    expressions={
        **c.LANGUAGE.expressions,
        **dict.fromkeys(("namespace_identifier", "this"), name),
        "qualified_identifier": _qualified,
        "call_expression": _call,
        "conditional_expression": inner("consequence"),
        "string_literal": literal("CString"),
        **dict.fromkeys(("template_function", "template_method", "template_type"), inner("name")),
        **dict.fromkeys(("new_expression", "compound_literal_expression"), typed("type")),
        "lambda_expression": literal("lambda"),
    },
    definition_path=_definition_path,
    declared_type=_declared_type,
    pattern_names=_pattern_names,
    library_names=frozenset(_LIBRARY_NAMES.split()),
    import_path=lambda path: path,
    outer_namespaces=True,
    self_names=frozenset({"this"}),
    implicit_self=True,
    open_classes=True,
    overloads=True,
    converts_implicitly=True,
    wrappers=frozenset({"unique_ptr", "shared_ptr", "weak_ptr", "optional", "reference_wrapper"}),
    library_results=by_method(_RESULTS),
    implicit_calls=r"main$|~|operator\b",
)
