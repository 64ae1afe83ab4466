"""Naming a session that its agent gave no title, as its log is indexed.

Titles are in every list, so they cannot wait for episodes. They come from the same requests, plans and commits, and the
search stops at the first that says clearly what the work is.
"""

from backstory.agents.registry import tools_of
from backstory.core.database import Database, column, row, transaction
from backstory.history.chunks import chunk_entries, chunk_keys
from backstory.history.episodes.records import Clarity

_CHUNKS_READ = 8  # about a megabyte; a child's task is in its first


def update_title(db: Database, session: int, position: int = 0) -> None:
    """Bring a session's `goal` up to date with its chunks from this position on."""
    sql = "SELECT agent, title, relation, goal, goal_clarity FROM session WHERE key = ?"
    agent, title, relation, goal, clarity = row(db, sql, session)
    if not position or clarity is None:
        goal, clarity, position = "", Clarity.NONE, 0
    if title or clarity == Clarity.CLEAR:
        return
    lowest, _ = chunk_keys(session)
    end = lowest + (1 if relation == "child" else _CHUNKS_READ)
    if chunks := column(db, "SELECT key FROM chunk WHERE key >= ? AND key < ? ORDER BY key", lowest + position, end):
        from backstory.history.episodes.goals import clearest_goal  # slow to load, and a hook seldom needs it

        entries = (entry for chunk in chunks for entry in chunk_entries(db, chunk))
        goal, clarity = clearest_goal(entries, tools_of(agent), goal, Clarity(clarity))
    db.execute("UPDATE session SET (goal, goal_clarity) = (?, ?) WHERE key = ?", (goal, int(clarity), session))


def name_archived_sessions(db: Database) -> None:
    """Name the sessions of format 1 that have no log here to be read again."""
    sql = "SELECT key FROM session WHERE log IS NULL AND title = '' AND goal_clarity IS NULL AND NOT offloaded"
    if sessions := column(db, sql):
        with transaction(db):
            for session in sessions:
                update_title(db, session)
