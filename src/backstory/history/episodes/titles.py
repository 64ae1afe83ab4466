"""Naming a session that its agent gave no title, or a stock one, as its log is indexed.

Titles are in every list, so they cannot wait for episodes. They come from the same requests, plans and commits, and the
search stops at the first that says clearly what the work is.
"""

from backstory.agents.registry import tools_of
from backstory.core.database import Database, column, row, transaction
from backstory.history.chunks import chunk_entries, chunk_keys
from backstory.history.episodes import cues
from backstory.history.episodes.records import Clarity
from backstory.history.episodes.wording import share_in, topic_words

_CHUNKS_READ = 8  # about a megabyte; a child's task is in its first


def update_title(db: Database, session: int, position: int = 0) -> None:
    """Bring a session's `goal` up to date with its chunks from this position on."""
    sql = "SELECT agent, title, relation, first_prompt, goal, goal_clarity FROM session WHERE key = ?"
    agent, title, relation, first_prompt, goal, stored = row(db, sql, session)
    if title and not _is_stock(title, first_prompt):
        if stored == Clarity.CLEARER_THAN_TITLE:  # the title has changed since
            db.execute("UPDATE session SET goal_clarity = ? WHERE key = ?", (int(Clarity.CLEAR), session))
        return
    if not position or stored is None:
        goal, stored, position = "", Clarity.NONE, 0
    clarity = min(Clarity(stored), Clarity.CLEAR)
    lowest, _ = chunk_keys(session)
    end = lowest + (1 if relation == "child" else _CHUNKS_READ)
    sql = "SELECT key FROM chunk WHERE key >= ? AND key < ? ORDER BY key"
    if clarity < Clarity.CLEAR and (chunks := column(db, sql, lowest + position, end)):
        from backstory.history.episodes.goals import clearest_goal  # slow to load, and a hook seldom needs it

        entries = (entry for chunk in chunks for entry in chunk_entries(db, chunk))
        goal, clarity = clearest_goal(entries, tools_of(agent), goal, clarity)
    if title and clarity == Clarity.CLEAR:
        clarity = Clarity.CLEARER_THAN_TITLE
    db.execute("UPDATE session SET (goal, goal_clarity) = (?, ?) WHERE key = ?", (goal, int(clarity), session))


def _is_stock(title: str, first_prompt: str) -> bool:
    """Whether an agent's title would fit any session. It writes one from the first prompt, which may name no work."""
    if cues.STOCK_TITLE.fullmatch(title):
        return True
    opening = first_prompt[:200]
    return cues.GIVES_ROLE.search(opening) is not None and share_in(topic_words(title), topic_words(opening)) >= 0.5


def name_archived_sessions(db: Database) -> None:
    """Name the sessions of format 1 that have no log here to be read again."""
    sql = "SELECT key FROM session WHERE log IS NULL AND title = '' AND goal_clarity IS NULL AND NOT offloaded"
    if sessions := column(db, sql):
        with transaction(db):
            for session in sessions:
                update_title(db, session)
