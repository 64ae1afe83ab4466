"""Which tools were called, and which files they read and edited. A fork's copies of its parent's do not count."""

from collections import Counter
from typing import Any, Literal

from msgspec import Struct

from backstory.core.database import Database, rows, snapshot
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.history.filters import SessionFilter
from backstory.history.sessions import sessions_by_key
from backstory.history.store import reader
from backstory.history.usage.grouping import Group, session_projects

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
        sessions = sessions_by_key(db, [key for key, _ in busiest]) if by == "session" else {}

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
    where, values = chosen.where(db)
    if chosen.since or chosen.until:
        return f"{where} AND iif(call.time, call.time, session.ended) BETWEEN ? AND ?", [*values, *chosen.period()]
    return where, values
