"""What tools need to know about the call that they are answering."""

from contextvars import ContextVar

from backstory import Backstory

CALLER: ContextVar[str] = ContextVar("caller", default="")
API: ContextVar[Backstory] = ContextVar("api")


def api() -> Backstory:
    """This call's Backstory. The server puts its warnings in front of the answer."""
    return API.get()


def own_sessions() -> tuple[str, ...]:
    """The caller's session, where its agent says which that is."""
    return (CALLER.get(),) if CALLER.get() else api().own_sessions()
