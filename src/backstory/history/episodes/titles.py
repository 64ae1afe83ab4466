"""Naming a session after its work, as its log is indexed.

Titles are in every list, so they cannot wait for episodes. They come from the same requests, plans and commits, and the
search stops at the first that says clearly what the work is.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum

from backstory.agents.base.prose import Prose, prose_in
from backstory.agents.base.records import Entry
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.registry import tools_of
from backstory.core.database import Database, column, row, transaction
from backstory.history.chunks import chunk_entries, chunk_keys
from backstory.history.episodes.actions import commits_in, pull_requests_in
from backstory.history.episodes.requests import is_routine, plan_in, request_in


class Clarity(IntEnum):
    NONE = 0
    CHORE = 1
    VAGUE = 2  # a request that points at its subject, or buries it
    INSTRUCTION = 3  # a long one, or a later one, which may be no more than a step of the work
    CLEAR = 4


def update_title(db: Database, session: int, position: int = 0) -> None:
    """Bring a session's `goal` up to date with its chunks from this position on.

    The agent's own title stands, unless it only names the chore with which the session began.
    """
    agent, title, goal, clarity = row(db, "SELECT agent, title, goal, goal_clarity FROM session WHERE key = ?", session)
    if not position or clarity is None:
        goal, clarity, position = "", Clarity.NONE, 0
    if clarity < Clarity.CLEAR:
        lowest, highest = chunk_keys(session)
        chunks = column(db, "SELECT key FROM chunk WHERE key BETWEEN ? AND ? ORDER BY key", lowest + position, highest)
        entries = (entry for chunk in chunks for entry in chunk_entries(db, chunk))
        goal, clarity = _clearest(entries, tools_of(agent), goal, Clarity(clarity))
    if clarity == Clarity.CLEAR and " " in title and is_routine(title):
        title = goal
    sql = "UPDATE session SET (title, goal, goal_clarity) = (?, ?, ?) WHERE key = ?"
    db.execute(sql, (title, goal, int(clarity), session))


def name_archived_sessions(db: Database) -> None:
    """Name the sessions of format 1 that have no log here to be read again."""
    sql = "SELECT key FROM session WHERE log IS NULL AND goal_clarity IS NULL AND NOT offloaded"
    if sessions := column(db, sql):
        with transaction(db):
            for session in sessions:
                update_title(db, session)


def _clearest(entries: Iterable[Entry], tools: ToolNames, goal: str, clarity: Clarity) -> tuple[str, Clarity]:
    """The first of the clearest goals, among the one so far and those that the entries state."""
    for entry in entries:
        for text, offered in _goals_in(entry, list(prose_in([entry], tools)), is_opening=clarity <= Clarity.CHORE):
            if text and offered > clarity:
                goal, clarity = text, offered
        if clarity == Clarity.CLEAR:
            break
    return goal, clarity


def _goals_in(entry: Entry, prose: list[Prose], *, is_opening: bool) -> Iterator[tuple[str, Clarity]]:
    if request := request_in(entry, prose) or plan_in(prose):
        if request.is_clear and (request.is_plan or is_opening):
            yield request.goal, Clarity.CLEAR
        elif request.is_instruction and request.kind == "work" and (request.is_clear or is_opening):
            yield request.goal, Clarity.INSTRUCTION
        else:
            yield request.goal, Clarity.CHORE if request.kind == "chore" else Clarity.VAGUE
    elif entry.call and prose:
        yield from ((opened.title, Clarity.CLEAR) for opened in pull_requests_in(entry.call, prose))
        yield from ((commit.subject, Clarity.CLEAR) for commit in commits_in(entry.call, prose))
