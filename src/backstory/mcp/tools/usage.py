"""Tools for spending and activity."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from msgspec.structs import astuple

from backstory.core.audit import count_hits
from backstory.core.text import QUOTED_HISTORY, money, one_line, plural, short_id
from backstory.mcp.request import api
from backstory.mcp.tool import MAX_ANSWER_CHARS, fitting, tool

if TYPE_CHECKING:
    from backstory import Spend

_ROOM = MAX_ANSWER_CHARS - 1500  # the rest is for totals and notes


@tool("reads")
def get_costs(
    since: str | None = None,
    until: str | None = None,
    group_by: Literal["model", "source", "project", "day"] = "model",
) -> str:
    """Tokens and what they cost in dollars at API prices, for all agents. Usage with no known price is named."""

    def cells(label: str, spend: "Spend") -> tuple[object, ...]:
        tokens = (spend.input_tokens, spend.output_tokens, spend.cache_read_tokens, spend.cache_write_tokens)
        return label, money(spend.cost_usd, spend.unpriced_tokens), *tokens

    found = api().costs(group_by, since=since, until=until)
    rows = [cells(row.label, row.spend) for row in (found.rows[::-1] if group_by == "day" else found.rows)]
    headings = (group_by, "cost", "input", "output", "cache read", "cache write")
    return "\n".join([*found.describe_unpriced(), _table(headings, [cells("total", found.total), *rows])])


@tool("reads")
def get_insights(since: str = "7d") -> str:
    """Recent spending, a month's projection, and ranked suggestions for spending less."""
    return api().advice(since=since).describe()


@tool("reads")
def stats(
    since: str | None = None,
    until: str | None = None,
    group_by: Literal["source", "project", "day", "week"] = "source",
) -> str:
    """Counts of sessions, messages and tool calls, and the state of the index. A week is named by its Monday."""
    found = api().stats(group_by, since=since, until=until)
    ordered = found.rows[::-1] if group_by in ("day", "week") else found.rows
    rows = [("total", *astuple(found.total)), *((row.label, *astuple(row.activity)) for row in ordered)]
    logs = f"Logs: {found.logs.indexed} indexed, {found.logs.waiting} waiting, {found.logs.failed} failed."
    return f"{logs}\n{_table((group_by, 'sessions', 'user', 'assistant', 'tool'), rows)}"


@tool("reads")
def tool_analytics(
    project: str | None = None, since: str | None = None, group_by: Literal["tool", "session", "project"] = "tool"
) -> str:
    """How often agents called each tool, and how many calls failed."""
    found = api().tools(group_by, limit=200, project=project, since=since)
    rows = [(short_id(r.key) if group_by == "session" else r.label, r.calls, r.failed) for r in found.rows]
    summary = f"{plural(found.calls, 'call')} in {plural(found.groups, 'group')}."
    return f"{summary}\n{_table((group_by, 'calls', 'failed'), rows, found.groups)}"


@tool("reads")
def file_activity(project: str | None = None, since: str | None = None, limit: int = 50) -> str:
    """The files that agents edited and read most."""
    found = api().files(limit=min(max(limit, 1), 500), project=project, since=since)
    rows = [(file.path, file.edits, file.reads) for file in found.files]
    return f"{plural(found.total, 'file')}.\n{_table(('file', 'edits', 'reads'), rows, found.total)}"


@tool("reads")
def project_timeline(project: str, since: str | None = None, until: str | None = None) -> str:
    """A project's sessions in time order: the latest 200 at most."""
    found = api().timeline(project=project, since=since, until=until)
    title_chars = max(30, _ROOM // max(len(found.sessions), 1) - 60)
    newest_first = (
        f"{s.started:%Y-%m-%d %H:%M} {s.source} [{short_id(s.id)}] {s.user_messages + s.assistant_messages} "
        f"{one_line(s.summary or s.title, title_chars)}"
        for s in reversed(found.sessions)
    )
    lines = fitting(newest_first, _ROOM)
    count_hits(len(lines))
    cut = f" These are the latest {len(lines)}; use until for earlier ones." if len(lines) < found.total else ""
    legend = f"{plural(found.total, 'session')}, as: start, source, [id], messages, summary.{cut}"
    return "\n".join([QUOTED_HISTORY, legend, *reversed(lines)])


@tool("reads")
def live_sessions() -> str:
    """The sessions that are going on now, in any agent and project."""
    found = api().session.live()
    count_hits(len(found.sessions))
    lines = [
        f"[{short_id(one.session.id)}] {one.session.title}\n"
        f"  {'working' if one.working else 'waiting'} · {one.session.facts()}"
        for one in found.sessions
    ]
    return "\n".join([QUOTED_HISTORY, f"{plural(found.count, 'live session')}. {found.note}", *lines])


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]], total: int = 0) -> str:
    lines = fitting((one_line(" | ".join(map(str, cells)), 400) for cells in rows), _ROOM)
    left_out = max(total, len(rows)) - len(lines)
    if left_out:
        lines.append(f"[{left_out:,} more rows were left out.]")
    return "\n".join([" | ".join(headings), *lines])
