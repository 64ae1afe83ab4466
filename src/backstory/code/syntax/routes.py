"""Web routes, in the two shapes that frameworks share: a decorator on the handler, or a call that registers it."""

import re

from tree_sitter import Node

from backstory.code.syntax.expressions import Reader, split_path
from backstory.code.syntax.facts import INLINE_HANDLER, Call

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_PATTERN_FIRST = frozenset({"path", "re_path", "url"})  # Django: the handler is second, and no slash leads
_ANY_VERB = ("route", "all", "any", "Any", "Handle", "HandleFunc", "add_url_rule", "add_api_route", "add_view")
_SPELLINGS = {
    spelling: verb.upper()
    for verb in _VERBS
    for spelling in (verb, verb.upper(), verb.title(), f"add_{verb}", f"Map{verb.title()}")
}
REGISTRARS = frozenset({*_SPELLINGS, *_ANY_VERB, *_PATTERN_FIRST, "add_route"})

_STRING = re.compile(r"""[rRu]?(["'`])(.*)\1""")
_KEYWORD_ARGUMENT = re.compile(r"\w+\s*=[^>]")
_WRAPPED_HANDLER = re.compile(r"([\w.]+)\.as_view\(|(?:get|post|put|patch|delete)\(([\w:]+)\)")  # Django's, axum's
_FUNCTION_LITERAL = re.compile(r"function|lambda|closure|func_literal")  # in the type of its node
_MAX_PATH_BYTES = 500
_HANDLER_BYTES = 200  # its start is all that is looked at
_DECORATOR = re.compile(
    rf"""\W*(?P<holder>[\w.:]+[.:])?(?P<http>Http)?(?P<verb>{"|".join(_VERBS)}|request|(?:api_)?route|websocket|path)
    (?P<mapping>Mapping)?\b(?:\(\s*(?:\w+\s*[=:]\s*)?[{{\[]?\s*r?["'](?P<path>[^"']*))?""",
    re.IGNORECASE | re.VERBOSE,
)


def decorated_route(decorator: str) -> str:
    """`GET /users` for `@app.get("/users")`, `@GetMapping("/users")` and their like; else empty."""
    found = _DECORATOR.match(decorator)
    if not found:
        return ""
    verb, path = found["verb"], found["path"] or ""
    # A lower-case `patch("a.b")` is a mock, not a route.
    if not (found["http"] or found["mapping"] or verb[0].isupper() or path.startswith("/")):
        return ""
    if verb.lower() not in _VERBS:
        listed = re.search(r"(?i)methods?\s*[=:](.*)", decorator)
        verb = "|".join(re.findall(rf"(?i)\b(?:{'|'.join(_VERBS)})\b", listed[1])) if listed else ""
    return f"{verb.upper() or 'ANY'} {path or '/'}"


def registration(call: Call, arguments: list[Node], reader: Reader) -> Call | None:
    """For a call such as `app.get("/users", handler)`: the registration, recorded as a call of the handler."""
    if len(arguments) < 2 or arguments[0].end_byte - arguments[0].start_byte > _MAX_PATH_BYTES:
        return None
    texts = [reader.text(arguments[0]), *(reader.start_of(each, _HANDLER_BYTES) for each in arguments[1:])]
    registrar = call.callee[-1]
    route = _registered_route(registrar, _string_in(texts[0]), _string_in(texts[1]))
    if not route:
        return None
    positional = [place for place, text in enumerate(texts) if not _KEYWORD_ARGUMENT.match(text)]
    place = 1 if registrar in _PATTERN_FIRST else positional[-1]
    if _FUNCTION_LITERAL.search(arguments[place].type):
        handler = INLINE_HANDLER
    elif wrapped := _WRAPPED_HANDLER.match(texts[place]):
        handler = split_path(wrapped[1] or wrapped[2])
    else:
        handler = reader.read(arguments[place])
    return Call(handler, call.line, call.scope, -call.end, route=route) if handler else None


def _string_in(text: str) -> str | None:
    found = _STRING.fullmatch(text)
    return found[2] if found else None


def _registered_route(registrar: str, first: str | None, second: str | None) -> str:
    """The route that a call registers, given its first two arguments where they are strings; else empty."""
    if first is None:
        return ""
    verb = _SPELLINGS.get(registrar, "ANY")
    if registrar in _PATTERN_FIRST:
        return f"{verb} /{first.lstrip('^/')}"
    if first.isupper() and second:  # `add_route("GET", "/users", handler)`
        first = f"{first} {second}"
    if first.startswith("/"):
        return f"{verb} {first}"
    return first if re.match(r"[A-Z]+ /", first) else ""
