"""The one rule for two versions of a session, wherever they come from: the result has all that either has, once."""

from bisect import bisect_right
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.records import Entry, Head
from backstory.history.ingest.pairing import join_entries
from backstory.history.ingest.prepare import Response, Surcharge

CHECKPOINT_RANK = -100  # the `Head.rank` of a session from a repository's checkpoints: below that of any log


class Version(Struct):
    """The whole of a session, as one log or one archive has it."""

    head: Head
    entries: list[Entry]
    usage: list[Response]
    surcharges: list[Surcharge]
    ended: int

    @property
    def quality(self) -> tuple[int, int]:
        return self.head.rank, self.head.edition

    @property
    def standing(self) -> tuple[tuple[int, int], int]:
        """Of two versions, the one that stands higher leads: it gives the session its title and its folder."""
        return self.quality, self.ended

    def gives_way_to(self, other: "Version") -> bool:
        """Whether it is a checkpoint of a session that is the user's own. Others wrote it, so none of it is merged."""
        return self.head.rank == CHECKPOINT_RANK and other.head.own and bool(other.entries)

    def has_content_of(self, other: "Version") -> bool:
        """Whether both have the same entries and the same usage."""
        return self.entries == other.entries and _amounts(self) == _amounts(other)


def merge(lead: Version, other: Version) -> Version:
    is_rough = other.quality < lead.quality
    entries, numbers = join_entries(lead.entries, other.entries, other_is_rough=is_rough)
    in_lead, in_other = map(renumbering, numbers)
    lead_usage = [replace(response, entry=in_lead(response.entry)) for response in lead.usage]
    other_usage = [replace(response, entry=in_other(response.entry)) for response in other.usage]
    if other.head.rank < lead.head.rank and lead_usage:  # a lesser log may have other names for the same responses
        rough = {entry.number for entry in entries if entry.rough}
        other_usage = [response for response in other_usage if response.entry in rough]
    diverged = len(entries) > max(len(lead.entries), len(other.entries))
    usage = _join_usage(lead_usage, other_usage, diverged=diverged)
    surcharges = {surcharge.response: surcharge for surcharge in (*other.surcharges, *lead.surcharges)}
    head = _join_heads(lead.head, other.head)
    head.inherited = in_lead(lead.head.inherited) or in_other(other.head.inherited)
    return Version(head, entries, usage, list(surcharges.values()), max(lead.ended, other.ended))


def renumbering(numbers: dict[int, int]) -> Callable[[int], int]:
    """From an entry's old number to its new one. One that is gone stands for the nearest before it."""
    old = sorted(numbers)

    def renumber(number: int) -> int:
        place = bisect_right(old, number)
        return numbers[old[place - 1]] if place else 0

    return renumber


def _join_heads(lead: Head, other: Head) -> Head:
    head = replace(lead, updated=max(lead.updated, other.updated))
    head.created = min(lead.created or other.created, other.created or lead.created)
    for name in ("cwd", "title", "branch", "model", "originator"):
        setattr(head, name, getattr(lead, name) or getattr(other, name))
    if not lead.parent:
        head.parent, head.relation = other.parent, other.relation
    if other.own and other.edition >= lead.edition:  # someone else's copy does not take the user's session away
        head.own, head.author = True, ""
    return head


def _join_usage(lead: list[Response], other: list[Response], *, diverged: bool) -> list[Response]:
    """Every response once, at its greatest."""
    more, less = sorted((lead, other), key=_total, reverse=True)
    joined = {response.key: response for response in more}
    if any(_is_restated(response, joined[response.key]) for response in less if response.key in joined):
        return more
    # Some agents name a response by its counts, or first log an estimate of it under another name.
    keys = {response.key for response in less}
    renamed = set() if diverged else {response.time for response in more if response.key not in keys}
    for response in less:
        if held := joined.get(response.key):
            fuller = response if response.output > held.output else held
            joined[response.key] = replace(fuller, entry=max(response.entry, held.entry))
        elif response.time not in renamed:
            joined[response.key] = response
    return list(joined.values())


def _is_restated(one: Response, other: Response) -> bool:
    """Whether they are shares of a running total, which is shared out anew as it grows (see `spend_total`)."""
    if (one.input, one.cache_read, one.cache_write) != (other.input, other.cache_read, other.cache_write):
        return True
    return one.output == other.output and one.reported_cost != other.reported_cost


def _total(usage: list[Response]) -> tuple[int, float, int]:
    tokens = sum(response.input + response.output + response.cache_read + response.cache_write for response in usage)
    return tokens, round(sum(response.reported_cost or 0 for response in usage), 9), len(usage)


def _amounts(version: Version) -> dict[int, tuple[int, int, float | None]]:
    return {response.key: (response.input, response.output, response.reported_cost) for response in version.usage}
