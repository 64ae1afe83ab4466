import pytest

from backstory.core.home import current_home
from backstory.history.transcripts import ALL_ROLES, read_session


@pytest.fixture
def sessions(cli):
    """Catch up with the logs, and give the sessions by id."""
    return lambda: {session["id"]: session for session in cli.json("sessions", "--all", "--limit", 0)["sessions"]}


@pytest.fixture
def said(sessions):
    """Catch up with the logs, and give a session's messages as pairs of role and text."""

    def said(session_id):
        sessions()
        return [
            (message.role, message.text)
            for message in read_session(current_home(), session_id, roles=ALL_ROLES).messages
        ]

    return said
