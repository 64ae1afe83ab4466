"""One JSON request to a server that the user named. The caller sets the deadline."""

from typing import Any

from backstory.agents.base.values import Json, decode
from backstory.core.errors import BackstoryError
from backstory.core.http import REQUEST_ERRORS, describe_failure, request_json


def send(method: str, url: str, body: Json | None = None, authorization: str = "") -> Any:
    try:
        return decode(request_json(method, url, body, {"Authorization": authorization} if authorization else {}))
    except REQUEST_ERRORS as error:
        raise BackstoryError("server_failed", describe_failure(url, error)) from None
