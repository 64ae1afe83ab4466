"""The tool that has a model summarise a session."""

from backstory.core.text import QUOTED_HISTORY
from backstory.mcp.request import api
from backstory.mcp.tool import tool


@tool("writes", remote=True)
def generate_summary(sessionId: str, title: bool = False) -> str:
    """Have a model summarise a past session, and store the summary; with title, give it a new title too.
    It spends the user's quota and may take a minute. A stored summary is returned if the session has not grown."""
    written = api().summarise(sessionId, title=title, for_agent=True)
    return f"{QUOTED_HISTORY}\n[{written.id}] {written.title or 'Summary'}\n{written.summary}"
