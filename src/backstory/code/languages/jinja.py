"""Jinja's and Django's templates. What a view passes to them is not known, so their calls are guesses."""

import re
from collections.abc import Iterator
from keyword import iskeyword

from msgspec.structs import replace

from backstory.code.languages import python
from backstory.code.languages.embedded import Piece, on_their_lines

_TAG = re.compile(
    r"\{#.*?(?:#\}|\Z)|\{% comment\b.*?(?:endcomment|\Z)|\{[{%](?P<code>.*?)(?:[}%]\}|\Z)",
    re.DOTALL,
)
_NAME = re.compile(r""""[^"]*"|'[^']*'|(?P<lead>[.|]\s*|(?<=\{%)-?\s*)?\b(?P<name>[A-Za-z_]\w*)(?P<called>\()?""")
_OWN_TAGS = re.compile(r"end\w*|block|extends|include|load|set|macro|call|filter|url|static|empty|trans|translate")


def _calls(text: str) -> Iterator[Piece]:
    """A call for each function, filter and custom tag, and for each attribute, which Django calls if it can."""
    for tag in _TAG.finditer(text):
        if not tag["code"] or tag["code"].lstrip("- ").startswith("macro "):
            continue
        for found in _NAME.finditer(text, *tag.span("code")):
            name, lead = found["name"], found["lead"]
            if not name or iskeyword(name):
                continue
            if lead and lead.startswith("."):
                yield found.start("name"), f"_.{name}();"
            elif (lead is not None or found["called"]) and not _OWN_TAGS.fullmatch(name):
                yield found.start("name"), f"{name}();"


LANGUAGE = replace(
    python.LANGUAGE,
    name="jinja",
    family="python",
    queries=("python",),
    translate=lambda text, path: on_their_lines(text, _calls(text)),
    hidden_scope=True,
)
