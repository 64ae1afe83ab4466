"""Vue's single-file components."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from backstory.code.languages import typescript
from backstory.code.languages.components import evaluated, translate_component
from backstory.code.languages.embedded import Piece, pascal_case

_MARKUP = re.compile(
    r"""\{\{(?P<shown>(?:(?!\{\{).)*?)\}\}|</(?P<closed>[\w.:-]+)
    |<(?P<tag>[A-Za-z][\w.:-]*+)(?P<attributes>(?>(?:"[^"]*"|'[^']*'|[^<>"'])*))>""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""(?P<name>[^\s="']++)(?:\s*=\s*(?P<quote>["'])(?P<value>.*?)(?P=quote))?""", re.DOTALL)
_LOOP = re.compile(r"\s*+\(?(?P<names>.*?)\)?(?<!\s)\s+(?:in|of)\s(?P<items>.*)", re.DOTALL)


def _read_markup(text: str, start: int, end: int) -> Iterator[Piece]:
    open_elements: list[tuple[str, str]] = []  # each tag, with the code that ends the scopes that it began
    open_tags: Counter[str] = Counter()
    for found in _MARKUP.finditer(text, start, end):
        tag = found["tag"]
        if tag:
            if tag[0].isupper() or "-" in tag:
                yield found.start(), f"{'.'.join(map(pascal_case, tag.split('.')))}();"
            ending = ""
            for attribute in _ATTRIBUTE.finditer(text, *found.span("attributes")):
                if attribute["value"]:
                    code, scope_end = _directive(attribute["name"], attribute["value"])
                    ending = scope_end + ending
                    yield attribute.start("value"), code
            if found[0].endswith("/>"):
                yield found.end(), ending
            else:
                open_elements.append((tag, ending))
                open_tags[tag] += 1
        elif found["closed"]:
            while open_tags[found["closed"]]:  # those inside it, such as `<br>`, may have no closing tag
                name, ending = open_elements.pop()
                open_tags[name] -= 1
                yield found.start(), ending
                if name == found["closed"]:
                    break
        else:
            yield found.start(), evaluated(found["shown"])
    for _, ending in reversed(open_elements):
        yield end, ending


def _directive(name: str, value: str) -> tuple[str, str]:
    """The code for an attribute, and the code that ends its scope if it declares variables."""
    if name == "v-for" and (loop := _LOOP.match(value)):
        names = loop["names"] if loop["names"].isidentifier() else f"[{loop['names']}]"
        return f"for (const {names} of {loop['items']}) {{", "}"
    if name.startswith(("#", "v-slot", "slot-scope")):
        return f"(({value}) => {{", "});"
    if name.startswith(("@", "v-on:")) and (";" in value or value.startswith("if")):
        return f"{{{value}}}", ""
    return evaluated(value) if name.startswith((":", "@", "v-")) else "", ""


LANGUAGE = replace(
    typescript.LANGUAGE,
    name="vue",
    translate=lambda text, path: translate_component(text, _read_markup),
    is_component=True,
    hidden_scope=True,  # components may be registered globally, and Nuxt imports by itself
)
