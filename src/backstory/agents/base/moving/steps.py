"""The changes that a project move makes to other programs' data.

A step holds all that it replaces, so the journal that stores it is its backup. `apply` and `revert` look at what is
there, and do nothing if their work is already done: after a crash it is enough to revert every step, last first.
"""

import mmap
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw
from msgspec import Struct

from backstory.core.database import transaction, value
from backstory.core.errors import BackstoryError
from backstory.core.files import UNFINISHED, replacing

Content = bytes | mmap.mmap
Edit = tuple[int, bytes, bytes]  # at this offset, these bytes become those

_BUSY_MILLISECONDS = 5000
_COPY_BYTES = 4 << 20


@contextmanager
def mapped(path: str) -> Iterator[Content]:
    """A file of any size, to search without loading it. Empty if it is not there."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        yield b""
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content


def changed_meanwhile(path: str) -> BackstoryError:
    return BackstoryError(
        "changed_meanwhile", "{path} was changed by another program.", "Close it and try again.", path=path
    )


class Splice(Struct, tag=True):
    """Replaces some bytes of a file. The rest, its mode and its times stay."""

    path: str
    edits: list[Edit]

    def apply(self) -> None:
        self._swap(self.edits)

    def revert(self) -> None:
        self._swap(_backwards(self.edits))

    def _swap(self, edits: list[Edit]) -> None:
        Path(self.path + UNFINISHED).unlink(missing_ok=True)
        before = stamp(self.path)
        with mapped(self.path) as content:
            edits = self._still_to_do(content, edits) if content else []
        if not edits:
            return
        with replacing(Path(self.path), keep_times=True) as output:
            with mapped(self.path) as content:
                position = 0
                for offset, old, new in [*edits, (len(content), b"", b"")]:
                    for start in range(position, offset, _COPY_BYTES):
                        output.write(content[start : min(start + _COPY_BYTES, offset)])
                    output.write(new)
                    position = offset + len(old)
            output.flush()
            os.fsync(output.fileno())  # the slow part comes before the last look
            if stamp(self.path) != before:
                raise changed_meanwhile(self.path)

    def _still_to_do(self, content: Content, edits: list[Edit]) -> list[Edit]:
        is_due, is_done = (
            all(content[offset : offset + len(old)] == old for offset, old, _ in side)
            for side in (edits, _backwards(edits))
        )
        if is_due and is_done:  # one path begins with the other
            return edits if len(edits[0][1]) > len(edits[0][2]) else []
        if is_due or is_done:
            return edits if is_due else []
        # The owner has saved the file anew, so the same text lies elsewhere.
        pairs = {(old, new) for _, old, new in edits}
        found = sorted((offset, old, new) for old, new in pairs for offset in _offsets(content, old))
        if not found or all(content.find(new) >= 0 for _, new in pairs):
            return []
        if any(content.find(new) >= 0 for _, new in pairs):
            raise changed_meanwhile(self.path)
        return found


def _backwards(edits: list[Edit]) -> list[Edit]:
    turned, shift = [], 0
    for offset, old, new in edits:
        turned.append((offset + shift, new, old))
        shift += len(new) - len(old)
    return turned


def _offsets(content: Content, wanted: bytes) -> Iterator[int]:
    offset = -1
    while (offset := content.find(wanted, offset + 1)) >= 0:
        yield offset


class Append(Struct, tag=True):
    """Adds lines to a log that others point into by offset."""

    path: str
    size: int
    modified: int
    data: bytes

    def apply(self) -> None:
        if not (tail := self._tail()).startswith(self.data):
            if not self.data.startswith(tail):
                raise changed_meanwhile(self.path)
            with open(self.path, "ab") as file:
                file.write(self.data[len(tail) :])
                file.flush()
                os.fsync(file.fileno())
        self._keep_time(self.size + len(self.data))

    def revert(self) -> None:
        tail = self._tail()
        if tail.startswith(self.data) and tail != self.data:
            raise changed_meanwhile(self.path)
        if tail and self.data.startswith(tail):
            os.truncate(self.path, self.size)
        self._keep_time(self.size)

    def _tail(self) -> bytes:
        with mapped(self.path) as content:
            if len(content) < self.size:
                raise changed_meanwhile(self.path)
            return content[self.size : self.size + len(self.data) + 1]

    def _keep_time(self, size: int) -> None:
        if (status := os.stat(self.path)).st_size == size:
            os.utime(self.path, ns=(status.st_atime_ns, self.modified))


class Rename(Struct, tag=True):
    """Renames a file or folder, and never replaces anything."""

    path: str
    target: str
    inode: int

    def apply(self) -> None:
        self._rename(self.path, self.target)

    def revert(self) -> None:
        self._rename(self.target, self.path)

    def _rename(self, source: str, target: str) -> None:
        if not os.path.lexists(source):
            return
        if not os.path.lexists(target) or is_same(source, target):  # the same: only the letter case differs
            os.rename(source, target)
        elif os.lstat(target).st_ino != self.inode:
            raise BackstoryError(
                "target_exists", "{target} is in the way of {source}.", "Move it aside.", target=target, source=source
            )


class Relink(Struct, tag=True):
    """Points a symbolic link at the new place of its folder. One that has been pointed elsewhere is left as it is."""

    path: str
    old: str
    new: str

    def apply(self) -> None:
        self._point(self.old, self.new)

    def revert(self) -> None:
        self._point(self.new, self.old)

    def _point(self, before: str, after: str) -> None:
        unfinished = Path(self.path + UNFINISHED)
        unfinished.unlink(missing_ok=True)
        if os.path.islink(self.path) and os.readlink(self.path) == before:
            os.symlink(after, unfinished, target_is_directory=True)
            unfinished.replace(self.path)


class NewFolder(Struct, tag=True):
    path: str
    mode: int = 0o777

    def apply(self) -> None:
        Path(self.path).mkdir(self.mode, exist_ok=True)

    def revert(self) -> None:
        with suppress(OSError):  # it is gone, or holds what others have put there
            os.rmdir(self.path)


class Cell(Struct, array_like=True):
    table: str
    column: str
    key_column: str
    key: str
    old: str
    new: str


class Cells(Struct, tag=True):
    """Changes values in a database, all or none. One that has been changed since is left as it is."""

    path: str
    cells: list[Cell]

    def apply(self) -> None:
        self._set([(cell, cell.old, cell.new) for cell in self.cells])

    def revert(self) -> None:
        self._set([(cell, cell.new, cell.old) for cell in self.cells])

    def _set(self, changes: list[tuple[Cell, str, str]]) -> None:
        with closing(apsw.Connection(self.path, apsw.SQLITE_OPEN_READWRITE)) as db:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            due = []
            for cell, old, new in changes:
                where = f"WHERE {cell.key_column} = ?1 AND {cell.column} = ?2"
                if value(db, f"SELECT 1 FROM {cell.table} {where}", cell.key, old):
                    due.append((f"UPDATE OR IGNORE {cell.table} SET {cell.column} = ?3 {where}", (cell.key, old, new)))
            if due:  # else a database that is locked would stand in the way of a rollback
                with transaction(db):
                    for sql, values in due:
                        db.execute(sql, values)


Step = Splice | Append | Rename | Relink | NewFolder | Cells


def is_same(one: str, other: str) -> bool:
    return os.path.samestat(os.lstat(one), os.lstat(other))


def stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
