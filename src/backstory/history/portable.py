"""A session as records that another machine can store, and back.

`Folder`, `Facts` and `Response` are part of the sync format, whatever the archive's columns are called. To carry more,
add a field with a default to `Facts`: what was written earlier lacks it, and earlier programs ignore it. Never rename a
field, and add none to the records that are stored by position.
"""

import hashlib
from typing import Any

import msgspec
from msgspec import Struct

from backstory.agents.base.records import Head
from backstory.core.database import Database, as_json, row, rows, value
from backstory.core.home import Home
from backstory.history.chunks import POSITION_BITS, Blobs, stored_blobs
from backstory.history.ingest.ledger import Ledger
from backstory.history.ingest.prepare import Prepared, Response, Surcharge, chunk_from_blobs
from backstory.history.ingest.writer import CHUNKS_A_FLUSH

Identity = tuple[str, str]  # a session's agent and id


class Folder(Struct, frozen=True, array_like=True):
    """A working directory, with the project that its own machine found for it."""

    path: str
    project: str
    name: str
    root: str
    machine: str  # empty for this one


class Facts(Struct, omit_defaults=True):
    """All that travels of a session beside its text."""

    head: bytes  # agents.base.records.Head, as MessagePack
    created: int
    ended: int
    first_prompt: str
    usage: list[Response]  # every copy of every response: each machine works out again which ones count
    surcharges: list[Surcharge] = []


class PortableSession(Struct):
    identity: Identity
    facts: Facts
    chunks: list[Blobs]  # as they are stored, so nothing is compressed twice
    position: int = 0  # of the first of these chunks; the archive that takes them has the earlier ones


class SessionState(Struct):
    """What decides whether a session in the archive is to be sent or replaced."""

    key: int
    identity: Identity
    ended: int
    entries: int
    folder: Folder
    child_of: str
    has_log: bool
    excluded: bool
    offloaded: bool
    stamp: bytes  # changes when anything that travels does


_STATES = f"""
    SELECT session.key, agent, id, ended, entries, iif(relation = 'child', parent, ''), log NOT NULL, excluded,
           offloaded, head, created,
           (SELECT group_concat(digest) FROM chunk
            WHERE key BETWEEN session.key << {POSITION_BITS} AND (session.key + 1 << {POSITION_BITS}) - 1),
           (SELECT count(*) || ' ' || total(input + output + cache_read + cache_write) || ' ' || total(reported_cost)
                   || coalesce(' ' || nullif(total(web_searches + (tier != '')), 0), '')
            FROM usage WHERE usage.session = session.key),
           path, project, name, root, machine
    FROM session JOIN folder ON folder.key = session.folder
"""


def session_states(db: Database, keys: list[int] | None = None) -> list[SessionState]:
    """Those of the sessions with these keys, or of all."""
    if keys is None:
        return [_state(cells) for cells in db.execute(_STATES)]
    sql = f"{_STATES} WHERE session.key IN (SELECT value FROM json_each(?))"
    return [_state(cells) for cells in rows(db, sql, as_json(keys))]


def session_state(db: Database, identity: Identity) -> SessionState | None:
    cells = row(db, f"{_STATES} WHERE agent = ? AND id = ?", *identity)
    return _state(cells) if cells else None


def _state(cells: tuple[Any, ...]) -> SessionState:
    key, agent, session_id, ended, entries, child_of, has_log, excluded, offloaded, *rest = cells
    head, created, digests, usage, *folder = rest
    # Machines keep these stamps. A change in what is hashed makes each of them publish all its sessions again.
    hashed = msgspec.msgpack.encode((ended, has_log, [*folder, head, created, digests, usage]))
    return SessionState(
        key=key,
        identity=(agent, session_id),
        ended=ended,
        entries=entries,
        folder=Folder(*folder),
        child_of=child_of,
        has_log=bool(has_log),
        excluded=bool(excluded),
        offloaded=bool(offloaded),
        stamp=hashlib.sha256(hashed).digest()[:16],
    )


def export_session(db: Database, session: int) -> PortableSession:
    """The whole of a session that is not offloaded. Use within one snapshot."""
    sql = "SELECT agent, id, head, created, ended, first_prompt FROM session WHERE key = ?"
    agent, session_id, head, created, ended, first_prompt = row(db, sql, session)
    sql = """SELECT response, time, model, input, output, cache_read, cache_write, cache_write_1h, reported_cost, entry
             FROM usage WHERE session = ?"""
    usage = [Response(*cells) for cells in rows(db, sql, session)]
    sql = "SELECT response, tier, web_searches FROM usage WHERE session = ? AND (tier != '' OR web_searches)"
    surcharges = [Surcharge(*cells) for cells in rows(db, sql, session)]
    facts = Facts(head, created, ended, first_prompt, usage, surcharges)
    return PortableSession((agent, session_id), facts, stored_blobs(db, session))


class Importer:
    """Stores sessions that came from elsewhere. Use it with the archive's lock, in one transaction, and `flush` it."""

    def __init__(self, home: Home, db: Database) -> None:
        self._db = db
        self._ledger = Ledger(home, db)
        self._writer = self._ledger.writer

    def is_forgotten(self, identity: Identity) -> bool:
        return identity in self._ledger.forgotten

    def store(self, session: PortableSession, folder: Folder) -> None:
        """Put it in place of the stored session's chunks from its position on. A log of it here is set aside."""
        agent, facts = session.identity[0], session.facts
        head = msgspec.msgpack.decode(facts.head, type=Head)
        folder_key = self._folder_key(folder)
        self._ledger.set_log_aside(*session.identity)
        for start in range(0, len(session.chunks) or 1, CHUNKS_A_FLUSH):
            continues = start > 0
            if continues:
                self.flush()
            position = session.position + start
            blobs = session.chunks[start : start + CHUNKS_A_FLUSH]
            chunks = [chunk_from_blobs(place, pair) for place, pair in enumerate(blobs, position)]
            usage = [] if continues else facts.usage
            prepared = Prepared(
                head, continues, position, chunks, usage, facts.first_prompt, facts.ended, facts.surcharges
            )
            key = self._writer.store(agent, None, folder_key, prepared)
        self._db.execute("UPDATE session SET created = ? WHERE key = ?", (facts.created, key))

    def set_folder(self, identity: Identity, folder: Folder) -> None:
        """Give a stored session another folder, and leave its text."""
        sql = "UPDATE session SET folder = ? WHERE agent = ? AND id = ?"
        self._db.execute(sql, (self._folder_key(folder), *identity))

    def flush(self) -> None:
        self._writer.flush()

    def _folder_key(self, folder: Folder) -> int:
        sql = """INSERT INTO folder (path, project, name, root, machine, excluded) VALUES (?, ?, ?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET project = excluded.project, name = excluded.name, root = excluded.root
                 RETURNING key"""
        is_excluded = not self._ledger.rules.keeps(folder.path, folder.root)
        return int(value(self._db, sql, *msgspec.structs.astuple(folder), is_excluded))
