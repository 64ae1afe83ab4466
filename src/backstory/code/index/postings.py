"""Which chunks hold a term.

These are arrays, not a full-text table, because ranking scores every chunk and every file by each term at once.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from backstory.core.database import Database, rows

# An entry is 32 bits: the chunk's place in its segment, then how often the term occurs there.
COUNT_BITS = 8
MAX_COUNT = (1 << COUNT_BITS) - 1


class SegmentBuilder:
    """Collects the postings of files that are read together."""

    def __init__(self) -> None:
        self._entries: defaultdict[str, list[int]] = defaultdict(list)
        self.chunks = 0

    def add_chunk(self, counts: Mapping[str, int], marked: Iterable[str]) -> None:
        """Add the next chunk, with how often each word occurs in it and its marked terms."""
        entries, place = self._entries, self.chunks << COUNT_BITS
        once = place | 1
        for term, count in counts.items():
            if count == 1:  # as most are
                entries[term].append(once)
            else:
                entries[term].append(place | (count if count < MAX_COUNT else MAX_COUNT))
        for term in marked:
            entries[term].append(once)
        self.chunks += 1

    def packed(self) -> list[tuple[str, bytes]]:
        return [(term, array("I", self._entries[term]).tobytes()) for term in sorted(self._entries)]


def spread_of(db: Database, mark: str) -> Counter[str]:
    """About how many chunks hold each term that starts with a mark, which is left off."""
    found: Counter[str] = Counter()
    for term, _, entries in postings_of(db, mark, chr(ord(mark) + 1)):
        if term.startswith(mark):
            found[term[1:]] += len(entries) // 4
    return found


def postings_of(db: Database, first: str, last: str = "") -> list[tuple[str, int, bytes]]:
    """For a term or a range of them: each segment's packed entries. Some may be of files that have since changed."""
    sql = "SELECT term, id, entries FROM segment CROSS JOIN posting ON segment = id AND term BETWEEN ? AND ?"
    return rows(db, sql, first, last or first)
