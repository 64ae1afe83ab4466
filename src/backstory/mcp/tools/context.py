import os
from typing import Literal

from backstory.core.audit import count_hits
from backstory.core.errors import BackstoryError
from backstory.core.home import current_home
from backstory.mcp.request import caught_up, own_sessions
from backstory.mcp.tool import tool

_CODE_INDEX_SECONDS = 1.5


@tool("reads", default=True)
def get_context(
    cwd: str = ".",
    task: str = "",
    max_tokens: int = 4000,
    detail: Literal["abstract", "overview", "full"] = "full",
    sort_by: Literal["recency", "score"] = "recency",
    include_environment: bool = True,
) -> str:
    """Call first on a new task, or when the user refers to earlier work. Gives cards, code and any agent's sessions
    that bear on task (else the latest), what was left open, commands that work here and git's state."""
    from backstory.core.text import estimate_tokens
    from backstory.recall.briefing import context

    note = caught_up()
    briefing = context.get_context(
        cwd,
        task=task,
        max_tokens=max(max_tokens - estimate_tokens(note), min(max_tokens, context.FEWEST_TOKENS)),
        detail=detail,
        sort_by=sort_by,
        include_environment=include_environment,
        include_code=bool(task.strip()) and _code_is_ready(cwd),
        own_sessions=own_sessions(),
    )
    count_hits(len(briefing.sessions) + len(briefing.cards) + len(briefing.code))
    return note + briefing.text


def _code_is_ready(cwd: str) -> bool:
    """A first index goes on building behind the answer."""
    from backstory.code.serving import serve_repository

    try:
        serve_repository(current_home(), os.path.expanduser(cwd), _CODE_INDEX_SECONDS)
    except BackstoryError:
        return False
    return True
