"""What tools need to know about the call that they are answering."""

import os
import threading
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backstory.history.freshness import Refresher

CALLER: ContextVar[str] = ContextVar("caller", default="")

_HANDSHAKE_SECONDS = 0.25
_starting = threading.Lock()
_refresher: "Refresher | None" = None


def start_refreshing() -> None:
    """Start catching up just after the handshake, which some agents allow only a second."""
    timer = threading.Timer(_HANDSHAKE_SECONDS, _running_refresher)
    timer.daemon = True
    timer.start()


def _running_refresher() -> "Refresher":
    global _refresher
    with _starting:
        if _refresher is None:
            from backstory.history.freshness import Refresher

            _refresher = Refresher()
        return _refresher


def caught_up(*, exactly: bool = False) -> str:
    """Call before reading history. Returns a line to put in front of the answer, if it may be incomplete."""
    note = _running_refresher().current(exactly=exactly).note
    return note and f"Note: {note}\n"


def own_sessions() -> tuple[str, ...]:
    """The caller's session, where its agent says which that is."""
    from backstory.agents.callers import sessions_in_environment

    return (CALLER.get(),) if CALLER.get() else sessions_in_environment()


def folder_of(given: str) -> str:
    """By default the one that the server was started in."""
    return os.path.expanduser(given) or "."


def served_folder(given: str) -> str:
    """As `folder_of`, once its code index can answer."""
    from backstory.code.serving import serve_repository

    serve_repository(folder := folder_of(given))
    return folder
