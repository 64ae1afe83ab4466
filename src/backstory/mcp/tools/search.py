from typing import Literal

from backstory.core.audit import count_hits
from backstory.core.home import current_home
from backstory.mcp.request import caught_up
from backstory.mcp.tool import tool

_MOST_HITS = 50


@tool("reads", default=True)
def search(
    query: str,
    source: str | None = None,
    project: str | None = None,
    since: str | None = None,
    limit: int = 10,
    mode: Literal["keyword", "semantic", "hybrid"] | None = None,
) -> str:
    """Search cards and all agents' past sessions (prompts, replies, tool output) when something may have come up
    before. Takes words, a "phrase", an identifier, path, error, session id or question.
    project: a path or name. since: a date or 7d."""
    from backstory.cards.model import CardSummary
    from backstory.core.text import QUOTED_HISTORY, short_id
    from backstory.history.filters import SessionFilter
    from backstory.recall.search import match_mark, search_everything

    note = caught_up()
    chosen = SessionFilter(project=project, sources=(source,) if source else (), since=since)
    results = search_everything(
        current_home(), query, chosen, limit=min(max(limit, 1), _MOST_HITS), mode=mode or "auto"
    )
    count_hits(len(results.hits))
    modes = " and ".join(results.modes)
    if not results.hits:
        return "\n".join([f"{note}No matches ({modes} search).", *results.notes])
    lines = [f"{note}{QUOTED_HISTORY}", f"Found by {modes}. Open one with get_session(id, at=#)."]
    for hit in results.hits:
        if isinstance(hit, CardSummary):
            lines.append(f"Card ({hit.project_name}; open with get_memory ids) {hit.line()}")
            continue
        about = ", ".join(filter(None, [hit.source, hit.project, f"{hit.time:%Y-%m-%d}", match_mark(hit)]))
        place = f"#{hit.message} {hit.role}: " if hit.message else ""
        lines.append(f"[{short_id(hit.id)}] {hit.title} ({about})\n  {place}{hit.snippet}")
    return "\n".join(lines + results.notes)
