"""Masking secrets. One pass finds every rule's keywords; a rule is compiled and tried only where its keyword is."""

import re
from functools import cache
from itertools import groupby

from backstory.core.redaction.labels import LABEL_RULES
from backstory.core.redaction.places import PLACE_RULES
from backstory.core.redaction.providers import provider_rules
from backstory.core.redaction.rule import Rule, Span
from backstory.core.redaction.tables import TABLE_RULES
from backstory.core.text import printable

MASK = "[REDACTED]"

_MASK = MASK.encode()
_LOOKED_AT_AGAIN = 200  # bytes at the end of a match; trying a keyword that repeats all through it would be quadratic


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


def _secrets(data: bytes) -> list[Span]:
    spans: list[Span] = []
    lowered, (finder, rules_by_stem) = data.lower(), _index()
    tried_up_to: dict[Rule, int] = {}
    start = -1
    while stem := finder.search(lowered, start + 1):
        start = stem.start()
        for keyword, rule in rules_by_stem[stem[0]]:
            if not lowered.startswith(keyword, start) or start < tried_up_to.get(rule, 0):
                continue
            if found := rule.matcher.match(data, start):
                tried_up_to[rule] = max(start + 1, found.end() - _LOOKED_AT_AGAIN)
                spans += [(first, end) for first, end in rule.secrets(found) if _MASK[:-1] not in data[first:end]]
    return spans


def _masked(data: bytes, spans: list[Span]) -> bytes:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [data[done:start], _MASK]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])


@cache
def _index() -> tuple[re.Pattern[bytes], dict[bytes, list[tuple[bytes, Rule]]]]:
    """A pattern that finds keywords, and the rules of each. One that begins with another is filed under that stem."""
    rules = [*provider_rules(), *PLACE_RULES, *LABEL_RULES, *TABLE_RULES]
    pairs = sorted(((keyword, rule) for rule in rules for keyword in rule.keywords), key=lambda pair: pair[0])
    rules_by_stem: dict[bytes, list[tuple[bytes, Rule]]] = {}
    stem = b""
    for keyword, rule in pairs:
        if not (stem and keyword.startswith(stem)):
            stem = keyword
        rules_by_stem.setdefault(stem, []).append((keyword, rule))
    # `re` tries alternatives one by one, which is several times quicker when they are grouped by their first byte.
    groups = [
        re.escape(first) + b"(?:" + b"|".join(re.escape(stem[1:]) for stem in stems) + b")"
        for first, stems in groupby(rules_by_stem, key=lambda stem: stem[:1])
    ]
    return re.compile(b"|".join(groups)), rules_by_stem
