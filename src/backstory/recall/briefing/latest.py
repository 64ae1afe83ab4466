"""The briefing with no task: the user's standing rules, the latest goals and where each stands."""

from typing import Literal

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.text import estimate_tokens, one_line, plural
from backstory.core.times import ago
from backstory.history.decisions.project import UserDecisions
from backstory.history.decisions.records import Decision
from backstory.history.derived import Allowance
from backstory.history.episodes.follow_ups import still_open
from backstory.history.episodes.outline import what_shipped
from backstory.history.episodes.records import Episode
from backstory.history.episodes.requests import is_routine
from backstory.history.episodes.store import EPISODES, episodes_of
from backstory.history.filters import SessionFilter
from backstory.history.quality import work_score
from backstory.history.sessions import Session, list_sessions
from backstory.history.store import reader
from backstory.recall.briefing.for_task import told_files, told_outcome
from backstory.recall.briefing.parts import Budget

Order = Literal["recency", "score"]

_MOST_SESSIONS, _CANDIDATES_BY_SCORE = 12, 60
_GOALS_A_SESSION = 3
_MOST_RULES, _MOST_REJECTIONS = 10, 5
_RULES_SHARE, _REJECTIONS_SHARE = 0.3, 0.15
_GOALS_SHARE = 0.6  # of the room for work, that bare goals may take; the rest goes to details of the latest
_MOST_DETAILED = 8
_FOR_THE_LAST_LINE = 30


class Goal(Struct):
    session: Session
    episode: Episode | None  # None if only the session's title is known
    is_carried_on: bool = False


class Latest(Struct):
    goals: list[Goal]  # the latest first
    rules: list[Decision]
    rejections: list[Decision]
    sessions: int  # in all
    is_partial: bool  # there was no time to read some sessions


def choose_latest(home: Home, filters: SessionFilter, sort_by: Order, seconds: float) -> Latest:
    """Choose what to tell. Sessions that were never read before are read for about `seconds`, the latest first."""
    recent = list_sessions(home, filters, limit=_MOST_SESSIONS if sort_by == "recency" else _CANDIDATES_BY_SCORE)
    sessions = recent.sessions
    for_goals, for_rules = Allowance(seconds * 0.6), Allowance(seconds)
    if sort_by == "score":
        scores = {each.key: work_score(each.quality, _episodes_within(home, each, for_goals)) for each in sessions}
        sessions = sorted(sessions, key=lambda session: -scores[session.key])[:_MOST_SESSIONS]
    goals = [goal for session in sessions for goal in _goals_of(home, session, for_goals)]
    for goal in goals:
        goal.is_carried_on = _is_carried_on(goal, goals)
        if goal.episode:
            others = (other.episode for other in goals if other.episode and other.session is not goal.session)
            goal.episode.open = still_open(goal.episode, others)
    said = UserDecisions(home, filters, for_rules)
    return Latest(
        goals=goals or [Goal(session, None) for session in sessions[:1]],
        rules=said.newest(_MOST_RULES, lambda decision: decision.kind == "rule"),
        rejections=said.newest(_MOST_REJECTIONS, lambda decision: decision.kind == "rejected"),
        sessions=recent.total,
        is_partial=for_rules.ran_out,
    )


def _episodes_within(home: Home, session: Session, allowance: Allowance) -> list[Episode]:
    """The session's episodes, or none if there is no time to work them out."""
    if EPISODES.stored(reader(home), session.key) is None and not allowance.covers(session.entries):
        return []
    return episodes_of(home, session)


def _goals_of(home: Home, session: Session, allowance: Allowance) -> list[Goal]:
    """A session's last pieces of work. Questions count only in a session that did nothing else, and chores never."""
    episodes = _episodes_within(home, session, allowance)
    if not episodes:
        return [Goal(session, None)]
    worked = [episode for episode in episodes if episode.files or episode.open or episode.outcome == "failed"]
    chosen = worked[-_GOALS_A_SESSION:] or [episode for episode in episodes if not is_routine(episode.goal)][-1:]
    return [Goal(session, episode) for episode in reversed(chosen)]


def _is_carried_on(goal: Goal, goals: list[Goal]) -> bool:
    """Whether it was left unfinished, and a later session had the same goal or went on in its files."""
    episode = goal.episode
    if not episode or episode.outcome != "interrupted":
        return False
    later = [other for other in goals if other.session is not goal.session and other.session.ended > goal.session.ended]
    return any(
        other.episode.goal == episode.goal or not set(other.episode.files).isdisjoint(episode.files)
        for other in later
        if other.episode
    )


def add_latest(budget: Budget, latest: Latest, folder: str) -> list[str]:
    """Add the rules, the work and what was turned down. Returns the ids of the sessions whose work was told."""
    rules = [f"- {rule.cited(240)}" for rule in latest.rules]
    budget.add_list("## The user's standing rules", rules, _RULES_SHARE)
    closing = Budget(budget.left - _FOR_THE_LAST_LINE)
    rejections = [f"- {rejection.cited(420)}" for rejection in latest.rejections]
    closing.add_list("## Turned down (more: backstory decisions)", rejections, _REJECTIONS_SHARE)
    told = _add_work(budget, latest.goals, folder, closing)
    for block in closing.blocks:
        budget.add(block)
    shown = list(dict.fromkeys(goal.session.id for goal in told))
    remarks = []
    if shown and latest.sessions > len(shown):
        remarks.append(f"{plural(latest.sessions - len(shown), 'more session')}: use search or list_sessions.")
    if latest.is_partial:
        remarks.append("Some were not yet read for rules.")
    if remarks:
        budget.add(" ".join(remarks))
    return shown


def _add_work(budget: Budget, goals: list[Goal], folder: str, closing: Budget) -> list[Goal]:
    """Name as many goals as fit in part of what `closing` leaves, and spend the rest on details, latest first."""
    room, turned_down = closing.left, "\n".join(closing.blocks)
    details: list[list[str]] = []

    def text() -> str:
        return _told_work(goals, details)

    for _ in goals:
        details.append([])
        if len(details) > 1 and estimate_tokens(text()) > room * _GOALS_SHARE:
            details.pop()
            break
    detailed = goals[: len(details)][:_MOST_DETAILED]
    wanted = [_details(goal, folder, turned_down, is_roomy=room > 1000) for goal in detailed]
    for lines, taken in zip(wanted, details, strict=False):
        for line in lines:
            taken.append(line)
            if estimate_tokens(f"{text()}\n\n") > room:
                taken.pop()
    if not goals or not budget.add(text(), f"[{goals[0].session.short_id}] {one_line(goals[0].session.title, 24)}"):
        return []
    return goals[: len(details)]


def _told_work(goals: list[Goal], details: list[list[str]]) -> str:
    lines, previous = ["## Latest work (expand with get_session)"], None
    for goal, more in zip(goals, details, strict=False):
        session, episode = goal.session, goal.episode
        if session is not previous:
            about = ", ".join(filter(None, [session.source, ago(session.ended), one_line(session.branch or "", 40)]))
            lines.append(f"[{session.short_id}] {about}:")
        previous = session
        if episode:
            standing = "Carried on later" if goal.is_carried_on else _standing(episode)
            heading = f"- #{episode.first} {standing}: {episode.goal or session.title}"
        else:
            heading = f"- {one_line(session.title, 100)}"
        lines.append("\n  ".join([heading, *more]))
    return "\n".join(lines)


def _standing(episode: Episode) -> str:
    if episode.outcome != "done":
        return told_outcome(episode)
    if episode.undone:
        return "Partly taken back"
    if episode.pull_requests:
        return "In a pull request"
    if episode.commits:
        return "Committed"
    return "Done" if episode.files else "Answered"


def _details(goal: Goal, folder: str, turned_down: str, *, is_roomy: bool) -> list[str]:
    """More about a piece of work, with what a newcomer most needs first."""
    episode, chars = goal.episode, 320 if is_roomy else 150
    if not episode or goal.is_carried_on:
        return []
    lines = [f"Open: {item.cited(chars)}" for item in episode.open[:2]]
    if episode.undone and f"[{goal.session.short_id} #{episode.undone.message}]" not in turned_down:
        lines.append(f"The user: {episode.undone.cited(chars)}")
    if episode.outcome == "reverted":
        return lines
    if episode.result:
        lines.append(f"Result: {episode.result.cited(chars)}")
    if episode.files:
        lines.append(told_files(goal.session, episode.files, folder, 4 if is_roomy else 2))
    if is_roomy:
        lines += what_shipped(episode)
    return lines
