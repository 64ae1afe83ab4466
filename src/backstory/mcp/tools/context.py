"""The tool that briefs an agent."""

from typing import Literal

from backstory.api.recall import DEFAULT_TOKENS
from backstory.core.audit import count_hits
from backstory.mcp.request import api, own_sessions
from backstory.mcp.tool import tool


@tool("reads", default=True, project="cwd")
def get_context(
    cwd: str = ".",
    task: str = "",
    max_tokens: int = DEFAULT_TOKENS,
    detail: Literal["abstract", "overview", "full"] = "full",
    sort_by: Literal["recency", "score"] = "recency",
    include_environment: bool = True,
) -> str:
    """Call first on a new task, or when the user refers to earlier work. Gives cards, code and any agent's sessions
    that bear on task (else the latest), what was left open, commands that work here and git's state."""
    briefing = api().context(
        task,
        project=cwd,
        max_tokens=max_tokens,
        detail=detail,
        sort_by=sort_by,
        include_environment=include_environment,
        own_sessions=own_sessions(),
    )
    count_hits(len(briefing.sessions) + len(briefing.cards) + len(briefing.code))
    return briefing.text
