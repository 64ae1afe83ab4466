"""A session's decisions: worked out when first asked for, and kept until the session changes."""

import threading

from backstory.agents.registry import tools_of
from backstory.core.database import Database, column, row
from backstory.core.home import Home
from backstory.history.chunks import session_entries
from backstory.history.decisions.overrides import still_standing
from backstory.history.decisions.records import VERSION, Decision
from backstory.history.derived import Derived
from backstory.history.episodes.store import EPISODES, source_stamp, turns_of
from backstory.history.sessions import TOP_LEVEL, Session
from backstory.history.store import reader

_READ_AHEAD = 300  # sessions
_REST_SECONDS = 0.02  # between them, for the answers that a server is giving


def decisions_of(home: Home, session: Session) -> list[Decision]:
    """The decisions that still stood at a session's end and were not dismissed, in order.

    A session that is not the user's own has none. In one that an agent dispatched, only the agent speaks.
    """
    if not session.own:
        return []
    dismissed = dismissed_ids(home)
    standing = still_standing(reversed(DECISIONS.of(home, session.key)))
    return [
        decision
        for decision in reversed(standing)
        if decision.id not in dismissed and (session.relation != "child" or decision.speaker == "agent")
    ]


def read_ahead(home: Home, stop: threading.Event) -> None:
    """Work out the latest sessions' episodes and decisions, since a hook has no time for a long session."""
    sql = f"SELECT key FROM session WHERE own AND {TOP_LEVEL} ORDER BY ended DESC LIMIT ?"
    for session in column(reader(home), sql, _READ_AHEAD):
        if stop.wait(_REST_SECONDS):
            return
        EPISODES.of(home, session)
        DECISIONS.of(home, session)


def dismissed_ids(home: Home) -> set[str]:
    return set(column(reader(home), "SELECT decision FROM memory.dismissed_decision"))


def _work_out(db: Database, session: int) -> list[Decision]:
    # A hook mostly finds the decisions stored, and these are slow to import.
    from backstory.agents.base.prose import prose_in
    from backstory.history.decisions.extract import find_decisions
    from backstory.history.episodes.reverts import mark_reverts

    sql = "SELECT id, agent, relation, inherited FROM session WHERE key = ?"
    session_id, agent, relation, inherited = row(db, sql, session)
    entries = list(session_entries(db, session))
    turns, _ = turns_of(db, session, entries)
    mark_reverts(turns)
    prose = list(prose_in(entries, tools_of(agent), dispatched=relation == "child"))
    return [decision for decision in find_decisions(session_id, turns, prose) if decision.message > inherited]


DECISIONS = Derived(
    "session_decisions", "decisions", list[Decision], version=VERSION, stamp=source_stamp, work_out=_work_out
)
