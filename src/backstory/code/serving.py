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
from backstory.core.home import Home, current_home
from backstory.core.progress import Stopped

# Agents give up on a tool after a minute or so.
FIRST_BUILD_SECONDS = 30
_SECONDS_BETWEEN_ROUNDS = 5


class _Upkeep:
    """One round of background work on one repository."""

    def __init__(self, root: Path) -> None:
        self.root, self.began = root, time.monotonic()
        self.indexed, self.counts = threading.Event(), (0, 0)
        self._rested = self.began
        self.thread = threading.Thread(target=self._run, name="code-upkeep", daemon=True)
        self.thread.start()

    def _run(self) -> None:
        try:
            with suppress(Stopped):
                repo = repository(current_home(), self.root)
                with suppress(*EXPECTED_ERRORS):  # the question that follows meets the same error, and reports it
                    repo.refresh(self._note)
                    self.indexed.set()
                model = (
                    model_name(current_home())
                    if self.indexed.is_set() and current_home().settings.load(EmbeddingSettings).background
                    else None
                )
                if model and files_without_vectors(repo, model):
                    self._rested = time.monotonic()
                    embed_repository(current_home(), self.root, self._rest, threads=1, wait=False)
        except EXPECTED_ERRORS as error:
            print(f"Embedding {self.root} in the background failed. {explain(error)}", file=sys.stderr)
        finally:
            self.indexed.set()

    def _note(self, task: str, done: int, total: int) -> None:
        self.counts = done, total
        if _ending.is_set():
            raise Stopped

    def _rest(self, task: str, done: int, total: int) -> None:
        """As long as the work took, which leaves half of the core to others."""
        if _ending.wait(min(time.monotonic() - self._rested, 2)):
            raise Stopped
        self._rested = time.monotonic()


_rounds: WeakKeyDictionary[Repository, _Upkeep] = WeakKeyDictionary()
_starting, _ending = threading.Lock(), threading.Event()


def serve_repository(home: Home, folder: str | Path, wait_seconds: float = FIRST_BUILD_SECONDS) -> None:
    """Call before each question. An index that is still being built after the wait is an `index_building` error."""
    repo = repository(home, folder)
    repo.follows_edits = True
    with _starting:
        upkeep = _rounds.get(repo)
        is_due = upkeep and not upkeep.thread.is_alive() and time.monotonic() > upkeep.began + _SECONDS_BETWEEN_ROUNDS
        if upkeep is None or is_due:
            upkeep = _rounds[repo] = _Upkeep(repo.root)
    if not upkeep.indexed.wait(wait_seconds):
        done, total = upkeep.counts
        message = f"{repo.root} is being indexed{f' ({done:,} of {total:,} files)' if total else ''}."
        raise BackstoryError("index_building", message, "Use grep for now, and ask again shortly.")


@atexit.register
def _end() -> None:
    _ending.set()
    for upkeep in list(_rounds.values()):
        upkeep.thread.join(3)  # Python aborts if it shuts down while a thread is inside the model
