"""Reading another program's live SQLite database."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import apsw

from backstory.agents.base.reading import Reading
from backstory.core.database import Database, column, row, value

_BUSY_MILLISECONDS = 2000
_SMALLEST_PAGE = 512
_ACTIVE_SESSIONS = 5
_ACTIVE_ROWS = 100


class Detail(NamedTuple):
    """A table with many rows a session, in SQL."""

    table: str
    summary: str  # aggregates that change when one of a session's rows is altered in place
    owner: str = "session_id"
    belongs: str = "session_id = ?1"


@contextmanager
def read_only(path: str) -> Iterator[Database]:
    """Open a database for reading.

    Fetch each query's rows at once (`core.database.rows`): a long read keeps the owner from checkpointing.
    """
    if os.path.getsize(path) % _SMALLEST_PAGE:  # SQLite would read the rest of the last page as zeros
        raise apsw.CorruptError("the database is cut short")
    # With no write-ahead log and no way to create one, SQLite opens a WAL database only as immutable.
    frozen = not os.path.exists(path + "-wal") and not os.access(os.path.dirname(path), os.W_OK)
    # Only then as a URI: SQLite refuses one that names a host, as that of a Windows share does.
    name = Path(path).absolute().as_uri() + "?immutable=1" if frozen else os.path.abspath(path)
    with closing(apsw.Connection(name, apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as db:
        db.set_busy_timeout(_BUSY_MILLISECONDS)
        yield db


def columns(db: Database, table: str) -> list[str]:
    """A table's columns; none if there is no such table. Agents add and drop columns between releases."""
    return column(db, "SELECT name FROM pragma_table_info(?)", table)


def named_rows(db: Database, table: str, wanted: str, where: str = "", *values: Any) -> list[dict[str, Any]]:
    """Rows as dictionaries of those `wanted` columns (names between spaces) that the table has."""
    names = [name for name in columns(db, table) if name in wanted.split()]
    if not names:
        return []
    try:
        found: list[Any] = db.execute(f"SELECT {', '.join(names)} FROM {table} {where}", values).fetchall()
    except UnicodeDecodeError:  # SQLite stores whatever it is given as text, half a character included
        db.create_scalar_function("mended", _mended, 1)
        mended = ", ".join(f"iif(typeof({name}) = 'text', mended(CAST({name} AS BLOB)), {name})" for name in names)
        found = db.execute(f"SELECT {mended} FROM {table} {where}", values).fetchall()
    return [dict(zip(names, cells, strict=True)) for cells in found]


def _mended(*cells: Any) -> str:
    return bytes(cells[0]).decode(errors="replace")


def fingerprints(reading: Reading, db: Database, marks: dict[str, str], details: list[Detail]) -> dict[str, str]:
    """Each session's fingerprint for `Reading.changed`, at a cost that does not grow with the number of messages.

    `marks` come from the sessions' own rows, the most recently active last. A new or replaced row shows by its higher
    rowid. Rows are altered in place only while a session is active, so only those sessions' rows are looked at.
    """
    present = [detail for detail in details if columns(db, detail.table)]
    active, marks = set(list(marks)[-_ACTIVE_SESSIONS:]), dict(marks)
    for table, _, owner, _ in present:
        newest = value(db, f"SELECT max(rowid) FROM {table}") or 0
        owners_since = f"SELECT DISTINCT {owner} FROM {table} NOT INDEXED WHERE rowid > ?"
        reading.outdate(column(db, owners_since, reading.added_since(table, newest)))
        active.update(column(db, owners_since, newest - _ACTIVE_ROWS))
    for session_id in active & marks.keys():
        for table, summary, _, belongs in present:
            marks[session_id] += str(row(db, f"SELECT count(*), {summary} FROM {table} WHERE {belongs}", session_id))
    return marks


def changed_rows(
    reading: Reading, db: Database, table: str, wanted: str, details: list[Detail]
) -> Iterator[dict[str, Any]]:
    """The rows of the sessions to read again, from a table with a row for each.

    The first of the `wanted` columns is the session's id, and the second a time by which the active ones come last.
    """
    id_column, time_column = wanted.split()[:2]

    def marks() -> dict[str, str]:
        listed = named_rows(db, table, wanted, f"ORDER BY {time_column}")
        digests = {str(session[id_column]): str(crc32(repr(session).encode())) for session in listed}
        return fingerprints(reading, db, digests, details)

    for session_id in reading.changed(marks):
        yield from named_rows(db, table, wanted, f"WHERE {id_column} = ?", session_id)
