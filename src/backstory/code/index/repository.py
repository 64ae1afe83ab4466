"""The way in to a working tree's index. Every answer starts by bringing it up to date."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.code.index.snapshot import Snapshot
from backstory.code.index.stores import open_index, remove_orphans, store_path
from backstory.code.index.update import Changes, update
from backstory.code.index.walker import tree_root, walk
from backstory.code.settings import CodeSettings
from backstory.core.database import Database, snapshot, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent

if TYPE_CHECKING:
    from backstory.code.index.watcher import Watcher

_MAX_OPEN = 6
_LOCK_SECONDS = 3600


class Repository:
    """One working tree's index. Any thread may use it, and any number of processes."""

    def __init__(self, home: Home, root: Path) -> None:
        self.home, self.root = home, root
        self.store = store_path(home, root)
        self.follows_edits = False  # set by servers, for which a watcher pays
        self.lock = threading.RLock()
        self._db: Database | None = None
        self._identity = 0
        self._snapshot: Snapshot | None = None
        self._watcher: Watcher | None = None

    @property
    def db(self) -> Database:
        """The shared connection, which is opened on first use. Hold `lock` while using it."""
        if self._db and self._identity != _identity(self.store):  # someone emptied the cache folder
            self.close()
        if self._db is None:
            self.store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.store.exists():
                remove_orphans(self.home)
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
        """Bring the index up to date with the files."""
        with self.lock:
            db = self.db
            if db.in_transaction:  # within a use of the index, which must not change under it
                return Changes()
            if self._watcher and self._watcher.is_quiet() and value(db, "SELECT complete FROM tree"):
                return Changes()
            with self.writing():
                walked = walk(self.home, self.root)
                if self._must_watch_anew(walked.folders):
                    from backstory.code.index.watcher import Watcher  # only servers need it

                    self._stop_watching()
                    self._watcher = Watcher(self.root, walked, self.store.parent)
                    walked = walk(self.home, self.root)
                changes = update(self.home, db, self.root, walked, progress)
            if self._watcher and self._watcher.covers(walked.folders):
                self._watcher.trust()
            return changes

    def _must_watch_anew(self, folders: list[str]) -> bool:
        is_wanted = self.follows_edits and self.home.settings.load(CodeSettings).watch
        return is_wanted and (self._watcher is None or not self._watcher.covers(folders))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock that lets one process at a time change the index."""
        with exclusive(self.store.with_suffix(".lock"), _LOCK_SECONDS) as won:
            if not won:
                raise BackstoryError(
                    "busy", "Another process is still indexing {root}.", "Try again later.", root=self.root
                )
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
        """The index as it was last brought up to date, for a caller that has just called `refresh`."""
        with self.lock, self.db as db:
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

    def close_if_idle(self) -> None:
        """Close it unless another thread is at work on it."""
        if self.lock.acquire(blocking=False):
            try:
                self.close()
            finally:
                self.lock.release()


def _identity(path: Path) -> int:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return 0


class _OpenRepositories:
    """A home's most recently used indexes, which stay open."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._by_root: dict[Path, Repository] = {}  # the one that was used longest ago comes first
        self._lock = threading.Lock()

    def at(self, root: Path) -> Repository:
        with self._lock:
            found = self._by_root.pop(root, None) or Repository(self._home, root)
            self._by_root[root] = found
            oldest = self._by_root.pop(next(iter(self._by_root))) if len(self._by_root) > _MAX_OPEN else None
        if oldest:
            oldest.close_if_idle()
        return found

    def close(self) -> None:
        for each in list(self._by_root.values()):
            each.close_if_idle()


def repository(home: Home, folder: str | Path) -> Repository:
    """The index of the working tree that holds a folder. Nothing is read or written yet."""
    return home.shared(_OpenRepositories).at(tree_root(folder))
