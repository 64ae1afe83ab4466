"""One request: its arguments, checked, and the means to answer it."""

import os
import time
from collections import deque
from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct, field
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse

from backstory import Backstory, Filters, IndexState
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.translation import Text
from backstory.web.addresses import address
from backstory.web.templating import environment

Word = TypeVar("Word", bound=str)
Work = tuple[str, int, int]  # as a `Progress` is told

_UNNOTICED_SECONDS = 1  # a progress bar for less would only make the page jump


class Served(Struct):
    time: datetime
    route: str
    milliseconds: float
    error: Text


class Shared(Struct):
    """What lasts as long as the server."""

    home: Home
    served: deque[Served] = field(default_factory=lambda: deque(maxlen=2000))
    working: dict[int, tuple[float, Work]] = {}  # of each request that is under way, when it began and its progress

    def slow_work(self) -> Work | None:
        """The progress of a request that has kept its reader waiting."""
        begun_by = time.perf_counter() - _UNNOTICED_SECONDS
        return next((work for began, work in self.working.copy().values() if began < begun_by), None)


class Visit:
    def __init__(self, request: Request, given: QueryParams) -> None:
        self.request, self.given = request, given
        self.path: str = request.scope["path"]  # without the prefix
        self.shared: Shared = request.app.state.shared
        self.index = IndexState("ready")
        self.began = time.perf_counter()
        self.warnings: list[str] = []
        self._index_notes: set[str] = set()
        self.api = Backstory(
            self.shared.home, progress=self.progress, warn=self.warnings.append, on_index=self._keep_index
        )

    def _keep_index(self, state: IndexState) -> None:
        """The page says if any of the answers on it may be incomplete."""
        if state.state != "ready":
            self.index = state
        self._index_notes.add(state.note)

    def notes(self) -> list[str]:
        """What the answers on this page have warned of, once each. The index's state has a place of its own."""
        return [warning for warning in dict.fromkeys(self.warnings) if warning not in self._index_notes]

    def progress(self, task: str, done: int, total: int) -> None:
        self.shared.working[id(self)] = self.began, (task, done, total)

    def text(self, name: str) -> str:
        return str(self.request.path_params.get(name) or self.given.get(name, "")).strip()

    def texts(self, name: str) -> tuple[str, ...]:
        return tuple(text.strip() for text in self.given.getlist(name) if text.strip())

    def flag(self, name: str) -> bool:
        return self.text(name) not in ("", "0")

    def number(self, name: str, default: int, least: int = 1) -> int:
        text = self.text(name) or str(default)
        if not (text.isdecimal() and len(text) < 10 and int(text) >= least):
            message = "{name} must be a whole number, at least {least}."
            raise BackstoryError("bad_argument", message, name=name, least=least)
        return int(text)

    def choice(self, name: str, choices: Sequence[Word]) -> Word:
        """The first is the default."""
        for choice in choices:
            if self.text(name).lower() in ("", choice):
                return choice
        listed = ", ".join(filter(None, choices))
        raise BackstoryError("bad_argument", "{name} must be one of: {choices}.", name=name, choices=listed)

    def full_path(self, name: str) -> str:
        """A page has no current folder to start from."""
        path = os.path.expanduser(self.text(name).strip('"'))  # Windows copies a path with its quotes
        if not os.path.isabs(path):
            raise BackstoryError("bad_argument", "Give a full path, or one that starts with ~.")
        return path

    def filters(self, since: str | None = None) -> Filters:
        """The filters that the address gives. `since` is the page's default, which `all` lifts."""
        since, only = self.text("since") or since, self.choice("only", ("", "favourites", "hidden", "all"))
        return Filters(
            projects=self.texts("project"),
            sources=self.texts("source"),
            models=self.texts("model"),
            tool=self.text("tool") or None,
            file=self.text("file") or None,
            since=None if since == "all" else since,
            until=self.text("until") or None,
            only="favourites" if only == "favourites" else "hidden" if only == "hidden" else None,
        )

    def link(self, path: str = "", /, **changes: object) -> str:
        """This address, or its arguments at another path, with some changed. It leads to the first page of a list."""
        kept = {name: self.texts(name) for name in self.given if name != "page"}
        return address(path or self.path, **(kept | changes))

    def render(self, template: str, /, **values: Any) -> HTMLResponse:
        return HTMLResponse(environment().get_template(template).render(values, visit=self))
