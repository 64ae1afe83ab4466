"""The second copy of each session that only the archive still holds: one file each, in the backup folder.

A file is a SHA-256 hash, then the session as a portable record. It is removed only when its session was changed on
purpose, never because the archive merely lacks it.
"""

import hashlib
import os
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.core.backups import BackupSettings, copies_folder, copies_stamp, copy_name
from backstory.core.database import REPAIR, Database, rows, snapshot, transaction, value
from backstory.core.errors import BackstoryError
from backstory.core.files import UNFINISHED
from backstory.core.home import Home
from backstory.core.integrity import is_torn
from backstory.core.progress import Progress
from backstory.core.translation import tr
from backstory.history.chunks import unpack
from backstory.history.portable import (
    Folder,
    Identity,
    Importer,
    PortableSession,
    export_session,
    session_state,
    session_states,
)
from backstory.history.store import read_meta, write_meta

_ONLY_HERE = "(log IS NULL OR merged) AND entries > 0 AND NOT offloaded"
_HASH_BYTES = 32


class Copy(Struct):
    session: PortableSession
    folder: Folder


class Survey(Struct):
    sound: int  # copies of sessions that the archive has
    damaged: list[Path]
    unmatched: list[Path]  # sound, but the archive lacks their sessions, or their last turns
    uncopied: int  # sessions that should have a copy and do not


def keep_copies(home: Home, db: Database, progress: Progress) -> None:
    """Write and remove the copies that are due. It needs the archive's lock."""
    folder = copies_folder(home)
    due: set[Identity] = set(rows(db, "SELECT agent, id FROM copy_due"))
    if read_meta(db, "copies") != copies_stamp(home):  # it is another folder, or files were taken from it
        due |= _uncopied(folder, db)
    is_on = home.settings.load(BackupSettings).sessions
    for number, identity in enumerate(due):
        progress(tr("Copying archived sessions"), number, len(due))
        path = folder / copy_name(*identity)
        if (earlier := read_copy(path)) and _is_ahead(earlier, db):
            with transaction(db):
                store_copy(home, db, earlier)
        session = value(db, f"SELECT key FROM session WHERE agent = ? AND id = ? AND {_ONLY_HERE}", *identity)
        if not session:
            path.unlink(missing_ok=True)
        elif is_on:
            _write(path, take_copy(db, session))
    with transaction(db):
        db.execute("DELETE FROM copy_due")
        write_meta(db, "copies", copies_stamp(home))


def _is_ahead(copy: Copy, db: Database) -> bool:
    """Whether a copy has more of a session than the archive, which a restore or a crash has set back."""
    sql = "SELECT entries FROM session WHERE agent = ? AND id = ? AND NOT offloaded"
    entries = value(db, sql, *copy.session.identity)
    last_entries = (entry for blobs in copy.session.chunks[-1:] for entry in unpack(*blobs))
    return entries is not None and any(entry.number > entries for entry in last_entries)


def _uncopied(folder: Path, db: Database) -> set[Identity]:
    names = {path.name for path in _files(folder)}
    sessions = rows(db, f"SELECT agent, id FROM session WHERE {_ONLY_HERE}")
    return {identity for identity in sessions if copy_name(*identity) not in names}


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.session"))


def take_copy(db: Database, session: int) -> Copy:
    with snapshot(db):
        return Copy(export_session(db, session), session_states(db, [session])[0].folder)


def store_copy(home: Home, db: Database, copy: Copy) -> None:
    """Merge a copy into the archive, less what has been forgotten, inside the caller's transaction."""
    importer = Importer(home, db)
    importer.store(copy.session, copy.folder)
    importer.flush()


def add_copy_files(home: Home, db: Database, paths: list[Path], progress: Progress) -> int:
    """Store the copies in these files, and return how many the archive took. It needs the archive's lock."""
    taken = 0
    for number, path in enumerate(paths):
        progress(tr("Reading second copies"), number, len(paths))
        if copy := read_copy(path):
            taken += add_copy(home, db, copy)
    return taken


def add_copy(home: Home, db: Database, copy: Copy) -> bool:
    """Store a copy in a transaction of its own. Returns whether the archive now has its session."""
    with transaction(db):
        store_copy(home, db, copy)
        # If turns of it were forgotten while the folder was out of reach, its file must follow suit.
        db.execute("INSERT OR IGNORE INTO copy_due (agent, id) VALUES (?, ?)", copy.session.identity)
    return bool(session_state(db, copy.session.identity))


def _write(path: Path, copy: Copy) -> None:
    if any(is_torn(blob) for blobs in copy.session.chunks for blob in blobs):  # it must not replace a sound copy
        raise BackstoryError("damaged_store", "history.db is damaged.", REPAIR)
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    record = msgspec.msgpack.encode(copy)
    # Thousands of logs may go at once, so no file waits for the disk. `doctor` finds one that a power cut has spoilt.
    unfinished = path.with_name(path.name + UNFINISHED)
    try:
        with open(unfinished, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(hashlib.sha256(record).digest() + record)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def read_copy(path: Path) -> Copy | None:
    """The copy in a file, unless that is missing or damaged."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    digest, record = content[:_HASH_BYTES], content[_HASH_BYTES:]
    return msgspec.msgpack.decode(record, type=Copy) if hashlib.sha256(record).digest() == digest else None


def survey_copies(home: Home, db: Database) -> Survey:
    """Read every copy, and compare the folder with the archive."""
    folder = copies_folder(home)
    sql = "SELECT agent, id FROM session UNION SELECT agent, id FROM copy_due"
    held = {copy_name(*identity) for identity in rows(db, sql)}
    uncopied = _uncopied(folder, db) if home.settings.load(BackupSettings).sessions else ()
    survey = Survey(0, [], [], len(uncopied))
    for path in _files(folder):
        copy = read_copy(path)
        if not copy:
            survey.damaged.append(path)
        elif path.name in held and not _is_ahead(copy, db):
            survey.sound += 1
        else:
            survey.unmatched.append(path)
    return survey
