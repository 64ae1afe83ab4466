"""An OpenAI-compatible embeddings endpoint, such as Ollama's."""

from collections.abc import Sequence
from urllib.error import HTTPError

import msgspec

from backstory.core.embedding.vectors import Vectors, normalised
from backstory.core.errors import BackstoryError
from backstory.core.http import REQUEST_ERRORS, ModelServer, describe_failure
from backstory.core.redaction import redact
from backstory.core.text import well_formed
from backstory.core.translation import tr_later

_TEXTS_A_REQUEST = 10  # the lowest limit among the common providers (DashScope's)
_MAX_CHARS = 2000
_CHARS_THAT_FIT = 120  # in any model, so that a refusal of these has another cause
_QUERY_SECONDS, _BATCH_SECONDS = 10, 120  # for one request
_QUERY_PATIENCE, _BATCH_PATIENCE = 3, 180  # for a busy server; a search can go on by keyword


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Embedding]


class Endpoint:
    related_cosine = 0.4  # not calibrated: each model has its own scale, and this marks few hits as weak on any
    is_calibrated = False

    def __init__(self, url: str, name: str) -> None:
        self.name = name
        self._server = ModelServer(url, "BACKSTORY_EMBEDDING_API_KEY")
        self._path = f"{self._server.base_path}/embeddings"

    def embed(self, texts: Sequence[str], *, threads: int = 0, is_query: bool = False) -> Vectors:
        masked = [well_formed(redact(text)[:_MAX_CHARS]).strip() or "-" for text in texts]
        vectors: list[list[float]] = []
        try:
            for start in range(0, len(masked), _TEXTS_A_REQUEST):
                vectors += self._vectors(masked[start : start + _TEXTS_A_REQUEST], is_query)
            return normalised(vectors)
        except REQUEST_ERRORS as error:
            message = tr_later(
                "The embedding endpoint {failure}.", failure=describe_failure(self._server.address(self._path), error)
            )
            remedy = "Check `url` and `model` in [embedding], and BACKSTORY_EMBEDDING_API_KEY."
            raise BackstoryError("embedding_endpoint", message, remedy) from None

    def _vectors(self, texts: list[str], is_query: bool) -> list[list[float]]:
        try:
            answer = self._send(texts, is_query)
        except HTTPError as error:
            # OpenAI, vLLM and some releases of Ollama refuse a text that is too long for the model, and do not cut it.
            if error.code not in (400, 413, 422) or max(map(len, texts)) <= _CHARS_THAT_FIT:
                raise
            error.close()
            smaller = texts if len(texts) > 1 else [texts[0][: len(texts[0]) // 2]]
            return [self._vectors([text], is_query)[0] for text in smaller]
        found = sorted(msgspec.json.decode(answer, type=_Answer).data, key=lambda item: item.index)
        if len(found) != len(texts) or not all(item.embedding for item in found):
            raise ValueError(f"it did not return a vector for each of {len(texts)} texts")
        return [item.embedding for item in found]

    def _send(self, texts: list[str], is_query: bool) -> bytes:
        body = {"model": self.name, "input": texts, "encoding_format": "float"}
        if is_query:
            return self._server.request(self._path, body, seconds=_QUERY_SECONDS, patience=_QUERY_PATIENCE)
        return self._server.request(self._path, body, seconds=_BATCH_SECONDS, patience=_BATCH_PATIENCE)
