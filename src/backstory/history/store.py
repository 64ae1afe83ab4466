"""Connections to `history.db`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from weakref import WeakSet

from backstory.core.backups import note_if_lost
from backstory.core.database import Database, address_of, open_store, schema_of, store_stamp, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.memory import open_memory
from backstory.core.progress import Progress

PAGE_BYTES = 8192


def history_path(home: Home) -> Path:
    return home.data / "history.db"


def lock_path(home: Home) -> Path:
    """Whoever holds this lock is the only one who writes sessions."""
    return home.data / "history.lock"


@contextmanager
def history_lock(home: Home, wait_seconds: float) -> Iterator[None]:
    with exclusive(lock_path(home), wait_seconds) as won:
        if not won:
            raise BackstoryError("busy", "Another process is still indexing.", "Run the command again when it is done.")
        yield


def open_history(home: Home) -> Database:
    """A new connection for writing. `memory.db` is not attached, or each transaction would lock that too."""
    note_if_lost(home, "history")
    return open_archive(history_path(home))


def open_archive(path: Path) -> Database:
    db = open_store(path, schema_of("history"), page_size=PAGE_BYTES)
    db.execute("PRAGMA synchronous = NORMAL")  # a power cut may undo the last commits; their logs are then read again
    if read_meta(db, "format_1_offloads"):
        from backstory.history.migrations import convert_offloads

        query_only = db.pragma("query_only")
        db.pragma("query_only", False)  # a read-only store is upgraded in a copy
        convert_offloads(db)
        db.pragma("query_only", query_only)
    return db


def reader(home: Home) -> Database:
    """This thread's connection for reading, with `memory.db` attached as `memory`."""
    return home.shared(_Readers).of_this_thread()


class _Readers:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._thread = threading.local()
        self._all: WeakSet[Database] = WeakSet()

    def of_this_thread(self) -> Database:
        if getattr(self._thread, "files", None) != self._files():
            memory = open_memory(self._home)
            db = open_history(self._home)
            db.execute("ATTACH ? AS memory; PRAGMA query_only = ON", (address_of(Path(memory.filename)),))
            memory.close()
            db.register_fts5_function("occurrences", attrgetter("inst_count"))  # type: ignore[arg-type]
            self._thread.db, self._thread.files = db, self._files()
            self._all.add(db)
        found: Database = self._thread.db
        return found

    def close(self) -> None:
        for db in list(self._all):
            db.close()

    def _files(self) -> list[object]:
        """The stores' inodes: a restore or a deletion puts another file under the same name."""
        folder = self._home.data
        paths = (folder / "history.db", folder / "memory.db")
        if self._home.is_read_only:  # such a connection would not notice another user's writes
            return [store_stamp(path) for path in paths]
        return [path.stat().st_ino for path in paths if path.exists()]


def read_meta(db: Database, name: str) -> object:
    return value(db, "SELECT value FROM main.meta WHERE name = ?", name)


def read_count(db: Database, name: str) -> int:
    """A number that is kept in `meta`, or 0."""
    count = read_meta(db, name)
    return count if isinstance(count, int) else 0


def write_meta(db: Database, name: str, setting: str | int) -> None:
    db.execute("INSERT OR REPLACE INTO meta (name, value) VALUES (?, ?)", (name, setting))


def compact(db: Database, progress: Progress, task: str) -> None:
    """Rewrite the index segments, the free pages and the write-ahead log, in all of which deleted rows linger."""
    steps = ("INSERT INTO talk (talk) VALUES ('optimize')", "INSERT INTO work (work) VALUES ('optimize')", "VACUUM")
    for number, step in enumerate(steps):
        progress(task, number, len(steps))
        db.execute(step)
    db.pragma("wal_checkpoint", "truncate")
