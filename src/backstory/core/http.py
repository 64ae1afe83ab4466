"""Requests to a server that the user named."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import msgspec

from backstory.core.errors import BackstoryError
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.core.translation import Text, tr, tr_later

MAX_ANSWER_BYTES = 32 << 20

LOOPBACK = ("localhost", "127.0.0.1", "::1")
# What a request or the decoding of its answer may raise.
REQUEST_ERRORS = (OSError, HTTPException, ValueError)

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504, 529)
_RETRY_PAUSES = (1, 2, 4)
_TUNNEL = tr_later("an SSH tunnel to 127.0.0.1")


def require_encryption(url: str, secret: Text, *, instead: Text = _TUNNEL) -> None:
    """Refuse to send `secret`, such as "the key", unencrypted to any machine but this one."""
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in LOOPBACK:
        message = tr_later(
            "Over {scheme}://, {secret} would travel unencrypted to {hostname}, so nothing was sent.",
            scheme=parts.scheme,
            secret=secret,
            hostname=parts.hostname,
        )
        raise BackstoryError("unencrypted", message, "Use an https:// address, or {instead}.", instead=instead)


def request_json(
    method: str, url: str, body: object, credentials: Mapping[str, str], seconds: float | None = None
) -> bytes:
    """Send JSON and return the answer, or raise what `urllib` raises. Credentials do not follow a redirection."""
    request = Request(url, None if body is None else msgspec.json.encode(body), method=method)
    request.add_header("Content-Type", "application/json")
    for header, secret in credentials.items():
        require_encryption(url, tr_later("the key"))
        request.add_unredirected_header(header, secret)
    # What is meant for a model on this machine must not leave it through a proxy.
    opener = build_opener(ProxyHandler({} if urlsplit(url).hostname in LOOPBACK else None))
    with opener.open(request, timeout=seconds) as response:
        return bytes(response.read(MAX_ANSWER_BYTES))


def describe_failure(url: str, error: Exception) -> str:
    """One masked line on a request that failed. The address is shown without its query, which may hold a key."""
    detail = ""
    if isinstance(error, HTTPError):
        with error:
            detail = error.read(4000).decode(errors="replace")
    cause = one_line(redact(f"{error} {detail}"), 300)
    return tr("{url} failed: {cause}", url=redact(url.partition("?")[0]), cause=cause)


class ModelServer:
    """An OpenAI-compatible server. Its address may already end in the route, and may have a query, as Azure's does."""

    def __init__(self, url: str, key_variable: str) -> None:
        self._parts = urlsplit(url.strip())
        self._key_variable = key_variable
        self.base_path = self._parts.path.rstrip("/").removesuffix("/embeddings").removesuffix("/chat/completions")

    def address(self, path: str) -> str:
        return self._parts._replace(path=path).geturl()

    def request(self, path: str, body: object = None, *, seconds: float | None = None, patience: float = 0) -> bytes:
        """Send a request, and again while the server is busy, pausing for at most `patience` seconds in all."""
        method = "GET" if body is None else "POST"
        pauses = list(_RETRY_PAUSES)
        while True:
            try:
                return request_json(method, self.address(path), body, self._credentials(), seconds)
            except HTTPError as error:
                if error.code not in _WORTH_RETRYING or not pauses:
                    raise
                pause = max(pauses.pop(0), _retry_after(error))
                if pause > patience:
                    raise
                error.close()
            time.sleep(pause)
            patience -= pause

    def _credentials(self) -> dict[str, str]:
        key = os.environ.get(self._key_variable, "").strip()
        if not key:
            return {}
        is_azure_key = "api-version=" in self._parts.query and key.count(".") != 2  # an Entra token is a JWT
        return {"api-key": key} if is_azure_key else {"Authorization": f"Bearer {key}"}


def _retry_after(error: HTTPError) -> float:
    """The seconds that a server asks us to wait, which it gives as a number or a date. 0 if it does not say."""
    given = error.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(given)
    with suppress(ValueError):
        return parsedate_to_datetime(given).timestamp() - time.time()
    return 0
