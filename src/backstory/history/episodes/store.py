"""A session's episodes: worked out when first asked for, and kept until the session changes."""

from backstory.core.database import snapshot
from backstory.core.home import Home
from backstory.history.chunks import session_entries
from backstory.history.episodes.cut import cut_episodes
from backstory.history.episodes.records import Episode
from backstory.history.sessions import Session
from backstory.history.store import reader


def episodes_of(home: Home, session: Session) -> list[Episode]:
    """The session's pieces of work, in order."""
    db = reader(home)
    with snapshot(db):
        return cut_episodes(session_entries(db, session.key, "talk", first=session.inherited + 1))
