"""Masking secrets. One pass finds every rule's keywords; a rule is compiled and tried only where its keyword is."""

import re
from functools import cache
from typing import Any

from backstory.core.redaction.rules import RULES
from backstory.core.text import printable

MASK = "[REDACTED]"

_MASK = MASK.encode()
_LOOKED_AT_AGAIN = 200  # bytes at the end of a match; trying a keyword that repeats all through it would be quadratic
_KEYWORDS = [(keyword.lower().encode(), rule) for rule in RULES for keyword in rule.keywords]


def redact(text: str) -> str:
    """The text with each secret replaced by MASK. Masking it again changes nothing."""
    if not text:
        return text
    masked = _without_secrets(text)
    # A colour code can split a secret or hide its start, and would be dropped on the way to a terminal.
    if len(plain := printable(masked)) < len(masked) and (remasked := _without_secrets(plain)) is not plain:
        return remasked
    return masked


def _without_secrets(text: str) -> str:
    original = data = text.encode(errors="surrogatepass")
    while spans := _secrets(data):  # a mask can uncover the edge of a secret that was glued to it
        data = _masked(data, spans)
    return text if data is original else data.decode(errors="surrogatepass")


def _secrets(data: bytes) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    lowered = data.lower()
    for number in _finder().Match(lowered) or ():
        (keyword, rule), matcher = _KEYWORDS[number], _MATCHERS[number]
        start = lowered.find(keyword)
        while start >= 0:
            if found := matcher.match(data, start):
                start = max(start, found.end() - _LOOKED_AT_AGAIN - 1)
                group = found.lastindex or 0
                if _MASK[:-1] not in found[group] and (rule.confirm is None or rule.confirm(found)):
                    spans.append(found.span(group))
            start = lowered.find(keyword, start + 1)
    return spans


def _masked(data: bytes, spans: list[tuple[int, int]]) -> bytes:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [data[done:start], _MASK]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])


@cache
def _finder() -> Any:
    import re2

    options = re2.Options()
    options.literal, options.encoding = True, re2.Options.Encoding.LATIN1
    keywords = re2.Set.SearchSet(options)
    for keyword, _ in _KEYWORDS:
        keywords.Add(keyword)
    keywords.Compile()
    return keywords


class _Matchers(dict[int, re.Pattern[bytes]]):
    def __missing__(self, keyword: int) -> re.Pattern[bytes]:
        self[keyword] = re.compile(_KEYWORDS[keyword][1].pattern.encode())
        return self[keyword]


_MATCHERS = _Matchers()
