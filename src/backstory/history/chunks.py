"""The archive's copy of a transcript: compressed chunks of entries."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Literal, NamedTuple
from zlib import crc32

import msgspec
import zstandard

from backstory.agents.base.records import Entry
from backstory.agents.registry import tools_of
from backstory.core.database import REPAIR, Database, column, row, rows, value
from backstory.core.errors import BackstoryError
from backstory.history.moves import with_current_paths

Part = Literal["talk", "work"]  # prompts and replies, and all other entries
Blobs = tuple[bytes, bytes]  # a chunk's two parts, compressed

POSITION_BITS = 16
TALK_ROLES = ("user", "assistant")

_decode = msgspec.msgpack.Decoder(list[Entry]).decode


class MessageTime(NamedTuple):
    number: int
    role: str
    time: int


def chunk_keys(session: int) -> tuple[int, int]:
    """The lowest and highest key that a session's chunks can have."""
    return session << POSITION_BITS, (session + 1 << POSITION_BITS) - 1


def pack(entries: list[Entry]) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(entries))


def unpack(*blobs: bytes) -> list[Entry]:
    try:
        entries = [entry for blob in blobs for entry in _decode(zstandard.decompress(blob))]
    except (zstandard.ZstdError, ValueError, msgspec.DecodeError) as error:
        raise BackstoryError("damaged_store", "history.db is damaged ({error}).", REPAIR, error=error) from None
    return sorted(entries, key=attrgetter("number")) if len(blobs) > 1 else entries


def chunk_digest(talk: bytes, work: bytes) -> int:
    """A checksum of a chunk's two parts before they are compressed."""
    return crc32(talk) << 31 ^ crc32(work)


def digest_of(blobs: Blobs) -> int | None:
    """The checksum of a stored chunk, or None if it cannot be decompressed."""
    try:
        return chunk_digest(*map(zstandard.decompress, blobs))
    except (zstandard.ZstdError, MemoryError):  # a garbled header may claim any size
        return None


def stored_blobs(db: Database, session: int) -> list[Blobs]:
    return rows(db, "SELECT talk, work FROM chunk_text WHERE key BETWEEN ? AND ? ORDER BY key", *chunk_keys(session))


def compressed_size(chunks: Iterable[Blobs]) -> int:
    return sum(len(talk) + len(work) for talk, work in chunks)


def chunk_entries(db: Database, chunk: int, part: Part | None = None) -> list[Entry]:
    """A chunk's entries, or one part's. They are unmasked, as are all entries from this module."""
    entries = unpack(*row(db, f"SELECT {part or 'talk, work'} FROM chunk_text WHERE key = ?", chunk) or ())
    if part == "talk":
        return entries
    _fill_in_kinds(db, chunk >> POSITION_BITS, entries)
    return with_current_paths(db, chunk >> POSITION_BITS, entries)


def _fill_in_kinds(db: Database, session: int, entries: list[Entry]) -> None:
    """Work out the kind of calls that were stored without one, as all were in format 1."""
    if calls := [entry.call for entry in entries if entry.call and entry.call.kind == "other"]:
        tools = tools_of(value(db, "SELECT agent FROM session WHERE key = ?", session))
        for call in calls:
            call.kind = tools.kind_of_call(call)


def chunk_keywords(db: Database, chunk: int) -> str:
    """The keywords that an offloaded session's first chunk is found by. Any other chunk has none."""
    session = chunk >> POSITION_BITS
    if chunk != chunk_keys(session)[0]:
        return ""
    return value(db, "SELECT keywords FROM offloaded_session WHERE session = ?", session) or ""


def message_times(db: Database, chunk: int) -> list[MessageTime]:
    """When a chunk's prompts and replies were written, whether or not their text is offloaded."""
    if entries := chunk_entries(db, chunk, "talk"):
        return [MessageTime(entry.number, entry.role, entry.time) for entry in entries]
    sql = """SELECT entry, role, time FROM chunk JOIN offloaded_message ON entry BETWEEN first AND last
             WHERE chunk.key = ? AND session = ?"""
    return [MessageTime(*cells) for cells in rows(db, sql, chunk, chunk >> POSITION_BITS)]


def session_entries(
    db: Database, session: int, part: Part | None = None, *, first: int = 1, backwards: bool = False
) -> Iterator[Entry]:
    """A session's entries from number `first` on, decoded one chunk at a time."""
    sql = "SELECT key FROM chunk WHERE key BETWEEN ? AND ? AND last >= ? ORDER BY key"
    step = -1 if backwards else 1
    for chunk in column(db, sql, *chunk_keys(session), first)[::step]:
        yield from (entry for entry in chunk_entries(db, chunk, part)[::step] if entry.number >= first)


def entry_at(db: Database, session: int, number: int) -> Entry | None:
    sql = "SELECT key FROM chunk WHERE key BETWEEN ? AND ? AND ? BETWEEN first AND last"
    chunk = value(db, sql, *chunk_keys(session), number)
    return next((entry for entry in chunk_entries(db, chunk) if entry.number == number), None) if chunk else None


def full_text(entry: Entry) -> str:
    return f"{entry.text}\n{entry.call.output}" if entry.call else entry.text


_KEPT_CHUNKS = 200


class Entries:
    """Reads entries here and there, and keeps the chunks that it has decoded. Use it within one snapshot."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._decoded: dict[tuple[int, Part], list[Entry]] = {}

    def of_chunk(self, chunk: int, part: Part) -> list[Entry]:
        if (chunk, part) not in self._decoded:
            if len(self._decoded) >= _KEPT_CHUNKS:
                self._decoded.clear()
            self._decoded[chunk, part] = chunk_entries(self.db, chunk, part)
        return self._decoded[chunk, part]

    def call_at(self, session: int, number: int) -> Entry | None:
        return next((entry for entry in self.onwards(session, number, "work") if entry.number == number), None)

    def onwards(self, session: int, number: int, part: Part) -> Iterator[Entry]:
        for chunk in self._chunks(session, "last >= ? ORDER BY key", number):
            yield from (entry for entry in self.of_chunk(chunk, part) if entry.number >= number)

    def backwards(self, session: int, number: int, part: Part) -> Iterator[Entry]:
        for chunk in self._chunks(session, "first <= ? ORDER BY key DESC", number):
            yield from (entry for entry in reversed(self.of_chunk(chunk, part)) if entry.number <= number)

    def _chunks(self, session: int, clauses: str, number: int) -> list[int]:
        sql = f"SELECT key FROM chunk WHERE key BETWEEN ? AND ? AND {clauses}"
        return column(self.db, sql, *chunk_keys(session), number)
