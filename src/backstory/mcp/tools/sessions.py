"""Tools for listing and reading past sessions."""

from typing import Literal

from backstory import Filters, Message
from backstory.core.audit import count_hits
from backstory.core.text import QUOTED_HISTORY
from backstory.mcp.request import api
from backstory.mcp.tool import MAX_ANSWER_CHARS, Unmasked, fitting, tool

_MAX_SESSIONS = 100
_OUTLINE_CHARS = 4000
_LABEL_CHARS = 110  # for a message's number, role and time, and the mark where it is cut
_ROOM = MAX_ANSWER_CHARS - 1200  # the rest is for headings and notes


@tool("reads", default=True)
def list_sessions(
    source: str | None = None,
    project: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = 20,
    offset: int = 0,
    include_all: bool = False,
    machine: str | None = None,
) -> str:
    """List past sessions of any agent, newest first. include_all adds subagents and empty sessions."""
    limit, offset = min(max(limit, 1), _MAX_SESSIONS), max(offset, 0)
    filters = Filters(source=source, project=project, machine=machine, since=since, until=until)
    found = api().sessions(limit=limit, offset=offset, include_all=include_all, **filters)
    lines = fitting((f"[{session.short_id}] {session.title}\n  {session.facts()}" for session in found.sessions), _ROOM)
    count_hits(len(lines))
    if not lines:
        return f"No sessions past {found.total}." if found.total else "No sessions."
    end = offset + len(lines)
    more = f" For more, offset={end}." if end < found.total else ""
    return "\n".join([QUOTED_HISTORY, f"Sessions {offset + 1} to {end} of {found.total}.{more}", *lines])


@tool("reads", default=True)
def get_session(
    id: str,
    page: int = 1,
    at: int | None = None,
    roles: list[Literal["user", "assistant", "thinking", "tool", "note"]] | None = None,
    include_raw: bool = False,
) -> str:
    """Read a past session, 50 messages a page, or from message number `at`. roles defaults to user and assistant.
    Secrets are masked unless include_raw."""
    size = 50 if at is None else 8
    found = api().show(id, roles=roles or (), page=page, at=at, page_size=size, raw=include_raw, include_hidden=False)
    count_hits(len(found.messages))
    session = found.session
    outline = _outline(id) if found.page == 1 and found.pages > 1 else []
    room = _ROOM - sum(len(line) + 1 for line in outline)
    shares = list(zip(found.messages, _shares(found.messages, at, room), strict=True))
    notes = [f"Page {found.page} of {found.pages}." if found.page else f"Around #{at} of {session.entries}."]
    if found.masked:
        notes.append("Secrets are masked.")
    if any(len(message.body()) > share for message, share in shares):
        notes.append("Long messages are cut: read one with at=#.")
    lines = [QUOTED_HISTORY, f"[{session.id}] {session.title}", session.facts(), " ".join(notes), *outline]
    lines += [f"\n{message.label()}: {message.body(share)}" for message, share in shares]
    text = "\n".join(lines)
    return Unmasked(text) if include_raw else text


def _outline(session_id: str) -> list[str]:
    """Where each piece of work begins in a long session, so that an agent need not page through it."""
    episodes = api().outline(session_id, include_hidden=False).episodes
    if len(episodes) < 2:
        return []
    lines = fitting((episode.heading() for episode in episodes), _OUTLINE_CHARS)
    more = [f"and {len(episodes) - len(lines)} more"] if len(lines) < len(episodes) else []
    return ["\nOutline (read one with at=#):", *lines, *more]


def _shares(messages: list[Message], favoured: int | None, room: int) -> list[int]:
    """How many characters each message may take: short ones stay whole, and the long ones share the rest."""
    sizes = [2 * max(len(m.text), len(m.output) + 2) if m.output else len(m.text) for m in messages]
    weights = [20 if message.number == favoured else 1 for message in messages]
    room -= _LABEL_CHARS * len(messages)
    weight, shares = sum(weights), [1] * len(messages)
    for at in sorted(range(len(messages)), key=lambda at: sizes[at] / weights[at]):
        shares[at] = max(2, min(sizes[at], room * weights[at] // weight))
        room, weight = room - shares[at], weight - weights[at]
    return shares
