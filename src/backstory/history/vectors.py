"""Vectors for the passages of sessions. Tool text, code blocks and narration are left to keyword search."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from backstory.core.database import Database, as_json, row, rows, transaction, value
from backstory.core.embedding import Embedder, model_name
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr
from backstory.history.chunks import POSITION_BITS
from backstory.history.filters import NOT_EXCLUDED, SessionFilter, folder_keys
from backstory.history.passages import chunk_passages
from backstory.history.store import open_history, reader

_EMBEDDED_CHARS = 16_000  # of one message: enough for a long plan

_CHUNKS = f"""
    FROM chunk JOIN session ON session.key = chunk.key >> {POSITION_BITS}
    LEFT JOIN embedded_chunk ON embedded_chunk.chunk = chunk.key AND embedded_chunk.model = ?
    WHERE {NOT_EXCLUDED}
"""


class _Identity(NamedTuple):
    """Which passage a vector is of."""

    message: int
    start: int
    digest: int  # of its text


class Coverage(Struct):
    sessions: int  # those in which anything was said
    embedded: int


def history_coverage(home: Home, filters: SessionFilter | None = None) -> Coverage:
    """How many sessions have all their vectors, of all or of those that the filters choose."""
    where, values = filters.where(home) if filters else ("1", [])
    each = f"""SELECT min(embedded_chunk.model IS NOT NULL) AS done {_CHUNKS} AND session.talk_size > 0 AND {where}
               GROUP BY session.key"""
    sessions, embedded = row(reader(home), f"SELECT count(*), total(done) FROM ({each})", model_name(home), *values)
    return Coverage(sessions, int(embedded))


def has_vectors(home: Home) -> bool:
    return bool(value(reader(home), "SELECT 1 FROM talk_vector LIMIT 1"))


def embed_history(
    home: Home, embedder: Embedder, progress: Progress = silent, *, folder: str | None = None, threads: int = 0
) -> int:
    """Embed what sessions lack, or only those of the project at `folder`. Returns the number of new vectors.

    A first round embeds how each message opens, which is about a third of the text and finds sessions nearly as well
    as all of it. A second does the rest. The newest come first, and each chunk is committed, so it can be stopped.
    """
    folders = folder_keys(reader(home), folder) if folder else None
    subject = "this project's history" if folder else "history"
    first = tr("Embedding {subject} (thousands of characters)", subject=subject)
    second = tr("Embedding {subject} in detail (thousands of characters)", subject=subject)
    added = 0
    with closing(open_history(home)) as db:
        for openings_only, task in ((True, first), (False, second)):
            waiting = _waiting(db, embedder.name, folders, untouched=openings_only)
            done, total = 0, sum(size for _, size in waiting)
            for chunk, size in waiting:
                progress(task, done // 1000, total // 1000)
                added += _embed_chunk(db, embedder, chunk, threads, openings_only=openings_only)
                done += size
    return added


def forget_history_vectors(home: Home) -> None:
    with closing(open_history(home)) as db, transaction(db):
        db.execute("DELETE FROM talk_vector; DELETE FROM embedded_chunk")


def _waiting(db: Database, model: str, folders: list[int] | None, *, untouched: bool) -> list[tuple[int, int]]:
    """The chunks that lack vectors, or only those that have none, each with the size of its talk."""
    sql = f"""SELECT chunk.key, chunk.talk_size {_CHUNKS} AND session.talk_size > 0 AND embedded_chunk.model IS NULL
              AND (? OR session.folder IN (SELECT value FROM json_each(?)))
              AND NOT (? AND EXISTS (SELECT 1 FROM talk_vector WHERE item = session.key AND chunk = chunk.key
                                                                 AND talk_vector.model = ?))
              ORDER BY session.ended DESC, chunk.key DESC"""
    return rows(db, sql, model, folders is None, as_json(folders or []), untouched, model)


def _embed_chunk(db: Database, embedder: Embedder, chunk: int, threads: int, *, openings_only: bool) -> int:
    session, model = chunk >> POSITION_BITS, embedder.name
    state = "SELECT last, talk_size, digest FROM chunk WHERE key = ?"
    before = row(db, state, chunk)
    texts = dict(_worth_embedding(db, chunk))
    wanted = _openings(texts) if openings_only else set(texts)
    new = sorted(wanted.difference(_stored(db, chunk, model).values()))
    vectors = _vectors(db, embedder, {passage.digest: texts[passage] for passage in new}, threads)
    with transaction(db):
        if before is None or row(db, state, chunk) != before:
            return 0  # rewritten meanwhile, and due again
        stored = _stored(db, chunk, model)
        outdated = [(key,) for key, passage in stored.items() if passage not in texts]
        db.executemany("DELETE FROM talk_vector WHERE id = ?", outdated)
        gone = "NOT EXISTS (SELECT 1 FROM chunk WHERE key = talk_vector.chunk)"
        db.execute(f"DELETE FROM talk_vector WHERE item = ? AND {gone}", (session,))
        db.execute("DELETE FROM talk_vector WHERE item = ? AND chunk = ? AND model != ?", (session, chunk, model))
        held = set(stored.values())
        db.executemany(
            "INSERT INTO talk_vector (item, model, chunk, entry, start, digest, vector) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(session, model, chunk, *passage, vectors[passage.digest]) for passage in new if passage not in held],
        )
        if len(wanted) == len(texts):
            db.execute("INSERT OR REPLACE INTO embedded_chunk (chunk, model) VALUES (?, ?)", (chunk, model))
    return len(new)


def _openings(passages: Iterable[_Identity]) -> set[_Identity]:
    """The first passage of each message."""
    return {min(of_message) for _, of_message in groupby(passages, attrgetter("message"))}


def _worth_embedding(db: Database, chunk: int) -> Iterator[tuple[_Identity, str]]:
    """The masked text of each passage that someone might look for by its meaning."""
    from hashlib import blake2b  # it loads OpenSSL, and every search imports this module

    for passage in chunk_passages(db, chunk):
        if passage.start < _EMBEDDED_CHARS and not (passage.is_code or passage.is_narration):
            text = passage.masked()
            digest = int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
            yield _Identity(passage.prose.message, passage.start, digest), text


def _vectors(db: Database, embedder: Embedder, texts: dict[int, str], threads: int) -> dict[int, bytes]:
    """A packed vector for each text, by its digest. One that has been embedded before, in any session, is copied."""
    from backstory.core.embedding.vectors import pack

    sql = "SELECT vector FROM talk_vector WHERE digest = ? AND model = ? LIMIT 1"
    vectors = {digest: value(db, sql, digest, embedder.name) for digest in texts}
    if unseen := [digest for digest, vector in vectors.items() if vector is None]:
        embedded = embedder.embed([texts[digest] for digest in unseen], threads=threads)
        vectors.update(zip(unseen, map(pack, embedded), strict=True))
    return vectors


def _stored(db: Database, chunk: int, model: str) -> dict[int, _Identity]:
    sql = "SELECT id, entry, start, digest FROM talk_vector WHERE item = ? AND chunk = ? AND model = ?"
    return {key: _Identity(*cells) for key, *cells in rows(db, sql, chunk >> POSITION_BITS, chunk, model)}
