"""The part of a briefing that tells what earlier sessions decided, learned and did about a task."""

from __future__ import annotations

import os
from operator import attrgetter
from typing import TYPE_CHECKING

from backstory.core.text import estimate_tokens, one_line
from backstory.core.times import ago
from backstory.history.episodes.records import Episode
from backstory.history.episodes.wording import share_in, topic_words
from backstory.history.sessions import Session
from backstory.recall.briefing.parts import Budget

if TYPE_CHECKING:
    from backstory.recall.briefing.choosing import Choice, Fact, Work

_HEADING = "## Decided and learned (by session, in order; expand with get_session)"
_LOOSE_HEADING = "## Nothing closely related; this may be"
_MOST_FACTS, _MOST_WORK = 18, 3
_LOOSE_TOKENS = 200
_WORK_SHARE = 0.1  # of the room, kept from the facts
_FILES_NAMED = 4
_OPEN_NAMED = 2
_WRITING_SECONDS = 60  # a session's last edit may reach the disk after its last message
_MODIFIED = " (modified since)"
_OUTCOMES = {"done": "Done", "failed": "Failed", "reverted": "Reverted", "interrupted": "Unfinished"}


def add_choice(budget: Budget, choice: Choice, folder: str) -> list[str]:
    """Add the facts, then the work. Returns the ids of the sessions that were cited, the most relevant first."""
    if choice.relevance == "none":
        return []
    held_back = max(budget.left - _LOOSE_TOKENS, 0) if choice.relevance == "loose" else 0
    budget.left -= held_back
    heading = _LOOSE_HEADING if choice.relevance == "loose" else _HEADING
    facts = _add_facts(budget, heading, choice.facts, int(budget.left * (1 - _WORK_SHARE)))
    work = _add_work(budget, choice.work[:_MOST_WORK], facts, folder)
    budget.left += held_back
    return list(dict.fromkeys([*(fact.session.id for fact in facts), *(each.session.id for each in work)]))


def _add_facts(budget: Budget, heading: str, facts: list[Fact], room: int) -> list[Fact]:
    """Take the best facts that fit."""
    taken: list[Fact] = []
    for fact in facts:
        if len(taken) < _MOST_FACTS and estimate_tokens(_told_facts(heading, [*taken, fact]) + "\n\n") <= room:
            taken.append(fact)
    if taken:
        budget.add(_told_facts(heading, taken))
    return taken


def _told_facts(heading: str, facts: list[Fact]) -> str:
    """Each session's facts in the order in which they were said, since a later word overrides an earlier one."""
    lines = [heading]
    for session in {fact.session.key: fact.session for fact in facts}.values():
        lines.append(_session_line(session))
        own = sorted((fact for fact in facts if fact.session.key == session.key), key=attrgetter("message"))
        lines += [f"- #{fact.message} {fact.label}: {fact.text}" for fact in own]
    return "\n".join(lines)


def _session_line(session: Session) -> str:
    source = f"{session.source} subagent" if session.relation == "child" else session.source
    return f"[{session.short_id}] {source}, {ago(session.ended)}:"


def _add_work(budget: Budget, work: list[Work], facts: list[Fact], folder: str) -> list[Work]:
    """Take as many pieces of work as fit, in full or else in brief."""
    for count in range(len(work), 0, -1):
        versions = (
            "\n".join(["## Work on this", *(_told_work(each, facts, folder, in_full) for each in work[:count])])
            for in_full in (True, False)
        )
        if budget.add(*versions):
            return work[:count]
    return []


def _told_work(work: Work, facts: list[Fact], folder: str, in_full: bool) -> str:
    session, episode = work.session, work.episode
    lines = [f"- [{session.short_id} #{episode.first}] {told_outcome(episode)}: {episode.goal}"]
    is_standing = episode.outcome != "reverted"
    if episode.undone and _is_new(episode.undone.text, facts):
        lines.append(f"The user took work back (#{episode.undone.message}): {one_line(episode.undone.text, 200)}")
    if in_full and is_standing and episode.result and _is_new(episode.result.text, facts):
        lines.append(f"Result (#{episode.result.message}): {one_line(episode.result.text, 300)}")
    if is_standing and episode.files:
        lines.append(told_files(session, episode.files, folder, _FILES_NAMED if in_full else 2))
    if in_full:
        lines += [f"Open (#{item.message}): {one_line(item.text, 200)}" for item in episode.open[:_OPEN_NAMED]]
    return "\n  ".join(lines)


def told_outcome(episode: Episode) -> str:
    if episode.outcome != "unknown":
        return _OUTCOMES[episode.outcome]
    if episode.files:
        return "Worked on"
    return "Only planned" if episode.is_planned else "Asked"


def _is_new(text: str, facts: list[Fact]) -> bool:
    words = topic_words(text)
    return all(share_in(words, topic_words(fact.text)) < 0.9 for fact in facts)


def told_files(session: Session, files: list[str], folder: str, count: int) -> str:
    remarks = {one_line(path, 120): _since(os.path.join(folder, path), session) for path in files[:count]}
    more = f" and {len(files) - count} more" if len(files) > count else ""
    if len(remarks) > 1 and set(remarks.values()) == {_MODIFIED}:
        return f"Changed: {', '.join(remarks)} (each modified since){more}"
    named = [path + remark for path, remark in remarks.items()]
    return f"Changed: {', '.join(named)}{more}"


def _since(path: str, session: Session) -> str:
    """A remark if the file is no longer as the session left it."""
    try:
        is_newer = os.path.getmtime(path) > session.ended.timestamp() + _WRITING_SECONDS
    except OSError:
        return " (gone since)"
    return _MODIFIED if is_newer else ""
