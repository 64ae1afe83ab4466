"""The decisions of a project that still stand."""

from backstory.core.home import Home
from backstory.history.decisions.records import Decision
from backstory.history.decisions.store import decisions_of
from backstory.history.filters import SessionFilter
from backstory.history.sessions import list_sessions


def standing_decisions(home: Home, filters: SessionFilter) -> list[Decision]:
    """The decisions of these sessions, newest first."""
    sessions = list_sessions(home, filters, limit=0).sessions
    return [decision for session in sessions for decision in reversed(decisions_of(home, session))]
