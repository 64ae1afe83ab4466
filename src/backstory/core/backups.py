"""Where the backups of the stores are."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from backstory.core.database import Database, transaction
from backstory.core.home import Home
from backstory.core.settings import Section

Store = Literal["memory", "history"]


class BackupSettings(Section, frozen=True):
    section = "backup"
    daily: bool = True  # whether memory.db is backed up by itself, once on each day that it changed
    keep: Annotated[int, Meta(ge=1)] = 14  # daily backups; those made on request are never removed
    folder: str = ""  # where backups go, in place of `backups` in the data folder


class Backup(Struct):
    path: str
    store: Store
    size: int
    time: datetime


def backup_folder(home: Home) -> Path:
    folder = home.settings.load(BackupSettings).folder
    return Path(folder).expanduser().absolute() if folder else home.data / "backups"


def list_backups(home: Home) -> list[Backup]:
    """The backups in the backup folder, newest first."""
    found = [
        describe_backup(path, store) for store in get_args(Store) for path in backup_folder(home).glob(f"{store}-*.db")
    ]
    return sorted(found, key=lambda backup: backup.time, reverse=True)


@contextmanager
def amending(backup: Backup) -> Iterator[Database]:
    """Change a backup in one transaction, in which what is deleted is overwritten."""
    made = os.stat(backup.path)
    with closing(Database(backup.path)) as db:
        db.pragma("secure_delete", "on")
        db.pragma("foreign_keys", "on")
        with transaction(db):
            yield db
    os.utime(backup.path, ns=(made.st_atime_ns, made.st_mtime_ns))  # it tells when the backup was made


def describe_backup(path: Path, store: Store) -> Backup:
    file = path.stat()
    return Backup(str(path), store, file.st_size, datetime.fromtimestamp(file.st_mtime).astimezone())
