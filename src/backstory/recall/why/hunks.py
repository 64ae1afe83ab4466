"""An edit as lines that can be compared whatever their layout."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, groupby

from backstory.history.edits import PastEdit

_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_LAYOUT = b" \t\r\f\v,;"
_BRACKETS = b"()\\"  # formatters add and remove these when they wrap a line
_SHORTEST_MOVE = 25  # bytes; anything shorter is written again by chance


def squeezed_lines(text: str, keep_brackets: bool = False) -> list[bytes]:
    """Each line without all that a formatter may change."""
    return text.encode(errors="replace").translate(_ONE_QUOTE, _LAYOUT + _BRACKETS * (not keep_brackets)).split(b"\n")


class Hunk:
    def __init__(self, past: PastEdit, *, is_foreign: bool = False) -> None:
        self.past = past
        self.is_foreign = is_foreign  # made in another file, from which the code has moved
        self.is_whole_file = past.edit.kind == "write"
        self.old, self.new = squeezed_lines(past.edit.old), squeezed_lines(past.edit.new)
        self.before, self.after = b"".join(self.old), b"".join(self.new)

    @cached_property
    def blocks(self) -> list[tuple[range, range]]:
        """The old lines that it replaced, each run with the new lines that took its place."""
        old, new = (squeezed_lines(text, keep_brackets=True) for text in (self.past.edit.old, self.past.edit.new))
        blocks = []
        for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            before, after = self.old[old_start:old_end], self.new[new_start:new_end]
            is_rewrapped = len(before) != len(after) and b"".join(before) == b"".join(after)
            if kind != "equal" and not is_rewrapped:
                blocks.append((range(old_start, old_end), range(new_start, new_end)))
        return blocks

    def rewrapped(self, old: range, new: range) -> set[int]:
        """The new lines of a block that only split or join old ones."""
        olds, news = self.old[old.start : old.stop], self.new[new.start : new.stop]
        if len(olds) == len(news) or not olds:
            return set()
        split = {new.start + at for line in olds for at in _spelling(line, news)}
        return split | {at for at in new if _spelling(self.new[at], olds)}


def _spelling(line: bytes, pieces: list[bytes]) -> range:
    """The run of pieces that together make the line."""
    if len(line) < _SHORTEST_MOVE or (start := b"".join(pieces).find(line)) < 0:
        return range(0)
    edges = list(accumulate(map(len, pieces), initial=0))
    end = start + len(line)
    return range(edges.index(start), edges.index(end)) if start in edges and end in edges else range(0)


def moved(lines: list[bytes], among: range, elsewhere: set[bytes]) -> Iterator[int]:
    """Those of the lines that stand in a long enough run of lines from elsewhere."""
    for is_known, group in groupby(among, lambda at: not lines[at] or lines[at] in elsewhere):
        run = list(group)
        if is_known and sum(len(lines[at]) for at in run) >= _SHORTEST_MOVE:
            yield from run
