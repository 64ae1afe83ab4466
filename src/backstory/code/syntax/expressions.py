"""Rules that reduce a syntax node to an `Expression`. Each language maps its node types to these."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from backstory.code.syntax.facts import ARITHMETIC, PASSED, RESULT, TYPED, Expression

if TYPE_CHECKING:
    from tree_sitter import Node

Child = str | int  # a field's name, or a position among the named children
Rule = Callable[["Node", "Reader"], Expression]

_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
_MAX_LISTED = 20  # parameters or arguments, among which each one looks for its place
_PATH_SEPARATOR = re.compile(r"::|[.\\]")


class Reader:
    def __init__(self, source: bytes, rules: Mapping[str, Rule]) -> None:
        self.source, self.rules = source, rules

    def text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def read(self, node: "Node | None") -> Expression:
        if node is None or (rule := self.rules.get(node.type)) is None:
            return ()
        return rule(node, self)


def child(node: "Node", which: Child) -> "Node | None":
    if isinstance(which, str):
        return node.child_by_field_name(which)
    children = node.named_children
    return children[which] if -len(children) <= which < len(children) else None


def split_path(text: str) -> Expression:
    """`a::b`, `a.b` and `a\\b` alike."""
    return tuple(filter(None, map(str.strip, _PATH_SEPARATOR.split(text))))


def split_name(text: str) -> Expression:
    """The same for what a person types, who may also write `a#b` or `a->b`."""
    return split_path(re.sub(r"#|->", ".", text)) or ("",)


def name(node: "Node", reader: Reader) -> Expression:
    return (reader.source[node.start_byte : node.end_byte].decode("utf-8", "replace"),)


def result(node: "Node", reader: Reader) -> Expression:
    return (f"{RESULT}{node.end_byte}",)


def passed_to(closure: "Node", parameter: "Node") -> Expression:
    """If the closure is an argument: where its call ends, its place among the arguments, and the parameter's place."""
    listed = closure.child_by_field_name("parameters") or closure.child_by_field_name("parameter")
    if listed is None or listed.named_child_count > _MAX_LISTED:
        return ()
    parameters = [listed] if listed == parameter else listed.named_children
    argument, arguments = closure, closure.parent
    if arguments and arguments.type == "argument":  # C#
        argument, arguments = arguments, arguments.parent
    is_argument = arguments and "argument" in arguments.type and arguments.named_child_count <= _MAX_LISTED
    if not (arguments and is_argument and parameter in parameters):
        return ()
    place = [each for each in arguments.named_children if not each.is_extra].index(argument)
    return (f"{PASSED}{arguments.end_byte} {place} {parameters.index(parameter)}",)


def member(holder: Child, field: Child) -> Rule:
    def read(node: "Node", reader: Reader) -> Expression:
        return (reader.read(child(node, holder)) or ("",)) + (reader.read(child(node, field)) or ("",))

    return read


def inner(which: Child, *steps: str) -> Rule:
    """The value of one child, after any steps."""

    def read(node: "Node", reader: Reader) -> Expression:
        value = reader.read(child(node, which))
        return value and value + steps

    return read


def typed(which: Child) -> Rule:
    """An instance of the type that a child spells, as in a cast."""

    def read(node: "Node", reader: Reader) -> Expression:
        spelled = child(node, which)
        return (TYPED + reader.text(spelled),) if spelled else ()

    return read


def literal(type_name: str) -> Rule:
    return fixed(TYPED + type_name)


def fixed(*expression: str) -> Rule:
    return lambda node, reader: expression


def number(node: "Node", reader: Reader) -> Expression:
    """A literal of the C family, whose spelling gives its type."""
    digits = reader.text(node).lower()
    if digits.endswith("l"):
        return (TYPED + "long",)
    if digits.startswith("0x") or not re.search(r"[.efd]", digits):
        return (TYPED + "int",)
    return (TYPED + ("float" if digits.endswith("f") else "double"),)


def operation(node: "Node", reader: Reader) -> Expression:
    """A binary operation of the C family."""
    operator = node.child_by_field_name("operator")
    if operator and operator.type in _COMPARISONS:
        return (TYPED + "boolean",)
    right = reader.read(node.child_by_field_name("right"))
    if right in ((TYPED + "String",), (TYPED + "double",), (TYPED + "long",)):
        return right
    left = reader.read(node.child_by_field_name("left"))
    return left if not left or left[-1] == ARITHMETIC else (*left, ARITHMETIC)
