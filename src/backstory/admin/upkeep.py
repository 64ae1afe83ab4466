"""Giving cards, history and code their vectors, and what a server does behind its answers."""

import atexit
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from backstory.admin.backups import back_up_daily
from backstory.cards.vectors import card_coverage, embed_cards, forget_card_vectors
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.embedding import EmbeddingSettings, install_embedder, load_embedder, model_name
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive, is_held
from backstory.core.progress import Progress, Stopped, silent
from backstory.core.translation import Translatable, tr, tr_later
from backstory.history.filters import SessionFilter
from backstory.history.sessions import list_sessions
from backstory.history.sync import sync
from backstory.history.vectors import embed_history, forget_history_vectors, history_coverage

_FIRST_ROUND_SECONDS, _ROUND_SECONDS = 3, 60
_EXIT_SECONDS = 3  # exit waits this long, since Python aborts if it shuts down while a thread is inside the model


class Embedded(Struct):
    model: str
    cards: int
    passages: int  # of history
    code: int | None  # files; None if the code index does not take the folder


class VectorCoverage(Struct):
    model: str | None
    cards: int
    cards_embedded: int
    sessions: int
    sessions_embedded: int

    @property
    def is_complete(self) -> bool:
        return (self.cards, self.sessions) == (self.cards_embedded, self.sessions_embedded)

    def summary(self) -> Translatable:
        if not self.model:
            return tr_later("no model yet, so search is by keyword; `backstory embed` downloads it")
        covered = tr_later(
            "{cards_embedded:,} of {cards}, {sessions_embedded:,} of {sessions} ({model})",
            cards_embedded=self.cards_embedded,
            cards=tr_later("{n} card", "{n} cards", n=self.cards),
            sessions_embedded=self.sessions_embedded,
            sessions=tr_later("{n} session", "{n} sessions", n=self.sessions),
            model=self.model,
        )
        return covered if self.is_complete else tr_later("{covered}; `backstory embed` does the rest", covered=covered)

    def __str__(self) -> str:
        return str(self.summary())


def vector_coverage(home: Home) -> VectorCoverage:
    history = history_coverage(home)
    return VectorCoverage(model_name(home), *card_coverage(home), history.sessions, history.embedded)


def embed_everything(home: Home, folder: Path, *, rebuild: bool = False, progress: Progress = silent) -> Embedded:
    """Download the model if need be, and return when cards, history and this folder's code all have vectors.

    The folder's project comes before the others, so that it can be searched by meaning early.
    """
    embedder = install_embedder(home)
    while True:
        with exclusive(_foreground_lock(home), wait_seconds=1) as won:
            if won:
                if rebuild:
                    _forget_vectors(home)
                cards = embed_cards(home, embedder, progress)
                sync(home=home, progress=progress)
                passages = embed_history(home, embedder, progress, folder=str(folder))
                code = _embed_code(home, folder, progress)
                passages += embed_history(home, embedder, progress)
                return Embedded(embedder.name, cards, passages, code)
        progress(tr("Waiting for another `backstory embed`"), 0, 1)


def _forget_vectors(home: Home) -> None:
    from backstory.code.vectors import forget_code_vectors

    forget_card_vectors(home)
    forget_history_vectors(home)
    forget_code_vectors(home)


def _embed_code(home: Home, folder: Path, progress: Progress) -> int | None:
    from backstory.code.vectors import embed_repository

    try:
        return embed_repository(home, folder, progress)
    except BackstoryError as error:
        if error.code not in ("not_a_project", "too_many_files", "bad_ignore_file"):
            raise
    return None


def embed_gently(home: Home, stop: threading.Event) -> None:
    """Embed what cards and history lack, on half of one core. One process does it, and `embed` comes first."""
    began = time.monotonic()

    def rest(task: str, done: int, total: int) -> None:
        nonlocal began
        if stop.wait(min(time.monotonic() - began, 5)) or is_held(_foreground_lock(home)):
            raise Stopped
        began = time.monotonic()

    if not home.settings.load(EmbeddingSettings).background or not model_name(home):
        return
    with exclusive(home.data / "embed-background.lock") as won, suppress(Stopped):
        if won and not vector_coverage(home).is_complete and (embedder := load_embedder(home)):
            embed_cards(home, embedder, rest, threads=1)
            embed_history(home, embedder, rest, folder=_project_in_use(home), threads=1)
            embed_history(home, embedder, rest, threads=1)


def _project_in_use(home: Home) -> str | None:
    """The folder of the latest session. A server's own folder says little: a daemon has none."""
    latest = list_sessions(home, SessionFilter(machine="here"), limit=1).sessions
    return latest[0].cwd if latest else None


def _foreground_lock(home: Home) -> Path:
    return home.data / "embed.lock"


class Upkeep:
    """A server's thread that backs up, reads ahead and embeds, until its home is closed or the process ends."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="upkeep", daemon=True)
        self._starting = threading.Lock()

    def start(self) -> None:
        """Start the thread, unless it has been started."""
        with self._starting:
            if self._thread.ident is None:
                self._thread.start()
                atexit.register(self._end, _EXIT_SECONDS)

    def stop(self) -> None:
        """End the thread, which must be gone before the connections that it uses are closed."""
        atexit.unregister(self._end)
        self._end(None)

    def _end(self, wait_seconds: float | None) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(wait_seconds)

    def _keep_up(self) -> None:
        from backstory.history.decisions.store import read_ahead  # compiles many patterns, which `status` does not need

        pause, reported = _FIRST_ROUND_SECONDS, ""
        while not self._stop.wait(pause):
            pause = _ROUND_SECONDS
            problem = back_up_daily(self._home)
            with suppress(*EXPECTED_ERRORS):  # a briefing meets the same error, and reports it
                read_ahead(self._home, self._stop)
            try:
                embed_gently(self._home, self._stop)
            except EXPECTED_ERRORS as error:
                problem = f"Embedding in the background failed. {explain(error)}"
            if problem and problem != reported:
                print(problem, file=sys.stderr)
            reported = problem
