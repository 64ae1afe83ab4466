from backstory.core.home import current_home
from backstory.mcp.request import caught_up
from backstory.mcp.tool import tool


@tool("writes", remote=True)
def generate_summary(sessionId: str, title: bool = False) -> str:
    """Have a model summarise a past session, and store the summary; with title, give it a new title too.
    It spends the user's quota and may take a minute. A stored summary is returned if the session has not grown."""
    from backstory.core.text import QUOTED_HISTORY
    from backstory.history.sessions import visible_session
    from backstory.learn.summaries import summarise_session

    note = caught_up()
    visible_session(current_home(), sessionId)
    written = summarise_session(current_home(), sessionId, title=title, budgeted=True)
    return f"{note}{QUOTED_HISTORY}\n[{written.id}] {written.title or 'Summary'}\n{written.summary}"
