"""The way in to a working tree's index. Every answer starts by bringing it up to date."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.code.index.places import remove_orphans, store_path
from backstory.code.index.snapshot import Snapshot
from backstory.code.index.updating import Changes, update
from backstory.code.index.walker import tree_root, walk
from backstory.code.settings import CodeSettings
from backstory.core.database import Database, open_store, schema_of, snapshot, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent

if TYPE_CHECKING:
    from backstory.code.index.watcher import Watcher

_PAGE_BYTES = 8192
_MAX_OPEN = 6
_LOCK_SECONDS = 3600


class Repository:
    """One working tree's index. Any thread may use it, and any number of processes."""

    def __init__(self, root: Path, store: Path) -> None:
        self.root, self.store = root, store
        self.follows_edits = False  # set by servers, for which a watcher pays
        self.lock = threading.RLock()
        self._db: Database | None = None
        self._identity = 0
        self._snapshot: Snapshot | None = None
        self._watcher: Watcher | None = None

    @property
    def db(self) -> Database:
        """Use it under `lock`."""
        if self._db and self._identity != _identity(self.store):  # someone emptied the cache folder
            self.close()
        if self._db is None:
            self.store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.store.exists():
                remove_orphans(current_home())
            self._db = open_index(self.store)
            self._identity = _identity(self.store)
        return self._db

    @contextmanager
    def glance(self) -> Iterator[Database]:
        """A connection of its own, which does not wait for a build. The store must exist."""
        with closing(open_index(self.store)) as db, snapshot(db):
            yield db

    @property
    def is_indexed(self) -> bool:
        """Whether a first build has ended. It never waits for one."""
        if not self.store.exists():
            return False
        with self.glance() as db:
            return bool(value(db, "SELECT complete FROM tree"))

    def refresh(self, progress: Progress = silent) -> Changes:
        with self.lock:
            db = self.db
            if db.in_transaction:  # within a use of the index, which must not change under it
                return Changes()
            if self._watcher and self._watcher.is_quiet() and value(db, "SELECT complete FROM tree"):
                return Changes()
            with self.writing():
                walked = walk(current_home(), self.root)
                if self._must_watch_anew(walked.folders):
                    from backstory.code.index.watcher import Watcher

                    self._stop_watching()
                    self._watcher = Watcher(self.root, walked, self.store.parent)
                    walked = walk(current_home(), self.root)
                changes = update(current_home(), db, self.root, walked, progress)
            if self._watcher and self._watcher.covers(walked.folders):
                self._watcher.trust()
            return changes

    def _must_watch_anew(self, folders: list[str]) -> bool:
        is_wanted = self.follows_edits and current_home().settings.load(CodeSettings).watch
        return is_wanted and (self._watcher is None or not self._watcher.covers(folders))

    @contextmanager
    def writing(self) -> Iterator[None]:
        with exclusive(self.store.with_suffix(".lock"), _LOCK_SECONDS) as won:
            if not won:
                raise BackstoryError("busy", f"Another process is still indexing {self.root}.", "Try again later.")
            yield

    @contextmanager
    def current(self, progress: Progress = silent) -> Iterator[Snapshot]:
        """The index as the files are now, unchanging while it is in use."""
        with self.lock:
            self.refresh(progress)
            with self.as_refreshed() as index:
                yield index

    @contextmanager
    def as_refreshed(self) -> Iterator[Snapshot]:
        """The same, for a caller that has just called `refresh`."""
        with self.lock, (db := self.db):
            generation = value(db, "SELECT generation FROM tree")
            if self._snapshot is None or self._snapshot.generation != generation:
                self._snapshot = Snapshot(db, self.root, generation, self._snapshot)
            self._snapshot.trim()
            yield self._snapshot

    def _stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    def close(self) -> None:
        with self.lock:
            self._stop_watching()
            if self._db:
                self._db.close()
            self._db = self._snapshot = None


def open_index(store: Path) -> Database:
    return open_cache(store, schema_of("code"))


def open_cache(store: Path, schema: tuple[Path, ...]) -> Database:
    """A store that can always be made again, and so is started afresh if it is damaged or of another version."""
    try:
        db = open_store(store, schema, page_size=_PAGE_BYTES)
    except BackstoryError:
        for ending in ("", "-wal", "-shm"):
            Path(f"{store}{ending}").unlink(missing_ok=True)
        db = open_store(store, schema, page_size=_PAGE_BYTES)
    db.pragma("synchronous", "normal")
    return db


def _identity(path: Path) -> int:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return 0


_open: dict[Path, Repository] = {}
_opening = threading.Lock()


def repository(home: Home, folder: str | Path) -> Repository:
    """The index of the working tree that holds a folder. Nothing is read or written yet."""
    root = tree_root(folder)
    store = store_path(home, root)
    with _opening:
        found = _open[store] = _open.pop(store) if store in _open else Repository(root, store)
        oldest = _open.pop(next(iter(_open))) if len(_open) > _MAX_OPEN else None
    if oldest and oldest.lock.acquire(blocking=False):
        try:
            oldest.close()
        finally:
            oldest.lock.release()
    return found
