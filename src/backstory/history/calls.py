"""Queries on the tool calls of sessions: which may have failed, and what was run and edited afterwards."""

from collections.abc import Iterable

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.core.database import Database, as_json, column, rows
from backstory.core.home import Home
from backstory.history.chunks import POSITION_BITS
from backstory.history.filters import SessionFilter, folder_keys
from backstory.history.sessions import Session
from backstory.history.store import reader


class Step(Struct, frozen=True):
    """A command that did not fail, or one file that a call edited."""

    session: int
    entry: int
    command: str
    path: str | None


def chunks_with_phrases(db: Database, phrases: Iterable[str]) -> list[int]:
    """The chunks whose calls or output hold all of these phrases of index words."""
    match = " ".join(f'"{phrase}"' for phrase in phrases)
    return column(db, "SELECT rowid FROM work WHERE work MATCH ?", match) if match else []


def chunks_with_failures(home: Home, among: Iterable[int], filters: SessionFilter) -> list[int]:
    """Those of the chunks in which a command may have failed, the latest first.

    A pipe or a second step can hide a failure, and a long command is listed without its text.
    """
    where, values = filters.where(home)
    sql = f"""SELECT chunk.key FROM json_each(?) AS hit CROSS JOIN chunk ON chunk.key = hit.value
              CROSS JOIN session ON session.key = chunk.key >> {POSITION_BITS}
              WHERE {where} AND EXISTS (
                  SELECT 1 FROM call WHERE session = session.key AND entry BETWEEN first AND last
                  AND (ok IS NOT 1 OR command GLOB '*[|;' || char(10) || ']*' OR command = '' AND tool IN (
                      SELECT tool FROM call WHERE session = session.key AND command != '')))
              ORDER BY chunk.ended DESC"""
    return column(reader(home), sql, as_json(list(among)), *values)


def later_commands(db: Database, session: int, after: int, tool: str) -> list[tuple[int, str]]:
    """The entry and text of each later command, in order.

    A long command is listed without its text, so every such call of `tool` is included.
    """
    sql = """SELECT entry, command FROM call WHERE session = ? AND entry > ? AND (command != '' OR tool = ?)
             ORDER BY entry"""
    return [(entry, command) for entry, command in rows(db, sql, session, after, tool)]


def steps_between(db: Database, session: Session, first: Entry, last: Entry) -> list[Step]:
    """What a session and its children did after one entry and up to another, in order."""
    # A child numbers its entries by itself, so its part is found by time.
    calls = """SELECT session, entry, time, command, ok FROM call
               WHERE session = :key AND entry > :first AND entry <= :last
               UNION ALL
               SELECT call.session, entry, time, command, ok FROM session JOIN call ON call.session = session.key
               WHERE parent = :id AND parent != '' AND relation = 'child' AND time > :began AND time < :ended"""
    sql = f"""SELECT step.session, step.entry, command, file.path FROM ({calls}) AS step
              LEFT JOIN touch ON (touch.session, touch.entry) = (step.session, step.entry) AND edited
              LEFT JOIN file ON file.key = touch.file
              WHERE ok IS NOT 0 AND command != '' OR file.path NOT NULL ORDER BY time, step.entry"""
    own = {"key": session.key, "first": first.number, "last": last.number}
    children = {"id": session.id, "began": first.time, "ended": last.time}
    return [Step(*found) for found in db.execute(sql, {**own, **children})]


def sessions_of_project(db: Database, project: str) -> set[int]:
    """The keys of all its sessions, hidden or not."""
    sql = "SELECT key FROM session WHERE folder IN (SELECT value FROM json_each(?))"
    return set(column(db, sql, as_json(folder_keys(db, project))))
