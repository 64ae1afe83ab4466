"""Bringing an index up to date with its working tree. Only files whose content changed are read again."""

import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from backstory import __version__
from backstory.code.index.items import PLACE_BITS, item_range
from backstory.code.index.walker import SPECIAL, Walk
from backstory.code.settings import CodeSettings
from backstory.code.source import digest_of
from backstory.core.database import Database, column, row, rows, transaction, value
from backstory.core.home import Home
from backstory.core.progress import Progress

if TYPE_CHECKING:
    from backstory.code.index.reading import Batch

_FACTS_FORMAT = 3  # raise it when the same file would give other facts
_BATCH_BYTES = 1 << 20
_MAX_WORKERS = 8
_MAX_THIN_SEGMENTS = 24
# A file can change again within one tick of its clock (two seconds on FAT), so a fresher stamp proves nothing.
_SETTLING_NANOSECONDS = 2 * 10**9


class Changes(Struct):
    read: int = 0
    removed: int = 0


class _Seen(Struct, gc=False):
    stamp: int
    size: int


def update(home: Home, db: Database, root: Path, walked: Walk, progress: Progress) -> Changes:
    """The caller holds the index's lock. Each batch commits by itself, so an interrupted build carries on."""
    max_bytes = home.settings.load(CodeSettings).max_file_kb * 1024
    seen = _look_at(root, walked)
    known = {path: (stamp, digest) for path, stamp, digest in rows(db, "SELECT path, stamp, digest FROM file")}
    reader = f"{__version__}.{_FACTS_FORMAT} {max_bytes}"
    old_reader, complete, old_others = row(db, "SELECT reader, complete, others FROM tree")
    gone = known.keys() - seen.keys() if old_reader == reader else set(known)
    due, restamped = [], []
    for path, now in seen.items():
        if path in gone or path not in known:
            due.append(path)
        elif not now.stamp or now.stamp != known[path][0]:
            if now.size > max_bytes or _digest(root / path) != known[path][1]:
                due.append(path)
            elif now.stamp != known[path][0]:
                restamped.append((now.stamp, path))
    changes = Changes(len(due), len(known.keys() - seen.keys()))
    others = msgspec.json.encode(walked.others, order="sorted").decode()
    if gone or restamped or old_reader != reader or others != old_others:
        with transaction(db):
            db.executemany("UPDATE file SET stamp = ? WHERE path = ?", restamped)
            db.execute("UPDATE tree SET root = ?, reader = ?, others = ?", (str(root), reader, others))
            for path in gone:
                _remove(db, path)
            if gone:
                _end_change(db)
    if due:
        due, done = sorted({*due, *_in_thin_segments(db)}), 0
        for batch in _read(str(root), _batches(due, seen, max_bytes), max_bytes):
            with transaction(db):
                _store(db, batch, seen)
            done += len(batch.files)
            progress("Indexing code", done, len(due))
    if not complete:
        db.execute("UPDATE tree SET complete = 1")
    return changes


def _look_at(root: Path, walked: Walk) -> dict[str, _Seen]:
    seen, prefix, settled = {}, os.path.join(root, ""), time.time_ns() - _SETTLING_NANOSECONDS
    for path in walked.files:
        try:
            status = os.lstat(prefix + path)
        except OSError:
            continue  # removed since the walk
        if stat.S_ISREG(status.st_mode):
            stamp = hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
            is_settled = max(status.st_mtime_ns, status.st_ctime_ns) < settled
            seen[path] = _Seen(stamp if is_settled else 0, status.st_size)
        elif not stat.S_ISDIR(status.st_mode):
            walked.others[SPECIAL] += 1
    return seen


def _digest(path: Path) -> bytes:
    try:
        return digest_of(path.read_bytes())
    except OSError:
        return b""


def _in_thin_segments(db: Database) -> list[str]:
    """Edits leave small or mostly outdated segments. When there are many, their files are read again together."""
    sql = "SELECT segment FROM file WHERE size GROUP BY segment HAVING sum(size) < ?"
    thin = column(db, sql, _BATCH_BYTES // 8)
    if len(thin) <= _MAX_THIN_SEGMENTS:
        return []
    return column(db, f"SELECT path FROM file WHERE segment IN ({sql})", _BATCH_BYTES // 8)


def _batches(paths: list[str], seen: dict[str, _Seen], max_bytes: int) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for path in paths:
        if room <= 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(path)
        room -= seen[path].size if seen[path].size <= max_bytes else 0
    return batches


def _read(root: str, batches: list[list[str]], max_bytes: int) -> Iterator["Batch"]:
    from backstory.code.index.reading import Batch, read_batch, read_packed

    workers = min(os.cpu_count() or 1, len(batches) - 1, _MAX_WORKERS)
    if workers < 2:
        yield from (read_batch(root, paths, max_bytes) for paths in batches)
        return
    from backstory.core.parallel import worker_pool

    with worker_pool(workers) as pool:
        for packed in pool.map(read_packed, [root] * len(batches), batches, [max_bytes] * len(batches)):
            yield msgspec.msgpack.decode(packed, type=Batch)


def _store(db: Database, batch: "Batch", seen: dict[str, _Seen]) -> None:
    segment = value(db, "INSERT INTO segment (chunks) VALUES (?) RETURNING id", batch.chunks)
    db.executemany(f"INSERT INTO posting VALUES ({segment}, ?, ?)", batch.postings)
    for file in batch.files:
        _remove(db, file.path)
        sql = "INSERT INTO file VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, '') RETURNING id"
        identity = file.path, seen[file.path].stamp, file.digest, file.size
        file_id = value(db, sql, *identity, file.skipped, file.problem, segment, file.first_chunk, file.chunks)
        if file.outline:
            db.execute("INSERT INTO facts VALUES (?, ?, ?)", (file_id, file.outline, file.calls))
            symbols = [(item, *symbol) for item, symbol in enumerate(file.symbols, file_id << PLACE_BITS)]
            db.executemany("INSERT INTO symbol VALUES (?, ?, ?, ?)", symbols)
            db.executemany("INSERT INTO namespace VALUES (?, ?)", [(name, file_id) for name in file.namespaces])
    _end_change(db)


def _remove(db: Database, path: str) -> None:
    if file_id := value(db, "DELETE FROM file WHERE path = ? RETURNING id", path):
        for table in ("facts", "namespace"):
            db.execute(f"DELETE FROM {table} WHERE file = ?", (file_id,))
        for table in ("symbol", "vector"):
            db.execute(f"DELETE FROM {table} WHERE item >= ? AND item < ?", item_range(file_id))


def _end_change(db: Database) -> None:
    unused = "SELECT id FROM segment WHERE NOT EXISTS (SELECT 1 FROM file WHERE segment = segment.id AND size)"
    db.execute(f"DELETE FROM posting WHERE segment IN ({unused}); DELETE FROM segment WHERE id IN ({unused})")
    db.execute("UPDATE tree SET generation = generation + 1")
