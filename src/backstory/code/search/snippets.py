"""The few lines of a chunk that answer the query best."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from math import fsum
from textwrap import dedent

from backstory.code.index.vocabulary import traces
from backstory.code.syntax.chunks import Chunk
from backstory.core.redaction import redact
from backstory.core.text import one_line, printable

_LINE_CHARS = 130
NUMBER_CHARS = 6  # that a line's number takes
_LEAD_LINES = 3  # a match this near the top is shown from the top
_KEY_LINES = 120  # the height of a large private key


def _terms_by_line(lines: list[str], terms: dict[str, float]) -> list[set[str]]:
    """The terms of which each line has a trace."""
    text = "\n".join(lines).lower()
    present = [(trace, term) for term in terms for trace in traces(term) if trace in text]
    return [{term for trace, term in present if trace in line} for line in text.split("\n")]


def _weight(found: Iterable[str], terms: dict[str, float]) -> float:
    return fsum(terms[term] for term in found)  # exact, so the order of a set cannot break a tie


def has_text(line: str) -> bool:
    return bool(line.strip(' \t/*"{}'))


def best_line(lines: list[str], chunk: Chunk, terms: dict[str, float]) -> int:
    """The number of the chunk's line that covers most of the query."""
    scores = [_weight(found, terms) for found in _terms_by_line(lines[chunk.start - 1 : chunk.end], terms)]
    return chunk.start + scores.index(max(scores))


def excerpt(lines: list[str], chunk: Chunk, terms: dict[str, float], room: int, shown: range) -> list[tuple[int, str]]:
    """The run of lines that fits in `room` and covers most of the query, masked. Those in `shown` are left out."""
    numbered = [
        (number, line)
        for number, line in enumerate(masked_lines(lines, chunk), chunk.start)
        if number not in shown and has_text(line)
    ]
    chosen = numbered[_best_run([line for _, line in numbered], terms, room)]
    texts = dedent("\n".join(printable(line).expandtabs(4).rstrip() for _, line in chosen)).split("\n")
    cut = (text if len(text) <= _LINE_CHARS else text[: _LINE_CHARS - 1] + "…" for text in texts)
    return [(number, text) for (number, _), text in zip(chosen, cut, strict=False)]


def _best_run(lines: list[str], terms: dict[str, float], room: int) -> slice:
    found = _terms_by_line(lines, terms)
    sizes = [min(len(line.strip()), _LINE_CHARS) + NUMBER_CHARS for line in lines]
    starts = [place for place in range(len(lines)) if found[place]]
    if not starts or starts[0] <= _LEAD_LINES:
        starts.insert(0, 0)

    def run_from(start: int) -> slice:
        fitting = bisect_right(list(accumulate(sizes[start:])), room)
        return slice(start, start + fitting)

    return max(map(run_from, starts), key=lambda run: _weight(set().union(*found[run]), terms))


def masked_line(lines: list[str], number: int) -> str:
    """One line, masked and cut to a snippet's width."""
    return one_line("".join(masked_lines(lines, Chunk(number, number, -1))), _LINE_CHARS)


def masked_lines(lines: list[str], chunk: Chunk) -> list[str]:
    """A chunk's lines with secrets masked. A secret can span lines, and may have begun above the chunk."""
    above = range(chunk.start - 1, max(0, chunk.start - _KEY_LINES) - 1, -1)
    first = next((place for place in above if place < len(lines) and "-----BEGIN" in lines[place]), chunk.start - 1)
    plain = lines[first : chunk.end]
    masked = redact("\n".join(plain)).split("\n")
    missing = len(plain) - len(masked)
    if missing:  # keep the numbers of the lines after it
        place = next((n for n, line in enumerate(masked) if line != plain[n]), 0)
        masked[place + 1 : place + 1] = [""] * missing
    return masked[chunk.start - 1 - first :]
