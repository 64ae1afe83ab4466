"""Kotlin."""

import re

from tree_sitter import Node

from backstory.code.languages.language import Language, by_method
from backstory.code.syntax.expressions import (
    Reader,
    child,
    fallback,
    fixed,
    inner,
    literal,
    member,
    name,
    number,
    result,
    typed,
)
from backstory.code.syntax.facts import ELEMENT, LAST, PASSED, Expression

_ONE_LINE_BODY = re.compile(rb"\b(?:class|interface|object)\b[^\n{]*\{[^\n]*[^\s{;,] \}")
_ANNOTATED_MODIFIERS = re.compile(rb"(?m)^(@.*\s+)((?:(?:private|internal|public|suspend) )+)(?=fun )")
_VISIBILITY = r"(?s)^(?:(?!\b(?:class|interface|object|fun|val|var)\b).)*\b"  # a constructor's own do not count
_GIVING_THEIR_LAMBDA = frozenset({"lazy", "remember", "runBlocking", "withContext", "coroutineScope"})
_GIVING_THEIR_TYPE = frozenset({"viewModels", "activityViewModels", "hiltViewModel", "inject", "mockk", "mock"})
_RESULTS = {
    "String": "toString",
    ELEMENT: "first firstOrNull last lastOrNull single singleOrNull find get getOrNull getValue random maxByOrNull",
    "": "apply also copy takeIf takeUnless filter filterNot filterNotNull sorted sortedBy sortedByDescending reversed "
    "distinct distinctBy take drop toList toMutableList toSet asSequence onEach orEmpty",
}
_ELEMENT_CALLBACKS = (
    "forEach onEach map mapNotNull flatMap filter filterNot any all none count first firstOrNull last find sumOf "
    "sortedBy sortedByDescending groupBy associate associateBy associateWith distinctBy partition joinToString collect"
)


def _for_the_grammar(source: bytes) -> bytes:
    """Rewrite what the grammar misreads.

    It wants each member ended, so `class A { fun f() }` becomes `class A { fun f();}`. And it takes
    `@Preview private fun f() {}` for an infix call, unless the modifier is left out.
    """
    source = _ANNOTATED_MODIFIERS.sub(lambda found: found[1] + b" " * len(found[2]), source)
    return _ONE_LINE_BODY.sub(lambda found: found[0][:-2] + b";}", source)


def _arguments(call: Node) -> list[Node]:
    """A call's arguments, a trailing lambda included."""
    if call.type == "infix_expression":
        return call.named_children[-1:]
    found = []
    for part in call.named_children[1:]:
        if part.type == "value_arguments":
            found += [argument for argument in part.named_children if not argument.is_extra]
        elif part.type == "annotated_lambda":
            found.append(part)
    # `f(a) { ... }` is parsed as a call of `f(a)`.
    after = call.next_named_sibling
    if after and after.type == "annotated_lambda":
        found.append(after)
    return found


def _call(node: Node, reader: Reader) -> Expression:
    """A call's result. That of `lazy { A() }` and of `inject<A>()` is an `A`."""
    first, last = node.named_children[0], node.named_children[-1]
    called = first if first.type == "call_expression" and last.type == "annotated_lambda" else node
    callee, after = called.named_children[:2]
    spelled = reader.text(callee) if callee.type == "identifier" else ""
    if spelled in _GIVING_THEIR_TYPE and after.type == "type_arguments":
        return typed(0)(after, reader)
    if spelled in _GIVING_THEIR_LAMBDA and last.type == "annotated_lambda":
        return reader.read(child(last.named_children[-1], -1))
    return result(called, reader)


def _passed_to(closure: Node, parameter: Node) -> Expression:
    """What a trailing lambda's first parameter receives."""
    holder = closure.parent
    call = holder.parent if holder and holder.type == "annotated_lambda" else None
    if call is None or (parameter != closure and parameter.prev_named_sibling):
        return ()
    first = call.named_children[0]
    end = first.end_byte if first.type == "call_expression" else call.end_byte
    return (f"{PASSED}{end} {LAST} 0",)


def _has_default(parameter: Node, text: str) -> bool:
    after = parameter.next_sibling
    return after is not None and after.type == "="


LANGUAGE = Language(
    name="kotlin",
    hidden_scope=True,
    family="jvm",
    grammar="tree_sitter_kotlin",
    expressions={
        "identifier": name,
        "this_expression": fixed("this"),
        "super_expression": fixed("super"),
        "navigation_expression": member(0, -1),
        "call_expression": _call,
        "binary_expression": fallback("?:"),
        "property_delegate": inner(0),
        "index_expression": inner(0, ELEMENT),
        **dict.fromkeys(("parenthesized_expression", "unary_expression", "user_type"), inner(0)),
        "value_argument": inner(-1),
        "as_expression": typed("right"),
        **dict.fromkeys(("number_literal", "float_literal"), number),
        "string_literal": literal("String"),
        **dict.fromkeys(("annotated_lambda", "lambda_literal"), literal("lambda")),
    },
    prepare=_for_the_grammar,
    arguments=_arguments,
    definition_path=lambda node, text, kind: (text.strip("`"),),
    has_default=_has_default,
    passed_to=_passed_to,
    file_private=_VISIBILITY + r"private\b",
    constructor="constructor",
    implicit_self=True,
    open_classes=True,
    calls_look_outwards=True,
    extensions=True,
    overloads=True,
    labels_arguments=True,
    library_results=by_method(_RESULTS),
    element_callbacks=frozenset(_ELEMENT_CALLBACKS.split()),
    receiver_callbacks=frozenset({"let", "also", "use", "takeIf", "takeUnless"}),
    exported=r"^(?!.*\b(private|internal)\b)",
    implicit_calls=r"(main|invoke)$",
)
