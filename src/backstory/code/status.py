"""What a repository's index holds, and building or removing it."""

from collections import Counter, defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.code.index.repository import repository
from backstory.code.languages import language_name
from backstory.core.database import column, rows, transaction, value
from backstory.core.embedding import model_name
from backstory.core.home import Home
from backstory.core.locks import is_held
from backstory.core.progress import Progress, silent

_EXAMPLES = 5


class LeftOut(Struct):
    reason: str
    count: int
    examples: list[str]


class CodeStatus(Struct):
    root: str
    state: str  # `absent`, `building`, `interrupted` or `ready`
    files: int = 0
    symbols: int = 0
    languages: dict[str, int] = {}
    left_out: list[LeftOut] = []
    partly_read: list[LeftOut] = []  # searchable, but some symbols may be missing
    model: str | None = None
    files_with_vectors: int = 0
    index_bytes: int = 0
    files_read: int = 0  # by this call
    files_removed: int = 0


def index_repository(home: Home, folder: str | Path, progress: Progress = silent) -> CodeStatus:
    """Bring the graph and the keywords up to date. Every question does so by itself; this only gets it done early."""
    changes = repository(home, folder).refresh(progress)
    return msgspec.structs.replace(code_status(home, folder), files_read=changes.read, files_removed=changes.removed)


def code_status(home: Home, folder: str | Path) -> CodeStatus:
    """What an index held when it was last brought up to date. This never starts a build, nor waits for one."""
    repo = repository(home, folder)
    status = CodeStatus(str(repo.root), "absent", model=model_name(home))
    if not repo.store.exists():
        return status
    with repo.glance() as db:
        if value(db, "SELECT complete FROM tree"):
            status.state = "ready"
        elif is_held(repo.store.with_suffix(".lock")):
            status.state = "building"
        elif value(db, "SELECT 1 FROM file"):
            status.state = "interrupted"
        paths = column(db, "SELECT path FROM file WHERE length(chunks)")
        status.files, status.symbols = len(paths), value(db, "SELECT count(*) FROM symbol")
        status.languages = dict(Counter(language_name(path) or "text" for path in sorted(paths)).most_common())
        status.left_out = _by_reason(rows(db, "SELECT skipped, path FROM file WHERE skipped != '' ORDER BY path"))
        others = msgspec.json.decode(value(db, "SELECT others FROM tree"))
        status.left_out += [LeftOut(reason, count, []) for reason, count in others.items()]
        status.partly_read = _by_reason(rows(db, "SELECT problem, path FROM file WHERE problem != '' ORDER BY path"))
        status.files_with_vectors = value(
            db, "SELECT count(*) FROM file WHERE length(chunks) AND (embedded_by = ? OR NOT size)", status.model
        )
        status.index_bytes = db.pragma("page_count") * db.pragma("page_size")
    return status


def _by_reason(files: list[tuple[str, str]]) -> list[LeftOut]:
    paths = defaultdict(list)
    for reason, path in files:
        paths[reason].append(path)
    return [LeftOut(reason, len(paths[reason]), paths[reason][:_EXAMPLES]) for reason in sorted(paths)]


def clear_index(home: Home, folder: str | Path) -> CodeStatus:
    """Empty the index. The file stays, since servers may have it open; the next question fills it again."""
    repo = repository(home, folder)
    if repo.store.exists():
        with repo.lock, repo.writing():
            db = repo.db
            with transaction(db):
                for table in ("posting", "segment", "file", "facts", "symbol", "vector", "namespace"):
                    db.execute(f"DELETE FROM {table}")
                db.execute("UPDATE tree SET generation = generation + 1, complete = 0, others = '{}'")
            db.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    return code_status(home, folder)
