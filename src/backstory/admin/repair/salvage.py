"""Copying every row that can still be read from a damaged store into a new one. It knows no table by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import apsw
from msgspec import Struct

from backstory.admin.repair.pages import Cell, Pages, Record
from backstory.core.database import Database, column, format_of, open_store, rows, transaction
from backstory.core.errors import BackstoryError
from backstory.core.integrity import is_torn, ordinary_tables
from backstory.core.progress import Progress
from backstory.core.translation import tr

_DERIVED = "-- Derived"  # opens a schema file whose tables are all made again when they are found empty
_CREATED = re.compile(r"CREATE (?:VIRTUAL )?TABLE (\w+)")
_ROWS_TO_RECOGNISE = 50
_TYPES = {"INTEGER": (int,), "REAL": (int, float), "TEXT": (str,), "BLOB": (bytes,)}


class Salvaged(Struct):
    damaged: set[str]  # the tables that may have lost rows
    keys: dict[str, list[Record]]  # for each of those, the unique keys that its indexes still list
    listed: set[str]  # those of them for which that list is whole


class _Column(NamedTuple):
    name: str
    type: str
    required: bool

    def allows(self, cell: object) -> bool:
        if cell is None:
            return not self.required
        return isinstance(cell, _TYPES.get(self.type, object))


class _Shape(NamedTuple):
    """What the rows of a table or an index look like in the file."""

    table: str
    columns: list[_Column]  # in stored order
    has_rowid: bool = True
    is_key: bool = False  # the index of a UNIQUE constraint
    fewest: int = 0  # if columns were added later, how many the oldest rows have

    def fits(self, cell: Cell | None) -> bool:
        if cell is None or self.has_rowid != (cell.rowid is not None):
            return False
        if not (self.fewest or len(self.columns)) <= len(cell.record) <= len(self.columns):
            return False
        return all(stored.allows(held) for stored, held in zip(self.columns, cell.record, strict=False))


_SCHEMA_TYPES = ("TEXT", "TEXT", "TEXT", "INTEGER")
_SCHEMA = _Shape("sqlite_schema", [*(_Column("", kind, True) for kind in _SCHEMA_TYPES), _Column("sql", "TEXT", False)])


def salvage(source: Path, target: Path, schema: tuple[Path, ...], page_size: int, progress: Progress) -> Salvaged:
    """Make `target`, in the format that `source` has. Full-text indexes are left empty."""
    with source.open("rb") as file:
        pages = Pages(file, page_size)
        roots, reached = _read_schema(pages)
        schema = _files_of_format(schema, pages.version(), set(roots))
        with closing(open_store(target, schema, page_size=page_size)) as db:
            shapes = _shapes(db, schema)
            trees, broken = _find_trees(pages, db, shapes, roots, reached)
            db.pragma("foreign_keys", "off")
            db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
            tables = [*ordinary_tables(db), "sqlite_sequence"]
            damaged = broken.intersection(tables)
            with transaction(db):
                for number, table in enumerate(filter(shapes.__contains__, tables)):
                    task = tr("Reading the damaged {store}.db", store=target.name.partition(".")[0])
                    progress(task, number, len(tables))
                    if not _copy_rows(db, shapes[table], pages.cells(trees[table])):
                        damaged.add(table)
                damaged -= _empty_derived(db, schema, damaged) | {"sqlite_sequence"}
        keys: dict[str, list[Record]] = {table: [] for table in damaged}
        listed = set()
        for name, shape in shapes.items():
            if shape.is_key and shape.table in damaged:
                if name not in broken:
                    listed.add(shape.table)
                keys[shape.table] += [cell.record for cell in pages.cells(trees[name]) if cell and shape.fits(cell)]
    return Salvaged(damaged, keys, listed)


def _read_schema(pages: Pages) -> tuple[dict[str, int], set[int]]:
    """The root page of each table and index that the file still names, and the pages that name them."""
    numbers, is_whole = pages.tree(1)
    if not is_whole:
        strays = (pages.tree(root)[0] for root in pages.stray_roots(set(numbers)))
        numbers += [number for tree in strays if _recognises(_SCHEMA, pages, tree) for number in tree]
    records = (cell.record for cell in pages.cells(numbers) if cell and _SCHEMA.fits(cell))
    return {str(name): root for _, name, _, root, _ in records if isinstance(root, int) and root}, set(numbers)


def _files_of_format(schema: tuple[Path, ...], version: int | None, names: set[str]) -> tuple[Path, ...]:
    """The schema that the file was written with. Without its header, the newest table that it names tells."""
    formats = set(map(format_of, schema))
    if version and version > max(formats):
        raise BackstoryError("newer_store", "The damaged store is of a newer format.", "Upgrade, then repair it.")
    if not version:
        born = {table: format_of(file) for file in sorted(schema, key=format_of)[::-1] for table in _tables_of(file)}
        version = max((born[name] for name in names if name in born), default=max(formats))
    return tuple(file for file in schema if format_of(file) <= version)


def _tables_of(file: Path) -> list[str]:
    return _CREATED.findall(file.read_text("utf-8"))


def _shapes(db: Database, schema: tuple[Path, ...]) -> dict[str, _Shape]:
    """The shape of every b-tree in an empty store, by name."""
    statements = "".join(file.read_text("utf-8") for file in schema)
    shapes = {}
    for name, table in rows(db, "SELECT name, tbl_name FROM sqlite_schema WHERE rootpage"):
        described = rows(db, 'SELECT name, type, "notnull" FROM pragma_table_info(?)', table)
        columns = {cells[0]: _Column(*cells) for cells in described}
        if order := column(db, "SELECT name FROM pragma_index_xinfo(?)", name):  # a table WITHOUT ROWID is an index too
            stored = [columns.get(each, _Column("", "", False)) for each in order]
        else:
            stored = list(columns.values())
        added = len(re.findall(rf"ALTER TABLE {name} ADD", statements))
        shapes[name] = _Shape(table, stored, not order, name.startswith("sqlite_autoindex"), len(stored) - added)
    return shapes


def _find_trees(
    pages: Pages, db: Database, shapes: dict[str, _Shape], roots: dict[str, int], reached: set[int]
) -> tuple[dict[str, list[int]], set[str]]:
    """The readable pages of each table and index, and the names of those that may lack some."""
    trees: defaultdict[str, list[int]] = defaultdict(list)
    broken = set(shapes) - set(roots)
    for name, root in roots.items():
        trees[name], is_whole = pages.tree(root)
        reached.update(trees[name])
        if not is_whole and name in shapes:
            broken.add(name)
    if not broken:
        return trees, broken
    # Pages that lost their parent are known by their rows. A store that was never compacted has the usual roots.
    usual = dict(rows(db, "SELECT rootpage, name FROM sqlite_schema"))
    suspects = sorted(broken)
    for root in pages.stray_roots(reached):
        numbers, is_whole = pages.tree(root)
        fitting = [name for name in suspects if _recognises(shapes[name], pages, numbers)]
        is_empty = not any(pages.cells(numbers))
        name = usual.get(root, "")
        if name in suspects and name not in roots and (name in fitting or is_empty):
            trees[name] += numbers
            if is_whole:
                broken.discard(name)
        elif len(fitting) == 1:
            trees[fitting[0]] += numbers
    return trees, broken


def _recognises(shape: _Shape, pages: Pages, numbers: list[int]) -> bool:
    sample = list(islice(filter(None, pages.cells(numbers)), _ROWS_TO_RECOGNISE))
    return bool(sample) and all(map(shape.fits, sample))


def _copy_rows(db: Database, shape: _Shape, cells: Iterable[Cell | None]) -> bool:
    """Put these rows in place of a table's. Returns whether all were readable."""
    db.execute(f"DELETE FROM {shape.table}")
    names = [f'"{each.name}"' for each in shape.columns]
    key = rows(db, "SELECT cid, type FROM pragma_table_info(?) WHERE pk", shape.table)
    rowid_column = key[0][0] if shape.has_rowid and [kind for _, kind in key] == ["INTEGER"] else None
    is_whole = True
    for cell in cells:
        if cell and rowid_column is not None and rowid_column < len(cell.record):
            cell.record[rowid_column] = cell.rowid  # the row itself holds NULL there
        if cell is None or len(cell.record) > len(names) or any(map(is_torn, cell.record)):
            is_whole = False
            continue
        columns, marks = ", ".join(names[: len(cell.record)]), ", ".join("?" * len(cell.record))
        try:
            db.execute(f"INSERT INTO {shape.table} ({columns}) VALUES ({marks})", cell.record)
        except (apsw.ConstraintError, apsw.MismatchError):
            is_whole = False
    return is_whole


def _empty_derived(db: Database, schema: tuple[Path, ...], damaged: set[str]) -> set[str]:
    """Empty each derived subject that lacks rows or its full-text index. Returns the tables emptied."""
    ordinary, emptied = set(ordinary_tables(db)), set()
    for file in schema:
        tables = set(_tables_of(file))
        if file.read_text("utf-8").startswith(_DERIVED) and (tables & damaged or tables - ordinary):
            emptied |= tables & ordinary
    for table in emptied:
        db.execute(f"DELETE FROM {table}")
    return emptied


def fill_in(db: Database, backup: Path, tables: Iterable[str]) -> None:
    """Add to these tables the rows that they lack and a backup of the same format has."""
    db.execute("ATTACH ? AS backup", (str(backup),))
    for table in tables:
        db.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM backup.{table}")
    db.execute("DETACH backup")


def drop_orphans(db: Database) -> None:
    """Do for the rows that were lost what the foreign keys would have done, had they been deleted."""
    changes = None
    while changes != db.total_changes():
        changes = db.total_changes()
        for table, child, parent, key, action in _foreign_keys(db):
            is_orphan = f'"{child}" NOT IN (SELECT "{key}" FROM {parent}) AND "{child}" NOT NULL'
            if action == "SET NULL":
                db.execute(f'UPDATE {table} SET "{child}" = NULL WHERE {is_orphan}')
            else:
                db.execute(f"DELETE FROM {table} WHERE {is_orphan}")


def _foreign_keys(db: Database) -> Iterator[tuple[str, str, str, str, str]]:
    sql = """SELECT "from", "table", coalesce("to", (SELECT name FROM pragma_table_info("table") WHERE pk)), on_delete
             FROM pragma_foreign_key_list(?)"""
    for table in ordinary_tables(db):
        for child, parent, key, action in rows(db, sql, table):
            yield table, child, parent, key, action
