"""Ruby."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from backstory.code.languages.language import Language, by_method
from backstory.code.syntax.expressions import Reader, child, inner, literal, member, name, result
from backstory.code.syntax.facts import ELEMENT, PASSED, RECORDS, TYPED, Expression
from backstory.code.syntax.typenames import singular

# Active Record's, and those of Ruby's own collections.
_RESULTS = {
    RECORDS: "all where order includes joins limit unscoped select reject sort_by to_a",
    f"{RECORDS} {ELEMENT}": "find find_by find_by! first last take create create! find_or_create_by",
    "": "tap dup clone reload freeze instance",
}
_ELEMENT_CALLBACKS = "each find_each each_with_index map flat_map filter_map select reject find any? all? sort_by sum"
_FACTORIES = frozenset({"create", "build", "build_stubbed"})


def _class_name(symbol: str) -> str:
    """`LineItem` for `:line_item`."""
    return symbol.removeprefix(":").title().replace("_", "")


def _call(node: Node, reader: Reader) -> Expression:
    """A call's result. A test's factory, as in `create(:order)`, makes an instance of the class that it names."""
    method, arguments = child(node, "method"), child(node, "arguments")
    if method and arguments and reader.text(method) in _FACTORIES:
        first = child(arguments, 0)
        if first and first.type == "simple_symbol":
            return (TYPED + _class_name(reader.text(first)),)
    return result(node, reader)


def _declared_names(call: Node, value: Expression, reader: Reader) -> Iterator[tuple[str, Expression]]:
    """The names that `attr_reader`, an association, or RSpec's `let` and `describe` bring into being."""
    macro, arguments = "".join(reader.read(child(call, "method"))), child(call, "arguments")
    given = arguments.named_children if arguments else []
    names = [reader.text(each).removeprefix(":") for each in given if each.type == "simple_symbol"]
    if macro == "describe":
        yield "described_class", reader.read(given[0])
    elif macro.startswith("attr_"):
        yield from ((each, ("self", f"@{each}")) for each in names)
    elif macro.startswith(("let", "subject")):
        yield from ((each, value) for each in names or ["subject"])
    elif names:
        named = re.search(r"class_name(?::| =>) *[\"':]+([\w:]+)", reader.text(call))
        if macro == "has_many":
            yield names[0], (f"{TYPED}{named[1] if named else _class_name(singular(names[0]))}[]",)
        else:
            yield names[0], (TYPED + (named[1] if named else _class_name(names[0])),)


def _passed_to(block: Node, parameter: Node) -> Expression:
    """What a block's first parameter receives."""
    is_first = parameter == block or parameter.prev_named_sibling is None
    return (f"{PASSED}{block.end_byte} 0 0",) if is_first else ()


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
        **dict.fromkeys(("identifier", "constant", "self", "hash_key_symbol"), name),
        "simple_symbol": lambda node, reader: (reader.text(node).removeprefix(":"),),
        "instance_variable": _instance_variable,
        "scope_resolution": _constant_path,
        "call": _call,
        "conditional": inner("consequence"),
        "element_reference": inner("object", ELEMENT),
        "parenthesized_statements": inner(-1),
        **dict.fromkeys(("assignment", "operator_assignment"), inner("right")),
        "string": literal("String"),
        "array": literal("Array"),
        "hash": literal("Hash"),
    },
    pattern_names=_declared_names,
    passed_to=_passed_to,
    outer_namespaces=True,
    self_names=frozenset({"self"}),
    constructor="initialize",
    inherits_constructors=True,
    super_constructs=False,
    implicit_self=True,
    open_classes=True,
    calls_without_brackets=True,
    dynamic=True,
    names_tell_types=True,
    library_results=by_method(_RESULTS),
    element_callbacks=frozenset(_ELEMENT_CALLBACKS.split()),
    receiver_callbacks=frozenset({"tap", "then"}),
    exported=r"^def|^class|^module",
    implicit_calls=r"(initialize|method_missing|respond_to_missing\?|to_s|inspect|included|inherited|each)$",
)
