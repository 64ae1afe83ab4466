"""Filling in a repository's vectors. They are cached by text, so worktrees, branches and edits share them."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from backstory.code.index.items import PLACE_BITS, item_range
from backstory.code.index.paths import role_of
from backstory.code.index.places import all_stores
from backstory.code.index.repository import Repository, open_cache, open_index, repository
from backstory.code.source import decode, digest_of, parse_source
from backstory.core.database import Database, rows, schema_of, transaction, value
from backstory.core.embedding import Embedder, require_embedder
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent

DueFile = tuple[int, str, bytes]  # id, path and digest
_Embed = Callable[[list[str]], Iterable[Any]]

_MAX_CACHED = 1_000_000  # about 450 MB; the oldest go first
_TEXTS_AT_ONCE = 64
_WAIT_SECONDS = 24 * 3600
_ROLE_ORDER = ("code", "doc", "aside", "test")


def embed_repository(
    home: Home, folder: str | Path, progress: Progress = silent, *, threads: int = 0, wait: bool = True
) -> int:
    """Give vectors to the files that lack them, and return how many files that was. Searches carry on meanwhile.

    If another process is at it, wait for that one, or without `wait` leave it to it.
    """
    embedder, repo = require_embedder(), repository(home, folder)
    repo.refresh(progress)
    with exclusive(repo.store.with_suffix(".embedding"), _WAIT_SECONDS if wait else 0) as won:
        return fill_vectors(home, repo, embedder, progress, threads) if won else 0


def files_without_vectors(repo: Repository, model: str) -> list[DueFile]:
    with repo.lock:
        return rows(
            repo.db, "SELECT id, path, digest FROM file WHERE size AND (embedded_by < ?1 OR embedded_by > ?1)", model
        )


def fill_vectors(
    home: Home, repo: Repository, embedder: Embedder, progress: Progress = silent, threads: int = 0
) -> int:
    due = sorted(files_without_vectors(repo, embedder.name), key=lambda file: _ROLE_ORDER.index(role_of(file[1])))
    return _fill(home, repo, embedder.name, due, partial(embedder.embed, threads=threads), progress)


def adopt_vectors(
    home: Home,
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
    with _open_vector_cache(home) as cache, transaction(cache):
        new = [(bytes.fromhex(key), made[key]) for key in sorted(made)]
        cache.executemany("INSERT OR IGNORE INTO vector (key, vector) VALUES (?, ?)", new)
    _store(repo, model, laid_out, made)
    _fill(home, repo, model, others, None, progress)


def forget_code_vectors(home: Home) -> None:
    """Of every repository, and the cache first: any that stayed would be reused under the model's name."""
    with _open_vector_cache(home) as cache:
        cache.execute("DELETE FROM vector")
    for store in all_stores(home):
        with closing(open_index(store)) as db, transaction(db):
            db.execute("DELETE FROM vector; UPDATE file SET embedded_by = ''")


def text_key(model: str, text: str) -> bytes:
    return hashlib.sha256(f"{model}\0{text}".encode(errors="replace")).digest()[:16]


def _open_vector_cache(home: Home) -> closing[Database]:
    return closing(open_cache(home.cache / "code-vectors.db", schema_of("code-vectors")))


def _fill(
    home: Home, repo: Repository, model: str, due: list[DueFile], embed: _Embed | None, progress: Progress
) -> int:
    from backstory.code.search.summaries import summaries

    if not due:
        return 0
    waiting: dict[int, list[tuple[int, str]]] = {}
    with _open_vector_cache(home) as cache:
        for done, (file_id, path, digest) in enumerate(due, 1):
            try:
                content = (repo.root / path).read_bytes()
            except OSError:
                content = b""
            if digest_of(content) == digest:  # else it has changed, and will be due again under a new id
                waiting[file_id] = list(summaries(path, parse_source(path, decode(content))))
            if done == len(due) or sum(map(len, waiting.values())) >= _TEXTS_AT_ONCE:
                texts = {text for listed in waiting.values() for _, text in listed}
                _store(repo, model, waiting, _vectors_of(texts, cache, model, embed))
                waiting = {}
                progress("Embedding code", done, len(due))
        cache.execute("DELETE FROM vector WHERE id <= (SELECT max(id) FROM vector) - ?", (_MAX_CACHED,))
    return len(due)


def _vectors_of(texts: set[str], cache: Database, model: str, embed: _Embed | None) -> dict[str, bytes]:
    from backstory.core.embedding.vectors import pack

    keys = {text: text_key(model, text) for text in texts}
    found = {text: value(cache, "SELECT vector FROM vector WHERE key = ?", key) for text, key in keys.items()}
    if embed and (missing := [text for text, vector in found.items() if vector is None]):
        found.update(zip(missing, map(pack, embed(missing)), strict=True))
        with transaction(cache):
            new = [(keys[text], found[text]) for text in missing]
            cache.executemany("INSERT OR IGNORE INTO vector (key, vector) VALUES (?, ?)", new)
    return found


def _store(repo: Repository, model: str, files: dict[int, list[tuple[int, str]]], vectors: dict[str, bytes]) -> None:
    with repo.lock, transaction(db := repo.db):
        for file_id, listed in files.items():
            is_whole = all(vectors[text] for _, text in listed)
            if is_whole and value(db, "UPDATE file SET embedded_by = ? WHERE id = ? RETURNING id", model, file_id):
                db.execute("DELETE FROM vector WHERE item >= ? AND item < ?", item_range(file_id))
                new = [(file_id << PLACE_BITS | place, model, vectors[text]) for place, text in listed]
                db.executemany("INSERT INTO vector (item, model, vector) VALUES (?, ?, ?)", new)
