"""A query's vector, worked out at most once and only if a search asks for it."""

from typing import TYPE_CHECKING

from backstory.core.embedding import NO_MODEL, Embedder, Mode, load_embedder, require_embedder
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.translation import tr

if TYPE_CHECKING:
    from backstory.core.embedding.vectors import Vectors


class QueryVector:
    def __init__(self, home: Home, text: str, mode: Mode) -> None:
        self._home = home
        self.text, self.mode = text, mode
        self.notes: list[str] = []  # why `auto` fell back to keywords
        self._embedded: tuple[Embedder, Vectors] | None = None

    @property
    def used(self) -> Mode:
        """The mode that an answer should name."""
        if not self._embedded:
            return "keyword"
        return "semantic" if self.mode == "semantic" else "hybrid"

    def embedded(self) -> "tuple[Embedder, Vectors] | None":
        """The embedder and the query's vector; None means keywords alone.

        A mode that was asked for by name and is unavailable is an error.
        """
        if self._embedded or self.notes or self.mode == "keyword":
            return self._embedded
        try:
            embedder = load_embedder(self._home) if self.mode == "auto" else require_embedder(self._home)
            if embedder:
                self._embedded = embedder, embedder.embed([self.text], is_query=True)[0]
            else:
                self.notes.append(tr(NO_MODEL))
        except BackstoryError as error:
            if self.mode != "auto":
                raise
            self.notes.append(tr("Searched by keyword only. {error}", error=error))
        return self._embedded
