from typing import TYPE_CHECKING, Literal

from backstory.core.audit import count_hits
from backstory.core.home import current_home
from backstory.mcp.request import caught_up
from backstory.mcp.tool import MAX_ANSWER_CHARS, Unmasked, fitting, tool

if TYPE_CHECKING:
    from backstory.history.transcripts import Message

_MOST_SESSIONS = 100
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
    from backstory.core.text import QUOTED_HISTORY
    from backstory.history import sessions
    from backstory.history.filters import SessionFilter
    from backstory.recall.wording import session_facts

    note, offset = caught_up(), max(offset, 0)
    sources = (source,) if source else ()
    chosen = SessionFilter(project=project, sources=sources, machine=machine, since=since, until=until)
    found = sessions.list_sessions(
        current_home(), chosen, limit=min(max(limit, 1), _MOST_SESSIONS), offset=offset, include_all=include_all
    )
    lines = fitting((f"[{s.short_id}] {s.title}\n  {session_facts(s)}" for s in found.sessions), _ROOM)
    count_hits(len(lines))
    if not lines:
        return f"{note}No sessions" + (f" past {found.total}." if found.total else ".")
    end = offset + len(lines)
    more = f" For more, offset={end}." if end < found.total else ""
    return "\n".join([f"{note}{QUOTED_HISTORY}", f"Sessions {offset + 1} to {end} of {found.total}.{more}", *lines])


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
    from backstory.core.text import QUOTED_HISTORY
    from backstory.history.chunks import TALK_ROLES
    from backstory.history.sessions import visible_session
    from backstory.history.transcripts import PAGE_MESSAGES, read_session
    from backstory.recall.wording import message_body, message_label, session_facts

    note = caught_up()
    visible_session(current_home(), id)
    size = PAGE_MESSAGES if at is None else 8
    found = read_session(
        current_home(), id, roles=roles or TALK_ROLES, page=page, at=at, page_size=size, raw=include_raw
    )
    count_hits(len(found.messages))
    limits = _shares(found.messages, at)
    is_cut = any(len(message_body(message)) > limit for message, limit in zip(found.messages, limits, strict=True))
    place = f"Page {found.page} of {found.pages}." if found.page else f"Around #{at} of {found.session.entries}."
    notes = [place, "Secrets are masked." * found.masked, "Long messages are cut: read one with at=#." * is_cut]
    lines = [f"{note}{QUOTED_HISTORY}", f"[{found.session.id}] {found.session.title}", session_facts(found.session)]
    lines.append(" ".join(filter(None, notes)))
    lines += [
        f"\n{message_label(m)}: {message_body(m, limit)}" for m, limit in zip(found.messages, limits, strict=True)
    ]
    return (Unmasked if include_raw else str)("\n".join(lines))


def _shares(messages: "list[Message]", favoured: int | None) -> list[int]:
    """How many characters each message may take: short ones stay whole, and the long ones share the rest."""
    sizes = [2 * max(len(m.text), len(m.output) + 2) if m.output else len(m.text) for m in messages]
    weights = [20 if message.number == favoured else 1 for message in messages]
    room, weight, shares = _ROOM - 110 * len(messages), sum(weights), [1] * len(messages)
    for at in sorted(range(len(messages)), key=lambda at: sizes[at] / weights[at]):
        shares[at] = max(2, min(sizes[at], room * weights[at] // weight))
        room, weight = room - shares[at], weight - weights[at]
    return shares
