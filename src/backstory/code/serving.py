"""For servers: building a repository's index, and filling in its vectors, behind the answers."""

import atexit
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from backstory.code.index.repository import Repository, repository
from backstory.code.vectors import embed_repository, files_without_vectors
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.embedding import EmbeddingSettings, model_name
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Stopped

# Agents give up on a tool after a minute or so.
FIRST_BUILD_SECONDS = 30
_SECONDS_BETWEEN_ROUNDS = 5
_MAX_REST_SECONDS = 2
_ENDING_SECONDS = 3


def serve_repository(home: Home, folder: str | Path, wait_seconds: float = FIRST_BUILD_SECONDS) -> None:
    """Keep a repository's index current in the background, and wait until it can answer.

    An index that is still being built after the wait is an `index_building` error.
    """
    repo = repository(home, folder)
    repo.follows_edits = True
    current = home.shared(_Rounds).current(repo)
    if not current.indexed.wait(wait_seconds):
        done, total = current.counts
        message = "{root} is being indexed ({done:,} of {total:,} files)." if total else "{root} is being indexed."
        remedy = "Use grep for now, and ask again shortly."
        raise BackstoryError("index_building", message, remedy, root=repo.root, done=done, total=total)


class _Round:
    """One round of background work on one repository: first its index, and then its vectors."""

    def __init__(self, home: Home, root: Path, ending: threading.Event) -> None:
        self._home, self._root, self._ending = home, root, ending
        self._began = self._rested = time.monotonic()
        self.indexed = threading.Event()
        self.counts = (0, 0)  # files read, and due
        self.thread = threading.Thread(target=self._run, name="code-upkeep", daemon=True)
        self.thread.start()

    @property
    def is_over(self) -> bool:
        """Whether it is time for another."""
        return not self.thread.is_alive() and time.monotonic() > self._began + _SECONDS_BETWEEN_ROUNDS

    def _run(self) -> None:
        try:
            with suppress(Stopped):
                if self._index():
                    self._embed()
        except EXPECTED_ERRORS as error:
            print(f"Embedding {self._root} in the background failed. {explain(error)}", file=sys.stderr)

    def _index(self) -> bool:
        try:
            repository(self._home, self._root).refresh(self._note)
        except EXPECTED_ERRORS:
            return False  # the question that follows meets the same error, and reports it
        finally:
            self.indexed.set()
        return True

    def _embed(self) -> None:
        model = model_name(self._home) if self._home.settings.load(EmbeddingSettings).background else None
        if model and not self._ending.is_set() and files_without_vectors(repository(self._home, self._root), model):
            self._rested = time.monotonic()
            embed_repository(self._home, self._root, self._rest, threads=1, wait=False)

    def _note(self, task: str, done: int, total: int) -> None:
        self.counts = done, total
        if self._ending.is_set():
            raise Stopped

    def _rest(self, task: str, done: int, total: int) -> None:
        """Pause for as long as the work took, which leaves half of the core to others."""
        if self._ending.wait(min(time.monotonic() - self._rested, _MAX_REST_SECONDS)):
            raise Stopped
        self._rested = time.monotonic()


class _Rounds:
    """The latest round of each of a home's open repositories."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._latest: WeakKeyDictionary[Repository, _Round] = WeakKeyDictionary()
        self._starting, self._ending = threading.Lock(), threading.Event()
        atexit.register(self.stop)  # Python aborts if it shuts down while a thread is inside the model

    def current(self, repo: Repository) -> _Round:
        """A repository's round, which is started now if the last one is over."""
        with self._starting:
            if repo not in self._latest or self._latest[repo].is_over:
                self._latest[repo] = _Round(self._home, repo.root, self._ending)
            return self._latest[repo]

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._ending.set()
        for each in list(self._latest.values()):
            each.thread.join(_ENDING_SECONDS)
