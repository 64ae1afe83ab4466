"""What is kept of a forgotten session, so that its turns are known wherever they turn up again."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict, replace

from backstory.core.database import Database, rows

DIGEST_BYTES = 8


class Tombstone(Struct, frozen=True):
    """The names of these fields are part of the sync format."""

    agent: str
    id: str
    time: int  # when it was forgotten
    ended: int | None = None  # its last activity until then; None in format 1, which kept only the time
    digests: bytes = b""  # of its prompts and replies, end to end (see ingest/forgotten.py)
    made_here: bool = False

    @property
    def identity(self) -> tuple[str, str]:
        return self.agent, self.id

    def digest_set(self) -> set[bytes]:
        return {self.digests[start : start + DIGEST_BYTES] for start in range(0, len(self.digests), DIGEST_BYTES)}

    def for_child(self, session_id: str) -> "Tombstone":
        return replace(self, id=session_id, digests=b"", made_here=False)

    def joined_with(self, other: "Tombstone") -> "Tombstone":
        """One tombstone for all that either has forgotten."""
        if self.ended is None and other.ended is None:
            return min(self, other, key=lambda each: each.time)  # the later is only when a machine heard of it
        if self.ended is None or other.ended is None:
            return other if self.ended is None else self
        later = max(self, other, key=lambda each: each.time)
        digests = b"".join(sorted(self.digest_set() | other.digest_set()))
        return replace(later, ended=max(self.ended, other.ended), digests=digests)


def by_identity(tombstones: Iterable[Tombstone]) -> dict[tuple[str, str], Tombstone]:
    """The tombstones of each session, joined."""
    found: dict[tuple[str, str], Tombstone] = {}
    for tombstone in tombstones:
        earlier = found.get(tombstone.identity)
        found[tombstone.identity] = earlier.joined_with(tombstone) if earlier else tombstone
    return found


def forgotten_in(memory: Database) -> list[Tombstone]:
    if not _keeps_turns(memory):
        return [Tombstone(*cells) for cells in rows(memory, "SELECT agent, id, time FROM forgotten_session")]
    sql = """SELECT agent, id, time, ended, coalesce(digests, x''), made_here
             FROM forgotten_session LEFT JOIN forgotten_turns USING (agent, id)"""
    return [Tombstone(*cells, made_here=bool(made_here)) for *cells, made_here in rows(memory, sql)]  # type: ignore[misc]


def save_tombstones(memory: Database, tombstones: Iterable[Tombstone]) -> list[Tombstone]:
    """Join these with the ones that are stored, inside the caller's transaction. Returns those that were news."""
    stored = by_identity(forgotten_in(memory))
    joined = by_identity([*stored.values(), *tombstones])
    news = [tombstone for identity, tombstone in joined.items() if tombstone != stored.get(identity)]
    sql = "REPLACE INTO forgotten_session (agent, id, time) VALUES (:agent, :id, :time)"
    memory.executemany(sql, [asdict(tombstone) for tombstone in news])
    if _keeps_turns(memory):
        sql = """REPLACE INTO forgotten_turns (agent, id, ended, digests, made_here)
                 VALUES (:agent, :id, :ended, :digests, :made_here)"""
        memory.executemany(sql, [asdict(tombstone) for tombstone in news if tombstone.ended is not None])
    return news


def _keeps_turns(memory: Database) -> bool:
    """False for a backup of format 1."""
    return bool(rows(memory, "SELECT 1 FROM pragma_table_info('forgotten_turns')"))
