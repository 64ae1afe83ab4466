"""Merging what people and models wrote: cards, annotations and the like (see `core/syncing.py`).

Each record carries the ids of all the edits that led to it. A state that includes another's edits replaces it. Two
states that do not were made side by side: every machine picks the same winner, and a card's loser is kept.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from zlib import crc32

import msgspec
import zstandard
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards.syncing import CARDS
from backstory.core.database import Database, as_json, column, row, rows, transaction
from backstory.core.home import Home
from backstory.core.memory import borrowed_memory
from backstory.core.syncing import RecordKind
from backstory.core.times import now
from backstory.remote.locks import side_by_side
from backstory.remote.vault import Damaged, Vault

_BUNDLES = 32  # so that one edit sends a small part of all records
_BORN_OF_CONFLICT = frozenset({0})  # the same wherever the conflict is met, so that a deletion of the copy holds


class Record(Struct, frozen=True, array_like=True):
    kind: str
    key: str
    state: bytes  # empty: deleted
    edits: frozenset[int]
    time: int


class Merged(Struct):
    cards: int = 0
    others: int = 0
    conflicts: list[str] = []
    problems: list[Damaged] = []


def our_bundles(home: Home, kinds: Sequence[RecordKind], *, everything: bool) -> list[bytes]:
    """The records whose present state was made here."""
    groups: defaultdict[int, list[Record]] = defaultdict(list)
    with borrowed_memory(home) as db, transaction(db):
        if everything:
            db.execute("UPDATE synced_record SET ours = 1")
        for kind in kinds:
            _note_edits(db, kind)
            for key in column(db, "SELECT key FROM synced_record WHERE kind = ? AND ours ORDER BY key", kind.name):
                if record := _held(db, kind, key):
                    groups[crc32(key.encode()) % _BUNDLES].append(record)
    packed = (msgspec.msgpack.encode(group, order="deterministic") for group in groups.values())
    return [msgspec.msgpack.encode(zstandard.compress(group)) for group in packed]


def merge_bundles(home: Home, vault: Vault, kinds: Sequence[RecordKind], paths: list[str]) -> Merged:
    """Merge the records of those bundles that have not been merged before."""

    def fetch(path: str) -> list[Record] | Damaged:
        try:
            return msgspec.msgpack.decode(zstandard.decompress(vault.read(path, bytes)), type=list[Record])
        except Damaged as error:
            return error

    merged = Merged()
    with borrowed_memory(home) as db:
        new = sorted(set(paths) - set(column(db, "SELECT path FROM merged_bundle")))
        fetched = dict(zip(new, side_by_side(fetch, new), strict=True))
        merged.problems = [found for found in fetched.values() if isinstance(found, Damaged)]
        sound = {path: found for path, found in fetched.items() if not isinstance(found, Damaged)}
        if not sound:
            return merged
        with transaction(db):
            by_name = {kind.name: kind for kind in kinds}
            for kind in kinds:
                _note_edits(db, kind)
            # The furthest state first: the ones that led to it then change nothing.
            incoming = [(record, vault.is_ours(path)) for path, found in sound.items() for record in found]
            for record, is_ours in sorted(incoming, key=lambda pair: -len(pair[0].edits)):
                if record.kind in by_name:
                    _merge(db, by_name[record.kind], record, merged, made_here=is_ours)
            # A newer Backstory may have published kinds that this one will learn later.
            note_merged(db, [path for path, found in sound.items() if all(each.kind in by_name for each in found)])
    return merged


def note_merged(db: Database, paths: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO merged_bundle (path) VALUES (?)", [(path,) for path in paths])


def _note_edits(db: Database, kind: RecordKind) -> None:
    """Give each record that has changed a new edit. They are found by comparing, so writers need not report them."""
    present = {key: kind.digest(state) for key, state in kind.states(db)}
    sql = "SELECT key, digest, edits, time FROM synced_record WHERE kind = ?"
    known = {key: rest for key, *rest in rows(db, sql, kind.name)}
    for key in present.keys() | known.keys():
        digest, edits, time = known.get(key, (b"", "[]", 0))
        if present.get(key, b"") != digest:
            edits = frozenset([*msgspec.json.decode(edits), int.from_bytes(os.urandom(6))])
            _note(db, Record(kind.name, key, b"", edits, max(now(), time + 1)), present.get(key, b""), ours=True)


def _note(db: Database, record: Record, digest: bytes, *, ours: bool) -> None:
    edits = as_json(sorted(record.edits))
    sql = "INSERT OR REPLACE INTO synced_record (kind, key, digest, edits, time, ours) VALUES (?, ?, ?, ?, ?, ?)"
    db.execute(sql, (record.kind, record.key, digest, edits, record.time, ours))


def _held(db: Database, kind: RecordKind, key: str) -> Record | None:
    known = row(db, "SELECT edits, time FROM synced_record WHERE kind = ? AND key = ?", kind.name, key)
    if not known:
        return None
    edits, time = known
    return Record(kind.name, key, kind.state(db, key), frozenset(msgspec.json.decode(edits)), time)


def _merge(db: Database, kind: RecordKind, theirs: Record, merged: Merged, *, made_here: bool) -> None:
    def digest(record: Record | None) -> bytes:
        return kind.digest(record.state) if record and record.state else b""

    mine = _held(db, kind, theirs.key)
    if mine and (theirs.edits < mine.edits or (theirs.edits == mine.edits and digest(mine) == digest(theirs))):
        return
    winner, loser = theirs, None
    if mine and not mine.edits < theirs.edits:
        # An edit outlives a deletion that had not seen it.
        loser, winner = sorted((mine, theirs), key=lambda record: (bool(record.state), record.time, digest(record)))
        winner = replace(winner, edits=mine.edits | theirs.edits)
    if digest(winner) != digest(mine):
        kind.put(db, winner.key, winner.state)
        if kind is CARDS:
            merged.cards += 1
        else:
            merged.others += 1
    stored = replace(winner, state=kind.state(db, winner.key))
    _note(db, winner, digest(stored), ours=made_here or loser is not None)
    if loser and loser.state and (copy := kind.keep_loser(db, winner.state, loser.state)):
        key, state = copy
        if not _held(db, kind, key):
            merged.conflicts.append(key)
        _merge(db, kind, Record(kind.name, key, state, _BORN_OF_CONFLICT, 0), merged, made_here=True)
