"""What this machine remembers of each session: the version that it last synced, and a queued offload or restore.

A queued transfer has no running state, so a crash leaves it queued.
"""

from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from backstory.core.database import Database, as_json, column, row, rows, snapshot
from backstory.core.errors import BackstoryError
from backstory.core.times import now
from backstory.history.offload import offloaded_keys
from backstory.history.portable import Identity, SessionState, session_state, session_states
from backstory.remote.manifests import Listing

Direction = Literal["offload", "restore"]

MOST_FAILURES = 5
UNSENT = b""


class Held(SessionState):
    """A session in the archive, with the version of it that was last pushed or pulled."""

    synced: Listing | None = None
    synced_stamp: bytes | None = None  # UNSENT after a merge that made a version which the storage lacks
    merged: list[Listing] = []  # the latest of each writer

    def has_merged(self, listing: Listing) -> bool:
        return listing == self.synced or listing in self.merged


class Transfer(Struct):
    session: int
    direction: Direction
    failures: int
    error: str


def held_sessions(db: Database, keys: list[int] | None = None) -> list[Held]:
    """The sessions with these keys, or all."""
    with snapshot(db):
        return [_held(db, state) for state in session_states(db, keys)]


def held_session(db: Database, identity: Identity) -> Held | None:
    state = session_state(db, identity)
    return _held(db, state) if state else None


def _held(db: Database, state: SessionState) -> Held:
    stamp, listing = row(db, "SELECT stamp, listing FROM synced_session WHERE session = ?", state.key) or (None, None)
    synced = msgspec.msgpack.decode(listing, type=Listing) if listing else None
    listings = column(db, "SELECT listing FROM merged_listing WHERE session = ?", state.key)
    merged = [msgspec.msgpack.decode(listing, type=Listing) for listing in listings]
    return Held(**asdict(state), synced=synced, synced_stamp=stamp, merged=merged)


def note_synced(db: Database, session: SessionState, listing: Listing) -> None:
    """Remember that the session, in this state, is what the listing names. It must still be in the archive."""
    sql = """INSERT INTO synced_session (session, stamp, listing) VALUES (?, ?, ?)
             ON CONFLICT DO UPDATE SET stamp = excluded.stamp, listing = excluded.listing"""
    db.execute(sql, (session.key, session.stamp, msgspec.msgpack.encode(listing)))
    note_merged(db, session.key, listing)


def note_merged(db: Database, session: int, listing: Listing) -> None:
    sql = "REPLACE INTO merged_listing (session, writer, listing) VALUES (?, ?, ?)"
    db.execute(sql, (session, listing.writer, msgspec.msgpack.encode(listing)))


def note_unsent(db: Database, session: int) -> None:
    db.execute("UPDATE synced_session SET stamp = ? WHERE session = ?", (UNSENT, session))


def note_restored(db: Database, session: int) -> None:
    db.execute("UPDATE synced_session SET restored = ? WHERE session = ?", (now(), session))
    dequeue(db, session)


def restored_since(db: Database, time: int) -> set[int]:
    return set(column(db, "SELECT session FROM synced_session WHERE restored > ?", time))


def still_held(db: Database, keys: list[int]) -> list[int]:
    """Those of these sessions that have not been erased meanwhile."""
    return [state.key for state in session_states(db, keys)]


def enqueue(db: Database, direction: Direction, sessions: list[int], *, afresh: bool) -> None:
    """Queue transfers, in a transaction. One that ended in failure starts again only `afresh`, when a person asks."""
    db.executemany(
        """INSERT INTO transfer (session, kind) VALUES (:session, :kind)
           ON CONFLICT DO UPDATE SET kind = :kind, failures = 0, error = '' WHERE :afresh OR kind != :kind""",
        [{"session": session, "kind": direction, "afresh": afresh} for session in still_held(db, sessions)],
    )


def dequeue(db: Database, session: int) -> None:
    db.execute("DELETE FROM transfer WHERE session = ?", (session,))


def dequeue_other_offloads(db: Database, sessions: list[int]) -> None:
    sql = "DELETE FROM transfer WHERE kind = 'offload' AND session NOT IN (SELECT value FROM json_each(?))"
    db.execute(sql, (as_json(sessions),))


def note_failure(db: Database, session: int, error: BackstoryError) -> None:
    db.execute("UPDATE transfer SET failures = failures + 1, error = ? WHERE session = ?", (error.message, session))


def queued(db: Database, direction: Direction) -> list[int]:
    """The sessions whose transfer is still to be tried."""
    return [each.session for each in _unfinished(db) if each.direction == direction and each.failures < MOST_FAILURES]


def given_up(db: Database) -> list[Transfer]:
    return [each for each in _unfinished(db) if each.failures >= MOST_FAILURES]


def _unfinished(db: Database) -> list[Transfer]:
    """The transfers that still make sense: a log that is read again brings its session back without one."""
    offloaded = set(offloaded_keys(db))
    transfers = [Transfer(*cells) for cells in rows(db, "SELECT session, kind, failures, error FROM transfer")]
    return [each for each in transfers if each.direction == ("restore" if each.session in offloaded else "offload")]
