"""A session's decisions: worked out when first asked for, and kept until the session changes."""

from backstory.core.home import Home
from backstory.history.decisions.records import Decision
from backstory.history.episodes.store import episodes_of
from backstory.history.sessions import Session


def decisions_of(home: Home, session: Session) -> list[Decision]:
    """The decisions of a session that still stood at its end, in order."""
    return [
        Decision(
            id=f"{session.short_id}-{episode.undone.message}",
            kind="rejected",
            text=f"{episode.goal} The user: “{episode.undone.text}”",
            speaker="user",
            session=session.id,
            message=episode.undone.message,
            time=episode.ended,
        )
        for episode in episodes_of(home, session)
        if episode.undone
    ]
