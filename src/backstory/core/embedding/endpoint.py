"""An OpenAI-compatible embeddings endpoint, such as Ollama's."""

import os
import time
from collections.abc import Sequence
from http.client import HTTPException
from urllib.error import HTTPError

import msgspec

from backstory.core.embedding.vectors import Vectors, normalised
from backstory.core.errors import BackstoryError
from backstory.core.http import request_json
from backstory.core.redaction import redact
from backstory.core.text import one_line, well_formed

_TEXTS_A_REQUEST = 10  # the lowest limit among the common providers (DashScope's)
_MAX_CHARS = 2000
_CHARS_THAT_FIT = 120  # in any model, so that a refusal of these has another cause
_QUERY_SECONDS, _BATCH_SECONDS = 10, 120
_RETRY_PAUSES = (1, 4)


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Embedding]


class Endpoint:
    related_cosine = 0.4  # not calibrated: each model has its own scale, and this marks few hits as weak on any

    def __init__(self, url: str, name: str) -> None:
        self.name = name
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"

    def embed(self, texts: Sequence[str], *, threads: int = 0) -> Vectors:
        masked = [well_formed(redact(text)[:_MAX_CHARS]).strip() or "-" for text in texts]
        vectors: list[list[float]] = []
        try:
            for start in range(0, len(masked), _TEXTS_A_REQUEST):
                vectors += self._vectors(masked[start : start + _TEXTS_A_REQUEST])
            return normalised(vectors)
        except (OSError, HTTPException, ValueError, msgspec.DecodeError) as error:
            detail = error.read(2000).decode(errors="replace") if isinstance(error, HTTPError) else ""
            cause = one_line(redact(f"{error} {detail}"), 300)
            remedy = "Check `url` and `model` in [embedding], and BACKSTORY_EMBEDDING_API_KEY."
            message = f"The embedding endpoint {redact(self._url)} failed: {cause}."
            raise BackstoryError("embedding_endpoint", message, remedy) from None

    def _vectors(self, texts: list[str]) -> list[list[float]]:
        try:
            answer = self._send(texts, _RETRY_PAUSES)
        except HTTPError as error:
            # OpenAI, vLLM and some releases of Ollama refuse a text that is too long for the model, and do not cut it.
            if error.code not in (400, 413, 422) or max(map(len, texts)) <= _CHARS_THAT_FIT:
                raise
            smaller = texts if len(texts) > 1 else [texts[0][: len(texts[0]) // 2]]
            return [self._vectors([text])[0] for text in smaller]
        found = sorted(msgspec.json.decode(answer, type=_Answer).data, key=lambda item: item.index)
        if len(found) != len(texts) or not all(item.embedding for item in found):
            raise ValueError(f"it did not return a vector for each of {len(texts)} texts")
        return [item.embedding for item in found]

    def _send(self, texts: list[str], pauses: Sequence[float]) -> bytes:
        body = {"model": self.name, "input": texts, "encoding_format": "float"}
        key = os.environ.get("BACKSTORY_EMBEDDING_API_KEY", "").strip()
        seconds = _QUERY_SECONDS if len(texts) == 1 else _BATCH_SECONDS
        try:
            return request_json("POST", self._url, body, f"Bearer {key}" if key else "", seconds)
        except HTTPError as error:
            if not pauses or error.code not in (429, 500, 502, 503):
                raise
        time.sleep(pauses[0])
        return self._send(texts, pauses[1:])
