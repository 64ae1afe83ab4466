"""`memory.db`: all that people and models wrote. Each package keeps its own tables' schema in `schema/memory/`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from backstory.core.backups import note_if_lost, store_path
from backstory.core.database import BUSY_SECONDS, Database, open_store, schema_of
from backstory.core.home import Home


def memory_path(home: Home) -> Path:
    return store_path(home, "memory")


def open_memory(home: Home) -> Database:
    note_if_lost(home, "memory")
    db = open_store(memory_path(home), schema_of("memory"))
    db.pragma("wal_autocheckpoint", 1)  # SQLite silently drops a damaged write-ahead log, so nothing waits in it
    db.pragma("secure_delete", "on")  # text that is deleted or replaced is overwritten, not left in free pages
    return db


@contextmanager
def borrowed_memory(home: Home) -> Iterator[Database]:
    """A connection that is kept for the next caller, since opening one takes longer than most reads."""
    with home.shared(_Pool).borrowed() as db:
        yield db


class _Pool:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._idle: list[tuple[Database, tuple[int, int]]] = []

    @contextmanager
    def borrowed(self) -> Iterator[Database]:
        db, state = self._idle_or_new()
        try:
            yield db
        except BaseException:
            db.close()
            raise
        db.set_busy_timeout(BUSY_SECONDS * 1000)
        db.pragma("synchronous", "full")
        self._idle.append((db, state))

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()

    def _idle_or_new(self) -> tuple[Database, tuple[int, int]]:
        with suppress(IndexError):
            while True:
                db, state = self._idle.pop()
                with suppress(FileNotFoundError):
                    if state == self._state(db):
                        return db, state
                db.close()
        db = open_memory(self._home)
        return db, self._state(db)

    def _state(self, db: Database) -> tuple[int, int]:
        """What changes when another file takes the store's place, or the store gets another format."""
        return os.stat(memory_path(self._home)).st_ino, db.pragma("user_version")
