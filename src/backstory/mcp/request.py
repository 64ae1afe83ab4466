"""What tools need to know about the call that they are answering."""

import os
from contextvars import ContextVar

from backstory import Backstory
from backstory.core.home import current_home

CALLER: ContextVar[str] = ContextVar("caller", default="")
API: ContextVar[Backstory] = ContextVar("api")


def api() -> Backstory:
    """This call's Backstory. The server puts its warnings in front of the answer."""
    return API.get()


def caught_up(*, exactly: bool = False) -> str:
    api()._catch_up(exactly=exactly)
    return ""


def own_sessions() -> tuple[str, ...]:
    """The caller's session, where its agent says which that is."""
    from backstory.agents.registry import sessions_in_environment

    return (CALLER.get(),) if CALLER.get() else sessions_in_environment()


def folder_of(given: str) -> str:
    """By default the one that the server was started in."""
    return os.path.expanduser(given) or "."


def served_folder(given: str) -> str:
    """As `folder_of`, once its code index can answer."""
    from backstory.code.serving import serve_repository

    serve_repository(current_home(), folder := folder_of(given))
    return folder
