"""Bringing an index up to date with its working tree. Only files whose content changed are read again."""

import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from backstory import __version__
from backstory.code.index.batches import Batch, FileRows, read_batch, read_packed
from backstory.code.index.units import item_at, item_range
from backstory.code.index.walker import SPECIAL, Walk
from backstory.code.settings import CodeSettings
from backstory.code.source import digest_of
from backstory.core.database import Database, column, row, rows, transaction, value
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.translation import tr

_FACTS_FORMAT = 7  # raise it when the same file would give other facts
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


class _Plan(Struct):
    """What an update has to do."""

    due: list[str]  # to be read
    gone: set[str]  # to be removed
    restamped: list[tuple[int, str]]  # a new stamp for a path whose content is the same


def update(home: Home, db: Database, root: Path, walked: Walk, progress: Progress) -> Changes:
    """Make the index equal to the walked files. The caller holds the index's lock.

    Each batch commits by itself, so an interrupted build carries on.
    """
    max_bytes = home.settings.load(CodeSettings).max_file_kb * 1024
    seen = _look_at(root, walked)
    known = {path: (stamp, digest) for path, stamp, digest in rows(db, "SELECT path, stamp, digest FROM file")}
    reader = f"{__version__}.{_FACTS_FORMAT} {max_bytes}"
    others = msgspec.json.encode(walked.others, order="sorted").decode()
    old_reader, complete, old_others = row(db, "SELECT reader, complete, others FROM tree")
    plan = _compare(root, seen, known, max_bytes) if reader == old_reader else _Plan(list(seen), set(known), [])
    if plan.gone or plan.restamped or reader != old_reader or others != old_others:
        with transaction(db):
            db.executemany("UPDATE file SET stamp = ? WHERE path = ?", plan.restamped)
            db.execute("UPDATE tree SET root = ?, reader = ?, others = ?", (str(root), reader, others))
            for path in plan.gone:
                _remove(db, path)
            if plan.gone:
                _end_change(db)
    if plan.due:
        due = sorted({*plan.due, *_in_thin_segments(db)})
        done = 0
        for batch in _read(str(root), _batches(due, seen, max_bytes), max_bytes):
            with transaction(db):
                _store(db, batch, seen)
            done += len(batch.files)
            progress(tr("Indexing code"), done, len(due))
    if not complete:
        db.execute("UPDATE tree SET complete = 1")
    return Changes(read=len(plan.due), removed=len(known.keys() - seen.keys()))


def _compare(root: Path, seen: dict[str, _Seen], known: dict[str, tuple[int, bytes]], max_bytes: int) -> _Plan:
    """Compare the files with what the index knows: by stamp, and where that proves nothing, by content."""
    plan = _Plan([], known.keys() - seen.keys(), [])
    for path, now in seen.items():
        if path not in known:
            plan.due.append(path)
            continue
        stamp, digest = known[path]
        if now.stamp and now.stamp == stamp:
            continue
        if now.size > max_bytes or _digest(root / path) != digest:
            plan.due.append(path)
        elif now.stamp != stamp:
            plan.restamped.append((now.stamp, path))
    return plan


def _look_at(root: Path, walked: Walk) -> dict[str, _Seen]:
    """The stamp and size of each regular file. Links and special files are counted in `walked`."""
    seen = {}
    prefix = os.path.join(root, "")
    settled = time.time_ns() - _SETTLING_NANOSECONDS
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
    """The files of small or mostly outdated segments, once edits have left many. They are read again together."""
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
        if seen[path].size <= max_bytes:  # a larger file is not read
            room -= seen[path].size
    return batches


def _read(root: str, batches: list[list[str]], max_bytes: int) -> Iterator[Batch]:
    workers = min(os.cpu_count() or 1, len(batches) - 1, _MAX_WORKERS)
    if workers < 2:
        yield from (read_batch(root, paths, max_bytes) for paths in batches)
        return
    from backstory.core.parallel import worker_pool  # slow to import, and only a large build needs it

    with worker_pool(workers) as pool:
        for packed in pool.map(read_packed, [root] * len(batches), batches, [max_bytes] * len(batches)):
            yield msgspec.msgpack.decode(packed, type=Batch)


def _store(db: Database, batch: Batch, seen: dict[str, _Seen]) -> None:
    segment = value(db, "INSERT INTO segment (chunks) VALUES (?) RETURNING id", batch.chunks)
    postings = ((segment, term, entries) for term, entries in batch.postings)
    db.executemany("INSERT INTO posting (segment, term, entries) VALUES (?, ?, ?)", postings)
    for file in batch.files:
        _remove(db, file.path)
        _add(db, file, seen[file.path].stamp, segment)
    _end_change(db)


def _add(db: Database, file: FileRows, stamp: int, segment: int) -> None:
    db.execute(
        """INSERT INTO file (path, stamp, digest, size, skipped, problem, segment, first_chunk, chunks)
        VALUES (:path, :stamp, :digest, :size, :skipped, :problem, :segment, :first_chunk, :chunks)""",
        {**asdict(file), "stamp": stamp, "segment": segment},
    )
    if not file.outline:
        return
    file_id = db.last_insert_rowid()
    db.execute("INSERT INTO facts (file, outline, calls) VALUES (?, ?, ?)", (file_id, file.outline, file.calls))
    symbols = [(item_at(file_id, place), *symbol) for place, symbol in enumerate(file.symbols)]
    db.executemany("INSERT INTO symbol (item, name, container, kind) VALUES (?, ?, ?, ?)", symbols)
    db.executemany("INSERT INTO namespace (name, file) VALUES (?, ?)", [(name, file_id) for name in file.namespaces])


def _remove(db: Database, path: str) -> None:
    file_id = value(db, "DELETE FROM file WHERE path = ? RETURNING id", path)
    if file_id is None:
        return
    for table in ("facts", "namespace"):
        db.execute(f"DELETE FROM {table} WHERE file = ?", (file_id,))
    for table in ("symbol", "vector"):
        db.execute(f"DELETE FROM {table} WHERE item >= ? AND item < ?", item_range(file_id))


def _end_change(db: Database) -> None:
    """Drop the segments that no file uses any more, and tell readers that their snapshots are out of date."""
    unused = "SELECT id FROM segment WHERE NOT EXISTS (SELECT 1 FROM file WHERE segment = segment.id AND size)"
    db.execute(f"DELETE FROM posting WHERE segment IN ({unused}); DELETE FROM segment WHERE id IN ({unused})")
    db.execute("UPDATE tree SET generation = generation + 1")
