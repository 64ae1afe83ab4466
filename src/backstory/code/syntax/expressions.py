"""Rules that reduce a syntax node to an `Expression`. Each language maps its node types to these."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from operator import methodcaller

from tree_sitter import Node

from backstory.code.syntax.facts import ARITHMETIC, PASSED, RESULT, TYPED, Expression

Child = str | int  # a field's name, or a position among the named children
Rule = Callable[[Node, "Reader"], Expression]

_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
_MAX_LISTED = 20  # parameters or arguments, among which each one looks for its place
_PATH_SEPARATOR = re.compile(r"::|[.\\]")


class Reader:
    """Reads the nodes of one source by a language's rules."""

    def __init__(self, source: bytes, rules: Mapping[str, Rule]) -> None:
        self.source, self.rules = source, rules

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def start_of(self, node: Node, size: int) -> str:
        """The text of a node's first `size` bytes."""
        return self.source[node.start_byte : min(node.end_byte, node.start_byte + size)].decode("utf-8", "replace")

    def read(self, node: Node | None) -> Expression:
        if node is None:
            return ()
        rule = self.rules.get(node.type)
        return rule(node, self) if rule else ()


def child(node: Node, which: Child) -> Node | None:
    if isinstance(which, str):
        return node.child_by_field_name(which)
    children = node.named_children
    return children[which] if -len(children) <= which < len(children) else None


def _child_getter(which: Child) -> Callable[[Node], Node | None]:
    return methodcaller("child_by_field_name", which) if isinstance(which, str) else partial(child, which=which)


def split_path(text: str) -> Expression:
    """The names in a path, whether it is written `a::b`, `a.b` or `a\\b`."""
    return tuple(filter(None, map(str.strip, _PATH_SEPARATOR.split(text))))


def split_name(text: str) -> Expression:
    """The names in a path that a person typed, who may also write `a#b` or `a->b`."""
    return split_path(re.sub(r"#|->", ".", text)) or ("",)


def name(node: Node, reader: Reader) -> Expression:
    """A name, as it is written."""
    return (reader.source[node.start_byte : node.end_byte].decode("utf-8", "replace"),)  # `text`, for most nodes


def result(node: Node, reader: Reader) -> Expression:
    """The result of the call that this node is."""
    return (f"{RESULT}{node.end_byte}",)


def passed_to(closure: Node, parameter: Node) -> Expression:
    """What a closure's parameter receives, if the closure is an argument of a call.

    The head holds where that call ends, the closure's place among the arguments, and the parameter's own place.
    """
    listed = closure.child_by_field_name("parameters") or closure.child_by_field_name("parameter")
    if listed is None or listed.named_child_count > _MAX_LISTED:
        return ()
    parameters = [listed] if listed == parameter else listed.named_children
    argument, arguments = closure, closure.parent
    if arguments and arguments.type == "argument":  # C#
        argument, arguments = arguments, arguments.parent
    if arguments is None or "argument" not in arguments.type:
        return ()
    if arguments.named_child_count > _MAX_LISTED or parameter not in parameters:
        return ()
    place = [each for each in arguments.named_children if not each.is_extra].index(argument)
    return (f"{PASSED}{arguments.end_byte} {place} {parameters.index(parameter)}",)


def member(holder: Child, field: Child) -> Rule:
    """`holder.field`. A part that cannot be read is an empty name, which resolves to nothing."""
    holder_of, field_of = _child_getter(holder), _child_getter(field)

    def read(node: Node, reader: Reader) -> Expression:
        return (reader.read(holder_of(node)) or ("",)) + (reader.read(field_of(node)) or ("",))

    return read


def inner(which: Child, *steps: str) -> Rule:
    """The value of one child, after any steps."""

    def read(node: Node, reader: Reader) -> Expression:
        value = reader.read(child(node, which))
        return value + steps if value else ()

    return read


def fallback(*operators: str) -> Rule:
    """The left side of an operator such as `??`, whose right side only stands in for it."""

    def read(node: Node, reader: Reader) -> Expression:
        operator = child(node, "operator")
        return reader.read(child(node, "left")) if operator and operator.type in operators else ()

    return read


def typed(which: Child) -> Rule:
    """An instance of the type that a child spells, as in a cast."""

    def read(node: Node, reader: Reader) -> Expression:
        spelled = child(node, which)
        return (TYPED + reader.text(spelled),) if spelled else ()

    return read


def literal(type_name: str) -> Rule:
    """An instance of one well-known type."""
    return fixed(TYPED + type_name)


def fixed(*expression: str) -> Rule:
    """The same expression for every node."""
    return lambda node, reader: expression


def number(node: Node, reader: Reader) -> Expression:
    """A literal of the C family, whose spelling gives its type."""
    digits = reader.text(node).lower()
    if digits.endswith("l"):
        return (TYPED + "long",)
    if digits.startswith("0x") or not re.search(r"[.efd]", digits):
        return (TYPED + "int",)
    return (TYPED + ("float" if digits.endswith("f") else "double"),)


def operation(node: Node, reader: Reader) -> Expression:
    """A binary operation of the C family."""
    operator = node.child_by_field_name("operator")
    if operator and operator.type in _COMPARISONS:
        return (TYPED + "boolean",)
    right = reader.read(node.child_by_field_name("right"))
    if right in ((TYPED + "String",), (TYPED + "double",), (TYPED + "long",)):
        return right
    left = reader.read(node.child_by_field_name("left"))
    if not left or left[-1] == ARITHMETIC:
        return left
    return (*left, ARITHMETIC)
