"""Finding a query's terms in the text itself, to rank passages and to show the match."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from os.path import commonprefix

from msgspec import Struct

from backstory.core.query import Phrase, Term
from backstory.core.redaction import redact
from backstory.core.terms import CJK_PAUSES, GAP_WORD, fold, stem
from backstory.core.text import printable

Span = tuple[int, int]

_BEFORE, _AFTER = 70, 170
_MASKING_MARGIN = 16_000  # wider than any secret, so that cutting this much out first leaves none half shown
_BETWEEN_TEXTS = "\n0x0\n"  # a word, so that no phrase matches across it
_FOLDABLE = re.compile("[\u00c0-\u052f\u1e00-\u1fff\uff10-\uff5a]")


class Snippet(Struct):
    text: str
    highlights: list[Span]


class Haystack:
    """A text, with a copy in plain lower case that has the same length."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.plain = (text if text.isascii() else _FOLDABLE.sub(_fold_in_place, text)).lower()

    def find(self, term: Term) -> Iterator[Span]:
        for phrase in term.spellings:
            for found in _pattern(phrase).finditer(self.plain):
                start, end = found.span()
                if self._is_edge(start) and (word_end := self._word_end(phrase[-1], found.start(1), end)):
                    yield start, word_end

    def first(self, term: Term) -> Span | None:
        return next(self.find(term), None)

    def _is_edge(self, at: int) -> bool:
        """Whether a word, or a part of a camelCase one, starts or ends here."""
        before, after = self.text[at - 1 : at], self.text[at : at + 1]
        is_inside_word = at > 0 and (before + after).isascii() and before.isalnum() and after.isalnum()
        return not is_inside_word or after.isupper()

    def _word_end(self, word: str, start: int, end: int) -> int:
        """Where a form of `word` that begins at `start` ends, or 0."""
        if not word.isascii():
            return end
        for stop in range(end, start, -1):
            if (stop == end or self._is_edge(stop)) and stem(self.plain[start:stop]) == stem(word):
                return stop
        return 0


class Haystacks:
    """Many short texts, searched as one."""

    def __init__(self, texts: Iterable[str]) -> None:
        parted = [text + _BETWEEN_TEXTS for text in texts]
        self._whole, self._ends = Haystack("".join(parted)), list(accumulate(map(len, parted)))

    def counts(self, term: Term) -> Counter[int]:
        """How often the term occurs in each text that has it, by the text's place."""
        return Counter(bisect_right(self._ends, start) for start, _ in set(self._whole.find(term)))


def _fold_in_place(found: re.Match[str]) -> str:
    return fold(found[0])[:1] or found[0]


@lru_cache(maxsize=512)
def _pattern(phrase: Phrase) -> re.Pattern[str]:
    *leading, last = (_forms(word) for word in phrase if word != GAP_WORD)
    lazily = [f"{word}?" if word.endswith("}") else word for word in leading]  # so that an ending leaves the next word
    between = r"[\W_]*+" if GAP_WORD in phrase else rf"(?>(?:[^\w{CJK_PAUSES}]|_)*)"  # as in the index
    return re.compile("".join(word + between for word in lazily) + f"({last})")


def _forms(word: str) -> str:
    """A pattern for the word with any ending."""
    if not word.isascii():
        return re.escape(word)
    root = commonprefix([word, stem(word)])  # noqa: RUF071
    if len(root) > 2:
        root = root.removesuffix("i")  # "studies" and "study" share the stem "studi"
    return re.escape(root) + "[a-z0-9]{0,24}"


def snippet(text: str, terms: Iterable[Term]) -> Snippet:
    """A masked line around the first of the terms that occurs. Give the most telling term first."""
    terms = list(terms)
    at = _first_position(text, terms) or 0
    window = max(0, at - _MASKING_MARGIN)
    masked = redact(unicodedata.normalize("NFC", printable(text[window : at + _MASKING_MARGIN])))
    found = _first_position(masked, terms)
    at = min(at - window, len(masked)) if found is None else found  # None: the match was inside a secret
    start, end = max(0, at - _BEFORE), at + _AFTER
    if start and (space := masked.find(" ", start, at)) >= 0:
        start = space
    line = " ".join(masked[start:end].split())
    if start or window:
        line = f"…{line}"
    if end < len(masked):
        line = f"{line}…"
    return highlighted(line, terms)


def highlighted(line: str, terms: Iterable[Term]) -> Snippet:
    """A line that is already masked, with the places of the terms in it."""
    haystack = Haystack(line)
    return Snippet(line, _merged(span for term in terms for span in haystack.find(term)))


def _first_position(text: str, terms: list[Term]) -> int | None:
    haystack = Haystack(text)
    return next((span[0] for term in terms if (span := haystack.first(term))), None)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
