"""Guessing which session dispatched another agent's, for a person to confirm or dismiss."""

import math
import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import apsw
import msgspec
from msgspec import Struct

from backstory.agents.base.agent import Agent
from backstory.agents.base.records import Head
from backstory.agents.registry import all_agents
from backstory.core.database import rows, snapshot
from backstory.core.home import Home
from backstory.core.paths import is_within
from backstory.core.times import DAY, HOUR, now
from backstory.history.family import IS_CHILD
from backstory.history.filters import SessionFilter
from backstory.history.live import LIVE_SPAN
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import reader

_DELEGATED = re.compile(
    r"(?i)\s*(?:<\w*task\w*[\s>]|you(?: are|'re) (?:an?|the|acting|reviewing|implementing)\b|your (?:task|role) is\b"
    r"|act as\b|(?:please )?review (?:this|these|the following)\b|implement task \d"
    r"|你是一[个名位]|你的任务是|请?(?:审查|评审)以下)"
)
_NEARLY_AS_GOOD = 0.9
_MOST_SHOWN = 3


class Candidate(Struct):
    session: Session
    score: float


class Suggestion(Struct):
    session: Session
    parents: list[Candidate]  # best first
    ambiguous: bool  # several are nearly as good, so none is chosen


class Suggestions(Struct):
    total: int
    suggestions: list[Suggestion]


class Activity(NamedTuple):
    """When and where a session ran."""

    key: int
    started: int
    ended: int
    cwd: str
    project: str


def suggest_parents(home: Home, filters: SessionFilter, limit: int = 20) -> Suggestions:
    """Sessions that another agent seems to have dispatched, newest first, each with its likeliest parents."""
    db, moment = reader(home), now()
    dispatchers = [agent for agent in all_agents().values() if agent.dispatches]
    with snapshot(db):
        parents = [
            activity
            for activity, *_ in _activities(
                home, SessionFilter(), f"{_is_of(dispatchers)} AND NOT minor AND NOT {IS_CHILD}"
            )
        ]
        starts, found = [parent.started for parent in parents], []
        for child in reversed(_unclaimed(home, filters)):
            recent = parents[bisect_left(starts, child.started - DAY) : bisect_right(starts, child.started)]
            scored = sorted(((parent_score(child, parent, moment), parent.key) for parent in recent), reverse=True)
            if best := [(score, key) for score, key in scored if score and score >= _NEARLY_AS_GOOD * scored[0][0]]:
                found.append((child.key, best[:_MOST_SHOWN]))
        shown = found[: limit or None]
        sessions = sessions_by_key(home, [key for child, best in shown for key in (child, *(key for _, key in best))])
    suggestions = [
        Suggestion(sessions[child], [Candidate(sessions[key], round(score, 3)) for score, key in best], len(best) > 1)
        for child, best in shown
    ]
    return Suggestions(len(found), suggestions)


def parent_score(child: Activity, parent: Activity, moment: int) -> float:
    """How likely a parent it is, by time, place and activity; 0 if it cannot be the parent."""
    down, up = is_within(child.cwd, parent.cwd), is_within(parent.cwd, child.cwd)
    is_open, was_running = moment - parent.ended < LIVE_SPAN, parent.ended >= child.started
    if not (is_open or was_running or ((down or up) and child.started - parent.ended <= 4 * HOUR)):
        return 0
    time = 0.6 * math.exp((parent.started - child.started) / (4 * HOUR))
    if not (down or up):
        time *= 0.35
    if child.project and child.project == parent.project:
        place = 0.30
    elif down and up:
        place = 0.28
    elif down or up:
        place = 0.24
    else:
        return time + (0.02 if is_open else 0.01)
    if is_open:
        return time + place + 0.10
    return time + place + (0.05 if was_running else 0.02)


def _unclaimed(home: Home, filters: SessionFilter) -> list[Activity]:
    dispatched = [agent for agent in all_agents().values() if agent.is_dispatched]
    undecided = "(session.agent, session.id) NOT IN (SELECT agent, id FROM memory.session_link)"
    return [
        activity
        for activity, prompt, minor, head in _activities(
            home, filters, f"{_is_of(dispatched)} AND relation = '' AND {undecided}"
        )
        if (minor and prompt)  # a probe
        or _DELEGATED.match(prompt)
        or _names_an_agent(msgspec.msgpack.decode(head, type=Head).originator)
    ]


def _is_of(agents: list[Agent]) -> str:
    """SQL for whether a session belongs to one of these agents."""
    names = ", ".join(apsw.format_sql_value(agent.name) for agent in agents)
    return f"session.agent IN ({names})"


def _names_an_agent(originator: str) -> bool:
    words = (agent.originator_word for agent in all_agents().values() if agent.originator_word)
    return any(word in originator.lower() for word in words)


def _activities(home: Home, filters: SessionFilter, condition: str) -> list[tuple[Activity, str, int, bytes]]:
    where, values = filters.where(home)
    sql = f"""SELECT substr(first_prompt, 1, 100), minor, head, session.key, started, ended, path, project
              FROM session JOIN folder ON folder.key = session.folder
              WHERE {condition} AND {where} AND machine = '' ORDER BY started"""
    return [
        (Activity(*activity), prompt, minor, head)
        for prompt, minor, head, *activity in rows(reader(home), sql, *values)
    ]
