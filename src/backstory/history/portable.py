"""A session as records that another machine can store, and back.

`Folder`, `Facts` and `Response` are part of the sync format, whatever the archive's columns are called. To carry more,
add a field with a default to `Facts`: what was written earlier lacks it, and earlier programs ignore it. Never rename a
field, and add none to the records that are stored by position.
"""

import hashlib
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.records import Head
from backstory.core.database import Database, as_json, row, rows, value
from backstory.core.home import Home
from backstory.history.chunks import POSITION_BITS, Blobs, stored_blobs
from backstory.history.exclusions import folder_rules
from backstory.history.ingest.intake import Intake, entries_in, prepare_version, stored_usage
from backstory.history.ingest.merge import Version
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
    has_log: bool  # that holds all of it
    excluded: bool
    offloaded: bool
    stamp: bytes  # changes when anything that travels does


_STATES = f"""
    SELECT session.key, agent, id, ended, entries, iif(relation = 'child', parent, ''), log NOT NULL AND NOT merged,
           excluded, offloaded, head, created,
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
    usage, surcharges = stored_usage(db, session)
    facts = Facts(head, created, ended, first_prompt, usage, surcharges)
    return PortableSession((agent, session_id), facts, stored_blobs(db, session))


class Imported(NamedTuple):
    """What became of a session that came from elsewhere."""

    is_new: bool  # the archive gained something by it
    is_as_sent: bool  # the archive now has just this version
    waits: bool = False  # for offloaded text to come back, so it has to be imported again


class Importer:
    """Stores sessions that came from elsewhere. Use it with the archive's lock, in one transaction, and `flush` it."""

    def __init__(self, home: Home, db: Database) -> None:
        self._db = db
        self._rules = folder_rules(home, db)
        self._intake = Intake(home, db)

    def store(self, session: PortableSession, folder: Folder, *, supersedes_offloaded: bool = False) -> Imported:
        """Merge it, without its forgotten turns, with the stored session.

        With `supersedes_offloaded` it is the successor of the version that was offloaded, which cannot be had any more.
        """
        intake, agent, facts = self._intake, session.identity[0], session.facts
        head = msgspec.msgpack.decode(facts.head, type=Head)
        stored, chunks = intake.find(*session.identity), session.chunks
        if stored and session.position:
            chunks = stored_blobs(self._db, stored.key)[: session.position] + chunks
        if not stored and not intake.forgotten.may_be_in(agent, head, chunks[0] if chunks else None):
            self._store_as_sent(agent, facts, chunks, folder)
            return Imported(is_new=True, is_as_sent=True)
        sent = Version(head, entries_in(chunks), facts.usage, facts.surcharges, facts.ended)
        arrival = intake.forgotten.taken_from(agent, sent, pulled=True)
        if not arrival:
            return Imported(is_new=False, is_as_sent=False)
        if not supersedes_offloaded and intake.waits_for_text(agent, stored, arrival):
            return Imported(is_new=False, is_as_sent=False, waits=True)
        is_pulled = stored and value(self._db, "SELECT machine FROM folder WHERE key = ?", stored.folder)
        merged = intake.merge(stored, arrival, wins_ties=bool(is_pulled))
        if merged.is_stored and not merged.leads:
            return Imported(is_new=False, is_as_sent=False)
        if stored:
            intake.pass_over(stored.log, head.id, "copy")
        is_as_sent = merged.leads and merged.is_arrival and merged.version.has_content_of(sent)
        if is_as_sent:
            facts = replace(facts, head=msgspec.msgpack.encode(merged.version.head))
            self._store_as_sent(agent, facts, chunks, folder)
        elif stored and not merged.leads:
            intake.mark_merged(intake.write(agent, stored.log, stored.folder, prepare_version(merged.version)))
        else:
            intake.write(agent, None, self._folder_key(folder), prepare_version(merged.version))
        return Imported(is_new=True, is_as_sent=is_as_sent)

    def _store_as_sent(self, agent: str, facts: Facts, chunks: list[Blobs], folder: Folder) -> None:
        head = msgspec.msgpack.decode(facts.head, type=Head)
        folder_key = self._folder_key(folder)
        for start in range(0, len(chunks) or 1, CHUNKS_A_FLUSH):
            continues = start > 0
            if continues:
                self.flush()
            part = [chunk_from_blobs(*placed) for placed in enumerate(chunks[start : start + CHUNKS_A_FLUSH], start)]
            usage = [] if continues else facts.usage
            prepared = Prepared(head, continues, start, part, usage, facts.first_prompt, facts.ended, facts.surcharges)
            key = self._intake.writer.store(agent, None, folder_key, prepared)
        self._db.execute("UPDATE session SET created = ? WHERE key = ?", (facts.created, key))

    def set_folder(self, identity: Identity, folder: Folder) -> None:
        """Give a stored session another folder, and leave its text."""
        sql = "UPDATE session SET folder = ? WHERE agent = ? AND id = ?"
        self._db.execute(sql, (self._folder_key(folder), *identity))

    def flush(self) -> None:
        self._intake.writer.flush()

    def _folder_key(self, folder: Folder) -> int:
        sql = """INSERT INTO folder (path, project, name, root, machine, excluded) VALUES (?, ?, ?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET project = excluded.project, name = excluded.name, root = excluded.root
                 RETURNING key"""
        is_excluded = not self._rules.keeps(folder.path, folder.root)
        return int(value(self._db, sql, *msgspec.structs.astuple(folder), is_excluded))
