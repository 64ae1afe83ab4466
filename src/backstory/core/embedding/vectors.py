"""Vectors in a SQLite table, and exact search over a copy of them that the process keeps in step.

A store declares the table like this. An item (a card, a session, a symbol) may have several vectors, and more columns.

    CREATE TABLE thing_vector (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused: the copy is kept in step by it
        item INTEGER NOT NULL REFERENCES thing ON DELETE CASCADE,
        model TEXT NOT NULL,
        vector BLOB NOT NULL  -- from `pack`; to change one, delete its row and add another
    );
    CREATE INDEX thing_vector_by_item ON thing_vector (item, model);
"""

import threading
from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from backstory.core.database import Database, snapshot, value
from backstory.core.errors import BackstoryError
from backstory.core.translation import tr_later

Vectors = NDArray[np.float32]

_ROWS_AT_ONCE = 512  # as floats, these fit in the processor's cache
_MAX_COPIES = 8
_ROWS_COMPARED = 4
# Among few vectors their own mean and spread say little, so these typical ones count as that many more.
_TYPICAL_SPREAD, _TYPICAL_WEIGHT = 0.05, 10
_COMMONNESS_WEIGHT = 0.5  # to a first order, the same as centring the vectors on their mean


def normalised(vectors: ArrayLike) -> Vectors:
    """The vectors as rows of a matrix, each of length one."""
    matrix = np.atleast_2d(np.asarray(vectors, np.float32))
    unit: Vectors = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), np.float32(1e-12))
    return unit


def pack(vector: Vectors) -> bytes:
    """A vector as a byte for each dimension. Only its direction is kept."""
    whole: NDArray[np.int8] = np.round(vector * (127 / max(float(np.abs(vector).max()), 1e-12))).astype(np.int8)
    return whole.tobytes()


def unpack(packed: bytes) -> Vectors:
    vector: Vectors = normalised(np.frombuffer(packed, np.int8))[0]
    return vector


class Nearness:
    """How near one query is to each item, which counts as its nearest vector.

    A bland text is fairly near to every query, so ranking discounts a vector's `commonness`: its cosine with the rest.
    """

    def __init__(self, ids: NDArray[np.int64], items: NDArray[np.int64], cosines: Vectors, commonness: Vectors) -> None:
        self._ids, self._items, self._cosines = ids, items, cosines
        self.count = len(cosines)
        trust = self.count / (self.count + _TYPICAL_WEIGHT)
        scores = cosines - _COMMONNESS_WEIGHT * trust * commonness
        if self.count:
            scores -= scores.mean()
        squares = float(np.square(scores).sum()) + _TYPICAL_WEIGHT * _TYPICAL_SPREAD**2
        self._scores = scores / (squares / (self.count + _TYPICAL_WEIGHT)) ** 0.5

    def best(self, count: int, among: Collection[int] | None = None) -> dict[int, float]:
        """The cosines of the nearest items, nearest first."""
        return {item: float(self._cosines[row]) for item, row in self._best_rows(count, among).items()}

    def of(self, items: Collection[int]) -> dict[int, float]:
        """The cosines of those of these items that have a vector."""
        return self.best(len(items), items)

    def standing(self, items: Collection[int]) -> dict[int, float]:
        """Nearness in standard deviations above this query's mean, which is what `core.ranking.fuse` takes."""
        return {item: float(self._scores[row]) for item, row in self._best_rows(len(items), items).items()}

    def nearest(self, count: int) -> dict[int, float]:
        """The `standing` of the nearest items, nearest first."""
        return {item: float(self._scores[row]) for item, row in self._best_rows(count, None).items()}

    def nearest_rows(self, count: int, among: Collection[int]) -> list[int]:
        """The `id`s of the nearest vectors of these items, several of which may be one item's."""
        rows = np.flatnonzero(np.isin(self._items, np.fromiter(among, np.int64, len(among))))
        if count < len(rows):
            rows = rows[np.argpartition(-self._scores[rows], count)[:count]]
        ids: list[int] = self._ids[rows].tolist()
        return ids

    def row_of_each(self, count: int, among: Collection[int]) -> list[int]:
        """The `id` of the nearest vector of each of the nearest items."""
        return [int(self._ids[row]) for row in self._best_rows(count, among).values()]

    def of_rows(self, ids: Collection[int]) -> dict[int, tuple[float, float]]:
        """The standing and the cosine of each of these vectors, by its `id`."""
        wanted = np.fromiter(ids, np.int64, len(ids))
        rows = np.searchsorted(self._ids, wanted)
        rows = rows[rows < self.count]
        rows = rows[np.isin(self._ids[rows], wanted)]
        pairs = zip(self._scores[rows].tolist(), self._cosines[rows].tolist(), strict=True)
        return dict(zip(self._ids[rows].tolist(), pairs, strict=True))

    def _best_rows(self, count: int, among: Collection[int] | None) -> dict[int, int]:
        """The row of the nearest vector of each of the nearest items. An item may have many, so the search widens."""
        rows = np.arange(self.count)
        if among is not None:
            rows = rows[np.isin(self._items, np.fromiter(among, np.int64, len(among)))]
        distances, enough = -self._scores[rows], count * 4
        while True:
            top = np.argpartition(distances, enough)[:enough] if enough < len(rows) else np.arange(len(rows))
            top = rows[top[np.argsort(distances[top], kind="stable")]]
            found: dict[int, int] = {}
            for item, row in zip(self._items[top].tolist(), top.tolist(), strict=True):
                found.setdefault(item, row)
            if len(found) >= count or enough >= len(rows):
                return dict(islice(found.items(), count))
            enough *= 8


class VectorTable:
    def __init__(self, name: str) -> None:
        self.name = name

    def add(self, db: Database, model: str, items: Iterable[int], vectors: Vectors) -> None:
        """Store vectors within the caller's transaction. Embed before that begins."""
        values = [(item, model, pack(vector)) for item, vector in zip(items, vectors, strict=True)]
        db.executemany(f"INSERT INTO {self.name} (item, model, vector) VALUES (?, ?, ?)", values)

    def compare(self, db: Database, model: str, query: Vectors) -> Nearness:
        """One query's vector against all that `model` made."""
        key = (db.filename, self.name, model, len(query))
        with _copies_lock:
            copy = _copies.pop(key, None) or _Copy(self.name, model, len(query))
            with snapshot(db):
                while not copy.catch_up(db):
                    copy = _Copy(self.name, model, len(query))
            _copies[key] = copy
            if len(_copies) > _MAX_COPIES:
                del _copies[next(iter(_copies))]
            return copy.compare(query)


class _Copy:
    """A table's rows in memory, in blocks, so that neither growth nor search needs a second copy."""

    def __init__(self, table: str, model: str, width: int) -> None:
        self._table, self._model, self._width = table, model, width
        self._blocks: list[NDArray[np.int8]] = []
        self._ids, self._items = np.empty(0, np.int64), np.empty(0, np.int64)
        self._scales = np.empty(0, np.float32)
        self._present = np.empty(0, np.bool_)  # false once the row has been deleted
        self._usable = np.empty(0, np.bool_)  # false for another model's
        self._centre, self._centred_rows = np.zeros(width, np.float32), 0
        self._commonness = np.empty(0, np.float32)

    def catch_up(self, db: Database) -> bool:
        """Follow additions and deletions. False if it is better, or necessary, to start afresh."""
        newest = int(self._ids[-1]) if len(self._ids) else 0
        if newest:
            sql = f"SELECT (SELECT count(*) FROM {self._table}) - count(*) FROM {self._table} WHERE id > ?"
            older = value(db, sql, newest)
            if older != self._present.sum():
                ids = value(db, f"SELECT group_concat(id) FROM {self._table}") or ""
                self._present &= np.isin(self._ids, np.fromstring(ids, np.int64, sep=","))
            if older != self._present.sum() or self._present.mean() < 0.5 or not self._is_same_store(db):
                return False
        self._read_after(db, newest)
        return True

    def _is_same_store(self, db: Database) -> bool:
        """Whether a few rows still hold the same vectors. A rebuilt or restored store gives old ids to new rows."""
        present = np.flatnonzero(self._present)
        stride = len(present) // _ROWS_COMPARED + 1
        sql = f"SELECT iif(model = ?, vector, zeroblob(?)) FROM {self._table} WHERE id = ? AND item = ?"
        return all(
            value(db, sql, self._model, self._width, int(self._ids[row]), int(self._items[row]))
            == self._blocks[row // _ROWS_AT_ONCE][row % _ROWS_AT_ONCE].tobytes()
            for row in present[::-stride].tolist()
        )

    def _read_after(self, db: Database, newest: int) -> None:
        """Append the rows that are newer than this id. Another model's are read as zeros."""
        sql = f"SELECT id, item, iif(model = ?, vector, zeroblob(?)) FROM {self._table} WHERE id > ? ORDER BY id"
        cursor = db.execute(sql, (self._model, self._width, newest))
        ids, items, lengths, count = [self._ids], [self._items], [], len(self._ids)
        while found := list(islice(cursor, _ROWS_AT_ONCE - count % _ROWS_AT_ONCE)):
            new_ids, new_items, packed = zip(*found, strict=True)
            if set(map(len, packed)) != {self._width}:
                message = tr_later(
                    "The model {model} now gives vectors of another size than those stored.", model=self._model
                )
                raise BackstoryError("model_changed", message, "Run `backstory embed --rebuild`.")
            block = np.frombuffer(b"".join(packed), np.int8).reshape(-1, self._width)
            if count % _ROWS_AT_ONCE:  # the last block has room
                self._blocks[-1] = np.concatenate([self._blocks[-1], block])
            else:
                self._blocks.append(block)
            ids.append(np.array(new_ids, np.int64))
            items.append(np.array(new_items, np.int64))
            lengths.append(np.linalg.norm(block.astype(np.float32), axis=1))
            count += len(found)
        if lengths:
            length = np.concatenate(lengths)
            self._ids, self._items = np.concatenate(ids), np.concatenate(items)
            self._scales = np.concatenate([self._scales, 1 / np.maximum(length, 1)])
            self._present = np.concatenate([self._present, np.ones(len(length), np.bool_)])
            self._usable = np.concatenate([self._usable, length > 0])

    def compare(self, query: Vectors) -> Nearness:
        kept = self._present & self._usable
        if len(kept) > self._centred_rows * 1.1:  # the centre moves slowly
            weights = np.split(self._scales * kept / max(kept.sum(), 1), range(_ROWS_AT_ONCE, len(kept), _ROWS_AT_ONCE))
            sums = [np.einsum("i,ij", some, block) for some, block in zip(weights, self._blocks, strict=True)]
            self._centre, self._centred_rows = np.sum(sums, axis=0, dtype=np.float32), len(kept)
            self._commonness = self._cosines(self._centre)
        elif len(self._commonness) < len(kept):
            known = len(self._commonness)
            self._commonness = np.concatenate([self._commonness, self._cosines(self._centre, known)])
        return Nearness(self._ids[kept], self._items[kept], self._cosines(query)[kept], self._commonness[kept])

    def _cosines(self, vector: Vectors, first_row: int = 0) -> Vectors:
        # Row by row: a matrix product may hand so small a job to threads, which stall on a busy machine.
        blocks = self._blocks[first_row // _ROWS_AT_ONCE :]
        products = [np.vecdot(block.astype(np.float32), vector) for block in blocks] or [self._scales]
        cosines: Vectors = np.concatenate(products)[first_row % _ROWS_AT_ONCE :] * self._scales[first_row:]
        return cosines


_copies_lock = threading.Lock()
# By store file, table, model and width, so homes never share one. The one that was used longest ago comes first.
_copies: dict[tuple[str, str, str, int], _Copy] = {}
