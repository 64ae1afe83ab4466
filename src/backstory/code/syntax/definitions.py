"""The matches that define a symbol, say more about one, or open a scope."""

from bisect import bisect_left

from tree_sitter import Node

from backstory.code.syntax.expressions import split_path
from backstory.code.syntax.facts import CALLABLE_KINDS, MEMBER_HOLDERS, RETURNED, TYPED, Binding
from backstory.code.syntax.parsing import Captures
from backstory.code.syntax.routes import add_decorated_route
from backstory.code.syntax.state import State

KINDS = ("function", "constructor", "macro", "class", "interface", "object", "extension", "namespace", "alias")
_MAX_NESTED_SYMBOLS = 100


def definition(state: State, node: Node, captures: Captures) -> None:
    """A function, class or other named definition."""
    kind = next(key for key in captures if key in KINDS)
    named = captures["name"][0]
    if named.start_byte in state.name_starts:
        return  # an earlier, more particular pattern has it
    if len(state.scope_ends) > _MAX_NESTED_SYMBOLS:
        raise RecursionError
    *owners, name = state.language.definition_path(named, state.text(named), kind) or ("",)
    if not name:
        return
    owner = ".".join(owners) or state.captured(captures, "owner")
    if kind == "function":
        kind = _kind_of_function(state, name, owner)
    index = len(state.symbols)
    symbol = state.add_symbol(kind, name, named, node, _signature_end(state, node, captures, kind))
    symbol.owner, symbol.type = owner, state.declared_type(node, captures)
    symbol.is_getter, symbol.is_static = "getter" in captures, "static" in captures
    if not owner and kind != "extension" and (kind == "method" or "property" not in captures):
        state.bind(name, Binding((), state.scope, 0, index))
    if node.start_byte in state.returned_functions:
        state.bind(RETURNED + name, Binding((), state.scope, 0, index), state.returned_functions[node.start_byte])
    if "wrapped" in captures:
        state.wrapped.add(captures["wrapped"][0].start_byte)
    if kind != "alias":
        state.open_scope(node, index)
        symbol.scope = state.scope


def _kind_of_function(state: State, name: str, owner: str) -> str:
    """Whether a function that is defined here is a plain one, a method or a constructor."""
    around = state.opener()
    if owner:
        holder = owner.rpartition(".")[2]
    elif around and around.kind in MEMBER_HOLDERS:
        holder = around.name
    else:
        return "function"
    if name == state.language.constructor or (state.language.overloads and name == holder):
        return "constructor"
    return "method"


def _signature_end(state: State, node: Node, captures: Captures, kind: str) -> int:
    body = captures["body"][0] if "body" in captures else node.child_by_field_name("body")
    if body:
        return body.start_byte
    return node.end_byte if kind in CALLABLE_KINDS else state.line_end(node)


def anonymous(state: State, node: Node, captures: Captures) -> None:
    """The body of a class without a name."""
    symbol = state.add_symbol("class", "(anonymous)", node, node, node.start_byte)
    symbol.bases = ((TYPED + state.captured(captures, "type"),),)
    del state.name_starts[node.start_byte]
    state.open_scope(node, len(state.symbols) - 1)
    symbol.scope = state.scope


def block(state: State, node: Node, captures: Captures) -> None:
    if node.end_byte != state.scope_ends[-1]:
        state.open_scope(node, state.scopes[state.scope].symbol)


def closure(state: State, node: Node, captures: Captures) -> None:
    """An unnamed function. In `f = () => {}` it is the named one that was just opened."""
    is_named = state.language.names_closures and state.opener() and node.end_byte == state.scope_ends[-1]
    if not is_named and node.start_byte not in state.wrapped:
        state.open_scope(node, state.scopes[state.scope].symbol)
        state.closures[state.scope] = node


def base(state: State, node: Node, captures: Captures) -> None:
    if opener := state.opener():
        opener.bases += ((TYPED + state.text(node),),)


def package(state: State, node: Node, captures: Captures) -> None:
    state.outline.package = ".".join(filter(None, (state.outline.package, *split_path(state.text(node)))))


def decorator(state: State, node: Node, captures: Captures) -> None:
    state.decorators.append(node)


def attach_decorators(state: State) -> None:
    """Give each decorator to the next name, since some grammars put it inside its definition and some before."""
    starts = sorted(state.name_starts)
    for node in state.decorators:
        place = bisect_left(starts, node.end_byte)
        if place == len(starts):
            continue
        between = state.source[node.end_byte : starts[place]]
        if b";" in between or b"}\n" in between:
            continue  # it is on something that is no symbol, such as a field
        symbol, text = state.symbols[state.name_starts[starts[place]]], state.text(node)
        symbol.decorators += (text.partition("(")[0].strip("@#[] "),)
        add_decorated_route(symbol, text)
        symbol.start = min(symbol.start, node.start_point[0] + 1)
        symbol.signature = symbol.signature.replace(text, "", 1).strip()
