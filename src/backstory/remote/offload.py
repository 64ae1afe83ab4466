"""Freeing local disk: a cold session's text is purged once its remote copy has been read back and compared."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from msgspec import Struct

from backstory.core.database import Database, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.syncing import RecordKind
from backstory.core.times import DAY, now
from backstory.core.translation import tr
from backstory.history.chunks import Blobs, compressed_size, stored_blobs
from backstory.history.ingest.writer import Writer
from backstory.history.offload import (
    ColdSession,
    choose_keywords,
    cold_sessions,
    compact_if_worth_it,
    file_bytes,
    purge_text,
)
from backstory.history.store import open_history, reader
from backstory.history.sync import sync
from backstory.remote import state
from backstory.remote.bundles import Bundle
from backstory.remote.locks import LOCK_SECONDS, one_at_a_time, side_by_side, writing_history
from backstory.remote.manifests import refuse_if_any
from backstory.remote.push import push_to
from backstory.remote.settings import RemoteSettings
from backstory.remote.state import Held, held_session, held_sessions
from backstory.remote.vault import Damaged, Vault, open_vault

_REST_DAYS = 30  # a session that was just brought back is likely to be opened again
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
    kinds: Sequence[RecordKind],
    *,
    cold_days: int | None = None,
    include_gone: bool = False,
    limit: int = 0,
    dry_run: bool = False,
    retry_failed: bool = True,
    progress: Progress = silent,
) -> Offloaded:
    """Push, then offload hidden and cold sessions, the largest and oldest first. A limit of 0 is none."""
    settings = home.settings.load(RemoteSettings)
    with one_at_a_time(home), closing(open_history(home)) as db:
        sync(home=home, progress=progress)
        eligible = _eligible(home, settings.cold_days if cold_days is None else cold_days)
        kept = set() if include_gone or settings.offload_gone else _without_any_log(db, eligible)
        chosen = [session for session in eligible if session.key not in kept][: limit or None]
        if dry_run:
            size = sum(session.bytes for session in chosen)
            return Offloaded([session.id for session in chosen], size, kept_gone=len(kept), dry_run=True)
        keys = [session.key for session in chosen]
        with transaction(db):
            state.dequeue_other_offloads(db, keys)
            state.enqueue(db, "offload", keys, afresh=retry_failed)
        waiting = set(state.queued(db, "offload"))
        vault, size = open_vault(home, create=True), file_bytes(db)
        if waiting:
            push_to(home, vault, kinds, progress=progress)
        done = Offloaded([], kept_gone=len(kept))
        problems = _Purge(home, vault, db, done).run([key for key in keys if key in waiting], progress)
        compact_if_worth_it(home, db, LOCK_SECONDS, progress)
        done.freed = max(0, size - file_bytes(db))
        refuse_if_any(problems, "Those sessions stay on this machine; the others were offloaded.")
        return done


def _eligible(home: Home, cold_days: int) -> list[ColdSession]:
    resting = state.restored_since(reader(home), now() - min(cold_days, _REST_DAYS) * DAY)
    return [session for session in cold_sessions(home, now() - cold_days * DAY) if session.key not in resting]


def _without_any_log(db: Database, sessions: list[ColdSession]) -> set[int]:
    """The keys of those whose log is gone from their own machine."""

    def is_gone(session: Held) -> bool:
        if session.folder.machine and session.synced:
            return session.synced.gone
        return not session.has_log

    return {session.key for session in held_sessions(db, [session.key for session in sessions]) if is_gone(session)}


class _ReadBack(NamedTuple):
    session: Held
    copy: list[Blobs]
    keywords: str


class _Purge:
    def __init__(self, home: Home, vault: Vault, db: Database, done: Offloaded) -> None:
        self.home, self.vault, self.db, self.done = home, vault, db, done

    def run(self, keys: list[int], progress: Progress) -> list[Damaged]:
        """Offload these sessions in batches. Returns what could not be read back."""
        held = {each.key: each for each in held_sessions(self.db, keys)}
        sessions = [held[key] for key in keys if key in held]
        batch: list[_ReadBack] = []
        problems, size = [], 0
        for number, (session, copy) in enumerate(zip(sessions, side_by_side(self._fetch, sessions), strict=True), 1):
            progress(tr("Verifying and offloading"), number, len(sessions))
            if isinstance(copy, BackstoryError):
                state.note_failure(self.db, session.key, copy)
                if not isinstance(copy, Damaged):
                    raise copy
                problems.append(copy)
            else:
                batch.append(_ReadBack(session, copy, choose_keywords(self.home, session.key)))
                size += compressed_size(copy)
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

    def _purge(self, batch: list[_ReadBack]) -> None:
        db = self.db
        with writing_history(self.home, db):
            writer = Writer(db)
            for session, copy, keywords in batch:
                if held_session(db, session.identity) != session or stored_blobs(db, session.key) != copy:
                    self.done.changed += 1
                    continue
                self.done.bytes += purge_text(writer, session.key, keywords)
                self.done.ids.append(session.identity[1])
                state.dequeue(db, session.key)
            writer.flush()
