"""Dates that a question mentions: "what did we change on 8 May 2026", "2026年5月的部署"."""

import re
from datetime import date

from backstory.core.errors import BackstoryError
from backstory.core.times import parse_bound

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_IN_WORDS = rf"\b(?:{_DAY} (?:of )?)?({'|'.join(_MONTHS)})\b(?: {_DAY}\b)?(?:,? (\d{{4}})\b)?"
_IN_FIGURES = r"(?<![\w-])(?a:(20\d\d)-(\d\d)-(\d\d))(?![\d-])|(?:(20\d\d)年)?(\d\d?)月(?:(\d\d?)[日号])?"


def mentioned_days(question: str) -> list[tuple[int, int]]:
    """The month and, if one is named, the day, as first and last milliseconds. With no year, the latest such month."""
    text = question.lower()
    year = month = day = None
    if any(name in text for name in _MONTHS):
        for before, name, after, year in re.findall(_IN_WORDS, text):
            if name not in ("may", "march") or before or after or year or f"in {name}" in text:  # else they are verbs
                month, day = _MONTHS.index(name) + 1, before or after
                break
    if not month and ("月" in text or "20" in text) and (found := re.search(_IN_FIGURES, text)):
        year, month, day = found[1] or found[4], int(found[2] or found[5]), found[3] or found[6]
    if not month:
        return []
    today = date.today()
    named_month = f"{year or today.year - (month > today.month)}-{month}"
    names = [named_month, f"{named_month}-{day}"] if day else [named_month]
    try:
        return [(parse_bound(name), parse_bound(name, end=True)) for name in names]
    except BackstoryError:
        return []  # only looked like a date
