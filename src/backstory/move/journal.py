"""The record of every move, in memory.db. A move's steps are stored before the first of them runs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.agents.base.moving.steps import Rename
from backstory.core.database import Database, as_json, column, rows, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.memory import open_memory
from backstory.core.times import parse_bound, to_milliseconds
from backstory.move.records import Move, Work

RECOVER = "backstory project recover --apply"
_GLANCE_SECONDS = 0.3  # `recover` holds the lock for a moment, to see whether anyone else does


class Moves(Struct):
    moves: list[Move]  # newest first


def lock_path(home: Home) -> Path:
    return home.data / "move.lock"


@contextmanager
def move_lock(home: Home) -> Iterator[None]:
    """It ends with its holder, however that ends."""
    with exclusive(lock_path(home), _GLANCE_SECONDS) as won:
        if not won:
            raise BackstoryError("move_running", "Another move is running.", "Wait for it to end.")
        yield


def list_moves(home: Home, *, since: str | None = None, limit: int = 0) -> Moves:
    with closing(open_memory(home)) as memory:
        reports = column(memory, "SELECT report FROM move ORDER BY number DESC")
    moves = [msgspec.json.decode(report, type=Move) for report in reports]
    undone = {move.undoes: move.id for move in moves if move.state == "committed"}
    for move in moves:
        move.undone_by = undone.get(move.id, "")
    first = parse_bound(since) if since else 0
    return Moves([move for move in moves if move.started and to_milliseconds(move.started) >= first][: limit or None])


def find_move(home: Home, wanted: str) -> Move:
    """By its id, or the start of it."""
    found = [move for move in list_moves(home).moves if wanted.strip() and move.id.startswith(wanted.strip().lower())]
    if len(found) != 1:
        problem = "Several moves' ids start with" if found else "No move has the id"
        raise BackstoryError("unknown_move", f"{problem} {wanted!r}.", "`backstory project log` lists them.")
    return found[0]


def unsettled(home: Home) -> list[Move]:
    """Moves that were interrupted or are running, and the latest if its rollback fell short."""
    moves = list_moves(home).moves
    return [move for move in moves if move.state.startswith("fs_") or (move.unrestored and move is moves[0])]


def check_settled(home: Home) -> None:
    for move in unsettled(home):
        if move.state.startswith("fs_"):
            message = f"The move of {move.old} to {move.new} has not ended."
            raise BackstoryError("move_unfinished", message, f"If it is no longer running, run `{RECOVER}`.")


def work_of(home: Home, move: Move) -> Work:
    with closing(open_memory(home)) as memory:
        return msgspec.msgpack.decode(value(memory, "SELECT work FROM move WHERE id = ?", move.id), type=Work)


def save(memory: Database, move: Move, work: Work | None = None) -> None:
    report = as_json(move)
    if work is None:
        memory.execute("UPDATE move SET (state, report) = (?, ?) WHERE id = ?", (move.state, report, move.id))
        return
    renames = [(move.old, move.new)]  # some agents keep their logs inside the project
    for group in work.groups:
        pairs = [(step.path, step.target) for step in group.steps if isinstance(step, Rename)]
        renames += [(target, source) for source, target in reversed(pairs)] if group.backwards else pairs
    cells = (move.id, move.state, move.old, move.new, as_json(renames), report)
    sql = """INSERT INTO move (id, state, old, new, renames, report, work) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT DO UPDATE SET (state, report, work) = (?2, ?6, ?7)"""
    rows(memory, sql, *cells, msgspec.msgpack.encode(work))


def record_sessions(memory: Database, move: Move, work: Work) -> None:
    sql = "INSERT OR IGNORE INTO moved_session SELECT number, ?, ? FROM move WHERE id = ?"
    memory.executemany(sql, [(*session, move.id) for session in work.sessions])
