"""Filling in a repository's vectors. They are cached by text, so worktrees, branches and edits share them."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.code.index.repository import Repository, repository
from backstory.code.index.roles import role_of
from backstory.code.index.stores import all_stores, open_cache, open_index
from backstory.code.index.units import item_at, item_range
from backstory.code.search.summaries import summaries
from backstory.code.source import decode, digest_of, parse_source
from backstory.core.database import Database, schema_of, transaction, value
from backstory.core.embedding import Embedder, require_embedder
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

_Embed = Callable[[list[str]], Iterable[Any]]

_MAX_CACHED = 1_000_000  # about 450 MB; the oldest go first
_TEXTS_AT_ONCE = 64
_WAIT_SECONDS = 24 * 3600
_ROLE_ORDER = ("code", "doc", "aside", "test", "text")


class DueFile(Struct, frozen=True):
    """A file that has no vectors yet."""

    id: int
    path: str
    digest: bytes


def embed_repository(
    home: Home, folder: str | Path, progress: Progress = silent, *, threads: int = 0, wait: bool = True
) -> int:
    """Give vectors to the files that lack them, and return how many files that was. Searches carry on meanwhile.

    If another process is at it, wait for that one, or without `wait` leave it to it.
    """
    embedder, repo = require_embedder(home), repository(home, folder)
    repo.refresh(progress)
    with exclusive(repo.store.with_suffix(".embedding"), _WAIT_SECONDS if wait else 0) as won:
        return fill_vectors(repo, embedder, progress, threads) if won else 0


def files_without_vectors(repo: Repository, model: str) -> list[DueFile]:
    # Two ranges, since SQLite cannot use an index for `!=`.
    sql = "SELECT id, path, digest FROM file WHERE size AND (embedded_by < :model OR embedded_by > :model)"
    with repo.lock:
        return [DueFile(*fields) for fields in repo.db.execute(sql, {"model": model})]


def fill_vectors(repo: Repository, embedder: Embedder, progress: Progress = silent, threads: int = 0) -> int:
    """Embed the files that lack vectors, code first and tests last, and return how many there were."""
    due = sorted(files_without_vectors(repo, embedder.name), key=lambda file: _ROLE_ORDER.index(role_of(file.path)))
    _fill(repo, embedder.name, due, partial(embedder.embed, threads=threads), progress)
    return len(due)


def adopt_vectors(
    repo: Repository,
    model: str,
    made: dict[str, bytes],
    laid_out: dict[int, list[tuple[int, str]]],
    others: list[DueFile],
    progress: Progress,
) -> None:
    """Take packed vectors that were made elsewhere, each under its `text_key` in hex.

    `laid_out` gives, by file id, the places and keys of files that are the same here. The `others` are read, and get
    vectors only if all their texts are known.
    """
    with _open_vector_cache(repo.home) as cache:
        _keep(cache, [(bytes.fromhex(key), made[key]) for key in sorted(made)])
    _store(repo, model, laid_out, made)
    _fill(repo, model, others, None, progress)


def forget_code_vectors(home: Home) -> None:
    """Delete the vectors of every repository. The cache goes first, or its vectors would be used again."""
    with _open_vector_cache(home) as cache:
        cache.execute("DELETE FROM vector")
    for store in all_stores(home):
        with closing(open_index(store)) as db, transaction(db):
            db.execute("DELETE FROM vector; UPDATE file SET embedded_by = ''")


def text_key(model: str, text: str) -> bytes:
    return hashlib.sha256(f"{model}\0{text}".encode(errors="replace")).digest()[:16]


def _open_vector_cache(home: Home) -> closing[Database]:
    return closing(open_cache(home.writable_cache / "code-vectors.db", schema_of("code-vectors")))


def _keep(cache: Database, keyed_vectors: list[tuple[bytes, bytes]]) -> None:
    with transaction(cache):
        cache.executemany("INSERT OR IGNORE INTO vector (key, vector) VALUES (?, ?)", keyed_vectors)


def _fill(repo: Repository, model: str, due: list[DueFile], embed: _Embed | None, progress: Progress) -> None:
    """Give these files their vectors, from the cache or else from `embed`, a batch at a time."""
    if not due:
        return
    waiting: dict[int, list[tuple[int, str]]] = {}  # by file id: each text, with its chunk's place
    with _open_vector_cache(repo.home) as cache:
        for done, file in enumerate(due, 1):
            try:
                content = (repo.root / file.path).read_bytes()
            except OSError:
                content = b""
            if digest_of(content) == file.digest:  # else it has changed, and will be due again under a new id
                waiting[file.id] = list(summaries(file.path, parse_source(file.path, decode(content))))
            if done == len(due) or sum(map(len, waiting.values())) >= _TEXTS_AT_ONCE:
                texts = {text for listed in waiting.values() for _, text in listed}
                _store(repo, model, waiting, _vectors_of(texts, cache, model, embed))
                waiting = {}
                progress(tr("Embedding code"), done, len(due))
        cache.execute("DELETE FROM vector WHERE id <= (SELECT max(id) FROM vector) - ?", (_MAX_CACHED,))


def _vectors_of(texts: set[str], cache: Database, model: str, embed: _Embed | None) -> dict[str, bytes]:
    """The packed vector of each text. Without `embed`, those that the cache lacks are left out."""
    from backstory.core.embedding.vectors import pack  # it brings numpy, which following calls does not need

    found, missing = {}, []
    for text in texts:
        cached = value(cache, "SELECT vector FROM vector WHERE key = ?", text_key(model, text))
        if cached:
            found[text] = cached
        else:
            missing.append(text)
    if embed and missing:
        found.update(zip(missing, map(pack, embed(missing)), strict=True))
        _keep(cache, [(text_key(model, text), found[text]) for text in missing])
    return found


def _store(repo: Repository, model: str, files: dict[int, list[tuple[int, str]]], vectors: dict[str, bytes]) -> None:
    """Put the vectors into the index, for each file that has all of its own and is still there."""
    with repo.lock:
        db = repo.db
        with transaction(db):
            for file_id, listed in files.items():
                is_whole = all(text in vectors for _, text in listed)
                if is_whole and value(db, "UPDATE file SET embedded_by = ? WHERE id = ? RETURNING id", model, file_id):
                    db.execute("DELETE FROM vector WHERE item >= ? AND item < ?", item_range(file_id))
                    new = [(item_at(file_id, place), model, vectors[text]) for place, text in listed]
                    db.executemany("INSERT INTO vector (item, model, vector) VALUES (?, ?, ?)", new)
