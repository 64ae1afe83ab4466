"""The matches that give a name a value or a type: variables, fields, parameters and results."""

from tree_sitter import Node

from backstory.code.syntax.facts import (
    ELEMENT,
    ENTRIES,
    GENERIC,
    MEMBER_HOLDERS,
    MODULE,
    POSITION,
    RECEIVER,
    RETURNED,
    TYPED,
    Binding,
    Expression,
    Symbol,
)
from backstory.code.syntax.parsing import Captures
from backstory.code.syntax.state import State

_INFERRED_TYPES = ("var", "auto", "Final", "ClassVar", "TypeAlias")
# How the value of a binding follows from the node with each capture.
_VALUE_STEPS: dict[str, Expression] = {"value": (), "each": (ELEMENT,), "entries": (ENTRIES, ELEMENT)}


def variable(state: State, node: Node, captures: Captures) -> None:
    """A variable or field. One at the top of a file or namespace is a symbol too."""
    scope = state.scopes[state.scope]
    opener = state.opener()
    is_global = state.scope == 0 or (opener is not None and opener.kind == "namespace")
    # A loop's variable holds inside the loop; any other from the end of its declaration.
    at = captures["each"][0].end_byte if "each" in captures else node.end_byte
    for named, value in _names(state, node, captures):
        if named.start_byte in state.name_starts:
            continue
        name = state.text(named)
        earlier = scope.names.get(name)
        if earlier and earlier[-1].at == at:
            continue  # an earlier, more particular pattern has it
        binding = Binding(value, state.scope, at)
        is_import = bool(value) and value[0].startswith(MODULE)
        if is_global and not earlier and not is_import and "each" not in captures:
            binding.symbol = len(state.symbols)
            state.add_symbol("variable", name, named, node, state.line_end(node))
        state.bind(name, binding)


def destructure(state: State, node: Node, captures: Captures) -> None:
    """The names in a pattern, which the language reads. They hold from the end of this node."""
    value = _value(state, node, captures)
    closure = state.closures.get(state.scope)
    if closure and "passed" in captures:
        value = state.language.passed_to(closure, node)
    for name, held in state.language.pattern_names(captures["pattern"][0], value, state.reader):
        state.bind(name, Binding(held, state.scope, node.end_byte))


def implicit(state: State, node: Node, captures: Captures) -> None:
    """What a closure is given without naming it: `it`, and with `@wildcard` a receiver whose members it sees."""
    given = state.language.passed_to(node, node)
    if state.closures.get(state.scope) != node:
        return
    if node.named_child_count and not node.named_children[0].type.endswith("parameters"):
        state.bind("it", Binding(given, state.scope, node.start_byte))
    if given and "wildcard" in captures:
        state.scopes[state.scope].wildcards += ((f"{given[0].rpartition(' ')[0]} {RECEIVER}",),)


def attribute(state: State, node: Node, captures: Captures) -> None:
    """`self.name = value`: a member of the class around."""
    state.name_ends.add(captures["name"][0].end_byte)
    if "holder" in captures and state.text(captures["holder"][0]) not in state.language.self_names:
        return
    index = state.scopes[state.scope].symbol
    while index >= 0 and state.symbols[index].kind not in MEMBER_HOLDERS:
        index = state.symbols[index].parent
    if index >= 0:
        binding = Binding(_value(state, node, captures), state.scope, node.end_byte)
        state.bind(state.captured(captures, "name"), binding, state.symbols[index].scope)


def parameter(state: State, node: Node, captures: Captures) -> None:
    closure = state.closures.get(state.scope) if state.language.element_callbacks else None
    for named, value in _names(state, node, captures):
        given = state.language.passed_to(closure, node) if closure and not value else value
        state.bind(state.text(named), Binding(given, state.scope, node.end_byte))
        if value and "type" not in captures:  # a default is only one of the values that it can have
            state.bind(state.text(named), Binding((), state.scope, node.end_byte))
    function = state.opener() if state.language.overloads else None
    if function:
        _add_parameter_type(state, function, node, captures)


def _add_parameter_type(state: State, function: Symbol, node: Node, captures: Captures) -> None:
    """Record what choosing among overloads needs to know of a parameter."""
    spelled, declared = state.text(node), state.declared_type(node, captures)
    if spelled == "void":
        return
    if spelled.startswith("this "):  # C#'s extension methods
        function.owner = declared
        return
    function.parameters += (f"{declared}[]" if "array" in captures else declared,)
    if "variadic" in captures:
        function.variadic = True
    elif not state.language.has_default(node, spelled):
        function.required += 1


def generic(state: State, node: Node, captures: Captures) -> None:
    name = state.captured(captures, "name")
    state.bind(name, Binding((GENERIC, state.captured(captures, "type")), state.scope, 0))
    opener = state.opener()
    if opener and name not in opener.generics:
        opener.generics += (name,)


def returned(state: State, node: Node, captures: Captures) -> None:
    """A returned value, from which a function without a declared result gets its type."""
    scope, index = state.scope, state.scopes[state.scope].symbol
    if index < 0 or state.symbols[index].type:
        return
    function = state.symbols[index]
    while scope != function.scope:
        if scope in state.closures:
            return  # it is the closure that returns
        scope = state.scopes[scope].parent
    literal = node.named_children[0] if node.type == "as_expression" else node
    value = state.read(node)
    if not value and literal.type == "object":
        _bind_returned_members(state, literal, scope)
        value = (RETURNED,)
    if value:
        function.returns += (Binding(value, state.scope, node.end_byte),)


def _bind_returned_members(state: State, literal: Node, scope: int) -> None:
    """Bind the members of an object that a JavaScript function returns. Its methods wait for their definitions."""
    for member in literal.named_children:
        key = member.child_by_field_name("key") or member
        value = state.read(member.child_by_field_name("value") or member)
        if value:
            state.bind(RETURNED + state.text(key), Binding(value, state.scope, member.end_byte), scope)
        state.returned_functions[member.start_byte] = scope


def _value(state: State, node: Node, captures: Captures) -> Expression:
    """What a binding's captures say that its name holds. A declared type counts before a value."""
    if "unknown" in captures:
        return ()
    if "repeats" in captures:  # Go's constants after an `iota`
        earlier = state.scopes[state.scope].names
        return earlier[next(reversed(earlier))][-1].value if earlier else ()
    member = (state.captured(captures, "member"),) if "member" in captures else ()
    spelled = state.declared_type(node, captures)
    if spelled and spelled not in _INFERRED_TYPES:
        if "array" in captures or "variadic" in captures:
            spelled += "[]"
        return (TYPED + spelled, *member)
    for key, steps in _VALUE_STEPS.items():
        value = state.read(captures[key][0]) if key in captures else ()
        if value:
            return value + steps + member
    return ()


def _names(state: State, node: Node, captures: Captures) -> list[tuple[Node, Expression]]:
    """The names that a binding gives values to: one, or with `@names` those of a tuple."""
    value = _value(state, node, captures)
    if "name" in captures:
        return [(state.language.declared_name(captures["name"][0]), value)]
    names = captures["names"][0].named_children if "names" in captures else []
    if len(names) == 1:
        return [(names[0], value)]
    return [
        (name, (*value, f"{POSITION}{place}") if value else ())
        for place, name in enumerate(names)
        if not name.child_count
    ]
