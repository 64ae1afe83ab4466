"""Writing sessions into the archive, inside the caller's transaction."""

import msgspec

from backstory.core.database import Database, as_json, rows, value
from backstory.history.chunks import POSITION_BITS, Blobs, chunk_keys
from backstory.history.episodes.titles import update_title
from backstory.history.ingest.lineage import settle_usage, sharing_with
from backstory.history.ingest.prepare import Chunk, Prepared, Terms

CHUNKS_A_FLUSH = 32  # for a long session, whose terms would otherwise all wait in memory
UNKNOWN_DIGEST = 0  # no real chunk has it, so reading the log again replaces the chunk

_PROBES = ("ping", "test", "hi", "hello", "warmup", "say ok", "say hi", "你好", "测试")


class Writer:
    """Writes sessions, with their chunks and indexes. Call `flush` before every commit."""

    def __init__(self, db: Database) -> None:
        self.db = db
        # FTS5 writes a new segment whenever a key goes backwards or another statement runs, so its rows wait here.
        self._terms: dict[int, Terms] = {}
        self._stale: set[int] = set()
        self._recount: set[int] = set()
        self._files: dict[str, int] = {}

    def store(self, agent: str, log: int | None, folder: int, prepared: Prepared) -> int:
        """Create, continue or replace a session, and return its key."""
        db, head = self.db, prepared.head
        known = {
            "source": head.source,
            "log": log,
            "folder": folder,
            "rank": head.rank,
            "created": head.created or prepared.ended,
            "model": head.model,
            "branch": head.branch,
            "title": head.title,
            "own": head.own,
            "author": head.author,
            "head": msgspec.msgpack.encode(head),
        }
        names, marks = ", ".join(known), ", ".join("?" * len(known))
        if session := value(db, "SELECT key FROM session WHERE id = ? AND agent = ?", head.id, agent):
            db.execute(f"UPDATE session SET ({names}) = ({marks}) WHERE key = ?", (*known.values(), session))
            if not prepared.continues:
                self.mark_local(session)
                self._recount.update(sharing_with(db, session))
                db.execute("DELETE FROM usage WHERE session = ?", (session,))
        else:
            sql = f"INSERT INTO session (agent, id, {names}) VALUES (?, ?, {marks}) RETURNING key"
            session = value(db, sql, agent, head.id, *known.values())
        self._replace_chunks(session, prepared.position, prepared.chunks)
        self._add_usage(session, prepared)
        self._summarise(session, prepared)
        update_title(db, session, prepared.position)
        self._recount.add(session)
        return int(session)

    def remove(self, session: int) -> None:
        self._recount.update(sharing_with(self.db, session))
        self._replace_chunks(session, 0, [])
        self.db.execute("DELETE FROM session WHERE key = ?", (session,))

    def mark_local(self, session: int) -> None:
        """Note that a session's text is here, so that it is no longer offloaded. Logs that waited are read again."""
        db = self.db
        session_id = value(db, "UPDATE session SET offloaded = 0 WHERE key = ? AND offloaded RETURNING id", session)
        if session_id:
            db.execute("DELETE FROM offloaded_session WHERE session = ?", (session,))
            db.execute("UPDATE log SET stamp = '', cursor = NULL WHERE instr(passed_over, ?)", (as_json(session_id),))

    def swap_text(self, chunk: int, blobs: Blobs, terms: Terms, digest: int) -> None:
        """Change what a chunk holds and is found by. Its counts, calls and touches stay."""
        self.db.execute("UPDATE chunk_text SET (talk, work) = (?, ?) WHERE key = ?", (*blobs, chunk))
        self.db.execute("UPDATE chunk SET digest = ? WHERE key = ?", (digest, chunk))
        self._stale.add(chunk)
        self.index(chunk, terms)

    def index(self, chunk: int, terms: Terms) -> None:
        self._terms[chunk] = terms

    def flush(self) -> None:
        """Write what waits: the shares of usage, the folders that children take over, and the full-text indexes."""
        db = self.db
        settle_usage(db, self._recount)
        db.execute(
            """UPDATE session AS child SET folder = parent.folder FROM session AS parent
               WHERE child.folder IN (SELECT key FROM folder WHERE path = '') AND child.parent != ''
                 AND parent.id = child.parent AND parent.agent = child.agent AND parent.folder != child.folder"""
        )
        for number, table in enumerate(("talk", "work")):
            db.executemany(f"DELETE FROM {table} WHERE rowid = ?", [(chunk,) for chunk in sorted(self._stale)])
            new = [(chunk, self._terms[chunk][number]) for chunk in sorted(self._terms)]
            db.executemany(f"INSERT INTO {table} (rowid, text) VALUES (?, ?)", new)
        for pending in (self._terms, self._stale, self._recount, self._files):
            pending.clear()

    def _replace_chunks(self, session: int, position: int, chunks: list[Chunk]) -> None:
        """Put these in place of all from `position` on, leaving alone those that are the same."""
        db, (lowest, highest) = self.db, chunk_keys(session)
        digests = {lowest + chunk.position: chunk.digest for chunk in chunks}
        sql = "SELECT key, first, last, digest FROM chunk WHERE key BETWEEN ? AND ?"
        for key, first, last, digest in rows(db, sql, lowest + position, highest):
            if digest is not None and digests.get(key) == digest:
                del digests[key]
                continue
            db.execute("DELETE FROM chunk WHERE key = ?; DELETE FROM chunk_text WHERE key = ?", (key, key))
            for table in ("call", "touch"):
                db.execute(f"DELETE FROM {table} WHERE session = ? AND entry BETWEEN ? AND ?", (session, first, last))
            self._terms.pop(key, None)
            self._stale.add(key)
        for chunk in chunks:
            if lowest + chunk.position in digests:
                self._insert(session, chunk)

    def _insert(self, session: int, chunk: Chunk) -> None:
        db, key = self.db, session << POSITION_BITS | chunk.position
        db.execute(
            """INSERT INTO chunk (key, first, last, started, ended, prompts, replies, calls, talk_size,
                                  awaiting, digest)
               VALUES (:key, :first, :last, :started, :ended, :prompts, :replies, :calls, :talk_size,
                       :awaiting, :digest)""",
            msgspec.structs.asdict(chunk) | {"key": key, "calls": len(chunk.calls)},
        )
        db.execute("INSERT INTO chunk_text (key, talk, work) VALUES (?, ?, ?)", (key, *chunk.blobs))
        db.executemany(
            "INSERT INTO call (session, entry, time, tool, ok, command) VALUES (?, ?, ?, ?, ?, ?)",
            [(session, *call) for call in chunk.calls],
        )
        db.executemany(
            "INSERT INTO touch (session, entry, file, edited) VALUES (?, ?, ?, ?)",
            [(session, entry, self._file(path), edited) for entry, path, edited in chunk.touches],
        )
        self.index(key, chunk.terms)

    def _add_usage(self, session: int, prepared: Prepared) -> None:
        """Store each response. One that is stored already gives way only to a copy with no less output."""
        self.db.executemany(
            """INSERT INTO usage (session, response, time, model, input, output, cache_read, cache_write,
                                  cache_write_1h, reported_cost, entry)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE
               SET (model, input, output, cache_read, cache_write, cache_write_1h, reported_cost, entry) =
                   (excluded.model, excluded.input, excluded.output, excluded.cache_read, excluded.cache_write,
                    excluded.cache_write_1h, excluded.reported_cost, excluded.entry)
               WHERE excluded.output >= output""",
            [(session, *msgspec.structs.astuple(response)) for response in prepared.usage],
        )
        self.db.executemany(
            "UPDATE usage SET tier = ?, web_searches = ? WHERE session = ? AND response = ?",
            [(extra.tier, extra.web_searches, session, extra.response) for extra in prepared.surcharges],
        )

    def _file(self, path: str) -> int:
        if path not in self._files:
            key = value(self.db, "SELECT key FROM file WHERE path = ?", path)
            self._files[path] = key or value(self.db, "INSERT INTO file (path) VALUES (?) RETURNING key", path)
        return self._files[path]

    def _summarise(self, session: int, prepared: Prepared) -> None:
        """Set a session's times and counts from its chunks, and whether it is empty or a mere probe."""
        lowest, highest = chunk_keys(session)
        self.db.execute(
            """UPDATE session SET (started, ended, entries, prompts, replies, calls, talk_size) = (
                   SELECT coalesce(min(started), session.created), max(coalesce(max(ended), 0), :ended),
                          coalesce(max(last), 0), total(prompts), total(replies), total(calls), total(talk_size)
                   FROM chunk WHERE key BETWEEN :lowest AND :highest),
                   first_prompt = iif(:continues AND first_prompt != '', first_prompt, :first_prompt)
               WHERE key = :session""",
            msgspec.structs.asdict(prepared) | {"session": session, "lowest": lowest, "highest": highest},
        )
        self.db.execute(
            """UPDATE session SET minor = NOT calls AND (prompts + replies = 0 OR prompts = 1
                   AND lower(trim(first_prompt, ' .!?。！')) IN (SELECT value FROM json_each(?))) WHERE key = ?""",
            (as_json(_PROBES), session),
        )
