"""Waking the index when a log changes."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backstory.core.home import Home
from backstory.core.watching import FileEvents, start_watching
from backstory.history.ingest.scan import agent_roots, this_machine
from backstory.history.lookups import known_logs, known_logs_stamp
from backstory.history.store import reader

_STEP_MILLISECONDS = 200
_LEAST_REST_SECONDS = 0.5  # between scans, while an agent keeps writing
_IDLE_SHARE = 1 / 1000  # of a core, for the scans that find what no event announced: a new agent, a network drive
_SOONEST_SECONDS = 1.5


class Places(NamedTuple):
    trees: frozenset[str] = frozenset()  # folders of logs, with all below them
    folders: frozenset[str] = frozenset()  # folders that hold logs among other things, without what is below


class LogWatcher:
    def __init__(self, home: Home, stop: threading.Event) -> None:
        self._home = home
        self._stop, self._changed, self._retired = stop, threading.Event(), threading.Event()
        self._places = Places()
        self._logs: object = None
        self._threads: list[threading.Thread] = []

    def follow(self) -> bool:
        """Watch wherever logs are now known to be. True if that is somewhere new, so a change may have been missed."""
        logs = known_logs_stamp(self._home)
        if logs == self._logs or (places := _places(self._home)) == self._places:
            self._logs = logs
            return False
        self.close()
        self._places, self._logs, self._retired = places, logs, threading.Event()
        for paths, recursive in ((places.trees, True), (places.folders, False)):
            if events := start_watching(filter(os.path.isdir, paths), recursive=recursive, skip_forbidden=True):
                self._threads.append(threading.Thread(target=self._listen, args=(events, self._retired), daemon=True))
                self._threads[-1].start()
        return True

    def wait(self, scan_seconds: float, at_most: float) -> None:
        """Wait until the next scan is due. `scan_seconds` is the processor time of one that finds nothing."""
        deadline = time.monotonic() + min(max(scan_seconds / _IDLE_SHARE, _SOONEST_SECONDS), at_most)
        if not self._stop.wait(_LEAST_REST_SECONDS):
            self._changed.wait(deadline - time.monotonic())
            self._changed.clear()

    def wake(self) -> None:
        self._changed.set()

    def close(self) -> None:
        self._retired.set()
        while self._threads:
            self._threads.pop().join()

    def _listen(self, events: FileEvents, retired: threading.Event) -> None:
        with events, suppress(OSError, RuntimeError):
            while isinstance(changes := events.watch(_STEP_MILLISECONDS, _STEP_MILLISECONDS, 0, retired), set):
                if not all(path.endswith("-shm") for _, path in changes):  # our own reading of a database touches that
                    self._changed.set()


def _places(home: Home) -> Places:
    """The folders to watch.

    An agent's folder also holds caches and plugins, and a project holds anything, so neither is watched whole.
    """
    db, trees, folders = reader(home), set(), set()
    user_folder = str(Path.home())
    roots = {agent.name: set(found) - {user_folder} for agent, found in agent_roots(home, db, this_machine(db)).items()}
    for agent, path in known_logs(home):
        root = next((root for root in roots.get(agent, ()) if path.startswith(root + os.sep)), None)
        top, is_below, _ = path[len(root) + 1 :].partition(os.sep) if root else ("", "", "")
        if root and is_below:
            trees.add(os.path.join(root, top))
        folders.add(root or os.path.dirname(path))
    return Places(frozenset(trees), frozenset(folders))
