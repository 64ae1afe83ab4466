"""Backing up the stores while they are in use, and putting a backup back."""

import os
import time
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path

import apsw
from msgspec import Struct

from backstory.cards.store import has_had_cards
from backstory.core import memory
from backstory.core.backups import (
    SET_ASIDE,
    Backup,
    BackupSettings,
    Store,
    backup_folder,
    clear_loss,
    describe_backup,
    describe_loss,
    is_lost,
    list_backups,
    note_backup,
    note_if_lost,
    read_journal,
    restorable_backups,
    store_path,
)
from backstory.core.database import (
    BUSY_SECONDS,
    DAMAGE,
    EXPECTED_ERRORS,
    REPAIR,
    Database,
    column,
    connect,
    explain,
    format_of,
    schema_of,
    store_stamp,
)
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.integrity import find_damage
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr
from backstory.history import store as history
from backstory.history.tombstones import forgotten_in
from backstory.learn.forgetting import finish_forgetting

_TELLING_TABLES: dict[str, Store] = {"card": "memory", "chunk_text": "history"}
_DAILY = "daily"
_LIST_THEM = "`backstory backup --list` has the backups."
_DAY_SECONDS = 86_400
_SKEW_SECONDS = 600  # a network disk dates files by its own clock
_PAGES_A_STEP = 2048


class Backups(Struct):
    backups: list[Backup]


class Restored(Struct):
    store: Store
    source: str
    set_aside: str | None  # what was replaced
    from_copies: int = 0  # sessions that the backup lacked, and second copies held


def find_backup(home: Home, name: str | os.PathLike[str] | None) -> Backup:
    """Find a backup by its path or its name. With neither: the newest of `memory.db` that no restore made."""
    path = _locate(home, name)
    return describe_backup(path, _identify(home, path))


def _locate(home: Home, name: str | os.PathLike[str] | None) -> Path:
    if name:
        path = Path(name).expanduser()
        return backup_folder(home) / name if not path.exists() and (backup_folder(home) / name).exists() else path
    if backups := restorable_backups(home, "memory"):
        return Path(backups[0].path)
    raise BackstoryError(
        "no_backup", "There is no backup in {folder}.", "Give a backup's path.", folder=backup_folder(home)
    )


def back_up(home: Home, store: Store = "memory", folder: Path | None = None, progress: Progress = silent) -> Backup:
    """Copy a store while it is in use. Opening it first creates it, if there is none yet."""
    with closing(memory.open_memory(home) if store == "memory" else history.open_history(home)):
        return describe_backup(_copy(home, store, folder or backup_folder(home), "", progress), store)


def back_up_daily(home: Home) -> str:
    """Make the daily backup of `memory.db`, if one is due. So as to stop no other work, it returns what went wrong."""
    try:
        settings, folder = home.settings.load(BackupSettings), backup_folder(home)
        note_if_lost(home, "memory")
        if settings.daily and not home.is_read_only and _is_due(home):
            with exclusive(home.data / "backup.lock") as won:
                if won and _is_due(home):
                    _copy(home, "memory", folder, _DAILY, silent)
                    if not is_lost(home, "memory") and not emptied_backup(home):
                        for old in _dailies(home)[settings.keep :]:
                            os.unlink(old.path)
        if is_lost(home, "memory"):
            return f"{describe_loss('memory')} {tr(REPAIR)}"
    except EXPECTED_ERRORS as error:
        return tr("The daily backup failed. {cause}", cause=explain(error).text)
    return ""


def emptied_backup(home: Home) -> Backup | None:
    """The newest backup with cards, if `memory.db` has no trace of any: even a deleted card leaves one."""
    with closing(memory.open_memory(home)) as db:
        if has_had_cards(db):
            return None
    for backup in restorable_backups(home, "memory"):
        with suppress(apsw.Error), closing(_open_backup(Path(backup.path))) as db:
            if has_had_cards(db):
                return backup
    return None


def restore(home: Home, source: Path, progress: Progress = silent) -> Restored:
    """Replace a store with a backup of it, after setting the store aside.

    It is one transaction on the live store, so running servers see the result, and an interruption changes nothing.
    """
    with ExitStack() as stack:
        backup = stack.enter_context(closing(_open_backup(source)))
        store = _identify(home, source)
        if store == "history":
            stack.enter_context(history.history_lock(home, BUSY_SECONDS))
        _check(backup, source, tr("Restore another backup."))
        path = store_path(home, store)
        set_aside = None if not path.exists() or _is_sound(path) else _move_aside(home, store)
        path.touch(mode=0o600)
        is_new = not path.stat().st_size
        live = stack.enter_context(closing(connect(path)))
        forgotten = []
        with suppress(apsw.SQLError):  # only a memory.db that has been used has this table
            forgotten = forgotten_in(live)
        with live.backup("main", backup, "main") as copying:
            copying.step(1)  # takes the write lock: nothing can be saved between setting aside and replacing
            if not is_new:
                set_aside = _copy(home, store, backup_folder(home), SET_ASIDE, progress)
            finish_copy(copying, tr("Restoring"), progress)
        live.pragma("journal_mode", "wal")
        from_copies = _add_second_copies(home, progress) if store == "history" else 0
    clear_loss(home, store)
    if forgotten:  # a backup that was kept elsewhere has not heard of these
        from backstory.history.forget import record_forgotten  # loads the indexer, which no daily backup needs

        record_forgotten(home, forgotten)
        finish_forgetting(home)
    return Restored(store, str(source), str(set_aside) if set_aside else None, from_copies)


def _add_second_copies(home: Home, progress: Progress) -> int:
    """Give a restored archive the sessions whose logs went after its backup, and return how many those were."""
    from backstory.history.copies import add_copy_files, survey_copies  # no daily backup needs the indexer

    with closing(history.open_history(home)) as db:
        return add_copy_files(home, db, survey_copies(home, db).unmatched, progress)


def _identify(home: Home, source: Path) -> Store:
    """Which store a file is a backup of."""
    try:
        with closing(_open_backup(source)) as backup:
            tables, version = column(backup, "SELECT name FROM sqlite_schema"), backup.pragma("user_version")
    except DAMAGE as error:
        raise BackstoryError(
            "bad_backup", "{source} is damaged or not a backup ({error}).", source=source, error=error
        ) from None
    if not (store := next((_TELLING_TABLES[name] for name in tables if name in _TELLING_TABLES), None)):
        raise BackstoryError("bad_backup", "{source} is not a Backstory backup.", _LIST_THEM, source=source)
    if store_path(home, store).exists() and store_path(home, store).samefile(source):
        raise BackstoryError("bad_backup", "{source} is the store itself.", _LIST_THEM, source=source)
    if version > max(map(format_of, schema_of(store))):
        raise BackstoryError(
            "newer_store", "{source} was made by a newer Backstory.", "Upgrade, then restore it.", source=source
        )
    return store


def _open_backup(source: Path) -> Database:
    if not source.is_file():
        raise BackstoryError("not_found", "{source} is not a file.", _LIST_THEM, source=source)
    return Database(str(source), flags=apsw.SQLITE_OPEN_READONLY)


def _check(db: Database, path: Path, remedy: str = REPAIR) -> None:
    if damage := find_damage(db):
        raise BackstoryError("damaged_store", "{path} is damaged ({damage}).", remedy, path=path, damage=damage)


def _is_sound(path: Path) -> bool:
    try:
        with closing(connect(path)) as db:
            _check(db, path)
    except BackstoryError:
        return False
    return True


def _copy(home: Home, store: Store, folder: Path, label: str, progress: Progress) -> Path:
    """Copy a live store into a folder.

    The copy gets its name only when it is whole and sound, so a damaged store never rotates good backups away.
    """
    target = new_name(store, folder, label)
    for leftover in folder.glob(f"{store}-*.part"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _DAY_SECONDS:
                leftover.unlink()
    unfinished = target.with_suffix(f".{os.getpid()}.part")
    stamp = store_stamp(store_path(home, store))  # taken first, so that what is written meanwhile counts as a change
    unfinished.touch(mode=0o600)
    try:
        with closing(connect(store_path(home, store))) as live, closing(connect(unfinished)) as copy:
            # One snapshot, or each write would restart the copy.
            live.execute("BEGIN; SELECT count(*) FROM sqlite_schema").fetchall()
            with copy.backup("main", live, "main") as copying:
                finish_copy(copying, tr("Copying {store}.db", store=store), progress)
            copy.pragma("journal_mode", "delete")  # one file, which can be read from a read-only disk
            _check(copy, store_path(home, store))
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
    if not home.is_read_only:
        note_backup(home, target, stamp if label == _DAILY else "")
    return target


def finish_copy(copying: apsw.Backup, task: str, progress: Progress) -> None:
    while not copying.done:
        copying.step(_PAGES_A_STEP)
        progress(task, copying.page_count - copying.remaining, copying.page_count)


def _move_aside(home: Home, store: Store) -> Path:
    """Rename a damaged store and its write-ahead log, so that they are kept byte for byte."""
    target = new_name(store, home.data, "damaged")
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.replace(f"{store_path(home, store)}{suffix}", f"{target}{suffix}")
    return target


def new_name(store: str, folder: Path, label: str) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"[:-3]
    return folder / ("-".join(filter(None, [store, stamp, label])) + ".db")


def _is_due(home: Home) -> bool:
    """Whether `memory.db` has changed, and no daily backup is from the last day. One from the future is not."""
    stamp, dailies = store_stamp(store_path(home, "memory")), _dailies(home)
    if not stamp or not dailies:
        return bool(stamp)
    age = time.time() - dailies[0].time.timestamp()
    return stamp != read_journal(home).stamp and not -_SKEW_SECONDS < age < _DAY_SECONDS


def _dailies(home: Home) -> list[Backup]:
    return [backup for backup in list_backups(home) if backup.path.endswith(f"-{_DAILY}.db")]
