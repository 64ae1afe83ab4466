"""Bringing the archive up to date, while holding the lock."""

import os
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future
from contextlib import closing

from backstory.agents.base.reading import PASS_BYTES
from backstory.core.database import Database, column, transaction, value
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.translation import tr
from backstory.history.chunks import chunk_entries, chunk_keywords
from backstory.history.episodes.titles import name_archived_sessions
from backstory.history.exclusions import applied_rules, folder_rules, note_applied
from backstory.history.ingest.ledger import Ledger
from backstory.history.ingest.moving import follow_moves
from backstory.history.ingest.prepare import Outcome, index_terms, read_log
from backstory.history.ingest.scan import Changes, find_changes, stored_path
from backstory.history.ingest.writer import UNKNOWN_DIGEST
from backstory.history.store import write_meta

_BACKLOG_BYTES = 24 << 20
_USUAL_GROWTH_BYTES = PASS_BYTES // 32  # a guess at what is new in a log that was read before
_MOST_WORKERS = 3  # the one writer cannot keep up with more
_IN_FLIGHT_BYTES = 56 << 20  # of logs: enough to keep the workers busy while the writer commits
_COMMIT_BYTES = 24 << 20  # of logs: larger commits measured no faster
_COMMIT_SECONDS = 2
_REINDEXED_CHUNKS = 200


def bring_up_to_date(home: Home, db: Database, changes: Changes | None, progress: Progress) -> int:
    """Index every log that has changed, and return their number. `changes` saves a scan, if it is still true."""
    ledger = Ledger(home, db)
    db.execute("PRAGMA cache_size = -16000")
    if follow_moves(home, db, ledger.rules):
        ledger.rules, changes = folder_rules(home, db), None
    rules_changed = ledger.rules != applied_rules(db)
    if rules_changed:
        with transaction(db):
            ledger.hide_excluded()
        changes = None
    changes = changes or find_changes(home, db)
    if changes.gone or changes.new_roots:
        with transaction(db):
            db.executemany("INSERT OR IGNORE INTO root (agent, path) VALUES (?, ?)", changes.new_roots)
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
            note_applied(db, ledger.rules)
    _reindex_archived(ledger, progress)
    name_archived_sessions(db)
    return read


def is_backlog(db: Database, changes: Changes) -> bool:
    """Whether there is so much to read that it takes worker processes, and longer than a hook may wait."""
    unread = 0
    for agent, log in changes.logs:
        sql = "SELECT cursor NOT NULL FROM log WHERE agent = ? AND path = ?"
        was_read = value(db, sql, agent, stored_path(log.path))
        unread += min(log.size, _USUAL_GROWTH_BYTES) if was_read else log.size
    return unread > _BACKLOG_BYTES


def _read_logs(ledger: Ledger, changes: Changes, progress: Progress) -> int:
    db, total, done = ledger.db, len(changes.logs), 0
    if is_backlog(db, changes):
        write_meta(db, "unread", total)  # at once, so that other processes can say that the index is building
        outcomes = _in_workers(ledger, changes)
    else:
        outcomes = _in_turn(ledger, changes)
    with closing(outcomes):
        while True:
            size, deadline = 0, time.monotonic() + _COMMIT_SECONDS
            with transaction(db):
                for outcome in outcomes:
                    ledger.record(outcome)
                    if not outcome.more:
                        done += 1
                    progress(tr("Indexing logs"), done, total)
                    size += min(outcome.log.size, PASS_BYTES)
                    if size > _COMMIT_BYTES or time.monotonic() > deadline:
                        break
                ledger.writer.flush()
                write_meta(db, "unread", total - done)
            if done == total:
                return total


def _in_turn(ledger: Ledger, changes: Changes) -> Generator[Outcome, None, None]:
    """Read the logs in this process. A long log's next pass is planned after the caller has recorded the last."""
    for agent, log in changes.logs:
        outcome = read_log(ledger.job(agent, log, changes.machine))
        yield outcome
        while outcome.more:
            outcome = read_log(ledger.job(agent, log, changes.machine))
            yield outcome


def _in_workers(ledger: Ledger, changes: Changes) -> Generator[Outcome, None, None]:
    """Read the logs in worker processes, with a limit on how much waits in memory."""
    from backstory.core.parallel import worker_pool  # multiprocessing is slow to import, and a hook never needs it

    waiting = deque(changes.logs)
    running: deque[tuple[Future[Outcome], int]] = deque()
    in_flight = 0
    with worker_pool(min(os.cpu_count() or 1, _MOST_WORKERS)) as pool:
        while waiting or running:
            while waiting and in_flight < _IN_FLIGHT_BYTES:
                job = ledger.job(*waiting.popleft(), changes.machine)
                size = job.log.size if job.in_one_pass and not job.cursor.offset else min(job.log.size, PASS_BYTES)
                running.append((pool.submit(read_log, job), size))
                in_flight += size
            future, size = running.popleft()
            outcome = future.result()
            yield outcome
            in_flight -= size
            if outcome.more:
                waiting.appendleft((outcome.agent, outcome.log))


def _reindex_archived(ledger: Ledger, progress: Progress) -> None:
    """After a rebuild, index again the sessions whose logs are gone, from their stored text."""
    db = ledger.db
    chunks = column(db, "SELECT key FROM chunk WHERE digest IS NULL")
    for start in range(0, len(chunks), _REINDEXED_CHUNKS):
        progress(tr("Indexing archived sessions"), start, len(chunks))
        with transaction(db):
            for chunk in chunks[start : start + _REINDEXED_CHUNKS]:
                said = [entry.text for entry in chunk_entries(db, chunk, "talk")] or [chunk_keywords(db, chunk)]
                ledger.writer.index(chunk, index_terms(said, chunk_entries(db, chunk, "work")))
                db.execute("UPDATE chunk SET digest = ? WHERE key = ?", (UNKNOWN_DIGEST, chunk))
            ledger.writer.flush()


def discard_indexes(db: Database) -> None:
    """Start a rebuild. The transcripts stay; everything made from them, or from the logs, will be made again."""
    with transaction(db):
        db.execute(
            """INSERT INTO talk (talk) VALUES ('delete-all'); INSERT INTO work (work) VALUES ('delete-all');
               UPDATE chunk SET digest = NULL; UPDATE log SET stamp = '', cursor = NULL;
               UPDATE session SET goal_clarity = NULL WHERE NOT offloaded;
               DELETE FROM session_episodes WHERE session IN (SELECT key FROM session WHERE NOT offloaded);
               DELETE FROM session_decisions WHERE session IN (SELECT key FROM session WHERE NOT offloaded)"""
        )
        write_meta(db, "unread", value(db, "SELECT count(*) FROM log"))
