"""How much was said and done: messages, tool calls and files. A fork's copies of its parent's do not count."""

from collections import Counter
from datetime import date, timedelta
from typing import Any, Literal

from msgspec import Struct, structs

from backstory.core.database import snapshot
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.times import local, now
from backstory.history.filters import SessionFilter
from backstory.history.sessions import sessions_by_key
from backstory.history.store import reader
from backstory.history.totals import Burst, LogCounts, bursts, call_counts, file_counts, log_counts, top_level_keys
from backstory.usage.grouping import Group, grouped, session_groups, span_grouper

ActivityGrouping = Literal["source", "project", "day", "week", "month"]
ToolGrouping = Literal["tool", "session", "project"]


class Activity(Struct):
    sessions: int  # top-level; one that spans several groups counts in each
    user_messages: int  # these three include children's
    assistant_messages: int
    tool_calls: int

    @property
    def messages(self) -> int:
        return self.user_messages + self.assistant_messages


class ActivityRow(Struct):
    key: str
    label: str
    activity: Activity


class Stats(Struct):
    by: ActivityGrouping
    total: Activity
    rows: list[ActivityRow]  # spans in time order, anything else busiest first
    logs: LogCounts


class Calendar(Struct):
    last: date
    days: dict[date, Activity]  # without the idle ones


def get_stats(home: Home, filters: SessionFilter, by: ActivityGrouping = "source") -> Stats:
    """Count sessions, messages and calls by group. A message counts on the day it was written."""
    with snapshot(reader(home)):
        found, top_level, logs = list(bursts(home, filters)), top_level_keys(home), log_counts(home)
        if by in ("source", "project"):
            owners = session_groups(home, by)
            groups = grouped(found, lambda burst: owners[burst.session])
        else:
            span_of = span_grouper(by)
            groups = grouped(found, lambda burst: span_of(burst.time))
    rows = [ActivityRow(group.key, group.label, _sum(groups[group], top_level)) for group in sorted(groups)]
    if by in ("source", "project"):
        rows.sort(key=lambda row: -row.activity.sessions)
    return Stats(by, _sum(found, top_level), rows, logs)


def get_calendar(home: Home, filters: SessionFilter) -> Calendar:
    """Each day's activity in the 53 weeks up to the end of the filters' period, wherever that period begins."""
    _, until = filters.period()
    last = local(max(0, min(until, now()))).date()
    year = structs.replace(filters, since=str(last - timedelta(weeks=53)))
    return Calendar(last, {date.fromisoformat(row.key): row.activity for row in get_stats(home, year, "day").rows})


def _sum(found: list[Burst], top_level: set[int]) -> Activity:
    return Activity(
        len(top_level.intersection(burst.session for burst in found)),
        sum(burst.prompts for burst in found),
        sum(burst.replies for burst in found),
        sum(burst.calls for burst in found),
    )


class ToolRow(Struct):
    key: str
    label: str
    calls: int
    failed: int


class ToolUse(Struct):
    by: ToolGrouping
    calls: int
    failed: int
    groups: int
    rows: list[ToolRow]  # busiest first


class FileRow(Struct):
    path: str
    edits: int
    reads: int
    sessions: int


class FileActivity(Struct):
    total: int
    files: list[FileRow]  # most edited first


def tool_use(home: Home, filters: SessionFilter, by: ToolGrouping = "tool", limit: int = 0) -> ToolUse:
    """Count calls and failures by group. A limit keeps the busiest."""
    calls, failed = Counter[Any](), Counter[Any]()
    with snapshot(reader(home)):
        projects = session_groups(home, "project") if by == "project" else {}
        for count in call_counts(home, filters, "tool" if by == "tool" else "session"):
            key = projects[count.key] if by == "project" else count.key
            calls[key] += count.calls
            failed[key] += count.failed
        busiest = [key for key, _ in calls.most_common(limit or None)]
        if by == "session":
            sessions = sessions_by_key(home, busiest)
            groups = [Group(sessions[key].id, sessions[key].title) for key in busiest]
        elif by == "tool":
            groups = [Group(name, name) for name in map(redact, busiest)]
        else:
            groups = busiest
    rows = [
        ToolRow(group.key, group.label, calls[key], failed[key]) for key, group in zip(busiest, groups, strict=True)
    ]
    return ToolUse(by, calls.total(), failed.total(), len(calls), rows)


def file_activity(home: Home, filters: SessionFilter, limit: int) -> FileActivity:
    total, files = file_counts(home, filters, limit)
    return FileActivity(total, [FileRow(redact(file.path), file.edits, file.reads, file.sessions) for file in files])
