"""The files that hold the indexes, one for each working tree.

Paths in an index are relative to its tree, so a move changes only the file's name.
"""

import os
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

import apsw

from backstory.core.database import Database, open_store, schema_of, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.paths import Moved

_PAGE_BYTES = 8192
_ORPHAN_SECONDS = 7 * 24 * 3600  # time for a drive to be plugged in again


def store_path(home: Home, root: Path) -> Path:
    return home.writable_cache / "code" / f"{sha256(os.fsencode(root)).hexdigest()[:20]}.db"


def all_stores(home: Home) -> list[Path]:
    return sorted((home.writable_cache / "code").glob("*.db"))


def open_index(store: Path) -> Database:
    return open_cache(store, schema_of("code"))


def open_cache(store: Path, schema: tuple[Path, ...]) -> Database:
    """Open a store that can always be made again, and so is started afresh if it is damaged or of another version."""
    try:
        db = open_store(store, schema, page_size=_PAGE_BYTES)
    except BackstoryError:
        for ending in ("", "-wal", "-shm"):
            Path(f"{store}{ending}").unlink(missing_ok=True)
        db = open_store(store, schema, page_size=_PAGE_BYTES)
    db.pragma("synchronous", "normal")
    return db


def move_indexes(home: Home, moved: Moved, folders: Iterable[str]) -> None:
    """Rename the indexes of moved trees at or above these folders. One that is in use is left, and is built again."""
    trees = {tree for folder in map(Path, folders) for tree in (folder, *folder.parents)}
    for tree in trees:
        store = store_path(home, tree)
        if not (moved.holds(str(tree)) and store.exists()):
            continue
        target = store_path(home, Path(moved.follow(str(tree))))
        with exclusive(store.with_suffix(".lock")) as won, suppress(OSError, apsw.Error):
            if won and _is_closed(store) and _is_closed(target):
                store.replace(target)


def remove_orphans(home: Home) -> None:
    """Remove the indexes of trees that are gone, such as the worktrees that agents make for each task."""
    for store in all_stores(home):
        with suppress(OSError, apsw.Error):
            if store.stat().st_mtime > time.time() - _ORPHAN_SECONDS:
                continue
            with closing(apsw.Connection(str(store))) as db:
                root = value(db, "SELECT root FROM tree")
            if not os.path.isdir(root) and _is_closed(store):
                for path in store.parent.glob(f"{store.stem}.*"):
                    path.unlink()


def _is_closed(store: Path) -> bool:
    """Whether no process has a store open. The last connection to close removes the write-ahead log."""
    if store.exists():
        with closing(apsw.Connection(str(store))) as db:
            db.pragma("user_version")
    return not os.path.exists(f"{store}-wal")
