import os

from backstory.core.audit import count_hits
from backstory.core.home import current_home
from backstory.mcp.request import caught_up, own_sessions
from backstory.mcp.tool import tool


@tool("reads", default=True)
def find_fix(error: str) -> str:
    """Call when a command fails, before debugging. Paste its output as it is. Gives the edits and commands that made
    the same error pass in any earlier session, and cards on it."""
    from backstory.core.text import QUOTED_HISTORY
    from backstory.recall.fix import fixes as finding
    from backstory.recall.fix import wording

    note = caught_up()
    found = finding.find_fix(current_home(), error, os.getcwd(), own_sessions=own_sessions())
    count_hits(len(found.fixes) + len(found.cards))
    heading = f"{QUOTED_HISTORY}\nOpen a message with get_session(id, at=#).\n" * bool(found.fixes or found.unresolved)
    return note + heading + wording.fixes_in_words(found)
