"""The tools that list a project's decisions, and dismiss one."""

from typing import Literal

from backstory.core.audit import count_hits
from backstory.core.text import QUOTED_HISTORY
from backstory.mcp.request import api
from backstory.mcp.tool import tool

_MAX_LISTED = 30


@tool("reads", project="cwd")
def list_decisions(
    query: str = "",
    kind: Literal["rule", "rejected", "decided", "limit"] | None = None,
    about: str = "",
    cwd: str = ".",
) -> str:
    """The user's standing rules, and what was rejected, decided or found to be a limit in this project, newest first.
    about: a file, a symbol or PATH:SYMBOL."""
    found = api().decisions(query, project=cwd, kind=kind, about=[about] if about else [], limit=_MAX_LISTED)
    count_hits(len(found.decisions))
    if not found.decisions:
        return "No decisions found."
    lines = [f"{decision.id} {decision.describe(450)}" for decision in found.decisions]
    if found.total > len(lines):
        lines.append(f"{found.total - len(lines)} more: narrow with query, kind or about.")
    return "\n".join([QUOTED_HISTORY, *lines])


@tool("writes", project="cwd")
def dismiss_decision(id: str, undo: bool = False, cwd: str = ".") -> str:
    """Stop telling a decision, when the user says that it is wrong or no longer holds. With undo, tell it again."""
    decision = api().dismiss_decision(id, project=cwd, undo=undo)
    return f"{'Restored' if undo else 'Dismissed'} {decision.id}."
