"""How much was said and done: messages, tool calls and files. A fork's copies of its parent's do not count.

A message counts on the day it was written, and a fork's copies do not count.

A fork's copies of its parent's do not count.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from backstory.core.database import Database, column, row, rows, snapshot
from backstory.core.home import Home, current_home
from backstory.core.redaction import redact
from backstory.history.chunks import POSITION_BITS, chunk_entries
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, sessions_by_key
from backstory.history.store import reader
from backstory.usage.grouping import Group, day_of, session_projects, span_namer

ActivityGrouping = Literal["source", "project", "day", "week", "month"]


class Activity(Struct):
    sessions: int  # top-level; one that spans several groups counts in each
    user_messages: int  # these three include children's
    assistant_messages: int
    tool_calls: int


class ActivityRow(Struct):
    key: str
    label: str
    activity: Activity


class LogCounts(Struct):
    indexed: int
    waiting: int
    failed: int


class Stats(Struct):
    by: ActivityGrouping
    total: Activity
    rows: list[ActivityRow]  # spans in time order, anything else busiest first
    logs: LogCounts


class _Burst(NamedTuple):
    """Messages of one session on one day."""

    session: int
    time: int
    prompts: int
    replies: int
    calls: int


def get_stats(home: Home, chosen: SessionFilter, by: ActivityGrouping = "source") -> Stats:
    db, groups = reader(home), defaultdict(list)
    with snapshot(db):
        bursts = list(_bursts(db, chosen))
        top_level = set(column(db, f"SELECT key FROM session WHERE {TOP_LEVEL}"))
        if by in ("source", "project"):
            sources = rows(db, "SELECT key, source FROM session")
            owners = session_projects(db) if by == "project" else {key: Group(name, name) for key, name in sources}
            for burst in bursts:
                groups[owners[burst.session]].append(burst)
        else:
            name = span_namer(by)
            for burst in bursts:
                groups[name(day_of(burst.time))].append(burst)
        logs = _log_counts(db)
    found = [ActivityRow(*group, _sum(groups[group], top_level)) for group in sorted(groups)]
    if by in ("source", "project"):
        found.sort(key=lambda found: -found.activity.sessions)
    return Stats(by, _sum(bursts, top_level), found, logs)


def _sum(bursts: list[_Burst], top_level: set[int]) -> Activity:
    sessions, _, *counts = zip(*bursts, strict=True) if bursts else [()] * 5
    return Activity(len(top_level.intersection(sessions)), *map(sum, counts))


def _bursts(db: Database, chosen: SessionFilter) -> Iterator[_Burst]:
    """A chunk's stored counts will do, unless midnight, the period's edge or the end of a fork's copy divides it."""
    where, values = chosen.where(current_home())
    since, until = chosen.period()
    sql = f"""SELECT chunk.key, session.key,
                     coalesce(chunk.started, session.ended), coalesce(chunk.ended, session.ended),
                     max(first, inherited + 1), last, first <= inherited,
                     chunk.prompts, chunk.replies, chunk.calls
              FROM session CROSS JOIN chunk ON chunk.key >= session.key << {POSITION_BITS}
                                           AND chunk.key < session.key + 1 << {POSITION_BITS}
              WHERE {where} AND last > inherited"""
    for chunk, session, started, ended, first, last, has_copies, *counts in rows(db, sql, *values):
        if ended < since or started > until:
            continue
        if not has_copies and since <= started and ended <= until and day_of(started) == day_of(ended):
            yield _Burst(session, max(started, since), *counts)
            continue
        calls = "SELECT time FROM call WHERE session = ? AND entry BETWEEN ? AND ?"
        each = [_Burst(session, time or started, 0, 0, 1) for time in column(db, calls, session, first, last)]
        each += [
            _Burst(session, entry.time or started, entry.role == "user", entry.role == "assistant", 0)
            for entry in chunk_entries(db, chunk, "talk")
            if abs(entry.number) >= first  # see offloaded.py
        ]
        yield from (burst for burst in each if since <= burst.time <= until)


def _log_counts(db: Database) -> LogCounts:
    sql = """SELECT count(*) FILTER (WHERE error = '' AND stamp != ''),
                    count(*) FILTER (WHERE error = '' AND stamp = ''), count(*) FILTER (WHERE error != '') FROM log"""
    return LogCounts(*row(db, sql))


ToolGrouping = Literal["tool", "session", "project"]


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


def tool_use(home: Home, chosen: SessionFilter, by: ToolGrouping = "tool", limit: int = 0) -> ToolUse:
    db = reader(home)
    where, values = _own_calls(db, chosen)
    sql = f"""SELECT {"tool" if by == "tool" else "session.key"}, count(*), count(*) FILTER (WHERE NOT ok)
              FROM session CROSS JOIN call ON call.session = session.key AND entry > inherited
              WHERE {where} GROUP BY 1"""
    calls, failed = Counter[Any](), Counter[Any]()
    with snapshot(db):
        projects = session_projects(db) if by == "project" else {}
        for key, count, failures in rows(db, sql, *values):
            calls[projects.get(key, key)] += count
            failed[projects.get(key, key)] += failures
        busiest = calls.most_common(limit or None)
        sessions = sessions_by_key(home, [key for key, _ in busiest]) if by == "session" else {}

    def named(key: Any) -> Group:
        if by == "session":
            return Group(sessions[key].id, sessions[key].title)
        return Group(redact(key), redact(key)) if by == "tool" else Group(*key)

    found = [ToolRow(*named(key), count, failed[key]) for key, count in busiest]
    return ToolUse(by, calls.total(), failed.total(), len(calls), found)


def file_activity(home: Home, chosen: SessionFilter, limit: int = 50) -> FileActivity:
    db = reader(home)
    where, values = _own_calls(db, chosen)
    timed = "CROSS JOIN call USING (session, entry)" if chosen.since or chosen.until else ""
    sql = f"""
        WITH used AS MATERIALIZED (
            SELECT file, sum(edited) AS edits, sum(NOT edited) AS reads, count(DISTINCT session) AS sessions
            FROM session CROSS JOIN touch ON touch.session = session.key AND touch.entry > inherited {timed}
            WHERE {where} GROUP BY +file)
        SELECT (SELECT count(*) FROM used), path, edits, reads, sessions
        FROM (SELECT * FROM used ORDER BY edits DESC, reads DESC, file LIMIT ?) JOIN file ON file.key = file
        ORDER BY edits DESC, reads DESC, path"""
    found = rows(db, sql, *values, limit or -1)
    return FileActivity(found[0][0] if found else 0, [FileRow(redact(path), *counts) for _, path, *counts in found])


def _own_calls(db: Database, chosen: SessionFilter) -> tuple[str, list[Any]]:
    where, values = chosen.where(current_home())
    if chosen.since or chosen.until:
        return f"{where} AND iif(call.time, call.time, session.ended) BETWEEN ? AND ?", [*values, *chosen.period()]
    return where, values
