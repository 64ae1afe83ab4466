"""The locks that make syncing take turns, and the threads in which transfers run side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from backstory.core.database import Database, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.history.store import history_lock

T = TypeVar("T")
R = TypeVar("R")

LOCK_SECONDS = 600
_TRANSFERS_AT_ONCE = 8


@contextmanager
def one_at_a_time(home: Home) -> Iterator[None]:
    """Pushes, pulls and offloads of one machine take turns."""
    with exclusive(home.data / "remote.lock", LOCK_SECONDS) as won:
        if not won:
            raise BackstoryError("busy", "Another push, pull or offload is still running.", "Try again later.")
        yield


@contextmanager
def writing_history(home: Home, db: Database) -> Iterator[None]:
    """A transaction under the archive's lock. Never use the network inside."""
    with history_lock(home, LOCK_SECONDS), transaction(db):
        yield


def side_by_side(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map in threads, with the results in order. Only a few items are taken ahead, so memory stays flat."""
    running: deque[Future[R]] = deque()
    with ThreadPoolExecutor(_TRANSFERS_AT_ONCE) as pool:
        try:
            for item in items:
                running.append(pool.submit(function, item))
                if len(running) > 2 * _TRANSFERS_AT_ONCE:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
