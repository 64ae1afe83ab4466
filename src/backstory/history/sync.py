"""Catching up with the agents' logs. Any number of processes may try; one at a time does it."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Literal

from msgspec import Struct

from backstory.core.backups import copies_stamp, describe_loss, is_lost
from backstory.core.database import EXPECTED_ERRORS, REPAIR, Database, explain, value
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr
from backstory.history.checkpoints.following import changed_checkouts
from backstory.history.exclusions import applied_rules, folder_rules
from backstory.history.ingest.scan import Changes, find_changes
from backstory.history.moves import is_behind
from backstory.history.store import lock_path, open_history, read_count, read_meta, reader

READ_ONLY = "The data folder is read-only, so what the agents have logged lately is not indexed."
_LOCK_POLL_SECONDS = 0.25

Scan = Callable[[Home, Database], Changes]


class IndexState(Struct):
    state: Literal["ready", "building", "absent", "failed"]
    note: str = ""  # for any answer given in this state


class Synced(Struct):
    logs_read: int
    seconds: float
    index: IndexState


def sync(
    *,
    home: Home | None = None,
    rebuild: bool = False,
    wait_seconds: float | None = None,
    progress: Progress = silent,
    skip_backlog: bool = False,
    scan: Scan = find_changes,
) -> Synced:
    """Index the logs that have changed.

    If another process is indexing, wait for it (without limit by default) and then read whatever it left.
    With `skip_backlog`, as in a hook, a backlog that would take long to index is left for others.
    `scan` may be one of `narrow_scans`.
    """
    home = home or Home()
    began, read = time.monotonic(), 0
    db = reader(home)
    version = db.pragma("data_version")
    if index_state(home).state != "ready":  # or the logs that a narrow scan leaves out would count as read
        scan = find_changes
    changes = None if rebuild else scan(home, db)
    if skip_backlog and changes and changes.logs and _is_backlog(db, changes):
        return Synced(0, time.monotonic() - began, IndexState("building", tr("Many logs are still to be indexed.")))
    while changes is None or _has_work(home, db, changes):
        if home.is_read_only:
            return Synced(0, time.monotonic() - began, IndexState("failed", tr(READ_ONLY)))
        with exclusive(lock_path(home), _LOCK_POLL_SECONDS) as won:
            if won:
                is_unchanged = db.pragma("data_version") == version
                read = _index(home, changes if is_unchanged else None, rebuild, progress)
                break
        if wait_seconds is not None and time.monotonic() - began >= wait_seconds:
            note = index_state(home).note or tr("Another process is indexing, so the newest sessions may be missing.")
            return Synced(0, time.monotonic() - began, IndexState("building", note))
        progress(tr("Waiting for another process's indexing"), *index_progress(home))
    state = index_state(home)
    notes = [state.note, _describe_unreadable(changes or find_changes(home, db))]
    if is_lost(home, "history"):
        notes += [describe_loss("history"), tr(REPAIR)]
    if not skip_backlog:
        notes += [_read_fetched(home, progress), _keep_copies(home, progress)]
    state.note = " ".join(filter(None, notes))
    return Synced(read, round(time.monotonic() - began, 3), state)


def _describe_unreadable(changes: Changes) -> str:
    if not changes.unreadable:
        return ""
    first, *others = changes.unreadable
    places = f"{first.folder} ({first.reason})"
    if others:
        places = tr("{first} and {n} more folder", "{first} and {n} more folders", first=places, n=len(others))
    return tr("Could not read {places}, so sessions from there may be missing.", places=places)


def _read_fetched(home: Home, progress: Progress) -> str:
    """Import the checkpoints that a fetch has brought, unless another process is indexing. Returns what went wrong."""
    if home.is_read_only or not changed_checkouts(reader(home)):
        return ""
    from backstory.history.checkpoints.reading import read_fetched

    with exclusive(lock_path(home)) as won, closing(open_history(home)) as db:
        return " ".join(read_fetched(home, db, progress)) if won else ""


def _keep_copies(home: Home, progress: Progress) -> str:
    """Bring the second copies up to date, unless another process is indexing. Returns what went wrong."""
    db = reader(home)
    is_due = value(db, "SELECT 1 FROM copy_due LIMIT 1") or read_meta(db, "copies") != copies_stamp(home)
    if not is_due or home.is_read_only:
        return ""
    from backstory.history.copies import keep_copies

    try:
        with exclusive(lock_path(home)) as won, closing(open_history(home)) as db:
            if won:
                keep_copies(home, db, progress)
    except EXPECTED_ERRORS as error:
        return tr("Archived sessions could not be given their second copy. {cause}", cause=explain(error).text)
    return ""


# Every command imports this module, and most find nothing to index. So the indexer is imported only when there is work.
def _index(home: Home, changes: Changes | None, rebuild: bool, progress: Progress) -> int:
    from backstory.history.ingest.run import bring_up_to_date, discard_indexes

    with closing(open_history(home)) as db:
        if _is_erasing(reader(home)):
            from backstory.history.forget import erase_forgotten

            erase_forgotten(home, db, progress)
            changes = None
        if rebuild:
            discard_indexes(db)
        return bring_up_to_date(home, db, changes, progress)


def _is_backlog(db: Database, changes: Changes) -> bool:
    from backstory.history.ingest.run import is_backlog

    return is_backlog(db, changes)


def _has_work(home: Home, db: Database, changes: Changes) -> bool:
    if changes.logs or changes.gone or changes.new_roots:
        return True
    rules_changed = folder_rules(home, db) != applied_rules(db)
    return rules_changed or index_state(home).state != "ready" or _is_erasing(db) or is_behind(db)


def _is_erasing(db: Database) -> bool:
    """Whether a `forget` was interrupted, or came from another machine."""
    sql = "SELECT agent, id, time FROM memory.forgotten_session EXCEPT SELECT agent, id, time FROM applied_tombstone"
    return bool(value(db, sql) or read_meta(db, "unscrubbed"))


def index_progress(home: Home) -> tuple[int, int]:
    """The logs that have been read, and all that there are."""
    known = value(reader(home), "SELECT count(*) FROM log")
    return known, known + read_count(reader(home), "unread")


def index_state(home: Home) -> IndexState:
    db = reader(home)
    if read_meta(db, "unread") is None:
        return IndexState("absent", tr("The index is not built yet, so this answer is empty or incomplete."))
    if unread := read_count(db, "unread") or value(db, "SELECT count(*) FROM chunk WHERE digest IS NULL"):
        return IndexState(
            "building",
            tr("The index is still building ({unread:,} logs to go), so this may be incomplete.", unread=unread),
        )
    return IndexState("ready")
