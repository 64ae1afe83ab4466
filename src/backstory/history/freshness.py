"""Keeping a server's answers current without making them wait for indexing."""

import threading
import time

from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.progress import Progress, silent
from backstory.history.sync import IndexState, index_state, sync

REFRESH_AFTER_SECONDS = 1.0  # an answer this soon after a scan starts the next one, but does not wait for it
STALE_AFTER_SECONDS = 2.0
PATIENCE_SECONDS = 1.5
_IN_USE_SECONDS = 30  # after an answer; the next is then likely, and should not have to wait for a scan
_REST_SECONDS = 1.5
_IN_USE_SHARE = 1 / 25  # of a core, at most, for those scans


class Refresher:
    """Catches up on a thread of its own while the server is in use. An idle server does nothing."""

    def __init__(self) -> None:
        self._wanted, self._finished = threading.Event(), threading.Condition()
        self._current_at = float("-inf")  # when the last finished scan began
        self._asked_at = float("-inf")
        self._trouble: IndexState | None = None
        self._wanted.set()
        threading.Thread(target=self._serve, name="refresher", daemon=True).start()

    def current(self, *, exactly: bool = False) -> IndexState:
        """Call before each read. A first index is not waited out: the state says so.

        `exactly` is for work that will be stored, which must not miss even the last moment's lines.
        """
        asked = self._asked_at = time.monotonic()
        if exactly or asked - self._current_at > REFRESH_AFTER_SECONDS:
            self._wanted.set()

        def is_fresh() -> bool:
            return asked - self._current_at <= (0 if exactly else STALE_AFTER_SECONDS)

        patience = 0 if is_fresh() or index_state().state == "building" else PATIENCE_SECONDS
        with self._finished:
            fresh = self._finished.wait_for(is_fresh, patience)
        state = self._trouble or index_state()
        if state.state == "ready" and not fresh:
            return IndexState("building", "The newest logs are still being indexed, so this may be incomplete.")
        return state

    def _serve(self) -> None:
        rest: float | None = None
        while True:
            self._wanted.wait(rest)
            self._wanted.clear()
            began, spent = time.monotonic(), time.thread_time()
            try:
                state = catch_up(wait_seconds=None)
            except Exception as error:  # such as a killed worker; this thread must outlive it, and answers must say so
                state = IndexState("failed", f"New logs could not be indexed ({error!r}).")
            with self._finished:
                self._trouble, self._current_at = state if state.state == "failed" else None, began
                self._finished.notify_all()
            is_cheap = time.thread_time() - spent < _IN_USE_SHARE * _REST_SECONDS
            rest = _REST_SECONDS if is_cheap and began - self._asked_at < _IN_USE_SECONDS else None


def catch_up(wait_seconds: float | None, progress: Progress = silent, *, quick: bool = False) -> IndexState:
    """Sync before a read. What is stored can still be read when syncing fails, as on a full disk."""
    try:
        return sync(wait_seconds=wait_seconds, progress=progress, quick=quick).index
    except EXPECTED_ERRORS as error:
        return IndexState("failed", f"New logs could not be indexed. {explain(error)}")
