"""Where things are in the app. Ids and paths come from logs, and may hold anything."""

from secrets import token_hex
from typing import Protocol
from urllib.parse import quote, urlencode

# Every address starts with this secret, which is new for each run. A browser sends a cookie to every port of a host,
# but only below the cookie's path, and no other server on this machine knows that path.
PREFIX = f"/{token_hex(10)}"
ANY_PREFIX = "/[0-9a-f]{20}"  # of this run or an earlier one, as a pattern for both Python and JavaScript


class _InHistory(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def source(self) -> str: ...


def address(path: str, /, **arguments: object) -> str:
    """Empty arguments are left out, and a tuple repeats its name."""
    query = urlencode({name: given for name, given in arguments.items() if given}, doseq=True, safe="/:")
    return f"{PREFIX}{path}?{query}" if query else PREFIX + path


def reference(session: _InHistory) -> str:
    """Two agents may use one id."""
    return f"{session.source}:{session.id}"


def session_address(session: _InHistory | str, **arguments: object) -> str:
    name = session if isinstance(session, str) else reference(session)
    return address(f"/sessions/{quote(name, safe=':')}", **arguments)


def story_address(project: str) -> str:
    return address("/projects/story", project=project)


def card_address(card_id: str, **arguments: object) -> str:
    return address(f"/cards/{quote(card_id, safe='')}", **arguments)


def symbol_address(project: str, path: str, name: str = "", line: int = 0, **arguments: object) -> str:
    """Without a name, the whole file. `line` tells overloads apart, and finds what has no name of its own."""
    return address("/code/symbol", project=project, target=f"{path}:{name}" if name else path, line=line, **arguments)
