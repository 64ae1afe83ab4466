"""Reading a SQLite file page by page, to get at the rows that SQLite will not reach past a damaged page.

The format is described at https://sqlite.org/fileformat2.html.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

Record = list[int | float | str | bytes | None]

_MAGIC = b"SQLite format 3\0"
_HEADER_BYTES = 100  # of the file, at the start of page 1
_INDEX_BRANCH, _TABLE_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}  # by serial type
_CONSTANTS = {0: None, 8: 0, 9: 1}
_UNREADABLE = (ValueError, IndexError, struct.error)


class Cell(NamedTuple):
    rowid: int | None  # None in an index, or in a table WITHOUT ROWID
    record: Record


class _Node(NamedTuple):
    """A page of a b-tree."""

    page: bytes
    kind: int
    offsets: tuple[int, ...]  # of its cells
    children: list[int]


class Pages:
    """The pages of a file that nothing is writing to, with the commits of its write-ahead log laid over them."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size = file, size
        self._logged = logged_pages(Path(f"{file.name}-wal"), size)
        self.count = max([os.fstat(file.fileno()).st_size // size, *self._logged])

    def version(self) -> int | None:
        """The `user_version`, unless the header is lost."""
        header = self._read(1)
        return int.from_bytes(header[60:64]) if header.startswith(_MAGIC) else None

    def tree(self, root: int) -> tuple[list[int], bool]:
        """The readable pages of a b-tree, and whether that is all of them."""
        found: dict[int, None] = {}
        waiting, is_whole = [root], True
        while waiting:
            number = waiting.pop()
            node = None if number in found else self._node(number)
            if node:
                found[number] = None
                waiting += reversed(node.children)
            else:
                is_whole = False
        return list(found), is_whole

    def stray_roots(self, reached: set[int]) -> list[int]:
        """The tops of the b-trees that are in use, but cut off from the pages which were reached."""
        unreached = set(range(2, self.count + 1)) - reached - self._free()
        children = {number: node.children for number in unreached if (node := self._node(number))}
        return sorted(children.keys() - {child for below in children.values() for child in below})

    def cells(self, numbers: list[int]) -> Iterator[Cell | None]:
        """The rows on these pages, with None for each that cannot be read."""
        for node in map(self._node, numbers):
            if node and node.kind != _TABLE_BRANCH:
                for offset in node.offsets:
                    try:
                        yield self._cell(node, offset)
                    except _UNREADABLE:
                        yield None

    def _read(self, number: int) -> bytes:
        if number in self._logged:
            return self._logged[number]
        if not 1 <= number <= self.count:
            return b""
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)

    def _free(self) -> set[int]:
        """The pages of the free list, on which deleted rows linger."""
        header = self._read(1)
        free: set[int] = set()
        trunk = int.from_bytes(header[32:36]) if header.startswith(_MAGIC) else 0
        with suppress(struct.error):
            while trunk and trunk not in free:
                free.add(trunk)
                page = self._read(trunk)
                trunk, count = struct.unpack_from(">II", page)
                free.update(struct.unpack_from(f">{count}I", page, 8))
        return free

    def _node(self, number: int) -> _Node | None:
        page, start = self._read(number), _HEADER_BYTES if number == 1 else 0
        with suppress(*_UNREADABLE):
            kind, count = struct.unpack_from(">B2xH", page, start)
            if kind in (_INDEX_LEAF, _TABLE_LEAF):
                return _Node(page, kind, struct.unpack_from(f">{count}H", page, start + 8), [])
            if kind in (_INDEX_BRANCH, _TABLE_BRANCH):
                offsets = struct.unpack_from(f">{count}H", page, start + 12)
                children = [int.from_bytes(page[offset : offset + 4]) for offset in (*offsets, start + 8)]
                return _Node(page, kind, offsets, children)
        return None

    def _cell(self, node: _Node, offset: int) -> Cell:
        length, offset = _varint(node.page, offset + 4 if node.kind == _INDEX_BRANCH else offset)
        rowid = None
        if node.kind == _TABLE_LEAF:
            rowid, offset = _varint(node.page, offset)
        local = self._local_bytes(node.kind, length)
        payload = bytearray(node.page[offset : offset + local])
        overflow, seen = int.from_bytes(node.page[offset + local : offset + local + 4]), set()
        while len(payload) < length:
            page = self._read(overflow)
            if not page or overflow in seen:
                raise ValueError("the row's overflow pages end too soon")
            seen.add(overflow)
            payload += page[4 : 4 + length - len(payload)]
            overflow = int.from_bytes(page[:4])
        if seen and overflow:
            raise ValueError("the row's overflow pages go on too long")
        return Cell(rowid, _record(bytes(payload)))

    def _local_bytes(self, kind: int, length: int) -> int:
        """How much of a row lies on its own page. The rest is on a chain of overflow pages."""
        most = self._size - 35 if kind == _TABLE_LEAF else (self._size - 12) * 64 // 255 - 23
        if length <= most:
            return length
        least = (self._size - 12) * 32 // 255 - 23
        remainder = least + (length - least) % (self._size - 4)
        return remainder if remainder <= most else least


def _record(payload: bytes) -> Record:
    header_end, place = _varint(payload, 0)
    record: Record = []
    start = header_end
    while place < header_end:
        serial_type, place = _varint(payload, place)
        length = 0
        if serial_type >= 12:
            length = (serial_type - 12) // 2
            data = payload[start : start + length]
            record.append(data.decode() if serial_type % 2 else data)
        elif serial_type in _INTEGER_BYTES:
            length = _INTEGER_BYTES[serial_type]
            record.append(int.from_bytes(payload[start : start + length], signed=True))
        elif serial_type in _CONSTANTS:
            record.append(_CONSTANTS[serial_type])
        else:
            length = 8
            record.append(struct.unpack_from(">d", payload, start)[0])
        start += length
    if not record or start != len(payload):
        raise ValueError("the row is not as long as its header says")
    return record


def _varint(data: bytes, place: int) -> tuple[int, int]:
    """The number at this place, and the place after it."""
    number = 0
    for end in range(place, place + 8):
        number = number << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return number, end + 1
    return int.from_bytes((number << 8 | data[place + 8]).to_bytes(8), signed=True), place + 9


def logged_pages(wal: Path, size: int) -> dict[int, bytes]:
    """The pages that a write-ahead log has committed, by number. Like SQLite, it stops at the first bad frame."""
    log = wal.read_bytes() if wal.exists() else b""
    if len(log) < 32:
        return {}
    order = ">" if log[3] % 2 else "<"
    sums = _checksum(log[:24], order, (0, 0))
    committed: dict[int, bytes] = {}
    pending = {}
    for start in range(32, len(log) - size - 23, size + 24):
        number, is_commit, salts, *expected = struct.unpack_from(">II8sII", log, start)
        page = log[start + 24 : start + 24 + size]
        sums = _checksum(log[start : start + 8] + page, order, sums)
        if salts != log[16:24] or list(sums) != expected:
            break
        pending[number] = page
        if is_commit:
            committed |= pending
            pending = {}
    return committed


def _checksum(data: bytes, order: str, sums: tuple[int, int]) -> tuple[int, int]:
    first, second = sums
    for one, other in struct.iter_unpack(f"{order}II", data):
        first = (first + one + second) & 0xFFFFFFFF
        second = (second + other + first) & 0xFFFFFFFF
    return first, second
