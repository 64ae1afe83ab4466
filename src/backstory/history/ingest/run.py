"""Bringing the archive up to date, while holding the lock."""

import os
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING

from backstory.agents.base.reading import PASS_BYTES
from backstory.core.database import Database, column, rows, transaction, value
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.progress import Progress
from backstory.history.chunks import chunk_entries
from backstory.history.exclusions import HistorySettings
from backstory.history.ingest.ledger import Ledger
from backstory.history.ingest.moving import follow_moves
from backstory.history.ingest.prepare import Outcome, index_terms, read_log
from backstory.history.ingest.scan import Changes, find_changes
from backstory.history.store import read_meta, write_meta

if TYPE_CHECKING:
    from concurrent.futures import Future

_WORTH_WORKERS_BYTES = 24 << 20
_MOST_WORKERS = 3  # the one writer cannot keep up with more
_IN_FLIGHT_BYTES = 56 << 20
_COMMIT_BYTES = 24 << 20
_COMMIT_SECONDS = 2
_REINDEXED_CHUNKS = 200


def bring_up_to_date(home: Home, db: Database, changes: Changes | None, progress: Progress) -> int:
    """Returns how many logs were read. `changes` saves a scan, if nothing was written since they were found."""
    rules = home.settings.load(HistorySettings)
    with closing(open_memory(home)) as memory:
        ledger = Ledger(db, rules, set(rows(memory, "SELECT agent, id FROM forgotten_session")))
    db.execute("PRAGMA cache_size = -16000")
    if follow_moves(home, db, rules):
        changes = None
    if rules_changed := read_meta(db, "rules") != repr(rules):
        with transaction(db):
            ledger.hide_excluded()
        changes = None
    changes = changes or find_changes(home, db)
    if changes.gone or changes.new_roots:
        with transaction(db):
            db.executemany("INSERT OR IGNORE INTO root VALUES (?, ?)", changes.new_roots)
            ledger.mark_gone(changes.gone)
        changes = find_changes(home, db)
    folders = value(db, "SELECT count(*) FROM folder")
    read = _read_logs(ledger, changes, progress)
    if value(db, "SELECT count(*) FROM folder") != folders:  # some agents keep their logs inside projects
        read += _read_logs(ledger, find_changes(home, db), progress)
    if rules_changed:  # only now is it known which logs still hold their sessions
        with transaction(db):
            ledger.drop_excluded()
            ledger.writer.flush()
            write_meta(db, "rules", repr(rules))
    _reindex_archived(ledger, progress)
    return read


def takes_workers(ledger: Ledger, changes: Changes) -> bool:
    return sum(ledger.unread_bytes(agent, log) for agent, log in changes.logs) > _WORTH_WORKERS_BYTES


def _read_logs(ledger: Ledger, changes: Changes, progress: Progress) -> int:
    db, total, done = ledger.db, len(changes.logs), 0
    is_long = takes_workers(ledger, changes)
    if is_long:
        write_meta(db, "unread", total)  # at once, so that other processes can say that the index is building
    with closing((_in_workers if is_long else _in_turn)(ledger, changes)) as outcomes:
        while True:
            size, deadline = 0, time.monotonic() + _COMMIT_SECONDS
            with transaction(db):
                for outcome in outcomes:
                    ledger.record(outcome)
                    done += not outcome.more
                    progress("Indexing logs", done, total)
                    size += min(outcome.log.size, PASS_BYTES)
                    if size > _COMMIT_BYTES or time.monotonic() > deadline:
                        break
                ledger.writer.flush()
                write_meta(db, "unread", total - done)
            if done == total:
                return total


def _in_turn(ledger: Ledger, changes: Changes) -> Generator[Outcome, None, None]:
    """A long log's next pass is planned only after the caller has recorded the last."""
    for agent, log in changes.logs:
        yield (outcome := read_log(ledger.job(agent, log, changes.machine)))
        while outcome.more:
            yield (outcome := read_log(ledger.job(agent, log, changes.machine, next_pass=True)))


def _in_workers(ledger: Ledger, changes: Changes) -> Generator[Outcome, None, None]:
    from backstory.core.parallel import worker_pool

    waiting = deque((agent, log, False) for agent, log in changes.logs)
    running: deque[Future[Outcome]] = deque()
    in_flight = 0
    with worker_pool(min(os.cpu_count() or 1, _MOST_WORKERS)) as pool:
        while waiting or running:
            while waiting and in_flight < _IN_FLIGHT_BYTES:
                agent, log, next_pass = waiting.popleft()
                running.append(pool.submit(read_log, ledger.job(agent, log, changes.machine, next_pass=next_pass)))
                in_flight += min(log.size, PASS_BYTES)
            yield (outcome := running.popleft().result())
            in_flight -= min(outcome.log.size, PASS_BYTES)
            if outcome.more:
                waiting.appendleft((outcome.agent, outcome.log, True))


def _reindex_archived(ledger: Ledger, progress: Progress) -> None:
    """After a rebuild, the chunks that no log has replaced."""
    db = ledger.db
    chunks = column(db, "SELECT key FROM chunk WHERE digest IS NULL")
    for start in range(0, len(chunks), _REINDEXED_CHUNKS):
        progress("Indexing archived sessions", start, len(chunks))
        with transaction(db):
            for chunk in chunks[start : start + _REINDEXED_CHUNKS]:
                ledger.writer.index(
                    chunk, index_terms(chunk_entries(db, chunk, "talk"), chunk_entries(db, chunk, "work"))
                )
                db.execute("UPDATE chunk SET digest = 0 WHERE key = ?", (chunk,))
            ledger.writer.flush()


def discard_indexes(db: Database) -> None:
    """The archive's transcripts stay; everything made from them, or from the logs, will be made again."""
    with transaction(db):
        db.execute(
            """INSERT INTO talk (talk) VALUES ('delete-all'); INSERT INTO work (work) VALUES ('delete-all');
               UPDATE chunk SET digest = NULL; UPDATE log SET stamp = '', cursor = NULL"""
        )
        write_meta(db, "unread", value(db, "SELECT count(*) FROM log"))
