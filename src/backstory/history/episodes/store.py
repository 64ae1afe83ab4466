"""A session's episodes: worked out when first asked for, and kept until the session changes."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from backstory.agents.base.records import Entry
from backstory.agents.registry import tools_of
from backstory.core.database import Database, row, rows, value
from backstory.core.home import Home
from backstory.core.paths import is_windows_path, relative
from backstory.core.redaction import redact
from backstory.core.text import short_id
from backstory.core.times import to_milliseconds
from backstory.history.chunks import chunk_keys, session_entries
from backstory.history.derived import Derived
from backstory.history.episodes.records import HANDED_PLAN, UNBEGUN_PLAN, VERSION, Claim, Episode
from backstory.history.family import HIDDEN_KEYS, PARENT_KEY
from backstory.history.sessions import Session
from backstory.history.store import reader

# Most callers find the episodes stored, so what works them out, with its many patterns, is imported only then.
if TYPE_CHECKING:
    from backstory.history.episodes.turns import Turn

_CHILDREN = (
    "child.parent = session.id AND child.parent != '' AND child.agent = session.agent AND child.relation = 'child'"
)


class _Source(NamedTuple):
    """All that a session's episodes depend on."""

    agent: str
    folder: str
    digests: str | None
    entries_of_children: int


def episodes_of(home: Home, session: Session) -> list[Episode]:
    """The session's pieces of work, in order. Of a fork, only those that it took part in."""
    episodes = [episode for episode in EPISODES.of(home, session.key) if episode.last > session.inherited]
    for episode in episodes:
        episode.open = [_with_successor(home, session, item) for item in episode.open]
    if episodes and not episodes[0].request and session.relation == "fork":
        episodes[0].goal = _goal_of_origin(home, session) or episodes[0].goal
    return episodes


def _goal_of_origin(home: Home, session: Session) -> str:
    """What a fork's origin was working on when it began. That is not stored, so it goes when the origin does."""
    sql = f"""SELECT origin.key FROM session JOIN session AS origin ON origin.key = {PARENT_KEY}
              WHERE session.key = ? AND origin.folder = session.folder AND origin.key NOT IN ({HIDDEN_KEYS})"""
    origin = value(reader(home), sql, session.key)
    if origin is None:
        return ""
    started = to_milliseconds(session.started)
    asked = [episode for episode in EPISODES.of(home, origin) if episode.request]
    before = [episode for episode in asked if episode.ended // 1000 <= started // 1000] or asked[:1]
    return before[-1].goal if before else ""


def _with_successor(home: Home, session: Session, item: Claim) -> Claim:
    """An open item. If it is a plan with which a later session opens, as when an agent starts afresh, it says so."""
    if not item.text.startswith(UNBEGUN_PLAN):
        return item
    goal = item.text.removeprefix(UNBEGUN_PLAN)
    sql = """SELECT later.id FROM session JOIN session AS later USING (folder)
             WHERE session.key = ? AND later.started > session.started AND instr(later.first_prompt, ?)
             ORDER BY later.started LIMIT 1"""
    successor = value(reader(home), sql, session.key, goal.removesuffix("…"))
    return Claim(f"{HANDED_PLAN}{short_id(successor)}: {goal}", item.message) if successor else item


def _source(db: Database, session: int) -> _Source:
    sql = f"""SELECT agent, iif(root = '', path, root),
                     (SELECT group_concat(digest) FROM chunk WHERE key BETWEEN ? AND ?),
                     (SELECT total(entries) FROM session AS child WHERE {_CHILDREN})
              FROM session JOIN folder ON folder.key = session.folder WHERE session.key = ?"""
    return _Source(*row(db, sql, *chunk_keys(session), session))


def source_stamp(db: Database, session: int) -> int:
    """A number that changes whenever the session's turns may have."""
    return crc32(repr(_source(db, session)).encode())


def turns_of(db: Database, session: int, entries: Iterable[Entry]) -> tuple[list[Turn], list[Claim]]:
    """The turns in a session's entries, with its children's edits, and what its to-do list still holds."""
    from backstory.history.episodes.turns import read_turns

    source = _source(db, session)
    turns, to_do = read_turns(entries, tools_of(source.agent), partial(_in_project, source.folder))
    _add_edits_of_children(db, session, source.folder, turns)
    return turns, to_do


def _work_out(db: Database, session: int) -> list[Episode]:
    from backstory.history.episodes.cut import cut_episodes

    return cut_episodes(*turns_of(db, session, session_entries(db, session)))


def _in_project(folder: str, path: str) -> str | None:
    """The path from the project's folder, masked. Where no folder is known, nothing is known to lie outside it."""
    is_absolute = path.startswith(("/", "~")) or is_windows_path(path)
    inside = relative(path, folder) if folder and is_absolute else path
    return redact(inside) if inside else None


def _add_edits_of_children(db: Database, session: int, folder: str, turns: list[Turn]) -> None:
    """Count what a child changed as the work of the turn during which it did so."""
    sql = f"""SELECT coalesce(nullif(call.time, 0), child.started), file.path
              FROM session JOIN session AS child ON {_CHILDREN}
              JOIN touch ON touch.session = child.key AND touch.entry > child.inherited AND touch.edited
              JOIN file ON file.key = touch.file
              LEFT JOIN call ON call.session = child.key AND call.entry = touch.entry WHERE session.key = ?"""
    starts = [turn.started for turn in turns]
    for time, logged in rows(db, sql, session):
        if turns and (path := _in_project(folder, logged)):
            turn = turns[max(bisect_right(starts, time) - 1, 0)]
            turn.edits += 1
            turn.files[path] += 1
            turn.is_plan_begun = True


EPISODES = Derived(
    "session_episodes", "episodes", list[Episode], version=VERSION, stamp=source_stamp, work_out=_work_out
)
