"""Worker processes that never outlive their parent."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

_GIVING_WAY = 3  # to the parent, which stores every result and so sets the pace
_starting = threading.Lock()


class _Worker(SpawnProcess):
    """A process that does not run its parent's main script again, so a script that uses the API needs no guard."""

    def start(self) -> None:
        with _starting:
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main


class _Workers(SpawnContext):
    Process = _Worker


@contextmanager
def worker_pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    # Spawning behaves alike everywhere, and a forked child must not inherit open SQLite connections.
    pool = ProcessPoolExecutor(workers, _Workers(), _follow_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(100_000)  # workers make records by the million, and almost no cycles
    if sys.platform != "win32":
        os.nice(_GIVING_WAY)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=leave_with_parent, daemon=True).start()
