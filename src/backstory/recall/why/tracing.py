"""Which edit wrote each line of a file, found by undoing the edits from the newest back.

People and formatters change files too, and leave no record. So an edit that is no longer there whole is placed by
those of its lines that survive, and one that cannot be placed with confidence is credited with nothing.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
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
    dropped = _LAYOUT if keep_brackets else _LAYOUT + _BRACKETS
    return text.encode(errors="replace").translate(_ONE_QUOTE, dropped).split(b"\n")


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


# Lengths of squeezed text, in bytes.
_TELLING_NAME = 6  # is not part of other words by chance
_TELLING_LINE = 10  # can anchor an edit, if the file has it only once
_TELLING_TEXT = 30  # is not there by chance
_TELLING_RUN = 70  # nor is this, however little else of its edit is left
_SURVIVING_SHARE = 0.5
_ANCHOR_LINES = (1, 2, 4, 8)
_PATIENCE = 100  # lines in a row that are not found, after which ever fewer are tried
_MOST_PLACES = 200
_EDITS_CONSULTED = 50
_WORDED = re.compile(rb"[\w\x80-\xff]")  # a lone bracket has no author worth naming

Places = list[int | None]  # where each new line of a hunk starts in the text


def trace(text: str, wanted: range, hunks: Sequence[Hunk]) -> dict[int, list[PastEdit]]:
    """For the wanted lines (from 1), the edits that wrote them, each perhaps only a part. Give the oldest hunk first.

    An edit that only moved or reformatted a line did not write it.
    """
    tracing = _Tracing(text, wanted, hunks)
    for number in reversed(range(len(hunks))):
        if not tracing.untraced:
            break
        tracing.undo(number)
    return {line: [past] for line, past in tracing.written_whole.items()} | tracing.written


class _Tracing:
    def __init__(self, text: str, wanted: range, hunks: Sequence[Hunk]) -> None:
        self.hunks, self.source = hunks, text.split("\n")
        lines = squeezed_lines(text)
        self.text = bytearray(b"".join(lines))  # the file as it was, as far as can be told
        self.owners = _owned_by(0, len(self.text))  # for each byte, the wanted line that it became, or 0
        self.untraced, start = 0, sum(map(len, lines[: wanted.start - 1]))
        for number, line in zip(wanted, lines[wanted.start - 1 :], strict=False):
            if _WORDED.search(line):
                self.owners[start : start + len(line)] = _owned_by(number, len(line))
                self.untraced += len(line)
            start += len(line)
        self.written: dict[int, list[PastEdit]] = {}
        # What a whole file replaced is not logged, so this holds only if no earlier edit shows the line.
        self.written_whole: dict[int, PastEdit] = {}
        self.last_undone: tuple[PastEdit, int] | None = None  # and where

    def undo(self, number: int) -> None:
        hunk = self.hunks[number]
        new = hunk.after
        starts = self._occurrences(new) if new and (len(new) >= _TELLING_TEXT or not hunk.is_foreign) else []
        if hunk.past.blind and not (len(starts) > 1 and len(hunk.old) > 1):  # several lines are meant for one place
            if starts and not self._has_substituted(number, starts):
                return
        elif len(starts) > 1 and not hunk.past.everywhere:
            starts = self._likeliest(number, starts, len(new))
            if not starts:
                return
        for start in reversed(starts):
            self.last_undone = hunk.past, start
            if hunk.is_whole_file or self._has_owners(start, start + len(new)):
                self._undo_at(hunk, list(accumulate(map(len, hunk.new[:-1]), initial=start)))
            elif not hunk.is_foreign and not self._carries(hunk):
                self._replace(start, start + len(new), hunk.before)
        if not starts and (places := self._anchored(hunk)):
            self._undo_at(hunk, places)

    def _occurrences(self, needle: bytes) -> list[int]:
        starts: list[int] = []
        start = self.text.find(needle)
        while start >= 0 and len(starts) < _MOST_PLACES:
            starts.append(start)
            start = self.text.find(needle, start + len(needle))
        return starts

    def _has_substituted(self, number: int, starts: list[int]) -> bool:
        """Whether a blind edit's new text is its work, in all these places. Some or all may have been there before."""
        hunk = self.hunks[number]
        old, new, edit = hunk.before, hunk.after, hunk.past.edit
        if len(starts) == 1 and not self._has_owners(starts[0], starts[0] + len(new)):
            return True  # nothing is credited either way
        earlier = [each.after for each in self.hunks[:number] if not each.is_foreign]
        was_there = any(new in text for text in earlier)
        if len(starts) == 1:
            return not was_there or any(old in text.replace(new, b"") for text in earlier)
        if was_there or len(new) < _TELLING_NAME:
            return False
        rest = "\n".join(self.source).replace(edit.new, "")
        return edit.old not in rest or not re.search(rf"(?<!\w){re.escape(edit.old)}", rest)

    def _likeliest(self, number: int, starts: list[int], size: int) -> list[int]:
        """The one place, of several with the same text, that this edit made; none if that cannot be told."""
        hunk, earlier = self.hunks[number], self.hunks[max(0, number - _EDITS_CONSULTED) : number]
        old, known = hunk.before, [each.after for each in earlier]
        undone = [self.text[max(0, at - 20) : at] + old + self.text[at + size : at + size + 20] for at in starts]
        seen_before = [at for at, text in zip(starts, undone, strict=True) if any(text in each for each in known)]
        if len(seen_before) == 1:
            return seen_before
        # Agents work down a file, and a patch has to.
        siblings = [each for each in earlier if each.past.session == hunk.past.session]
        below = self.last_undone[1] if self.last_undone and self.last_undone[0].session == hunk.past.session else None
        above = self._occurrences(siblings[-1].after)[:2] if siblings else []
        between = [at for at in starts if (below is None or at < below) and (len(above) != 1 or at > above[0])]
        added = set(hunk.new).difference(hunk.old)
        made_them_all = sum(added.issubset(each.new) for each in siblings) + 1 >= len(starts)
        return between[-1:] if len(between) == 1 or made_them_all else []

    def _anchored(self, hunk: Hunk) -> Places:
        """Where the lines are of an edit that is no longer there whole, if enough of it is left to tell."""
        lines, places = hunk.new, _placed(hunk, self.text)
        if places.count(None) == len(places):
            return []
        runs = [(run, sum(len(lines[at]) for at in run)) for run in _runs(lines, places, range(len(lines)))]
        placed = sum(size for _, size in runs)
        if placed < _SURVIVING_SHARE * len(hunk.after) or placed < (
            _TELLING_TEXT if hunk.is_foreign else _TELLING_LINE
        ):
            kept = {at for run, size in runs if size >= _TELLING_RUN for at in run}
            return [place if at in kept else None for at, place in enumerate(places)] if kept else []
        return places

    def _undo_at(self, hunk: Hunk, places: Sequence[int | None]) -> None:
        removed, added = self._changes_by_session[hunk.past.session]
        if hunk.is_whole_file:
            carried = set(moved(hunk.new, range(len(places)), removed))
            for at in set(range(len(places))) - carried:
                self.written_whole.update(dict.fromkeys(self._owners_of(places[at], hunk.new[at]), hunk.past))
            return
        undoings = []
        for old, new in hunk.blocks:
            carried, rewrapped = set(moved(hunk.new, new, removed)), hunk.rewrapped(old, new)
            for at in new:
                if at not in carried and at not in rewrapped and (start := places[at]) is not None:
                    self._credit(hunk, start, start + len(hunk.new[at]))
            # Moved lines stay where they are now, so that they keep their owners.
            if not (carried or rewrapped or any(True for _ in moved(hunk.old, old, added))):
                undoings += [(*span, b"".join(hunk.old[old.start : old.stop])) for span in _span(hunk, places, new)]
        changed = {at for _, new in hunk.blocks for at in new}
        for at, start in enumerate(places):  # what an edit only passed by was there before any later rewriting
            for line in self._owners_of(start, hunk.new[at]) if at not in changed and self.written_whole else ():
                self.written_whole.pop(line, None)
        for start, end, old_text in sorted(undoings, reverse=True):
            self._replace(start, end, old_text)

    def _credit(self, hunk: Hunk, start: int, end: int) -> None:
        lines = set(self.owners[start:end]) - {0}
        if len(hunk.after) < _TELLING_TEXT:  # without spaces, `x = 1` is also found in `max = 10`
            words = set(re.findall(r"\w+", hunk.past.edit.new))
            if not words <= set(re.findall(r"\w+", " ".join(self._near(lines)))):
                return
        for line in lines:
            self.written.setdefault(line, []).append(hunk.past)
        self._replace(start, end, bytes(self.text[start:end]))

    def _near(self, lines: set[int]) -> list[str]:
        return self.source[max(0, min(lines) - 4) : max(lines) + 3] if lines else []

    def _has_owners(self, start: int, end: int) -> bool:
        return self.owners[start:end] != _owned_by(0, end - start)

    def _owners_of(self, start: int | None, line: bytes) -> set[int]:
        if start is None or not self._has_owners(start, start + len(line)):
            return set()
        return set(self.owners[start : start + len(line)]) - {0}

    def _replace(self, start: int, end: int, text: bytes) -> None:
        if self._has_owners(start, end):
            self.untraced -= end - start - self.owners[start:end].count(0)
        self.text[start:end] = text
        self.owners[start:end] = _owned_by(0, len(text))

    def _carries(self, hunk: Hunk) -> bool:
        """Whether it removed lines that its session put elsewhere."""
        kept, added = set(hunk.new), self._changes_by_session[hunk.past.session][1]
        return any(True for _ in moved(hunk.old, range(len(hunk.old)), (added & set(hunk.old)) - kept))

    @cached_property
    def _changes_by_session(self) -> dict[int, tuple[set[bytes], set[bytes]]]:
        """The lines that each session took from somewhere without adding to their number, and those that it added."""
        removed: dict[int, Counter[bytes]] = defaultdict(Counter)
        added: dict[int, Counter[bytes]] = defaultdict(Counter)
        for hunk in self.hunks:
            removed[hunk.past.session].update(set(hunk.old).difference(hunk.new))
            added[hunk.past.session].update(set(hunk.new).difference(hunk.old))
        return {key: (removed[key].keys() - (added[key] - removed[key]).keys(), set(added[key])) for key in added}


def _owned_by(line: int, size: int) -> "array[int]":
    return array("i", [line]) * size


def _placed(hunk: Hunk, text: bytearray) -> Places:
    """By its lines, or short runs of them, that the text holds just once, and the lines that still adjoin those."""
    lines, repeated = hunk.new, set[int]()
    places: Places = [None] * len(lines)

    def spread(at: int, start: int) -> None:
        while at < len(lines) and places[at] is None and text.startswith(lines[at], start):
            places[at], start, at = start, start + len(lines[at]), at + 1

    for width in _ANCHOR_LINES:
        last_placed = due = 0
        for at in range(len(lines) - width + 1):
            if places[at] is not None:
                last_placed = at
            if places[at] is not None or at < due or not lines[at] or (width > 1 and at not in repeated):
                continue
            if len(run := b"".join(lines[at : at + width])) < _TELLING_LINE:
                continue
            due = at + (at - last_placed) // _PATIENCE  # each search reads the whole text
            if (start := text.find(run)) >= 0 and text.find(run, start + 1) < 0 and hunk.after.count(run) == 1:
                spread(at, start)
            elif start >= 0:
                repeated.add(at)
    for at in reversed(range(len(lines) - 1)):
        if places[at] is None and (below := places[at + 1]) is not None:
            places[at] = below - len(lines[at]) if text.endswith(lines[at], 0, below) else None
    return places


def _runs(lines: list[bytes], places: Sequence[int | None], among: range) -> Iterator[list[int]]:
    """The placed lines, in groups that follow one another without a gap."""
    offsets = list(accumulate((len(lines[at]) for at in among), initial=0))

    def shift(at: int) -> int | None:
        return None if (place := places[at]) is None else place - offsets[at - among.start]

    return (list(run) for key, run in groupby(among, shift) if key is not None)


def _span(hunk: Hunk, places: Sequence[int | None], new: range) -> Iterator[tuple[int, int]]:
    """Where a block's new lines are, if they are all still together. A deletion is placed by a line beside it."""
    if not new:
        if new.start < len(places) and (start := places[new.start]) is not None:
            yield start, start
        elif new.start and (start := places[new.start - 1]) is not None:
            end = start + len(hunk.new[new.start - 1])
            yield end, end
    elif (start := places[new.start]) is not None and list(_runs(hunk.new, places, new)) == [list(new)]:
        yield start, start + sum(len(hunk.new[at]) for at in new)
