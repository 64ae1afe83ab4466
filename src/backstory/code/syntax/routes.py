"""Web routes as one file states them: a decorator on the handler, or a call that registers it.

A route here is a verb and a path within its router. `graph/routes.py` adds the prefixes.
"""

import re

from tree_sitter import Node

from backstory.code.syntax.expressions import Reader, split_path
from backstory.code.syntax.facts import INLINE_HANDLER, Call, Expression, Symbol
from backstory.code.syntax.mounts import MOUNTERS, Arguments, join_paths, mounts, url_list_of
from backstory.code.syntax.rails import drawn_routes
from backstory.code.syntax.state import State

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_PATTERN_FIRST = frozenset({"path", "re_path", "url"})  # Django: the handler is second, and no slash leads
_ANY_VERB = ("route", "all", "any", "Any", "Handle", "HandleFunc", "add_url_rule", "add_api_route", "add_view")
_SPELLINGS = {
    spelling: verb.upper()
    for verb in _VERBS
    for spelling in (verb, verb.upper(), verb.title(), f"add_{verb}", f"Map{verb.title()}")
}
_REGISTRARS = frozenset({*_SPELLINGS, *_ANY_VERB, *_PATTERN_FIRST, "add_route", "register"})
ROUTING_CALLS = _REGISTRARS | MOUNTERS | {"draw"}

# Django's, axum's, and Express's for errors.
_WRAPPED_HANDLER = re.compile(
    r"(?:\w+\()*([\w.]+)\.as_view\(|(?:get|post|put|patch|delete)\(([\w:]+)\)"
    r"|(?:\w+_required|\w+_exempt|asyncHandler|catchAsync|catchErrors)\(([\w.]+)\)"
)
_FUNCTION_LITERAL = re.compile(r"function|lambda|closure|func_literal")  # in the type of its node
_WRAPPED_LITERAL = re.compile(r"\w+\(\s*(?:async\b|function\b|\([^)]*\)\s*=>)")
_CHAIN = re.compile(r"""([\w.]+)\s*\.route\(\s*["'`](/[^"'`]*)["'`]\s*\)\s*\.""")  # `router.route("/a").get(f).put(g)`
_CHAIN_BYTES = 300
_DECORATOR = re.compile(
    rf"""(?:^\W*|^\[[\w, ]+,\s*|(?<=\)),\s*(?=Http|Route))(?P<holder>[\w.:]+[.:])?(?P<http>Http)?
    (?P<verb>{"|".join(_VERBS)}|request|(?:api_)?route|websocket|path|controller)(?P<mapping>Mapping)?\b
    (?:\((?:\s*|[^)]*?\b(?:value|path|rule|template)\s*[=:]\s*)[{{\[]?\s*r?["'](?P<path>[^"']*))?""",
    re.IGNORECASE | re.VERBOSE,
)


def add_decorated_route(symbol: Symbol, decorator: str) -> None:
    """Record what `@app.get("/users")`, `@GetMapping("/users")` and their like say of a symbol."""
    for found in _DECORATOR.finditer(decorator):
        verb, path, holder = found["verb"], found["path"], found["holder"]
        if verb.lower() == "controller" and path is None:
            continue
        # A lower-case `patch("a.b")` is a mock, not a route.
        is_path = path is not None and (path.startswith("/") or bool(holder and not path))
        if not (found["http"] or found["mapping"] or verb[0].isupper() or is_path):
            continue
        verb = verb.upper() if verb.lower() in _VERBS else _listed_verbs(decorator)
        # The verb and the path may have a decorator each, as in `[HttpGet] [Route("users")]`.
        known_verb, _, known_path = symbol.route.partition(" ")
        if known_verb not in ("", "ANY") or known_path:
            verb = verb if known_verb == "ANY" and not path else known_verb
        symbol.route = f"{verb} {known_path or path or ''}"
        symbol.router = symbol.router or split_path(holder or "")


def _listed_verbs(text: str) -> str:
    """`GET|POST` for a text with `methods=["GET", "POST"]`, and `ANY` for one with no such list."""
    listed = re.search(r"(?i)methods?\s*[=:]\s*([\[({][^\])}]*|[\w.\"']+)", text)
    verbs = re.findall(rf"(?i)\b(?:{'|'.join(_VERBS)})\b", listed[1]) if listed else []
    return "|".join(verbs).upper() or "ANY"


def add_routes(state: State, call: Call, node: Node) -> None:
    """Record the routes that one of the `ROUTING_CALLS` registers or mounts."""
    name, arguments = call.callee[-1], state.language.arguments(node)
    registered = _registration(call, node, arguments, state.reader) if name in _REGISTRARS else None
    if registered:
        state.calls.append(registered)
        state.name_ends.update(each.end_byte for each in arguments if state.read(each) == registered.callee)
    if name in MOUNTERS:
        state.calls += mounts(call, node, arguments, state.reader)
    if name == "draw" and b".routes.draw" in state.source[node.start_byte : node.end_byte].partition(b"\n")[0]:
        state.calls += drawn_routes(node, state.scope, state.reader)


def _registration(call: Call, node: Node, nodes: list[Node], reader: Reader) -> Call | None:
    """For a call such as `app.get("/users", handler)`: the registration, recorded as a call of the handler."""
    arguments = Arguments(nodes, reader)
    route, router = _route_and_router(call, node, arguments)
    if not route:
        return None
    is_second = call.callee[-1] in _PATTERN_FIRST or call.callee[-1] == "register"
    place = 1 if is_second else arguments.named.get("view_func", arguments.named.get("endpoint", arguments.count - 1))
    text = arguments.texts[place]
    given = nodes[place].children[-1] if nodes[place].type == "argument" else nodes[place]
    if _FUNCTION_LITERAL.search(given.type) or _WRAPPED_LITERAL.match(text):
        handler = INLINE_HANDLER
    elif wrapped := _WRAPPED_HANDLER.match(text):
        handler = split_path(wrapped[1] or wrapped[2] or wrapped[3])
    else:
        handler = arguments.expression(place)
    return Call(handler, call.line, call.scope, -call.end, (router,), route=route) if handler else None


def _route_and_router(call: Call, node: Node, arguments: Arguments) -> tuple[str, Expression]:
    """The route that a call registers, which is empty if it is no registration, and what it is registered on."""
    registrar, router = call.callee[-1], call.callee[:-1]
    verb, first = _SPELLINGS.get(registrar, "ANY"), arguments.string(0)
    if first is None:
        chain = _CHAIN.match(arguments.reader.start_of(node, _CHAIN_BYTES))
        if chain and arguments.count and (registrar in _SPELLINGS or registrar == "all"):
            return f"{verb} {chain[2]}", split_path(chain[1])
        return "", ()
    if len(arguments.texts) < 2:
        return "", ()
    if registrar in _PATTERN_FIRST:
        if arguments.texts[1].startswith("include("):
            return "", ()
        prefix, router = url_list_of(node, arguments.reader)
        return f"ANY {join_paths(prefix, first.lstrip('^'))}", router
    if registrar == "register":  # Django REST framework
        return f"ANY {join_paths(first)}" if arguments.texts[1].endswith("ViewSet") else "", router
    if "methods" in arguments.named:
        verb = _listed_verbs(f"methods={arguments.texts[arguments.named['methods']]}")
    if first.isupper() and arguments.string(1):  # `add_route("GET", "/users", handler)`
        first = f"{first} {arguments.string(1)}"
    if first.startswith("/") or registrar.startswith("Map"):
        return f"{verb} {first}", router
    return first if re.match(r"[A-Z]+ /", first) else "", router
