"""A session's episodes: worked out when first asked for, and kept until the session changes."""

from bisect import bisect_right
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple
from zlib import crc32

import apsw
import msgspec

from backstory.agents.registry import tools_of
from backstory.core.database import Database, as_json, row, rows, snapshot
from backstory.core.home import Home
from backstory.core.paths import is_windows_path, relative
from backstory.core.redaction import redact
from backstory.history.chunks import chunk_keys, session_entries
from backstory.history.episodes.cut import cut_episodes
from backstory.history.episodes.records import VERSION, Episode
from backstory.history.episodes.turns import Turn, read_turns
from backstory.history.sessions import Session
from backstory.history.store import open_history, reader

_CHILDREN = (
    "child.parent = session.id AND child.parent != '' AND child.agent = session.agent AND child.relation = 'child'"
)

_decode = msgspec.json.Decoder(list[Episode]).decode


class _Source(NamedTuple):
    """All that a session's episodes depend on."""

    agent: str
    folder: str
    digests: str | None
    entries_of_children: int


def episodes_of(home: Home, session: Session) -> list[Episode]:
    """The session's pieces of work, in order. Of a fork, only those that it took part in."""
    db = reader(home)
    with snapshot(db):
        episodes = _stored(db, session.key)
        if episodes is None:
            source = _source(db, session.key)
            episodes = _work_out(db, session.key, source)
            _try_to_store(home, session.key, source, episodes)
    return [episode for episode in episodes if episode.last > session.inherited]


def keep_episodes(db: Database, session: int) -> None:
    """Store a session's episodes while its text is still here, inside the caller's transaction."""
    if _stored(db, session) is None:
        source = _source(db, session)
        _store(db, session, source, _work_out(db, session, source))


def _stored(db: Database, session: int) -> list[Episode] | None:
    """The stored episodes, or None if they are to be worked out again."""
    sql = """SELECT offloaded, version, stamp, episodes FROM session LEFT JOIN session_episodes ON session = key
             WHERE key = ?"""
    found = row(db, sql, session)
    if not found:  # forgotten meanwhile
        return []
    offloaded, version, stamp, episodes = found
    if offloaded:
        return _decode(episodes or "[]")
    return _decode(episodes) if version == VERSION and stamp == _stamp(_source(db, session)) else None


def _source(db: Database, session: int) -> _Source:
    sql = f"""SELECT agent, iif(root = '', path, root),
                     (SELECT group_concat(digest) FROM chunk WHERE key BETWEEN ? AND ?),
                     (SELECT total(entries) FROM session AS child WHERE {_CHILDREN})
              FROM session JOIN folder ON folder.key = session.folder WHERE session.key = ?"""
    return _Source(*row(db, sql, *chunk_keys(session), session))


def _stamp(source: _Source) -> int:
    return crc32(repr(source).encode())


def _work_out(db: Database, session: int, source: _Source) -> list[Episode]:
    turns, to_do = read_turns(session_entries(db, session), tools_of(source.agent), partial(_in_project, source.folder))
    _add_edits_of_children(db, session, source.folder, turns)
    return cut_episodes(turns, to_do)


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


def _try_to_store(home: Home, session: int, source: _Source, episodes: list[Episode]) -> None:
    """An answer never waits for this: while another process is writing, they are worked out again next time."""
    with suppress(apsw.BusyError, apsw.ReadOnlyError, apsw.FullError), closing(open_history(home)) as db:
        db.set_busy_timeout(0)
        _store(db, session, source, episodes)


def _store(db: Database, session: int, source: _Source, episodes: list[Episode]) -> None:
    sql = """REPLACE INTO session_episodes (session, version, stamp, episodes)
             SELECT key, ?, ?, ? FROM session WHERE key = ? AND NOT offloaded"""
    db.execute(sql, (VERSION, _stamp(source), as_json(episodes), session))
