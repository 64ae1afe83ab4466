"""The record of every move, in memory.db. A move's steps are stored before the first of them runs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from backstory.agents.base.moving.steps import Rename
from backstory.core.database import Database, as_json
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.memory import open_memory
from backstory.core.moves import store_move, store_state, stored_reports, stored_work
from backstory.core.paths import Moved
from backstory.core.times import parse_bound, to_milliseconds
from backstory.move.records import Move, Moves, Work

RECOVER = "backstory project recover --apply"
_GLANCE_SECONDS = 0.3  # `recover` holds the lock for a moment, to see whether anyone else does


def lock_path(home: Home) -> Path:
    return home.data / "move.lock"


@contextmanager
def move_lock(home: Home) -> Iterator[None]:
    """Let one move run at a time. The lock ends with its holder, however that ends."""
    with exclusive(lock_path(home), _GLANCE_SECONDS) as won:
        if not won:
            raise BackstoryError("move_running", "Another move is running.", "Wait for it to end.")
        yield


def list_moves(home: Home, *, since: str | None = None, limit: int = 0) -> Moves:
    with closing(open_memory(home)) as memory:
        reports = stored_reports(memory)
    moves = [msgspec.json.decode(report, type=Move) for report in reports]
    undone = {move.undoes: move.id for move in moves if move.state == "committed"}
    for move in moves:
        move.undone_by = undone.get(move.id, "")
    first = parse_bound(since) if since else 0
    recent = [move for move in moves if move.started and to_milliseconds(move.started) >= first]
    return Moves(recent[:limit] if limit > 0 else recent)


def find_move(home: Home, wanted: str) -> Move:
    """Find a move by its id, or the start of it."""
    found = [move for move in list_moves(home).moves if wanted.strip() and move.id.startswith(wanted.strip().lower())]
    if len(found) != 1:
        message = "Several moves' ids start with {wanted!r}." if found else "No move has the id {wanted!r}."
        raise BackstoryError("unknown_move", message, "`backstory project log` lists them.", wanted=wanted)
    return found[0]


def unsettled(home: Home) -> list[Move]:
    """Moves that were interrupted or are running, and the latest if its rollback fell short."""
    moves = list_moves(home).moves
    return [move for move in moves if move.state.startswith("fs_") or (move.unrestored and move is moves[0])]


def check_settled(home: Home) -> None:
    for move in unsettled(home):
        if move.state.startswith("fs_"):
            raise BackstoryError(
                "move_unfinished",
                "The move of {old} to {new} has not ended.",
                "If it is no longer running, run `{command}`.",
                old=move.old,
                new=move.new,
                command=RECOVER,
            )


def work_of(home: Home, move: Move) -> Work:
    with closing(open_memory(home)) as memory:
        return msgspec.msgpack.decode(stored_work(memory, move.id), type=Work)


def save(memory: Database, move: Move, work: Work | None = None) -> None:
    report = as_json(move)
    if work is None:
        store_state(memory, move.id, move.state, report)
        return
    renames = [(move.old, move.new)]  # some agents keep their logs inside the project
    for group in work.groups:
        pairs = [(step.path, step.target) for step in group.steps if isinstance(step, Rename)]
        renames += [(target, source) for source, target in reversed(pairs)] if group.backwards else pairs
    moved, steps = Moved(move.old, move.new), msgspec.msgpack.encode(work)
    store_move(memory, move.id, moved, state=move.state, renames=renames, report=report, work=steps)
