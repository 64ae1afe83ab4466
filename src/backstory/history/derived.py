"""What is worked out from a session's text when first asked for, and kept until the session changes."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Generic, TypeVar

import apsw
import msgspec

from backstory.core.database import Database, as_json, row, snapshot
from backstory.core.home import Home
from backstory.history.store import open_history, reader

T = TypeVar("T")

_ENTRIES_A_SECOND = 5000  # what a slow machine works through


class Allowance:
    """The time that a caller can spend on working things out, from now.

    On a busy machine, starting up can take all of it. So one short session is read however late it is.
    """

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._spare = seconds / 4
        self.ran_out = False

    def covers(self, entries: int) -> bool:
        """Whether there is still time for a session of this length."""
        needed = entries / _ENTRIES_A_SECOND
        if needed < self._spare or time.monotonic() + needed < self._end:
            self._spare = 0
            return True
        self.ran_out = True
        return False


class Derived(Generic[T]):
    """A list of records for each session, in a table with the columns `session`, `version`, `stamp` and `column`.

    `stamp` gives a number that changes with whatever `work_out` reads. An offloaded session has no text to read, so
    it keeps what was stored, whatever the version.
    """

    def __init__(
        self,
        table: str,
        column: str,
        records: type[list[T]],
        *,
        version: int,
        stamp: Callable[[Database, int], int],
        work_out: Callable[[Database, int], list[T]],
    ) -> None:
        self._table, self._column, self._version = table, column, version
        self._decode = msgspec.json.Decoder(records).decode
        self._stamp, self._work_out = stamp, work_out

    def of(self, home: Home, session: int) -> list[T]:
        """A session's records. Storing them never waits: while another process writes, they are worked out again."""
        db = reader(home)
        with snapshot(db):
            records = self.stored(db, session)
            if records is not None:
                return records
            stamp, records = self._stamp(db, session), self._work_out(db, session)
        with suppress(apsw.BusyError, apsw.ReadOnlyError, apsw.FullError), closing(open_history(home)) as writing:
            writing.set_busy_timeout(0)
            self._store(writing, session, stamp, records)
        return records

    def stored(self, db: Database, session: int) -> list[T] | None:
        """The stored records, or None if they are still to be worked out."""
        sql = f"""SELECT offloaded, version, stamp, {self._column}
                  FROM session LEFT JOIN {self._table} ON session = key WHERE key = ?"""
        found = row(db, sql, session)
        if not found:  # forgotten meanwhile
            return []
        offloaded, version, stamp, records = found
        if offloaded or (version == self._version and stamp == self._stamp(db, session)):
            return self._decode(records or "[]")
        return None

    def keep(self, db: Database, session: int) -> None:
        """Store a session's records while its text is still here, inside the caller's transaction."""
        if self.stored(db, session) is None:
            self._store(db, session, self._stamp(db, session), self._work_out(db, session))

    def _store(self, db: Database, session: int, stamp: int, records: list[T]) -> None:
        sql = f"""REPLACE INTO {self._table} (session, version, stamp, {self._column})
                  SELECT key, ?, ?, ? FROM session WHERE key = ? AND NOT offloaded"""
        db.execute(sql, (self._version, stamp, as_json(records), session))
