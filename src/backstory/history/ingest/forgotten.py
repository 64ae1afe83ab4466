"""Taking forgotten turns out of a session: out of the one that was forgotten, and out of any that copied them."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b

from msgspec.structs import replace

from backstory.agents.base.records import Entry, Head
from backstory.core.times import now
from backstory.history.chunks import TALK_ROLES, Blobs, unpack
from backstory.history.ingest.merge import Version, renumbering
from backstory.history.ingest.pairing import split_turns
from backstory.history.tombstones import DIGEST_BYTES, Tombstone, by_identity

_ANY_TIME = "any time"


def tombstone_for(agent: str, session_id: str, ended: int, entries: Iterable[Entry], inherited: int) -> Tombstone:
    """The tombstone of a session with these entries. Those that it inherited are still its parent's."""
    digests = set()
    for entry in entries:
        if entry.role == "user":
            digests.add(_digest(agent, session_id, entry))
        if entry.role in TALK_ROLES and entry.number > inherited:
            digests |= {_digest(agent, entry.time, entry), _digest(agent, _ANY_TIME, entry)}
    return Tombstone(agent, session_id, now(), ended, b"".join(sorted(digests)), made_here=True)


def _digest(agent: str, scope: str | int, entry: Entry) -> bytes:
    return blake2b(f"{agent} {scope} {entry.text}".encode(errors="replace"), digest_size=DIGEST_BYTES).digest()


class ForgottenTurns:
    """All that has been forgotten."""

    def __init__(self, tombstones: Iterable[Tombstone]) -> None:
        self._tombstones = by_identity(tombstones)
        self._digests = {digest for tombstone in self._tombstones.values() for digest in tombstone.digest_set()}

    def has_tombstone(self, agent: str, session_id: str) -> bool:
        return (agent, session_id) in self._tombstones

    def may_be_in(self, agent: str, head: Head, opening: Blobs | None) -> bool:
        """Whether a session that opens with this chunk has to go through `taken_from`."""
        if self.has_tombstone(agent, head.id) or self.has_tombstone(agent, head.parent):
            return True
        if not (self._digests and opening):
            return False
        turns = split_turns(unpack(opening[0]))
        return any(self._is_copy(agent, turn, at_any_time=head.relation == "fork") for turn in turns)

    def taken_from(self, agent: str, version: Version, *, pulled: bool = False) -> Version | None:
        """The session without what was forgotten, or None if nothing is left."""
        head, kept = version.head, version.entries
        parents = self._tombstones.get((agent, head.parent))
        if parents and head.relation == "child":
            began = min((entry.time for entry in kept if entry.time), default=head.created)
            if began <= _cutoff(parents, pulled=True):
                return None
        elif parents:
            kept = [entry for entry in kept if entry.number > head.inherited]
        own = self._tombstones.get((agent, head.id))
        if own:
            kept = list(self._new_work(own, kept, version.ended, _cutoff(own, pulled=pulled)))
        kept = list(self._not_copied(agent, head, kept))
        if not kept and (own or version.entries):
            return None
        if not own and len(kept) == len(version.entries):
            return version
        return _with_only(version, kept)

    def _new_work(self, tombstone: Tombstone, entries: list[Entry], ended: int, cutoff: int) -> Iterator[Entry]:
        time = 0
        for turn in split_turns(entries):
            prompt = turn[0]
            # Some logs have no times, or one for a whole run. Then a turn is new if its prompt is.
            is_undated = prompt.time == tombstone.ended or (not prompt.time and not time and ended > cutoff)
            is_new = is_undated and prompt.role == "user" and bool(tombstone.digests)
            is_new = is_new and _digest(tombstone.agent, tombstone.id, prompt) not in self._digests
            for entry in turn:
                time = entry.time or time
                if is_new or time > cutoff:
                    yield entry

    def _not_copied(self, agent: str, head: Head, entries: list[Entry]) -> Iterator[Entry]:
        """Some agents give a fork's copies new times, so in a fork one run of turns is known by its words alone."""
        may_copy_words = head.relation == "fork"
        is_of_forgotten = self.has_tombstone(agent, head.parent)
        has_copied = False
        for turn in split_turns(entries):
            if self._is_copy(agent, turn, at_any_time=may_copy_words):
                has_copied = True
                continue
            if turn[0].role == "user" and (has_copied or not is_of_forgotten):
                may_copy_words = False
            yield from turn

    def _is_copy(self, agent: str, turn: list[Entry], *, at_any_time: bool) -> bool:
        """Whether the turn's prompt and first reply were both forgotten."""
        said = [entry for entry in turn if entry.role in TALK_ROLES][:2]
        if not said or not (at_any_time or said[0].time):
            return False
        return all(_digest(agent, _ANY_TIME if at_any_time else entry.time, entry) in self._digests for entry in said)


def _cutoff(tombstone: Tombstone, *, pulled: bool) -> int:
    """The time until which a session is forgotten.

    Here, its logs had just been read, so whatever they gain is new, even if a clock is behind. Another machine may
    have had later turns already.
    """
    if tombstone.made_here and tombstone.ended and not pulled:
        return tombstone.ended
    return max(tombstone.time, tombstone.ended or 0)


def _with_only(version: Version, kept: list[Entry]) -> Version:
    """The session with these entries and their usage. Its title may tell of the others, so that goes too."""
    numbers = {entry.number: number for number, entry in enumerate(kept, 1)}
    entries = [replace(entry, number=numbers[entry.number]) for entry in kept]
    usage = [replace(used, entry=numbers[used.entry]) for used in version.usage if used.entry in numbers]
    head = replace(version.head, title="", inherited=renumbering(numbers)(version.head.inherited))
    return Version(head, entries, usage, version.surcharges, version.ended)
