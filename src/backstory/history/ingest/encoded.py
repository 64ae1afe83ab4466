"""Finding images and other encoded data in a text. As words, they would take several times their size in the index."""

import re
import string

_ALPHABET = (string.ascii_letters + string.digits + "+/=_-").encode()
_MASK = bytes(ord("x") if byte in _ALPHABET else ord(" ") for byte in range(256))
_SHORTEST_LINE = 60
_SHORTEST_BLOB = 200
_BLOB = re.compile(rf"[\w+/=-]++(?>(?:(?:\r?\n|\\[n/])[\w+/=-]{{{_SHORTEST_LINE},}}+|\\/[\w+/=-]*+)*)", re.ASCII)


def without_encoded(text: str) -> str:
    """The text less its Base64 or hexadecimal data, whether that is on one line or wrapped."""
    if len(text) < _SHORTEST_BLOB:
        return text
    mask = text.encode("ascii", "replace").translate(_MASK)  # a search of this is many times faster than a pattern
    kept, done, position = [], 0, 0
    while (start := mask.find(b"x" * _SHORTEST_LINE, position)) >= 0:
        blob = _BLOB.match(text, start)
        assert blob
        position = blob.end()
        if _is_encoded(blob[0]):
            kept.append(text[done:start])
            done = position
    return " ".join([*kept, text[done:]])


def _is_encoded(run: str) -> bool:
    """Long paths, names and lists of hashes are not: they have few capitals."""
    if len(run) < _SHORTEST_BLOB:
        return False
    sample = run[:1000]
    return sum(map(str.isupper, sample)) > len(sample) / 4 or sample.isalnum()
