"""Where the backups of the stores are, in what order they were made, and whether a store is in need of them."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from backstory.core.database import Database, as_json, schema_of, transaction, upgrade
from backstory.core.files import save_text
from backstory.core.home import Home
from backstory.core.settings import Section
from backstory.core.translation import tr

Store = Literal["memory", "history"]

SET_ASIDE = "before-restore"  # ends the name of a backup that `restore` made


class BackupSettings(Section, frozen=True):
    section = "backup"
    daily: bool = True  # whether memory.db is backed up by itself, once on each day that it changed
    keep: Annotated[int, Meta(ge=1)] = 14  # daily backups; those made on request are never removed
    sessions: bool = True  # whether sessions that only the archive still holds get a second copy
    folder: str = ""  # where backups go, in place of `backups` in the data folder


class Backup(Struct):
    path: str
    store: Store
    size: int
    time: datetime


class Journal(Struct):
    """What was backed up here. Files' times cannot tell, since the clock may have been wrong."""

    names: list[str] = []  # of the backups, in the order in which they were made
    stamp: str = ""  # of memory.db at its last daily backup


def read_journal(home: Home) -> Journal:
    try:
        return msgspec.json.decode((home.data / "backups.json").read_bytes(), type=Journal)
    except (FileNotFoundError, msgspec.DecodeError):
        return Journal()


def note_backup(home: Home, path: Path, stamp: str = "") -> None:
    journal = read_journal(home)
    names = [name for name in (*journal.names, path.name) if (backup_folder(home) / name).exists()]
    save_text(home.data / "backups.json", as_json(Journal(names, stamp or journal.stamp)))


def backup_folder(home: Home) -> Path:
    folder = home.settings.load(BackupSettings).folder
    return Path(folder).expanduser().absolute() if folder else home.data / "backups"


def list_backups(home: Home) -> list[Backup]:
    """The backups in the backup folder, newest first."""
    found = [
        describe_backup(path, store) for store in get_args(Store) for path in backup_folder(home).glob(f"{store}-*.db")
    ]
    places = {name: place for place, name in enumerate(read_journal(home).names)}

    def recency(backup: Backup) -> tuple[int, bool, datetime]:
        return places.get(Path(backup.path).name, -1), backup.time.timestamp() <= time.time(), backup.time

    return sorted(found, key=recency, reverse=True)


def restorable_backups(home: Home, store: Store) -> list[Backup]:
    """The backups to put back, best first: neither what a restore replaced, nor those of a lost store's stand-in."""
    found = [each for each in list_backups(home) if each.store == store and not each.path.endswith(f"{SET_ASIDE}.db")]
    if is_lost(home, store):
        earlier = _loss_note(home, store).read_text("utf-8").splitlines()
        return [backup for backup in found if Path(backup.path).name in earlier]
    return found


def copies_folder(home: Home) -> Path:
    """Where single sessions have their second copy (see history/copies.py)."""
    return backup_folder(home) / "history-sessions"


def copy_name(agent: str, session_id: str) -> str:
    return f"{_id_hash(session_id)}-{agent}.session"


def remove_copies(home: Home, session_id: str) -> list[str]:
    """Delete every file of second copies for this id. Returns those that are left."""
    left = []
    for path in copies_folder(home).glob(f"{_id_hash(session_id)}-*"):
        try:
            path.unlink()
        except OSError:
            left.append(str(path))
    return left


def _id_hash(session_id: str) -> str:
    """An id may hold any character, and two may differ only in case."""
    import hashlib  # it loads OpenSSL, and every command imports this module

    return hashlib.sha256(session_id.encode()).hexdigest()[:32]


def copies_stamp(home: Home) -> str:
    """Text that changes when the settings of second copies do, or a file in their folder comes or goes."""
    folder = copies_folder(home)
    modified = folder.stat().st_mtime_ns if os.path.isdir(folder) else 0
    return f"{home.settings.load(BackupSettings).sessions} {modified} {str(folder)!r}"


def repair_folder(home: Home) -> Path:
    return home.data / "repair"


def store_path(home: Home, store: str) -> Path:
    return home.data / f"{store}.db"


def note_if_lost(home: Home, store: Store) -> None:
    """Remember that a store is about to be made anew although it has backups. Call it before opening one."""
    path = store_path(home, store)
    if (path.exists() and path.stat().st_size) or is_lost(home, store):
        return
    names = [Path(backup.path).name for backup in restorable_backups(home, store)]
    if names or (store == "history" and any(copies_folder(home).glob("*"))):
        save_text(_loss_note(home, store), "\n".join(names))


def is_lost(home: Home, store: Store) -> bool:
    """Whether the store is only a stand-in for one that went missing or was emptied."""
    return _loss_note(home, store).exists()


def clear_loss(home: Home, store: Store) -> None:
    _loss_note(home, store).unlink(missing_ok=True)


def describe_loss(store: Store) -> str:
    return tr(
        "{store}.db was missing or empty and has been started anew, but backups hold what was in it.", store=store
    )


def _loss_note(home: Home, store: Store) -> Path:
    return home.data / f"{store}.lost"


def damaged_files(home: Home) -> list[Path]:
    """The damaged stores that a repair or a restore has set aside, and what a killed repair has left."""
    set_aside = [path for store in get_args(Store) for path in home.data.glob(f"{store}-*-damaged.db")]
    return sorted([*set_aside, *repair_folder(home).glob("*.db")])


@contextmanager
def amending(backup: Backup) -> Iterator[Database]:
    """Change a backup in one transaction, in which what is deleted is overwritten.

    One of an older format is upgraded with it.
    """
    made = os.stat(backup.path)
    with closing(Database(backup.path)) as db:
        db.pragma("secure_delete", "on")
        db.pragma("foreign_keys", "on")
        with transaction(db):
            if db.pragma("user_version"):  # an emptied file must not become a sound, empty backup
                upgrade(db, schema_of(backup.store))
            yield db
    os.utime(backup.path, ns=(made.st_atime_ns, made.st_mtime_ns))  # it tells when the backup was made


def describe_backup(path: Path, store: Store) -> Backup:
    file = path.stat()
    return Backup(str(path), store, file.st_size, datetime.fromtimestamp(file.st_mtime).astimezone())
