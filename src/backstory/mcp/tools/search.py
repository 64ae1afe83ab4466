"""The tool that searches cards and sessions."""

from typing import Literal

from backstory import SessionHit
from backstory.core.audit import count_hits
from backstory.core.text import QUOTED_HISTORY, short_id
from backstory.mcp.request import api
from backstory.mcp.tool import tool

_MAX_HITS = 50


@tool("reads", default=True)
def search(
    query: str,
    source: str | None = None,
    project: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = 10,
    mode: Literal["keyword", "semantic", "hybrid"] | None = None,
) -> str:
    """Search cards and all agents' past sessions (prompts, replies, tool output) when something may have come up
    before. Takes words, a "phrase", an identifier, path, error, session id or question.
    project: a path or name. since, until: a date or 7d."""
    limit = min(max(limit, 1), _MAX_HITS)
    results = api().search(
        query, mode=mode or "auto", limit=limit, source=source, project=project, since=since, until=until
    )
    count_hits(len(results.hits))
    modes = " and ".join(results.modes)
    if not results.hits:
        return "\n".join([f"No matches ({modes} search).", *results.notes])
    lines = [QUOTED_HISTORY, f"Found by {modes}. Open one with get_session(id, at=#)."]
    for hit in results.hits:
        if not isinstance(hit, SessionHit):
            lines.append(f"Card ({hit.project_name}; open with get_memory ids) {hit.line()}")
            continue
        about = ", ".join(filter(None, [hit.source, hit.project, f"{hit.time:%Y-%m-%d}", hit.remarks()]))
        place = f"#{hit.message} {hit.role}: " if hit.message else ""
        lines.append(f"[{short_id(hit.id)}] {hit.title} ({about})\n  {place}{hit.snippet}")
    return "\n".join(lines + results.notes)
