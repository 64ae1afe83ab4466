"""The term splitter that history, cards and code share.

Text is prepared here and then cut into words by SQLite's `ascii` tokenizer (under `porter` where stems are wanted).
Chinese, Japanese and Korean are indexed a character at a time, so a phrase query finds any run of them.
"""

import codecs
import re
import unicodedata
from functools import cache, lru_cache

import apsw

# A token that no query holds, so that no phrase matches across it.
GAP_WORD = "\u00a6"
GAP = f" {GAP_WORD} "

_CJK = (
    (0x1100, 0x11FF),
    (0x3005, 0x3007),
    (0x3040, 0x31FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0xF900, 0xFAFF),
    (0x20000, 0x323AF),
)
CJK_PAUSES = "、。，；：！？"
_LONGEST_IDENTIFIER = 80  # anything longer is encoded data

_AT_HUMP = rb"(?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))"
_BEFORE_HUMP = re.compile(rb"(?=[A-Z]%b)" % _AT_HUMP)
# With every capital made an A, the pattern starts with a literal, which `re` finds three times as fast as a class.
_CAPITALS_TO_A = bytes.maketrans(bytes(range(65, 91)), b"A" * 26)
_FROM_FIRST_HUMP = re.compile(rb"A%b[^ ]*" % _AT_HUMP)
_PUNCTUATION_TO_SPACE = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))


def is_cjk(character: str) -> bool:
    point = ord(character)
    return point >= 0x1100 and any(low <= point <= high for low, high in _CJK)


class _Folding(dict[int, str]):
    """What each non-ASCII character is indexed as, worked out when first met."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        kind = unicodedata.category(character)[0]
        if character in CJK_PAUSES:
            folded = GAP
        elif kind == "M":
            folded = "" if point < 0x370 or 0xFE00 <= point <= 0xFE0F else character  # accents, variation selectors
        elif kind not in "LN":
            folded = " "
        elif (plain := unicodedata.normalize("NFKC", character)) != character:
            folded = fold(plain)
        elif is_cjk(character):
            folded = f" {character} "
        else:
            letters = unicodedata.normalize("NFKD", character.casefold())
            folded = "".join(letter for letter in letters if not "\u0300" <= letter < "\u0370")
        self[point] = folded
        return folded


_FOLDING = _Folding()


def _fold_run(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    run = error.object[error.start : error.end]
    return unicodedata.normalize("NFC", run).translate(_FOLDING).encode(), error.end


# The ASCII codec hands this each run of other characters, and finds those several times faster than a pattern does.
_FOLD_RUNS = "backstory.fold"
codecs.register_error(_FOLD_RUNS, _fold_run)


def fold(text: str) -> str:
    """Full-width forms, accents and non-ASCII capitals made plain, and CJK characters spaced out."""
    return text if text.isascii() else text.encode("ascii", _FOLD_RUNS).decode()


def _spaced(text: str) -> bytes:
    return text.encode("ascii", _FOLD_RUNS).translate(_PUNCTUATION_TO_SPACE)


def searchable(*texts: str) -> bytes:
    """What to give a full-text index: the texts, followed by the parts of their camelCase words."""
    gap = GAP.encode()
    words = gap.join(map(_spaced, texts))
    humps = _FROM_FIRST_HUMP.finditer(words.translate(_CAPITALS_TO_A))
    compounds = {words[words.rfind(b" ", 0, hump.start()) + 1 : hump.end()] for hump in humps}
    if not compounds:
        return words
    parts = gap.join(sorted(word for word in compounds if len(word) <= _LONGEST_IDENTIFIER))
    return words + gap + _BEFORE_HUMP.sub(b" ", parts)


def words(text: str) -> list[str]:
    """The lower-case words of a text, as the index cuts them."""
    return _spaced(text).lower().decode().split()


@lru_cache(maxsize=1 << 16)
def parts(identifier: str) -> tuple[str, ...]:
    """`parseHTTPRequest` and `parse_http_request` both give parse, http, request."""
    return tuple(_BEFORE_HUMP.sub(b" ", _spaced(identifier)).lower().decode().split())


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """One of `words`, as SQLite's `porter` tokenizer stores it."""
    tokens = _porter()(word.encode(), apsw.FTS5_TOKENIZE_QUERY, None, include_offsets=False, include_colocated=False)
    return str(next(iter(tokens), word))


@cache
def _porter() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii"])
