"""Freeing local disk: a cold session's text is purged once its remote copy has been read back and compared."""

import shutil
from contextlib import closing

import msgspec
from msgspec import Struct

from backstory.core.database import Database, as_json, rows, snapshot, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.progress import Progress, silent
from backstory.core.times import DAY, now
from backstory.history.chunks import POSITION_BITS
from backstory.history.filters import SessionFilter
from backstory.history.forget import compact
from backstory.history.ingest.writer import Writer
from backstory.history.sessions import sessions_by_key
from backstory.history.store import history_lock, history_path, open_history, read_meta, reader, write_meta
from backstory.history.sync import sync
from backstory.remote import transfers
from backstory.remote.bundles import Blobs, Bundle, Held, held_session, held_sessions, stored_blobs
from backstory.remote.locks import LOCK_SECONDS, one_at_a_time, side_by_side, writing_history
from backstory.remote.manifests import Listing, refuse_if_any
from backstory.remote.push import push_to
from backstory.remote.settings import RemoteSettings
from backstory.remote.shadow import leave_shadow, shadow_of
from backstory.remote.vault import Damaged, Vault, open_vault

_REST_DAYS = 30  # a session that was just brought back is likely to be opened again
_WORTH_COMPACTING = 0.02  # of the file, in purged text; its index takes several times as much
_BATCH_BYTES = 8 << 20


class Offloaded(Struct):
    ids: list[str]
    bytes: int = 0  # of compressed text
    freed: int = 0  # by which history.db shrank
    kept_gone: int = 0  # cold, but kept because the log is gone
    changed: int = 0  # since the upload, and so queued again
    dry_run: bool = False


def offload(
    home: Home,
    *,
    cold_days: int | None = None,
    include_gone: bool = False,
    limit: int = 0,
    dry_run: bool = False,
    retry_failed: bool = True,
    progress: Progress = silent,
) -> Offloaded:
    """Hidden and cold sessions, the largest and oldest first. Never favourites."""
    settings = home.settings.load(RemoteSettings)
    with one_at_a_time(home), closing(open_history(home)) as db:
        sync(home=home, progress=progress)
        sizes, gone = _eligible(home, settings.cold_days if cold_days is None else cold_days)
        kept = set() if include_gone or settings.offload_gone else gone
        chosen = [key for key in sizes if key not in kept][: limit or None]
        if dry_run:
            ids = [session.id for session in sessions_by_key(home, chosen).values()]
            return Offloaded(ids, sum(sizes[key] for key in chosen), kept_gone=len(kept), dry_run=True)
        with transaction(db):
            sql = "DELETE FROM transfer WHERE kind = 'offload' AND session NOT IN (SELECT value FROM json_each(?))"
            db.execute(sql, (as_json(chosen),))
            transfers.enqueue(db, "offload", chosen, afresh=retry_failed)
        waiting, done = set(transfers.queued(db, "offload")), Offloaded([], kept_gone=len(kept))
        vault, size = open_vault(home, create=True), _file_bytes(db)
        if waiting:
            push_to(vault, False, progress)
        problems = _Purge(vault, db, done).run([key for key in chosen if key in waiting], progress)
        _compact_if_worth_it(home, db, progress)
        done.freed = max(0, size - _file_bytes(db))
        refuse_if_any(problems, "Those sessions stay on this machine; the others were offloaded.")
        return done


def _eligible(home: Home, cold_days: int) -> tuple[dict[int, int], set[int]]:
    """The size of each, in the order to take them, and those of which no log is left."""
    db = reader(home)
    visible, values = SessionFilter().where(home)
    allowed, more_values = SessionFilter(include_hidden=True).where(home)
    sql = f"""
        SELECT session.key, log NOT NULL, listing, folder.machine, (
            SELECT total(length(talk) + length(work)) FROM chunk_text
            WHERE key BETWEEN session.key << {POSITION_BITS} AND (session.key + 1 << {POSITION_BITS}) - 1) AS size
        FROM session JOIN folder ON folder.key = session.folder
        LEFT JOIN synced_session ON synced_session.session = session.key
        WHERE NOT offloaded AND entries AND ended > 0 AND (NOT ({visible}) OR ended <= ?) AND {allowed}
          AND coalesce(restored, 0) <= ?
          AND NOT EXISTS (SELECT 1 FROM memory.session_mark AS mark WHERE mark.favourite AND mark.agent = session.agent
                          AND mark.id IN (session.id, iif(session.relation = 'child', session.parent, '')))
        ORDER BY size * (1 + (? - ended) / {DAY}.0) DESC"""
    rested = now() - min(cold_days, _REST_DAYS) * DAY
    found = rows(db, sql, *values, now() - cold_days * DAY, *more_values, rested, now())
    gone = {
        key
        for key, has_log, listing, machine, _ in found
        if (msgspec.msgpack.decode(listing, type=Listing).gone if machine and listing else not has_log)
    }
    return {key: int(size) for key, *_, size in found}, gone


class _Purge:
    def __init__(self, vault: Vault, db: Database, done: Offloaded) -> None:
        self.vault, self.db, self.done = vault, db, done

    def run(self, keys: list[int], progress: Progress) -> list[Damaged]:
        held = {
            each.key: each
            for each in held_sessions(reader(current_home()), "session.key IN (SELECT session FROM transfer)")
        }
        sessions = [held[key] for key in keys if key in held]
        batch: list[tuple[Held, list[Blobs], str]] = []
        problems, size = [], 0
        for number, (session, copy) in enumerate(zip(sessions, side_by_side(self._fetch, sessions), strict=True), 1):
            progress("Verifying and offloading", number, len(sessions))
            if isinstance(copy, BackstoryError):
                transfers.note_failure(self.db, session.key, copy)
                if not isinstance(copy, Damaged):
                    raise copy
                problems.append(copy)
            else:
                batch.append((session, copy, _shadow(session.key)))
                size += _size(copy)
            if size > _BATCH_BYTES or number == len(sessions):
                self._purge(batch)
                batch, size = [], 0
        return problems

    def _fetch(self, session: Held) -> list[Blobs] | BackstoryError:
        try:
            paths = session.synced.bundles if session.synced else ()
            return [blobs for path in paths for blobs in self.vault.read(path, Bundle).chunks]
        except BackstoryError as error:
            return error

    def _purge(self, batch: list[tuple[Held, list[Blobs], str]]) -> None:
        db, purged = self.db, 0
        with writing_history(current_home(), db):
            writer = Writer(db)
            for session, copy, shadow in batch:
                if held_session(db, session.identity) != session or stored_blobs(db, session.key) != copy:
                    self.done.changed += 1
                    continue
                leave_shadow(writer, session.key, session.ended, shadow)
                transfers.finish(db, session.key)
                self.done.ids.append(session.identity[1])
                purged += _size(copy)
            writer.flush()
            write_meta(db, "purged_bytes", _purged_bytes(db) + purged)
        self.done.bytes += purged


def _shadow(key: int) -> str:
    db = reader(current_home())
    with snapshot(db):
        return "".join(shadow_of(db, session) for session in sessions_by_key(current_home(), [key]).values())


def _compact_if_worth_it(home: Home, db: Database, progress: Progress) -> None:
    size = _file_bytes(db)
    in_use = size - db.pragma("freelist_count") * db.pragma("page_size")
    has_room = shutil.disk_usage(history_path(home)).free > 2 * in_use
    if _purged_bytes(db) > size * _WORTH_COMPACTING and has_room:  # without room, later sessions reuse the free pages
        with history_lock(home, LOCK_SECONDS):
            compact(db, progress, "Compacting")
            write_meta(db, "purged_bytes", 0)


def _purged_bytes(db: Database) -> int:
    return int(str(read_meta(db, "purged_bytes") or 0))


def _file_bytes(db: Database) -> int:
    return int(db.pragma("page_count") * db.pragma("page_size"))


def _size(copy: list[Blobs]) -> int:
    return sum(len(talk) + len(work) for talk, work in copy)
