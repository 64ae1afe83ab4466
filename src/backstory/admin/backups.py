"""Backing up the stores while they are in use, and putting a backup back."""

import os
import time
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path

import apsw
from msgspec import Struct

from backstory.core import memory
from backstory.core.backups import Backup, BackupSettings, Store, backup_folder, describe_backup, list_backups
from backstory.core.database import (
    BUSY_SECONDS,
    EXPECTED_ERRORS,
    Database,
    column,
    explain,
    format_of,
    schema_of,
    value,
)
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent
from backstory.history import store as history
from backstory.history.forget import record_forgotten
from backstory.history.traces import forgotten_in
from backstory.learn.forgetting import finish_forgetting

_TELLING_TABLES: dict[str, Store] = {"card": "memory", "chunk_text": "history"}
_DAILY, _SET_ASIDE = "daily", "before-restore"
_LIST_THEM = "`backstory backup --list` has the backups."
_DAY_SECONDS = 86_400
_PAGES_A_STEP = 2048
_DAMAGE = (apsw.CorruptError, apsw.NotADBError)


class Backups(Struct):
    backups: list[Backup]


class Restored(Struct):
    store: Store
    source: str
    set_aside: str | None  # what was replaced


def find_backup(home: Home, name: str | os.PathLike[str] | None) -> Backup:
    """Find a backup by its path or its name. With neither: the newest of `memory.db` that no restore made."""
    path = _locate(home, name)
    return describe_backup(path, _identify(home, path))


def _locate(home: Home, name: str | os.PathLike[str] | None) -> Path:
    if name:
        path = Path(name).expanduser()
        return backup_folder(home) / name if not path.exists() and (backup_folder(home) / name).exists() else path
    for backup in list_backups(home):
        if backup.store == "memory" and not backup.path.endswith(f"{_SET_ASIDE}.db"):
            return Path(backup.path)
    raise BackstoryError("no_backup", f"There is no backup in {backup_folder(home)}.", "Give a backup's path.")


def back_up(home: Home, store: Store = "memory", folder: Path | None = None, progress: Progress = silent) -> Backup:
    """Copy a store while it is in use. Opening it first creates it, if there is none yet."""
    with closing(memory.open_memory(home) if store == "memory" else history.open_history(home)):
        return describe_backup(_copy(home, store, folder or backup_folder(home), "", progress), store)


def back_up_daily(home: Home) -> str:
    """Make the daily backup of `memory.db`, if one is due. So as to stop no other work, it returns what went wrong."""
    try:
        settings, folder = home.settings.load(BackupSettings), backup_folder(home)
        if settings.daily and _is_due(home, folder):
            with exclusive(home.data / "backup.lock") as won:
                if won and _is_due(home, folder):
                    _copy(home, "memory", folder, _DAILY, silent)
                    for old in _dailies(folder)[: -settings.keep]:
                        old.unlink()
    except EXPECTED_ERRORS as error:
        return f"The daily backup failed. {explain(error)}"
    return ""


def restore(home: Home, source: Path, progress: Progress = silent) -> Restored:
    """Replace a store with a backup of it, after setting the store aside.

    It is one transaction on the live store, so running servers see the result, and an interruption changes nothing.
    """
    with ExitStack() as stack:
        backup = stack.enter_context(closing(_open_backup(source)))
        store = _identify(home, source)
        if store == "history":
            stack.enter_context(history.history_lock(home, BUSY_SECONDS))
        _check(backup, source)
        path = _live(home, store)
        set_aside = None if not path.exists() or _is_sound(path) else _move_aside(home, store)
        path.touch(mode=0o600)
        is_new = not path.stat().st_size
        live = stack.enter_context(closing(_connect(path)))
        forgotten = []
        with suppress(apsw.SQLError):  # only a memory.db that has been used has this table
            forgotten = forgotten_in(live)
        with live.backup("main", backup, "main") as copying:
            copying.step(1)  # takes the write lock: nothing can be saved between setting aside and replacing
            if not is_new:
                set_aside = _copy(home, store, backup_folder(home), _SET_ASIDE, progress)
            _finish(copying, "Restoring", progress)
        live.pragma("journal_mode", "wal")
    if forgotten:  # a backup that was kept elsewhere has not heard of these
        record_forgotten(home, forgotten)
        finish_forgetting(home)
    return Restored(store, str(source), str(set_aside) if set_aside else None)


def _identify(home: Home, source: Path) -> Store:
    """Which store a file is a backup of."""
    try:
        with closing(_open_backup(source)) as backup:
            tables, version = column(backup, "SELECT name FROM sqlite_schema"), backup.pragma("user_version")
    except _DAMAGE as error:
        raise BackstoryError("bad_backup", f"{source} is damaged or not a backup ({error}).") from None
    if not (store := next((_TELLING_TABLES[name] for name in tables if name in _TELLING_TABLES), None)):
        raise BackstoryError("bad_backup", f"{source} is not a Backstory backup.", _LIST_THEM)
    if _live(home, store).exists() and _live(home, store).samefile(source):
        raise BackstoryError("bad_backup", f"{source} is the store itself.", _LIST_THEM)
    if version > max(map(format_of, schema_of(store))):
        raise BackstoryError("newer_store", f"{source} was made by a newer Backstory.", "Upgrade, then restore it.")
    return store


def _open_backup(source: Path) -> Database:
    if not source.is_file():
        raise BackstoryError("not_found", f"{source} is not a file.", _LIST_THEM)
    return Database(str(source), flags=apsw.SQLITE_OPEN_READONLY)


def _check(db: Database, path: Path) -> None:
    try:
        verdict = value(db, "PRAGMA quick_check(1)")
    except _DAMAGE as error:
        verdict = error
    if verdict != "ok":
        raise BackstoryError("damaged_store", f"{path} is damaged ({verdict}).", "Restore a backup from before that.")


def _is_sound(path: Path) -> bool:
    try:
        with closing(_connect(path)) as db:
            _check(db, path)
    except BackstoryError:
        return False
    return True


def _copy(home: Home, store: Store, folder: Path, label: str, progress: Progress) -> Path:
    """Copy a live store into a folder.

    The copy gets its name only when it is whole and sound, so a damaged store never rotates good backups away.
    """
    target = _new_name(store, folder, label)
    for leftover in folder.glob(f"{store}-*.part"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _DAY_SECONDS:
                leftover.unlink()
    unfinished = target.with_suffix(f".{os.getpid()}.part")
    unfinished.touch(mode=0o600)
    try:
        with closing(_connect(_live(home, store))) as live, closing(_connect(unfinished)) as copy:
            # One snapshot, or each write would restart the copy.
            live.execute("BEGIN; SELECT count(*) FROM sqlite_schema").fetchall()
            with copy.backup("main", live, "main") as copying:
                _finish(copying, f"Copying {store}.db", progress)
            copy.pragma("journal_mode", "delete")  # one file, which can be read from a read-only disk
            _check(copy, _live(home, store))
        return unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def _finish(copying: apsw.Backup, task: str, progress: Progress) -> None:
    while not copying.done:
        copying.step(_PAGES_A_STEP)
        progress(task, copying.page_count - copying.remaining, copying.page_count)


def _move_aside(home: Home, store: Store) -> Path:
    """Rename a damaged store and its write-ahead log, so that they are kept byte for byte."""
    target = _new_name(store, home.data, "damaged")
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.replace(f"{_live(home, store)}{suffix}", f"{target}{suffix}")
    return target


def _new_name(store: Store, folder: Path, label: str) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"[:-3]
    return folder / ("-".join(filter(None, [store, stamp, label])) + ".db")


def _is_due(home: Home, folder: Path) -> bool:
    live = _live(home, "memory")
    written = [path.stat() for path in (live, Path(f"{live}-wal")) if path.exists()]
    changed = max((file.st_mtime for file in written if file.st_size), default=0)
    last = max((path.stat().st_mtime for path in _dailies(folder)), default=0)
    return changed > last and time.time() - last >= _DAY_SECONDS


def _dailies(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"memory-*-{_DAILY}.db"))


def _live(home: Home, store: Store) -> Path:
    return memory.memory_path(home) if store == "memory" else history.history_path(home)


def _connect(path: Path) -> Database:
    db = Database(str(path))
    db.set_busy_timeout(BUSY_SECONDS * 1000)
    return db
