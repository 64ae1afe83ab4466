"""Sessions of a project that has moved. Transcripts stay as they were logged; their paths are followed when read."""

from msgspec.structs import replace

from backstory.agents.base.records import Entry
from backstory.core.database import Database, column, rows
from backstory.core.moves import committed_ids
from backstory.core.paths import Moved, follow_all

_MOVES = "SELECT old, new FROM followed_session AS taken JOIN followed_move ON number = taken.move"


def moves_of(db: Database, agent: str, session_id: str) -> list[Moved]:
    sql = f"{_MOVES} WHERE taken.id = ? AND agent = ? ORDER BY number"
    return [Moved(*move) for move in rows(db, sql, session_id, agent)]


def with_current_paths(db: Database, session: int, entries: list[Entry]) -> list[Entry]:
    """The files that these entries read and edited, where they are now."""
    sql = f"{_MOVES} WHERE (taken.id, agent) = (SELECT id, agent FROM session WHERE key = ?) ORDER BY number"
    if moves := [Moved(*move) for move in rows(db, sql, session)]:
        for call in (entry.call for entry in entries if entry.call):
            call.reads = tuple(follow_all(path, moves) for path in call.reads)
            call.edits = tuple(
                replace(edit, path=follow_all(edit.path, moves), moved_to=follow_all(edit.moved_to, moves))
                for edit in call.edits
            )
    return entries


def is_behind(db: Database) -> bool:
    """Whether a move waits to be followed. `db` has memory.db attached."""
    return bool(set(committed_ids(db)) - set(column(db, "SELECT id FROM followed_move")))
