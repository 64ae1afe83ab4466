from collections.abc import Sequence
from typing import Literal

from backstory.core.audit import count_hits
from backstory.core.home import current_home
from backstory.mcp.request import caught_up
from backstory.mcp.tool import MAX_ANSWER_CHARS, fitting, tool

_ROOM = MAX_ANSWER_CHARS - 1500  # the rest is for totals and notes


@tool("reads")
def get_costs(
    since: str | None = None,
    until: str | None = None,
    group_by: Literal["model", "source", "project", "day"] = "model",
) -> str:
    """Tokens and what they cost in dollars at API prices, for all agents. Usage with no known price is named."""
    from backstory.core.text import money
    from backstory.history.filters import SessionFilter
    from backstory.usage import costs
    from backstory.usage.wording import unpriced_lines

    def cells(label: str, spend: costs.Spend) -> tuple[object, ...]:
        tokens = (spend.input_tokens, spend.output_tokens, spend.cache_read_tokens, spend.cache_write_tokens)
        return label, money(spend.cost_usd, spend.unpriced_tokens), *tokens

    note, found = caught_up(), costs.get_costs(current_home(), SessionFilter(since=since, until=until), group_by)
    rows = [cells(row.label, row.spend) for row in (found.rows[::-1] if group_by == "day" else found.rows)]
    headings = (group_by, "cost", "input", "output", "cache read", "cache write")
    return note + "\n".join([*unpriced_lines(found), _table(headings, [cells("total", found.total), *rows])])


@tool("reads")
def get_insights(since: str = "7d") -> str:
    """Recent spending, a month's projection, and ranked suggestions for spending less."""
    from backstory.history.filters import SessionFilter
    from backstory.usage.advice import get_advice
    from backstory.usage.wording import advice_lines

    return caught_up() + "\n".join(advice_lines(get_advice(current_home(), SessionFilter(since=since))))


@tool("reads")
def stats(
    since: str | None = None,
    until: str | None = None,
    group_by: Literal["source", "project", "day", "week"] = "source",
) -> str:
    """Counts of sessions, messages and tool calls, and the state of the index. A week is named by its Monday."""
    from msgspec.structs import astuple

    from backstory.history.filters import SessionFilter
    from backstory.usage.activity import get_stats

    note, found = caught_up(), get_stats(current_home(), SessionFilter(since=since, until=until), group_by)
    ordered = found.rows[::-1] if group_by in ("day", "week") else found.rows
    rows = [("total", *astuple(found.total)), *((row.label, *astuple(row.activity)) for row in ordered)]
    logs = f"Logs: {found.logs.indexed} indexed, {found.logs.waiting} waiting, {found.logs.failed} failed."
    return f"{note}{logs}\n{_table((group_by, 'sessions', 'user', 'assistant', 'tool'), rows)}"


@tool("reads")
def tool_analytics(
    project: str | None = None, since: str | None = None, group_by: Literal["tool", "session", "project"] = "tool"
) -> str:
    """How often agents called each tool, and how many calls failed."""
    from backstory.core.text import plural, short_id
    from backstory.history.filters import SessionFilter
    from backstory.usage.activity import tool_use

    note, found = (
        caught_up(),
        tool_use(current_home(), SessionFilter(project=project, since=since), group_by, limit=200),
    )
    rows = [(short_id(r.key) if group_by == "session" else r.label, r.calls, r.failed) for r in found.rows]
    summary = f"{plural(found.calls, 'call')} in {plural(found.groups, 'group')}."
    return f"{note}{summary}\n{_table((group_by, 'calls', 'failed'), rows, found.groups)}"


@tool("reads")
def file_activity(project: str | None = None, since: str | None = None, limit: int = 50) -> str:
    """The files that agents edited and read most."""
    from backstory.core.text import plural
    from backstory.history.filters import SessionFilter
    from backstory.usage import activity as work

    note, found = (
        caught_up(),
        work.file_activity(current_home(), SessionFilter(project=project, since=since), min(max(limit, 1), 500)),
    )
    rows = [(file.path, file.edits, file.reads) for file in found.files]
    return f"{note}{plural(found.total, 'file')}.\n{_table(('file', 'edits', 'reads'), rows, found.total)}"


@tool("reads")
def project_timeline(project: str, since: str | None = None, until: str | None = None) -> str:
    """A project's sessions in time order: the latest 200 at most."""
    from backstory.core.text import QUOTED_HISTORY, one_line, plural, short_id
    from backstory.history.filters import SessionFilter
    from backstory.usage.timeline import get_timeline

    note, found = caught_up(), get_timeline(current_home(), SessionFilter(project=project, since=since, until=until))
    title_chars = max(30, _ROOM // max(len(found.sessions), 1) - 60)
    newest_first = (
        f"{s.started:%Y-%m-%d %H:%M} {s.source} [{short_id(s.id)}] {s.user_messages + s.assistant_messages} "
        f"{one_line(s.summary or s.title, title_chars)}"
        for s in reversed(found.sessions)
    )
    lines = fitting(newest_first, _ROOM)
    count_hits(len(lines))
    cut = f" These are the latest {len(lines)}; use until for earlier ones." * (len(lines) < found.total)
    legend = f"{plural(found.total, 'session')}, as: start, source, [id], messages, summary.{cut}"
    return "\n".join([note + QUOTED_HISTORY, legend, *reversed(lines)])


@tool("reads")
def live_sessions() -> str:
    """The sessions that are going on now, in any agent and project."""
    from backstory.core.text import QUOTED_HISTORY, plural, short_id
    from backstory.history import live
    from backstory.history.filters import SessionFilter

    note, found = caught_up(), live.live_sessions(current_home(), SessionFilter())
    count_hits(len(found.sessions))
    lines = [
        f"[{short_id(one.session.id)}] {one.session.title}\n"
        f"  {'working' if one.working else 'waiting'} · {one.session.facts()}"
        for one in found.sessions
    ]
    return "\n".join([note + QUOTED_HISTORY, f"{plural(found.count, 'live session')}. {found.note}", *lines])


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]], total: int = 0) -> str:
    from backstory.core.text import one_line

    lines = fitting((one_line(" | ".join(map(str, cells)), 400) for cells in rows), _ROOM)
    left_out = max(total, len(rows)) - len(lines)
    return "\n".join([" | ".join(headings), *lines, *([f"[{left_out:,} more rows were left out.]"] * bool(left_out))])
