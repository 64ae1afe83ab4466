"""The counts and sums that reports are made of. A fork's copies of its parent's messages and calls do not count."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from backstory.core.database import column, row, rows, value
from backstory.core.home import Home
from backstory.core.spans import day_of
from backstory.history.chunks import POSITION_BITS, message_times
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL
from backstory.history.store import reader


class Burst(NamedTuple):
    """Messages of one session on one day."""

    session: int
    time: int
    prompts: int
    replies: int
    calls: int


class LogCounts(Struct):
    indexed: int
    waiting: int
    failed: int


class CallCount(NamedTuple):
    key: Any  # a tool's name, or a session's key
    calls: int
    failed: int


class FileCount(NamedTuple):
    path: str
    edits: int
    reads: int
    sessions: int


class Folder(NamedTuple):
    """A working directory, and the project that it belongs to."""

    key: int
    path: str
    project: str
    name: str
    root: str


class FolderUse(NamedTuple):
    key: int
    name: str
    root: str
    machine: str
    sessions: int  # top-level
    ended: int


def bursts(home: Home, filters: SessionFilter) -> Iterator[Burst]:
    """The messages and calls of the filters' period, counted by session and day.

    A chunk's stored counts will do, unless midnight, the period's edge or the end of a fork's copy divides it.
    """
    db = reader(home)
    where, values = filters.where(home)
    since, until = filters.period()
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
            yield Burst(session, max(started, since), *counts)
            continue
        calls = "SELECT time FROM call WHERE session = ? AND entry BETWEEN ? AND ?"
        each = [Burst(session, time or started, 0, 0, 1) for time in column(db, calls, session, first, last)]
        each += [
            Burst(session, message.time or started, message.role == "user", message.role == "assistant", 0)
            for message in message_times(db, chunk)
            if message.number >= first
        ]
        yield from (burst for burst in each if since <= burst.time <= until)


def log_counts(home: Home) -> LogCounts:
    sql = """SELECT count(*) FILTER (WHERE error = '' AND stamp != ''),
                    count(*) FILTER (WHERE error = '' AND stamp = ''), count(*) FILTER (WHERE error != '') FROM log"""
    return LogCounts(*row(reader(home), sql))


def call_counts(home: Home, filters: SessionFilter, by: Literal["tool", "session"]) -> list[CallCount]:
    where, values = _calls_in_period(home, filters)
    key = "tool" if by == "tool" else "session.key"
    sql = f"""SELECT {key}, count(*), count(*) FILTER (WHERE NOT ok)
              FROM session CROSS JOIN call ON call.session = session.key AND entry > inherited
              WHERE {where} GROUP BY {key}"""
    return [CallCount(*found) for found in rows(reader(home), sql, *values)]


def file_counts(home: Home, filters: SessionFilter, limit: int) -> tuple[int, list[FileCount]]:
    """How many files were read or edited, and the most edited of them. A limit of 0 is none."""
    where, values = _calls_in_period(home, filters)
    timed = "CROSS JOIN call USING (session, entry)" if filters.since or filters.until else ""
    sql = f"""
        WITH used AS MATERIALIZED (
            SELECT file, sum(edited) AS edits, sum(NOT edited) AS reads, count(DISTINCT session) AS sessions
            FROM session CROSS JOIN touch ON touch.session = session.key AND touch.entry > inherited {timed}
            WHERE {where} GROUP BY +file)
        SELECT (SELECT count(*) FROM used), path, edits, reads, sessions
        FROM (SELECT * FROM used ORDER BY edits DESC, reads DESC, file LIMIT ?) JOIN file ON file.key = file
        ORDER BY edits DESC, reads DESC, path"""
    found = rows(reader(home), sql, *values, limit or -1)
    total = found[0][0] if found else 0
    return total, [FileCount(*cells) for _, *cells in found]


def _calls_in_period(home: Home, filters: SessionFilter) -> tuple[str, list[Any]]:
    """A condition on `session` and `call`, and its values."""
    where, values = filters.where(home)
    if filters.since or filters.until:
        return f"{where} AND iif(call.time, call.time, session.ended) BETWEEN ? AND ?", [*values, *filters.period()]
    return where, values


def edit_count(home: Home, session: int) -> int:
    return int(value(reader(home), "SELECT count(*) FROM touch WHERE session = ? AND edited", session))


def top_level_keys(home: Home) -> set[int]:
    return set(column(reader(home), f"SELECT key FROM session WHERE {TOP_LEVEL}"))


def top_level_count(home: Home, filters: SessionFilter) -> int:
    where, values = filters.where(home)
    return int(value(reader(home), f"SELECT count(*) FROM session WHERE {where} AND {TOP_LEVEL}", *values))


def sessions_shorter_than(home: Home, messages: int) -> set[int]:
    return set(column(reader(home), "SELECT key FROM session WHERE prompts + replies < ?", messages))


def session_sources(home: Home) -> dict[int, str]:
    return dict(rows(reader(home), "SELECT key, source FROM session"))


def session_folders(home: Home) -> dict[int, int]:
    return dict(rows(reader(home), "SELECT key, folder FROM session"))


def project_folders(home: Home) -> list[Folder]:
    """Every folder that is not excluded, the most recently used first."""
    sql = """SELECT key, path, project, name, root FROM folder WHERE path != '' AND NOT excluded
             ORDER BY (SELECT max(ended) FROM session WHERE session.folder = folder.key) DESC"""
    return [Folder(*found) for found in rows(reader(home), sql)]


def folder_use(home: Home, filters: SessionFilter) -> list[FolderUse]:
    """The folders that these sessions ran in, the most recently used first."""
    where, values = filters.where(home)
    sql = f"""SELECT folder.key, folder.name, root, machine, sum({TOP_LEVEL}), max(ended)
              FROM session JOIN folder ON folder.key = session.folder WHERE {where} AND path != ''
              GROUP BY folder.key ORDER BY max(ended) DESC"""
    return [FolderUse(*found) for found in rows(reader(home), sql, *values)]
