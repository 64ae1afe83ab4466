"""Requests to a server that the user named."""

from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import msgspec

from backstory.core.errors import BackstoryError

MAX_ANSWER_BYTES = 32 << 20

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def require_encryption(url: str, secret: str, *, instead: str = "an SSH tunnel to 127.0.0.1") -> None:
    """Refuse to send `secret`, such as "the key", unencrypted to any machine but this one."""
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in LOOPBACK:
        message = f"Over {parts.scheme}://, {secret} would travel unencrypted to {parts.hostname}, so nothing was sent."
        raise BackstoryError("unencrypted", message, f"Use an https:// address, or {instead}.")


def request_json(method: str, url: str, body: object, authorization: str, seconds: float | None = None) -> bytes:
    """Send JSON and return the answer, or raise what `urllib` raises. The key does not follow a redirection."""
    request = Request(url, None if body is None else msgspec.json.encode(body), method=method)
    request.add_header("Content-Type", "application/json")
    if authorization:
        require_encryption(url, "the key")
        request.add_unredirected_header("Authorization", authorization)
    # What is meant for a model on this machine must not leave it through a proxy.
    opener = build_opener(ProxyHandler({} if urlsplit(url).hostname in LOOPBACK else None))
    with opener.open(request, timeout=seconds) as response:
        return bytes(response.read(MAX_ANSWER_BYTES))
