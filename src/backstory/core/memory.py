"""`memory.db`: all that people and models wrote. Each feature keeps its tables in `memory_schema/`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from backstory.core.database import BUSY_SECONDS, Database, open_store
from backstory.core.folders import data_folder

SCHEMA = Path(__file__).with_name("memory_schema")

_idle: list[tuple[Database, tuple[object, ...]]] = []


def memory_path() -> Path:
    return data_folder() / "memory.db"


def open_memory() -> Database:
    db = open_store(memory_path(), SCHEMA)
    db.pragma("secure_delete", "on")  # text that is deleted or replaced is overwritten, not left in free pages
    return db


@contextmanager
def borrowed_memory() -> Iterator[Database]:
    """A connection that is kept for the next caller, since opening one takes longer than most reads."""
    db, state = _idle_or_new()
    try:
        yield db
    except BaseException:
        db.close()
        raise
    db.set_busy_timeout(BUSY_SECONDS * 1000)
    db.pragma("synchronous", "full")
    _idle.append((db, state))


def _idle_or_new() -> tuple[Database, tuple[object, ...]]:
    with suppress(IndexError):
        while True:
            db, state = _idle.pop()
            with suppress(FileNotFoundError):
                if state == _state(db):
                    return db, state
            db.close()
    db = open_memory()
    return db, _state(db)


def _state(db: Database) -> tuple[object, ...]:
    """It changes when another file takes the store's place, or the store gets another format."""
    return (path := memory_path()), os.stat(path).st_ino, db.pragma("user_version")
