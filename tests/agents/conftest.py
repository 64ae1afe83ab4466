import pytest
from msgspec import convert

from backstory.history.transcripts import Message


@pytest.fixture
def sessions(cli):
    """Catch up with the logs, and give the sessions by id."""
    return lambda: {session["id"]: session for session in cli.json("sessions", "--all", "--limit", 0)["sessions"]}


@pytest.fixture
def shown(cli):
    """Catch up with the logs, and give a session's messages in full: all of them, or those of one role."""

    def shown(session_id, role=None):
        options = ["--role", role] if role else ["--tools"]
        return convert(cli.json("show", session_id, "--full", *options)["messages"], list[Message])

    return shown


@pytest.fixture
def said(shown):
    """A session's messages as pairs of role and text."""
    return lambda session_id: [(message.role, message.text) for message in shown(session_id)]
