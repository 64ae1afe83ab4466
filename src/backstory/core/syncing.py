"""What a package offers so that its records in `memory.db` can be synced between machines.

A record has a key, which means the same on every machine, and a state: its bytes, or none once it is deleted.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from backstory.core.database import Database, as_json, row, rows


class RecordKind(ABC):
    name: str  # part of the sync format

    @abstractmethod
    def states(self, db: Database) -> Iterator[tuple[str, bytes]]:
        """Every record's key, with as much of its state as `digest` needs."""

    @abstractmethod
    def state(self, db: Database, key: str) -> bytes:
        """One record's state, which is empty if there is no such record."""

    @abstractmethod
    def put(self, db: Database, key: str, state: bytes) -> None:
        """Store another machine's state, or with an empty one delete the record."""

    def digest(self, state: bytes) -> bytes:
        """A hash that changes with an edit, and not with local bookkeeping."""
        return hashlib.sha256(state).digest()[:16]

    def keep_loser(self, db: Database, winner: bytes, loser: bytes) -> tuple[str, bytes] | None:
        """Save what lost between two concurrent edits. Returns the key and state of a record to add for it, if any."""
        return None


class RowKind(RecordKind):
    """Records that are one row each. The later of two concurrent edits wins.

    The names and order of the record's fields are the sync format. To carry more, add a field with a default at the
    end, and set `omit_defaults`. `select` gives the fields in order; `upsert` and `delete` name them as parameters.
    """

    def __init__(
        self, name: str, record: type[Struct], *, key: tuple[str, ...], select: str, upsert: str, delete: str
    ) -> None:
        self.name = name
        self._record, self._key = record, key
        self._select = f"WITH record ({', '.join(record.__struct_fields__)}) AS ({select}) SELECT * FROM record"
        self._upsert, self._delete = upsert, delete

    def states(self, db: Database) -> Iterator[tuple[str, bytes]]:
        for cells in rows(db, self._select):
            record = self._record(*cells)
            yield as_json([getattr(record, field) for field in self._key]), msgspec.msgpack.encode(record)

    def state(self, db: Database, key: str) -> bytes:
        matching = " AND ".join(f"{field} = ?" for field in self._key)
        cells = row(db, f"{self._select} WHERE {matching}", *msgspec.json.decode(key))
        return msgspec.msgpack.encode(self._record(*cells)) if cells else b""

    def put(self, db: Database, key: str, state: bytes) -> None:
        if state:
            record = msgspec.msgpack.decode(state, type=self._record)
            db.execute(self._upsert, msgspec.structs.asdict(record))
        else:
            db.execute(self._delete, dict(zip(self._key, msgspec.json.decode(key), strict=True)))
