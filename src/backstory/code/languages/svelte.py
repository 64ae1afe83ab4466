"""Svelte's components."""

import re
from functools import partial

from msgspec.structs import replace

from backstory.code.languages import typescript
from backstory.code.languages.components import braced_code, evaluated, translate_component

# What may stand in braces besides an expression, and the code for it. The first that matches counts.
_TAGS = [
    (re.compile(pattern, re.DOTALL), code)
    for pattern, code in (
        (r"#each\s(.*?)\sas\s+(\w+|\{.*?\}|\[.*?\])(.*)", r"for (const \2 of \1) {"),
        (r"#snippet\s(.*)", r"function \1 {"),
        (r"#await\s(.*?)\s(?:then|catch)\b.*", r"{(\1);"),
        (r"#\w+\s(.*)", r"{(\1);"),
        (r"/\w+\s*", "}"),
        (r":else\s+if\s(.*)", r"(\1);"),
        (r":.*", ""),
        (r"@const\s(.*)", r"const \1;"),
        (r"@\w+\s(.*)", r"(\1);"),
    )
]


def _statement(braced: str) -> str:
    for pattern, code in _TAGS:
        if found := pattern.fullmatch(braced):
            return found.expand(code)
    return evaluated(braced)


LANGUAGE = replace(
    typescript.LANGUAGE,
    name="svelte",
    translate=lambda text, path: translate_component(text, partial(braced_code, statement=_statement)),
    is_component=True,
)
