"""Where a working tree's index is kept. Its paths are relative to the tree, so a move changes only the store's name."""

import os
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

import apsw

from backstory.core.database import value
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.paths import Moved

_ORPHAN_SECONDS = 7 * 24 * 3600  # time for a drive to be plugged in again


def store_path(home: Home, root: Path) -> Path:
    return home.cache / "code" / f"{sha256(os.fsencode(root)).hexdigest()[:20]}.db"


def all_stores(home: Home) -> list[Path]:
    return sorted((home.cache / "code").glob("*.db"))


def move_indexes(home: Home, moved: Moved, folders: Iterable[str]) -> None:
    """Of the trees at or above these folders. One that another process has open is left, and is built again."""
    for tree in {tree for folder in map(Path, folders) for tree in (folder, *folder.parents) if moved.holds(str(tree))}:
        if (store := store_path(home, tree)).exists():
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
    """The last connection to close folds the write-ahead log into the file, and removes it."""
    if store.exists():
        with closing(apsw.Connection(str(store))) as db:
            db.pragma("user_version")
    return not os.path.exists(f"{store}-wal")
