"""SQLite stores: opening, format versions, transactions, and errors in plain words."""

import errno
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import apsw
import msgspec

from backstory.core.errors import BackstoryError
from backstory.core.files import temporary_folder
from backstory.core.translation import tr_later

Database = apsw.Connection

BUSY_SECONDS = 30
WAL_LIMIT_BYTES = 8 << 20
DAMAGE = (apsw.CorruptError, apsw.NotADBError)
REPAIR = "Run `backstory doctor --repair`."
_PACKAGE = Path(__file__).parents[1]


@cache
def schema_of(store: str) -> tuple[Path, ...]:
    """A store's SQL files. The package that owns a table keeps its schema in `schema/<store>/`."""
    return tuple(_PACKAGE.glob(f"*/schema/{store}/*.sql"))


def format_of(file: Path) -> int:
    """The format version that a schema's file belongs to."""
    return int(file.name.partition("-")[0])


def open_store(path: Path, schema: Iterable[Path], *, page_size: int = 4096) -> Database:
    """Open or create a store, and bring it to the newest format.

    `schema` holds `<version>-<subject>.sql` files. Those above the store's version run in name order, in one
    transaction. A released file never changes: a later format adds files under the next number.
    """
    is_read_only = not is_writable(path)
    if not path.exists():
        if is_read_only:
            path = _writable_copy(path, "")
        path.touch(mode=0o600)  # SQLite gives its side files the same mode
    db = connect(path)
    steps = list(schema)
    newest = max(map(format_of, steps))
    try:
        if _format_version(db, newest) < newest and db.readonly("main"):
            db.close()
            db = connect(_writable_copy(path, store_stamp(path)))
        if _format_version(db, newest) < newest:
            _use_wal(db, page_size)
            with transaction(db):
                upgrade(db, steps)  # which does nothing if another process got here first
        db.execute(f"PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = {WAL_LIMIT_BYTES}").fetchall()
        db.execute("PRAGMA checkpoint_fullfsync = ON")  # on macOS a plain fsync may reorder writes in a power cut
        if is_read_only:  # what was written to a copy would be lost
            db.pragma("query_only", True)
    except DAMAGE as error:
        db.close()
        raise BackstoryError("damaged_store", "{path} is damaged ({error}).", REPAIR, path=path, error=error) from None
    except BaseException:
        db.close()  # Windows cannot remove or move a file that is open
        raise
    return db


def connect(path: Path) -> Database:
    """Open a SQLite file as it is, for reading only if that is all that its folder allows."""
    db = Database(address_of(path), flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI)
    db.set_busy_timeout(BUSY_SECONDS * 1000)
    return db


def address_of(path: Path) -> str:
    """What to open or attach. To read a store SQLite makes side files, unless it is told that nobody writes."""
    if is_writable(path):
        return str(path)
    if not os.path.exists(f"{path}-wal"):
        return f"{path.absolute().as_uri()}?immutable=1"
    if os.path.exists(f"{path}-shm"):
        return f"{path.absolute().as_uri()}?mode=ro"
    return f"{_writable_copy(path, store_stamp(path)).as_uri()}?mode=ro"


def is_writable(path: Path) -> bool:
    """Whether a store can be changed, or created if there is none."""
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


def store_stamp(path: Path) -> str:
    """Text that changes whenever a store is written to."""
    files = [file.stat() for file in (path, Path(f"{path}-wal")) if file.exists()]
    return " ".join(f"{file.st_size}:{file.st_mtime_ns}" for file in files if file.st_size)


@cache
def _writable_copy(path: Path, stamp: str) -> Path:
    """A copy of a read-only store that cannot be read as it is: it needs an upgrade, or its log replayed."""
    import shutil

    copy = temporary_folder() / f"{os.urandom(8).hex()}-{path.name}"
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
    return copy


def upgrade(db: Database, schema: Iterable[Path]) -> None:
    """Run the schema's files that are above the store's format, inside the caller's transaction."""
    steps = sorted(schema, key=lambda file: file.name)
    newest = format_of(steps[-1])
    current = _format_version(db, newest)
    for file in steps:
        if format_of(file) > current:
            db.execute(file.read_text("utf-8")).fetchall()
            db.pragma("user_version", format_of(file))


def _format_version(db: Database, newest: int) -> int:
    version: int = db.pragma("user_version")
    if version > newest:
        message = tr_later(
            "{filename} has format {version}, and this Backstory reads up to {newest}.",
            filename=db.filename,
            version=version,
            newest=newest,
        )
        raise BackstoryError("newer_store", message, "Upgrade Backstory; the file was not changed.")
    return version


def _use_wal(db: Database, page_size: int) -> None:
    # SQLite does not apply the busy timeout when two connections race to change the journal mode.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.pragma("page_size", page_size)
            db.pragma("journal_mode", "wal")
            return
        except apsw.BusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Write all or nothing. The lock is taken first, so a busy store waits instead of failing halfway."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:  # a full disk rolls back by itself
            db.execute("ROLLBACK")


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """Several reads that see one state, whatever is written meanwhile."""
    with db:
        yield


def rows(db: Database, sql: str, *values: Any) -> list[Any]:
    return db.execute(sql, values).fetchall()


def row(db: Database, sql: str, *values: Any) -> Any:
    """The first row, or None."""
    return next(iter(rows(db, sql, *values)), None)


def column(db: Database, sql: str, *values: Any) -> list[Any]:
    return [cells[0] for cells in db.execute(sql, values)]


def value(db: Database, sql: str, *values: Any) -> Any:
    """The first column of the first row, or None."""
    return next(iter(column(db, sql, *values)), None)


def as_json(values: object) -> str:
    """For a JSON column, or a list of any length in `IN (SELECT value FROM json_each(?))`."""
    return msgspec.json.encode(values).decode()


def explain(error: Exception) -> BackstoryError:
    """Any of EXPECTED_ERRORS, as front doors should report it."""
    match error:
        case BackstoryError():
            return error
        case apsw.FullError() | apsw.IOError() | OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            remedy = "Free some disk space and run the command again; what was stored before is intact."
            return BackstoryError("disk_full", "Could not write to the disk ({error}).", remedy, error=error)
        case apsw.ReadOnlyError() | OSError(errno=errno.EROFS):
            remedy = "Backstory can read this data folder, but needs write access to change anything."
            return BackstoryError("read_only", "A store is read-only ({error}).", remedy, error=error)
        case apsw.BusyError():
            return BackstoryError("busy", "Another Backstory process is holding the store.", "Try again shortly.")
        case apsw.CorruptError() | apsw.NotADBError():
            return BackstoryError("damaged_store", "A store is damaged ({error}).", REPAIR, error=error)
        case PermissionError() if sys.platform == "win32":
            remedy = "Close any program or terminal that has it open, and run the command again."
            return BackstoryError("in_use", "{error}.", remedy, error=error)
        case OverflowError():
            return BackstoryError("too_large", "A number is too large ({error}).", "Give a smaller one.", error=error)
        case UnicodeEncodeError():
            return BackstoryError("not_text", "An argument or a folder's name is not UTF-8.", "Retype or rename it.")
        case _:
            return BackstoryError("storage", "{error}.", "Run `backstory doctor`.", error=error)


# The last two are what SQLite and JSON raise for a value that they cannot hold.
EXPECTED_ERRORS = (BackstoryError, OSError, apsw.Error, OverflowError, UnicodeEncodeError)
