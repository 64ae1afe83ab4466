"""The one embedder of cards, history and code: the local model, or an OpenAI-compatible endpoint.

Importing this package is cheap. numpy comes with `vectors` and with the first loaded embedder.

    embedder = load_embedder(home)  # None until `embed` or `setup` has called `install_embedder`
    vectors = embedder.embed(texts)  # then see `vectors.VectorTable`
"""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from backstory.core.embedding import model_files
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.settings import Section

if TYPE_CHECKING:
    from backstory.core.embedding.vectors import Vectors

Mode = Literal["auto", "keyword", "semantic", "hybrid"]
MODES: tuple[Mode, ...] = ("auto", "keyword", "semantic", "hybrid")

NO_MODEL = "Searched by keyword only. Run `backstory embed` to search by meaning too."


class EmbeddingSettings(Section, frozen=True):
    section = "embedding"
    folder: str = ""  # a copy of the local model's files, used in place of a download
    url: str = ""  # an OpenAI-compatible endpoint, such as http://localhost:11434/v1, used in place of the local model
    model: str = ""  # the endpoint's model; any key goes in BACKSTORY_EMBEDDING_API_KEY, and needs https or localhost
    background: bool = True  # whether servers fill in missing vectors by themselves


class Embedder(Protocol):
    name: str  # recorded with each vector
    related_cosine: float  # a query and a text below this are probably unrelated
    is_calibrated: bool  # whether that figure was measured for this model

    def embed(self, texts: Sequence[str], *, threads: int = 0, is_query: bool = False) -> "Vectors":
        """A unit vector for each text, of which the first 512 tokens count. No `threads` means one for each core."""


class _LocalModels:
    """The local model, once a home has loaded it, by the folder of its files."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._loading = threading.Lock()
        self.loaded: dict[Path, Embedder] = {}

    def load(self, source: Path) -> Embedder:
        from backstory.core.embedding.local import LocalModel

        with self._loading:
            if source not in self.loaded:
                self.loaded[source] = LocalModel(source, model_files.graph_path(self._home))
            return self.loaded[source]


def model_name(home: Home) -> str | None:
    """The name that new vectors would carry, or None when there is no model. Loads nothing."""
    settings = home.settings.load(EmbeddingSettings)
    if not settings.url:
        return model_files.NAME if model_files.source_folder(home) else None
    if not settings.model:
        raise BackstoryError("bad_settings", "[embedding] has a `url` but no `model`.", "Name the endpoint's model.")
    return settings.model


def is_warm(home: Home) -> bool:
    """Whether `load_embedder` would return an embedder at once."""
    return bool(home.shared(_LocalModels).loaded) and model_name(home) == model_files.NAME


def load_embedder(home: Home) -> Embedder | None:
    """The configured embedder, or None if there is none. The local model is loaded once, and never downloaded here."""
    url = home.settings.load(EmbeddingSettings).url
    if url and (name := model_name(home)):
        from backstory.core.embedding.endpoint import Endpoint

        return Endpoint(url, name)
    source = model_files.source_folder(home)
    return home.shared(_LocalModels).load(source) if source else None


def require_embedder(home: Home) -> Embedder:
    """The configured embedder. If there is none, that is a `no_model` error."""
    embedder = load_embedder(home)
    if embedder is None:
        raise BackstoryError("no_model", "Searching by meaning needs the embedding model.", "Run `backstory embed`.")
    return embedder


def install_embedder(home: Home) -> Embedder:
    """The configured embedder, after downloading the model if need be. Only `embed` and `setup` call this."""
    settings = home.settings.load(EmbeddingSettings)
    if not settings.url:
        model_files.install(home, Path(settings.folder).expanduser().absolute() if settings.folder else None)
    return require_embedder(home)
