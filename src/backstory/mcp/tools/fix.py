"""The tool that finds how an error was fixed before."""

from backstory.core.audit import count_hits
from backstory.core.text import QUOTED_HISTORY
from backstory.mcp.request import api, own_sessions
from backstory.mcp.tool import tool


@tool("reads", default=True)
def find_fix(error: str) -> str:
    """Call when a command fails, before debugging. Paste its output as it is. Gives the edits and commands that made
    the same error pass in any earlier session, and cards on it."""
    found = api().fix(error, own_sessions=own_sessions())
    count_hits(len(found.fixes) + len(found.cards))
    if found.fixes or found.unresolved:
        return f"{QUOTED_HISTORY}\nOpen a message with get_session(id, at=#).\n{found.describe()}"
    return found.describe()
