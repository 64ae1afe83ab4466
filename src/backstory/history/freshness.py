"""Keeping answers current: a command catches up before it reads, and a server does so in the background."""

import threading
import time

from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.home import Home
from backstory.core.progress import Progress, Stopped, silent
from backstory.core.translation import current_catalogue, tr, translating
from backstory.history.ingest.scan import find_changes
from backstory.history.sync import IndexState, Scan, index_state, sync

LOCK_SECONDS = 3  # how long a command waits for another process's indexing
STALE_AFTER_SECONDS = 2.0  # a server answers from a scan this recent
PATIENCE_SECONDS = 1.5  # how long a server's answer waits for a scan
_HANDSHAKE_SECONDS = 0.25  # the first scan keeps clear of the MCP handshake, which some agents allow only a second


class Freshness:
    """One for each home."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._scanner: threading.Thread | None = None
        self._wanted, self._finished = threading.Event(), threading.Condition()
        self._current_at = float("-inf")  # when the last finished scan began
        self._trouble: IndexState | None = None
        self._stopped = False
        self._catalogue = current_catalogue()  # of whoever asked last, who is to read a scan's notes

    @property
    def in_background(self) -> bool:
        """Whether this home belongs to a server."""
        return self._scanner is not None

    def start_background(self) -> None:
        """From now on a thread does the indexing, when an answer asks for it. An idle server does nothing."""
        if not self._scanner:
            self._scanner = threading.Thread(target=self._scan_when_wanted, name="scanner", daemon=True)
            self._scanner.start()

    def current(self, progress: Progress = silent, *, exactly: bool = False, scan: Scan = find_changes) -> IndexState:
        """Catch up with the logs, and say how complete the index is. A server does not wait out a first index."""
        if not self._scanner:
            return catch_up(self._home, LOCK_SECONDS, progress, scan=scan)
        recent_enough = time.monotonic() - (0 if exactly else STALE_AFTER_SECONDS)

        def is_fresh() -> bool:
            return self._current_at >= recent_enough

        if not is_fresh():
            self._catalogue = current_catalogue()
            self._wanted.set()
            if index_state(self._home).state != "building":
                with self._finished:
                    self._finished.wait_for(is_fresh, PATIENCE_SECONDS)
        state = self._trouble or index_state(self._home)
        if state.state == "ready" and not is_fresh():
            return IndexState("building", tr("The newest logs are still being indexed, so this may be incomplete."))
        return state

    def stop(self) -> None:
        self._stopped = True
        self._wanted.set()
        if self._scanner:
            self._scanner.join()

    def _scan_when_wanted(self) -> None:
        self._wanted.wait(_HANDSHAKE_SECONDS)
        while not self._stopped:
            self._wanted.clear()
            began = time.monotonic()
            with translating(self._catalogue):
                state = self._scan()
            with self._finished:
                self._trouble = state if state.note and state.state != "building" else None
                self._current_at = began
                self._finished.notify_all()
            if not self._stopped:
                self._wanted.wait()

    def _scan(self) -> IndexState:
        try:
            return catch_up(self._home, None, self._end_if_stopped)
        except Exception as error:  # such as a killed worker; this thread must outlive it, and answers must say so
            return IndexState("failed", tr("New logs could not be indexed ({error}).", error=repr(error)))

    def _end_if_stopped(self, task: str, done: int, total: int) -> None:
        if self._stopped:
            raise Stopped


def catch_up(
    home: Home,
    wait_seconds: float | None,
    progress: Progress = silent,
    *,
    skip_backlog: bool = False,
    scan: Scan = find_changes,
) -> IndexState:
    """Sync before a read. What is stored can still be read when syncing fails, as on a full disk."""
    try:
        return sync(home=home, wait_seconds=wait_seconds, progress=progress, skip_backlog=skip_backlog, scan=scan).index
    except EXPECTED_ERRORS as error:
        return IndexState("failed", tr("New logs could not be indexed. {cause}", cause=explain(error).text))
