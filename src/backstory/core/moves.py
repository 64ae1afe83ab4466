"""The stored record of project moves. The `move` package writes it, and history follows the committed ones."""

from typing import NamedTuple

import msgspec

from backstory.core.database import Database, as_json, column, row, rows, value
from backstory.core.paths import Moved

SessionName = tuple[str, str]  # its agent and id


class CommittedMove(NamedTuple):
    moved: Moved
    sessions: list[SessionName]  # that it took along
    renames: list[tuple[str, str]]  # of the agents' files and folders


def store_move(
    memory: Database,
    move_id: str,
    moved: Moved,
    *,
    state: str,
    renames: list[tuple[str, str]],
    report: str,
    work: bytes,
) -> None:
    """Add a move, or replace its state, report and work."""
    memory.execute(
        """INSERT INTO move (id, state, old, new, renames, report, work) VALUES (?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET state = excluded.state, report = excluded.report, work = excluded.work""",
        (move_id, state, moved.old, moved.new, as_json(renames), report, work),
    )


def store_state(memory: Database, move_id: str, state: str, report: str) -> None:
    memory.execute("UPDATE move SET state = ?, report = ? WHERE id = ?", (state, report, move_id))


def store_sessions(memory: Database, move_id: str, sessions: set[SessionName]) -> None:
    sql = "INSERT OR IGNORE INTO moved_session (move, agent, id) SELECT number, ?, ? FROM move WHERE id = ?"
    memory.executemany(sql, [(agent, session, move_id) for agent, session in sessions])


def stored_reports(memory: Database) -> list[str]:
    """Every move's report as JSON, newest first."""
    return column(memory, "SELECT report FROM move ORDER BY number DESC")


def stored_work(memory: Database, move_id: str) -> bytes:
    return bytes(value(memory, "SELECT work FROM move WHERE id = ?", move_id))


def committed_ids(memory: Database) -> list[str]:
    """The ids of the moves that succeeded, oldest first. Any connection with memory.db attached will do."""
    return column(memory, "SELECT id FROM move WHERE state = 'committed' ORDER BY number")


def committed_move(memory: Database, move_id: str) -> CommittedMove:
    number, old, new, renames = row(memory, "SELECT number, old, new, renames FROM move WHERE id = ?", move_id)
    sessions = rows(memory, "SELECT agent, id FROM moved_session WHERE move = ?", number)
    return CommittedMove(Moved(old, new), sessions, msgspec.json.decode(renames, type=list[tuple[str, str]]))
