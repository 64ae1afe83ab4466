"""The matches that call a name, or mention one that may be a function."""

import re

from tree_sitter import Node

from backstory.code.syntax.facts import ELEMENT, Call, Form
from backstory.code.syntax.parsing import Captures
from backstory.code.syntax.routes import ROUTING_CALLS, add_routes
from backstory.code.syntax.state import State

_LABEL = re.compile(rb"(\w+) ?[:=](?![:=>])")


def call(state: State, node: Node, captures: Captures) -> None:
    named = captures["callee"][0]
    callee = state.read(named)
    if "receiver" in captures:
        callee = (state.read(captures["receiver"][0]) or ("",)) + callee
    if not callee or (state.language.is_basic and named.start_byte in state.name_starts):
        return  # in some grammars the head of a definition is a call
    if "assigned" in captures:  # Ruby's `order.total = 1` runs `total=`
        callee = (*callee[:-1], f"{callee[-1]}=")
    elif named.end_byte in state.name_ends and state.language.calls_without_brackets:
        return
    found = Call(callee, named.end_point[0] + 1, state.scope, node.end_byte)
    state.calls.append(found)
    state.name_ends.add(named.end_byte)
    if state.language.overloads:
        arguments = state.language.arguments(node)
        found.arguments = tuple(map(state.read, arguments))
        if state.language.labels_arguments:
            labels = (_LABEL.match(state.source, argument.start_byte) for argument in arguments)
            found.labels = tuple(label[1].decode() for label in labels if label)
    if callee[-1] in ROUTING_CALLS:
        add_routes(state, found, node)


def tokens(state: State, node: Node, captures: Captures) -> None:
    """The calls in a stretch that the grammar leaves as bare tokens, such as a macro's arguments."""
    for callee, named, arguments in state.language.calls_in_tokens(node, state.reader):
        state.calls.append(Call(callee, named.end_point[0] + 1, state.scope, arguments.end_byte))


def reference(state: State, node: Node, captures: Captures) -> None:
    """A name without a call. It is a use of a function or a property if it turns out to mean one."""
    end = node.end_byte
    if end in state.name_ends:
        return
    state.name_ends.add(end)
    path = state.read(captures["callee"][0] if "callee" in captures else node)
    if "receiver" in captures and path:
        path = (state.read(captures["receiver"][0]) or ("",)) + path
    elif "each" in captures:
        path = (*(state.read(captures["each"][0]) or ("",)), ELEMENT, *path)
    if not path or not path[-1].rstrip("?!").isidentifier() or (len(path) == 1 and _is_local(state, path[0])):
        return
    form: Form = "read" if "read" in captures else "reference"
    state.calls.append(Call(path, node.end_point[0] + 1, state.scope, -end, form=form))


def _is_local(state: State, name: str) -> bool:
    """Whether a name is a parameter or a variable here. Most names that are passed are, and need no record."""
    number = state.scope
    while number > 0:
        scope = state.scopes[number]
        if name in scope.names:
            nearest = scope.names[name][-1]
            return nearest.at > 0 and not state.language.calls_skip_variables
        number = scope.parent
    return False
