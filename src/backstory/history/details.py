"""One session with all that is joined to it."""

from msgspec import Struct

from backstory.core.home import Home
from backstory.history.annotations import children, forks, parent_of, related_to
from backstory.history.quality import QUALITY_VERSION
from backstory.history.sessions import Session, find_session


class Details(Struct):
    session: Session
    parent: Session | None
    children: list[Session]
    forks: list[Session]
    related: list[Session]
    quality_version: int = QUALITY_VERSION


def session_details(home: Home, session_id: str) -> Details:
    session = find_session(home, session_id)
    parent, below = (
        parent_of(home, session) if session.parent else None,
        children(home, session) if session.children else [],
    )
    return Details(session, parent, below, forks(home, session), related_to(home, session))
