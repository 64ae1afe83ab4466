"""What a JavaScript file's path says about its symbols: the name of its default export, and its routes."""

import re

from backstory.code.languages.embedded import named_by_file, pascal_case
from backstory.code.languages.language import Language
from backstory.code.syntax.facts import DEFAULT_EXPORT, Facts, Symbol

_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
# Next.js and SvelteKit: a handler for each verb, a page, and a handler for all verbs.
_HANDLERS = re.compile(r"(?:^|/)(?:app|src/routes)/(?P<path>(?:.*/)?)(?:route|\+server)\.[jt]sx?$")
_PAGE = re.compile(r"(?:^|/)(?:app|src/routes)/(?P<path>(?:.*/)?)(?:page\.[jt]sx?|\+page\.svelte)$")
_API = re.compile(r"(?:^|/)pages/(?P<path>api/.*?)(?:index)?\.[jt]sx?$")


def apply_path(facts: Facts, path: str, language: Language, last_line: int) -> None:
    """Name an unnamed default export after its file, and mark the handlers that a framework finds by their place."""
    default = _default_export(facts)
    if default and default.name == DEFAULT_EXPORT:
        default.name = named_by_file(path) or DEFAULT_EXPORT
        if language.is_component:
            default.name = pascal_case(default.name)
            default.signature, default.start, default.end = f"export default <{default.name}>", 1, last_line
    if found := _HANDLERS.search(path):
        for symbol in facts.outline.symbols:
            if symbol.name in _VERBS and symbol.parent < 0:
                symbol.route = f"{symbol.name} {_address(found['path'])}"
    elif default and (found := _PAGE.search(path)):
        default.route = f"GET {_address(found['path'])}"
    elif default and (found := _API.search(path)):
        default.route = f"ANY {_address(found['path'])}"


def _default_export(facts: Facts) -> Symbol | None:
    names = facts.scopes[0].names
    for exported in names.get(DEFAULT_EXPORT, ()):
        bindings = names.get(exported.value[0], []) if len(exported.value) == 1 else [exported]
        for binding in bindings:
            if binding.symbol >= 0:
                return facts.outline.symbols[binding.symbol]
    return None


def _address(folders: str) -> str:
    """The address of a folder. A `(group)` or a `@slot` is no part of it."""
    return "/" + "/".join(part for part in folders.split("/") if part and not re.fullmatch(r"\(.*\)|@\w+", part))
