from backstory.core.audit import count_hits
from backstory.core.home import current_home
from backstory.mcp.request import caught_up, served_folder
from backstory.mcp.tool import tool


@tool("reads", default=True)
def why(target: str, cwd: str = ".") -> str:
    """Call before changing unfamiliar or odd code. target: a name, Class.method, file or PATH:LINE. Gives its callers,
    the sessions that wrote those lines (what was asked, the reason given), its commits and cards."""
    from backstory.core.text import QUOTED_HISTORY
    from backstory.recall.why.story import why
    from backstory.recall.why.wording import why_in_words

    note = caught_up()
    answer = why(current_home(), served_folder(cwd), target)
    count_hits(len(answer.sessions) + len(answer.cards))
    hint = "\nOpen a message with get_session(id, at=#)." * bool(answer.sessions)
    return f"{note}{QUOTED_HISTORY}\n{why_in_words(answer)}{hint}"
