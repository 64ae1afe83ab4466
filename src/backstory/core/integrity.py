"""Finding out whether a SQLite file is damaged."""

from collections.abc import Callable

import apsw

from backstory.core.database import DAMAGE, Database, column, value
from backstory.core.text import one_line

_SPILLS_BYTES = 480  # a shorter value never reaches an overflow page
_ZEROS = 400  # fewer than any overflow page holds of its row


def find_damage(db: Database, tick: Callable[[], object] = lambda: None) -> str:
    """The first thing that is wrong with a store, or "". It reads every page, so `tick` is called meanwhile."""
    db.set_progress_handler(lambda: bool(tick()), 10_000)
    try:
        verdict = value(db, "PRAGMA main.quick_check(1)")
        if verdict == "ok":
            return _find_torn_row(db)
        return one_line(verdict.removeprefix("*** in database main ***"), 200)
    except (*DAMAGE, apsw.SQLError, UnicodeDecodeError) as error:  # the last two: the schema's own text is garbled
        return one_line(str(error), 200)
    finally:
        db.set_progress_handler(None)


def _find_torn_row(db: Database) -> str:
    # A vector may well end in zeros.
    columns = "SELECT name FROM pragma_table_info(?) WHERE type IN ('TEXT', 'BLOB') AND name != 'vector'"
    for table in ordinary_tables(db):
        for name in column(db, columns, table):
            sql = f'SELECT "{name}" FROM main.{table} WHERE octet_length("{name}") >= {_SPILLS_BYTES}'
            if any(is_torn(cell) for (cell,) in db.execute(sql)):
                return f"part of a row of `{table}` is blank"
    return ""


def is_torn(cell: object) -> bool:
    """Whether a long value ends in zeros. SQLite does not notice when the last page of one has been wiped."""
    if isinstance(cell, str):
        return cell.endswith("\0" * _ZEROS) and len(cell.encode()) >= _SPILLS_BYTES
    return isinstance(cell, bytes) and len(cell) >= _SPILLS_BYTES and cell.endswith(bytes(_ZEROS))


def ordinary_tables(db: Database) -> list[str]:
    """A store's tables, without its full-text indexes and SQLite's own."""
    sql = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'"
    return sorted(column(db, sql))
