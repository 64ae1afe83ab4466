"""A session as bundles, and back. Chunks travel as they are stored, so nothing is compressed twice."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from backstory.agents.base.records import Head
from backstory.core.database import Database, row, rows
from backstory.history.chunks import POSITION_BITS, chunk_keys, unpack
from backstory.history.exclusions import HistorySettings
from backstory.history.ingest.prepare import Chunk, Prepared, Row, prepare_chunk
from backstory.history.ingest.writer import Writer
from backstory.remote.manifests import Folder, Identity, Listing

CHUNKS_A_BUNDLE = 32  # about 4 MB of text. When a session grows, only its last bundle is sent again.

Blobs = tuple[bytes, bytes]


class Facts(Struct):
    head: bytes
    created: int
    ended: int
    first_prompt: str
    usage: list[Row]  # every copy of every response: each machine works out again which ones count


class Bundle(Struct):
    identity: Identity
    position: int
    chunks: list[Blobs]
    facts: Facts | None = None  # in a session's last bundle

    def prepared_chunks(self) -> list[Chunk]:
        return [
            msgspec.structs.replace(prepare_chunk(position, unpack(*blobs)), blobs=blobs)
            for position, blobs in enumerate(self.chunks, self.position)
        ]


class Held(Struct):
    """A session in the archive."""

    key: int
    identity: Identity
    ended: int
    entries: int
    folder: Folder  # its machine is empty for this one
    child_of: str
    has_log: bool
    excluded: bool
    offloaded: bool
    stamp: bytes  # changes when anything that is published does
    synced_stamp: bytes | None
    synced: Listing | None


_HELD = f"""
    SELECT session.key, agent, id, ended, entries, iif(relation = 'child', parent, ''), log NOT NULL, excluded,
           offloaded, stamp, listing, path, project, name, root, machine, head, created,
           (SELECT group_concat(digest) FROM chunk
            WHERE key BETWEEN session.key << {POSITION_BITS} AND (session.key + 1 << {POSITION_BITS}) - 1),
           (SELECT count(*) || ' ' || total(input + output + cache_read + cache_write) || ' ' || total(reported_cost)
            FROM usage WHERE usage.session = session.key)
    FROM session JOIN folder ON folder.key = session.folder
    LEFT JOIN synced_session ON synced_session.session = session.key
"""
_USAGE = "response, time, model, input, output, cache_read, cache_write, cache_write_1h, reported_cost, entry"


def held_sessions(db: Database, where: str = "true", *values: Any) -> Iterator[Held]:
    for found in db.execute(f"{_HELD} WHERE {where}", values):
        key, agent, name, ended, entries, parent, has_log, excluded, offloaded, synced_stamp, listing, *rest = found
        stamp = hashlib.sha256(msgspec.msgpack.encode((ended, has_log, rest))).digest()[:16]
        synced = msgspec.msgpack.decode(listing, type=Listing) if listing else None
        state = (has_log, excluded, offloaded, stamp, synced_stamp, synced)
        yield Held(key, (agent, name), ended, entries, Folder(*rest[:5]), parent, *state)


def held_session(db: Database, identity: Identity) -> Held | None:
    found = list(held_sessions(db, "agent = ? AND id = ?", *identity))
    return found[0] if found else None


def note_synced(db: Database, session: int, stamp: bytes, listing: Listing) -> None:
    sql = """INSERT INTO synced_session (session, stamp, listing) SELECT key, ?2, ?3 FROM session WHERE key = ?1
             ON CONFLICT DO UPDATE SET (stamp, listing) = (?2, ?3)"""
    db.execute(sql, (session, stamp, msgspec.msgpack.encode(listing)))


def stored_blobs(db: Database, session: int) -> list[Blobs]:
    return rows(db, "SELECT talk, work FROM chunk_text WHERE key BETWEEN ? AND ? ORDER BY key", *chunk_keys(session))


def pack(db: Database, session: Held) -> list[Bundle]:
    blobs = stored_blobs(db, session.key)
    bundles = [
        Bundle(session.identity, start, blobs[start : start + CHUNKS_A_BUNDLE])
        for start in range(0, len(blobs) or 1, CHUNKS_A_BUNDLE)
    ]
    head, created, ended, prompt = row(
        db, "SELECT head, created, ended, first_prompt FROM session WHERE key = ?", session.key
    )
    usage = rows(db, f"SELECT {_USAGE} FROM usage WHERE session = ?", session.key)
    bundles[-1].facts = Facts(head, created, ended, prompt, usage)
    return bundles


def store_bundles(writer: Writer, folder: int, bundles: list[Bundle]) -> None:
    """They take the place of the session's chunks from the first one's position on."""
    facts = bundles[-1].facts
    assert facts
    head = msgspec.msgpack.decode(facts.head, type=Head)
    for number, bundle in enumerate(bundles):
        if number:
            writer.flush()  # else a long session's terms would all wait in memory
        usage, chunks = [] if number else facts.usage, bundle.prepared_chunks()
        prepared = Prepared(head, number > 0, bundle.position, chunks, usage, facts.first_prompt, facts.ended)
        session = writer.store(bundle.identity[0], None, folder, prepared)
    writer.db.execute("UPDATE session SET created = ? WHERE key = ?", (facts.created, session))


def folder_row(db: Database, folder: Folder, rules: HistorySettings) -> int:
    """The project is the one that the session's own machine found: the path means nothing here."""
    sql = """INSERT INTO folder (path, project, name, root, machine, excluded) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET (project, name, root) = (?2, ?3, ?4) RETURNING key"""
    return int(row(db, sql, *msgspec.structs.astuple(folder), not rules.keeps(folder.path, folder.root))[0])
