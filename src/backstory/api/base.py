"""What every group of the API's methods works with: a home, someone to report to, and the freshness policy."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

if TYPE_CHECKING:
    from backstory.history.filters import Filters, SessionFilter, Whose
    from backstory.history.freshness import Freshness
    from backstory.history.sessions import Session
    from backstory.history.sync import IndexState

Group = TypeVar("Group", bound="Methods")


def _to_stderr(warning: str) -> None:
    print(warning, file=sys.stderr)


class Methods:
    def __init__(
        self,
        home: Home | str | os.PathLike[str] | None = None,
        *,
        progress: Progress = silent,
        warn: Callable[[str], None] = _to_stderr,
        on_index: Callable[[IndexState], None] | None = None,
    ) -> None:
        """Open the home in this folder, or else the user's own.

        Long work is reported to `progress`. `warn` is told when an answer may be incomplete, and `on_index` how
        complete the index was for each answer.
        """
        self.home = home if isinstance(home, Home) else Home(home)
        self._progress = progress
        self._warn = warn
        self._on_index = on_index

    def _group(self, kind: type[Group]) -> Group:
        return kind(self.home, progress=self._progress, warn=self._warn, on_index=self._on_index)

    @property
    def _freshness(self) -> Freshness:
        from backstory.history.freshness import Freshness

        return self.home.shared(Freshness)

    def _catch_up(self, *, exactly: bool = False, session_id: str | None = None) -> IndexState:
        """Index the logs that have changed. Every method that reads history starts with this.

        `exactly` is for work that will be stored, which must not miss even the last moment's lines. An answer about one
        session alone gives its id, and other logs then wait for the next answer.
        """
        if session_id:
            from backstory.history.ingest.narrow_scans import changes_for_session

            scan = partial(changes_for_session, session_id)
            state = self._freshness.current(self._progress, exactly=exactly, scan=scan)
        else:
            state = self._freshness.current(self._progress, exactly=exactly)
        if state.note:
            self._warn(state.note)
        if self._on_index:
            self._on_index(state)
        return state

    def _select(self, filters: Filters, *, whose: Whose = "own") -> SessionFilter:
        """The filter that a method's keyword arguments describe, once history has caught up."""
        from backstory.history.filters import SessionFilter

        self._catch_up()
        return SessionFilter.of(filters, whose=whose)

    def _warn_of_idle_globs(self) -> None:
        from backstory.history.exclusions import idle_globs
        from backstory.history.store import reader

        for sentence in idle_globs(self.home, reader(self.home)):
            self._warn(sentence)

    def _warn_of_variables(self, variables: list[str]) -> None:
        """Say that these settings will not reach a process that the system or an agent starts."""
        if variables:
            self._warn(
                tr(
                    "Backstory will be started without {variables}. To keep those settings, put them in {path}.",
                    variables=", ".join(variables),
                    path=self.home.settings.path,
                )
            )

    def _find(self, session_id: str, *, include_hidden: bool = True) -> Session:
        """The session with this id, once history has caught up."""
        from backstory.history.sessions import find_session, visible_session

        self._catch_up(session_id=session_id)
        return find_session(self.home, session_id) if include_hidden else visible_session(self.home, session_id)

    def _open(self, session_id: str, *, include_hidden: bool = True) -> Session:
        """The session with this id, with its messages ready to be read."""
        return self._restored(self._find(session_id, include_hidden=include_hidden))

    def _restored(self, session: Session) -> Session:
        """The session with its text on this machine. Call it before reading one that was asked for by name."""
        if not session.offloaded:
            return session
        from backstory.remote.restore import restored

        return restored(self.home, session)
