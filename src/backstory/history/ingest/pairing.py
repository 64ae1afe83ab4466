"""Joining two versions of a transcript, so that each entry of either is in the result once.

Entries have no ids, so two are the same if their time, role and text are, or if one has grown into the other. Where
the log gives no times, the prompt that an entry follows stands in for its time.

A `rough` entry is from a poorer reading than its session's: a lesser log of the same session, or an earlier edition
of the reader. It holds the place of what the better reading lacks, and gives way once that reading has it.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from backstory.agents.base.records import Entry

_FULL_PATH = re.compile(r"(?<![\w.])(?:[A-Za-z]:)?[\\/][^\s\"'`]+")
_CLOCKS_DIFFER_BY = 5 * 60_000  # at most, between two readings of one message


class Joined(NamedTuple):
    entries: list[Entry]
    numbers: tuple[dict[int, int], dict[int, int]]  # for each version, from its entries' numbers to the new ones


@dataclass(eq=False, slots=True)
class _Item:
    """An entry in its place."""

    entry: Entry
    side: int
    turn: list["_Item"]
    prompt: tuple[int, str] | None  # the time and text of the turn's prompt
    turn_digest: int
    has_own_time: bool  # it does not merely repeat the time of the entry before
    is_rough: bool
    partner: "_Item | None" = None
    is_placed: bool = False


def split_turns(entries: list[Entry]) -> list[list[Entry]]:
    """Each prompt with what follows it. The first turn may lack a prompt."""
    starts = [place for place, entry in enumerate(entries) if entry.role == "user" or place == 0]
    return [entries[start:end] for start, end in pairwise([*starts, len(entries)])]


def join_entries(lead: list[Entry], other: list[Entry], *, other_is_rough: bool = False) -> Joined:
    """All the entries of both, in order of time. Of two that are the same, the fuller is taken, or else the lead's."""
    if not other_is_rough:
        shorter, longer = sorted((lead, other), key=len)
        if longer[: len(shorter)] == shorter:  # the usual case: the log only grew
            same = {entry.number: entry.number for entry in longer}
            return Joined(longer, (same, same))
    ours, theirs = _items(lead, 0, all_rough=False), _items(other, 1, all_rough=other_is_rough)
    for key in (_in_same_turn, _after_same_prompt, _at_same_time, _but_for_paths):
        _pair(ours, theirs, key)
    _pair(ours, theirs, _prompt_and_role, _has_grown)
    _pair_headless(ours, theirs)
    if any(item.is_rough for item in (*ours, *theirs)):
        _pair(ours, theirs, _time_and_speaker, _is_read_differently)
        _pair(ours, theirs, _typed_words, _is_read_differently)
        _pair(ours, theirs, _words_in_paired_turn, _is_read_differently)
        ours, theirs = list(_not_superseded(ours)), list(_not_superseded(theirs))
    joined = Joined([], ({}, {}))
    for number, items in enumerate(_interleave(ours, theirs), 1):
        best = _fullest(items)
        joined.entries.append(replace(best.entry, number=number, rough=best.is_rough))
        for item in items:
            joined.numbers[item.side][item.entry.number] = number
    return joined


def _items(entries: list[Entry], side: int, *, all_rough: bool) -> list[_Item]:
    items: list[_Item] = []
    for turn_entries in split_turns(entries):
        opening = turn_entries[0]
        prompt = (opening.time, opening.text) if opening.role == "user" else None
        digest = hash(tuple((entry.time, entry.text) for entry in turn_entries))
        turn: list[_Item] = []
        for entry in turn_entries:
            has_own_time = entry.time not in (0, items[-1].entry.time if items else 0)
            turn.append(_Item(entry, side, turn, prompt, digest, has_own_time, all_rough or entry.rough))
            items.append(turn[-1])
    return items


def _pair(
    ours: list[_Item],
    theirs: list[_Item],
    key: Callable[[_Item], Hashable | None],
    fits: Callable[[_Item, _Item], bool] = lambda one, other: True,
) -> None:
    """Give each single item the first single one of the other version that has its key, and fits."""
    waiting: defaultdict[Hashable, deque[_Item]] = defaultdict(deque)
    for item in theirs:
        if not item.partner:
            waiting[key(item)].append(item)
    waiting.pop(None, None)
    for item in ours:
        if waiting and not item.partner:
            candidates = waiting.get(key(item), deque())
            partner = next((candidate for candidate in candidates if fits(item, candidate)), None)
            if partner:
                candidates.remove(partner)
                item.partner, partner.partner = partner, item


def _in_same_turn(item: _Item) -> Hashable:
    return item.turn_digest, item.entry.role, item.entry.text


def _after_same_prompt(item: _Item) -> Hashable:
    return item.prompt, item.entry.time, item.entry.role, item.entry.text


def _at_same_time(item: _Item) -> Hashable | None:
    entry = item.entry
    if not entry.time or (item.prompt and item.prompt[0] == entry.time):
        return None
    return entry.time, entry.role, entry.text


def _but_for_paths(item: _Item) -> Hashable:
    """A project's move rewrites the paths in its logs."""
    prompt = item.prompt[1] if item.prompt else ""
    return item.entry.time, item.entry.role, _without_paths(prompt), _without_paths(item.entry.text)


def _without_paths(text: str) -> str:
    return _FULL_PATH.sub("/", text)


def _prompt_and_role(item: _Item) -> Hashable | None:
    return None if item.entry.role == "user" else (item.prompt, item.entry.role)


def _has_grown(one: _Item, other: _Item) -> bool:
    """Whether one is the other as it was logged before it was finished."""
    first, second = one.entry, other.entry
    if first.call and second.call:
        if first.time != second.time or one.is_rough or other.is_rough:
            return False
        # Until a turn is over, VS Code logs a call under another name, and without its arguments or its output.
        is_alike = first.call.kind == second.call.kind if first.time else first.call.name == second.call.name
        has_same_command = bool(first.call.command) and first.call.command == second.call.command
        is_alike = is_alike or not (first.text and second.text)
        return is_alike and (has_same_command or not (first.call.output and second.call.output))
    shorter, longer = sorted((first.text, second.text), key=len)
    return shorter != longer and longer.startswith(shorter.rstrip("\ufffd"))  # it may end in half a character


def _pair_headless(ours: list[_Item], theirs: list[_Item]) -> None:
    """Pair what a log opens with that has lost its start: the rest of a turn, of a reply or of a call."""

    def is_rest_of(rest: _Item, whole: _Item) -> bool:
        if rest.entry.call and whole.entry.call and not rest.entry.call.name:
            return rest.entry.call.output == whole.entry.call.output and whole.entry.time <= rest.entry.time
        times = [item.entry.time for item in whole.turn]
        return whole.entry.text.endswith(rest.entry.text) and min(times) <= rest.entry.time <= max(times)

    for cut, complete in ((ours, theirs), (theirs, ours)):
        headless = [item for item in cut if not item.prompt]
        _pair(headless, complete[::-1], lambda item: item.entry.role, is_rest_of)


def _time_and_speaker(item: _Item) -> Hashable | None:
    role = item.entry.role
    return (item.entry.time, "user" if role == "note" else role) if item.has_own_time else None


def _typed_words(item: _Item) -> Hashable | None:
    return tuple(item.entry.text.split()) if item.entry.role in ("user", "note") else None


def _words_in_paired_turn(item: _Item) -> Hashable:
    opening = item.turn[0]
    return frozenset((opening, opening.partner)), tuple(item.entry.text.split())


def _is_read_differently(one: _Item, other: _Item) -> bool:
    are_apart = abs(one.entry.time - other.entry.time) > _CLOCKS_DIFFER_BY
    return one.is_rough != other.is_rough and not (are_apart and one.has_own_time and other.has_own_time)


def _not_superseded(items: list[_Item]) -> Iterator[_Item]:
    """All but the rough entries in a part of a turn that the better reading has."""
    for _, members in groupby(items, lambda item: id(item.turn)):
        turn = list(members)
        known = [(place, item.partner) for place, item in enumerate(turn) if item.partner and not item.partner.is_rough]
        if not known:
            yield from turn
            continue
        last, partner = known[-1]
        has_same_clock = turn[last].has_own_time and turn[last].entry.time == partner.entry.time
        for place, item in enumerate(turn):
            if item.partner or not item.is_rough:
                yield item
            elif has_same_clock:
                # One that outlasted an earlier join was cut from the log, whatever was written after it.
                if item.entry.rough or (place > last and item.entry.time > partner.entry.time):
                    yield item
            elif place > last and partner is partner.turn[-1]:
                yield item


def _interleave(ours: list[_Item], theirs: list[_Item]) -> Iterator[list[_Item]]:
    """Each item, with its partner if it has one. Both orders are kept, and between them the earlier turn goes first."""
    queues = [deque(theirs), deque(ours)]  # where times do not tell, the lead's entries are the later ones
    while fronts := [queue[0] for queue in queues if queue]:
        item = min(fronts, key=_urgency)
        queues[1 - item.side].popleft()
        if not item.is_placed:
            pair = [item, item.partner] if item.partner else [item]
            for member in pair:
                member.is_placed = True
            yield sorted(pair, key=lambda member: member.side)


def _urgency(item: _Item) -> tuple[bool, bool, bool, int, int]:
    """An item with a partner waits for what stands before that partner, and goes where the better reading has it."""
    gives_way = item.is_rough and item.partner is not None
    return not item.is_placed, item.partner is not None, gives_way, item.turn[0].entry.time, item.entry.time


def _fullest(items: list[_Item]) -> _Item:
    first, last = items[0], items[-1]
    if first.is_rough != last.is_rough:
        return last if first.is_rough else first
    if (first.entry.text, first.entry.call) == (last.entry.text, last.entry.call):
        return first
    return max(items, key=lambda item: _fullness(item.entry))


def _fullness(entry: Entry) -> tuple[bool, int, int, bool]:
    text = len(_without_paths(entry.text))
    if not entry.call:
        return True, 0, text, True
    return bool(entry.call.name), len(_without_paths(entry.call.output)), text, not entry.call.awaiting
