"""The tool that tells why some code is as it is."""

from backstory.core.audit import count_hits
from backstory.core.text import QUOTED_HISTORY
from backstory.mcp.request import api
from backstory.mcp.tool import tool


@tool("reads", default=True, project="cwd")
def why(target: str, cwd: str = ".") -> str:
    """Call before changing unfamiliar or odd code. target: a name, Class.method, file or PATH:LINE. Gives its callers,
    the sessions that wrote those lines (what was asked, the reason given), its commits and cards."""
    answer = api().why(target, project=cwd)
    count_hits(len(answer.sessions) + len(answer.cards))
    hint = "\nOpen a message with get_session(id, at=#)." if answer.sessions else ""
    return f"{QUOTED_HISTORY}\n{answer.describe()}{hint}"
