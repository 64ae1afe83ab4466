"""Vectors for what was said in sessions. Tool calls and their output are left to keyword search."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from zlib import crc32

from msgspec import Struct

from backstory.core.database import Database, row, rows, transaction, value
from backstory.core.embedding import Embedder, model_name
from backstory.core.embedding.passages import passages
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.redaction import redact
from backstory.core.text import estimate_tokens
from backstory.history.chunks import POSITION_BITS, chunk_entries, chunk_keywords
from backstory.history.filters import NOT_EXCLUDED
from backstory.history.store import open_history, reader

_PASSAGE_TOKENS = 75  # a few sentences: longer passages measured far worse
_PASSAGES_A_MESSAGE = 24  # what goes on for longer is a pasted log or file
_NO_MESSAGE = 0  # messages are numbered from 1

_CHUNKS = f"""
    FROM chunk JOIN session ON session.key = chunk.key >> {POSITION_BITS}
    LEFT JOIN embedded_chunk ON embedded_chunk.chunk = chunk.key AND embedded_chunk.model = ?
    WHERE chunk.talk_size > 0 AND {NOT_EXCLUDED}
"""


class Coverage(Struct):
    sessions: int  # those in which anything was said
    embedded: int


class _Passage(Struct):
    entry: int
    start: int
    text: str

    @property
    def identity(self) -> tuple[int, int, int]:
        return self.entry, self.start, crc32(self.text.encode(errors="replace"))


def history_coverage(home: Home) -> Coverage:
    each = f"SELECT min(embedded_chunk.model IS NOT NULL) AS done {_CHUNKS} GROUP BY session.key"
    sessions, embedded = row(reader(home), f"SELECT count(*), total(done) FROM ({each})", model_name(home))
    return Coverage(sessions, int(embedded))


def has_vectors(home: Home) -> bool:
    return bool(value(reader(home), "SELECT 1 FROM talk_vector LIMIT 1"))


def embed_history(home: Home, embedder: Embedder, progress: Progress = silent, *, threads: int = 0) -> int:
    """Newest first, committing each chunk, so it can be stopped at any time. Returns the number of new vectors."""
    sql = f"SELECT chunk.key, chunk.talk_size {_CHUNKS} AND embedded_chunk.model IS NULL"
    waiting = rows(reader(home), f"{sql} ORDER BY session.ended DESC, chunk.key DESC", embedder.name)
    done, total, added = 0, sum(size for _, size in waiting), 0
    with closing(open_history(home)) as db:
        for chunk, size in waiting:
            progress("Embedding history (thousands of characters)", done // 1000, total // 1000)
            added += _embed_chunk(db, embedder, chunk, threads)
            done += size
    return added


def forget_history_vectors(home: Home) -> None:
    with closing(open_history(home)) as db, transaction(db):
        db.execute("DELETE FROM talk_vector; DELETE FROM embedded_chunk")


def _embed_chunk(db: Database, embedder: Embedder, chunk: int, threads: int) -> int:
    from backstory.core.embedding.vectors import pack

    session, model = chunk >> POSITION_BITS, embedder.name
    state = "SELECT last, talk_size, digest FROM chunk WHERE key = ?"
    before = row(db, state, chunk)
    wanted = {passage.identity: passage for passage in _passages(_texts(db, chunk))}
    new = sorted(wanted.keys() - _stored(db, chunk, model).values())
    vectors = embedder.embed([wanted[identity].text for identity in new], threads=threads) if new else ()
    with transaction(db):
        if before is None or row(db, state, chunk) != before:
            return 0  # rewritten meanwhile, and due again
        stored = _stored(db, chunk, model)
        outdated = [(key,) for key, identity in stored.items() if identity not in wanted]
        db.executemany("DELETE FROM talk_vector WHERE id = ?", outdated)
        gone = "NOT EXISTS (SELECT 1 FROM chunk WHERE key = talk_vector.chunk)"
        db.execute(f"DELETE FROM talk_vector WHERE item = ? AND {gone}", (session,))
        db.execute("DELETE FROM talk_vector WHERE item = ? AND chunk = ? AND model != ?", (session, chunk, model))
        held = set(stored.values())
        db.executemany(
            "INSERT INTO talk_vector (item, model, chunk, entry, start, digest, vector) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(session, model, chunk, *at, pack(v)) for at, v in zip(new, vectors, strict=True) if at not in held],
        )
        db.execute("INSERT OR REPLACE INTO embedded_chunk VALUES (?, ?)", (chunk, model))
    return len(new)


def _stored(db: Database, chunk: int, model: str) -> dict[int, tuple[int, int, int]]:
    sql = "SELECT id, entry, start, digest FROM talk_vector WHERE item = ? AND chunk = ? AND model = ?"
    return {
        key: (entry, start, digest) for key, entry, start, digest in rows(db, sql, chunk >> POSITION_BITS, chunk, model)
    }


def _texts(db: Database, chunk: int) -> list[tuple[int, str]]:
    """A chunk's messages, each with its number, or else the keywords that stand in for them."""
    messages = [(entry.number, entry.text) for entry in chunk_entries(db, chunk, "talk")]
    return messages or [(_NO_MESSAGE, chunk_keywords(db, chunk))]


def _passages(texts: Iterable[tuple[int, str]]) -> Iterator[_Passage]:
    """Short messages share a passage, so that an answer stays with its question."""
    current = None
    for number, unmasked in texts:
        text, start = redact(unmasked), 0
        for piece in islice(passages(text[:20_000], _PASSAGE_TOKENS), _PASSAGES_A_MESSAGE):
            start = text.index(piece, start)
            if current and estimate_tokens(current.text + piece) <= _PASSAGE_TOKENS:
                current.text += f"\n{piece}"
            else:
                if current:
                    yield current
                current = _Passage(number, start, piece)
            start += len(piece)
    if current:
        yield current
