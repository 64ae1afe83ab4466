"""Choosing what an agent should hear about a task. `for_task.py` words it, and so may a hook."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from msgspec import Struct

from backstory.core.database import snapshot
from backstory.core.embedding.queries import QueryVector
from backstory.core.home import Home
from backstory.core.query import parse_query
from backstory.core.text import one_line
from backstory.history.clues import Scope
from backstory.history.decisions.overrides import still_standing
from backstory.history.decisions.records import Decision
from backstory.history.decisions.store import DECISIONS, decisions_of
from backstory.history.episodes.records import Episode
from backstory.history.episodes.requests import is_routine
from backstory.history.episodes.store import episodes_of
from backstory.history.episodes.wording import share_in, topic_words
from backstory.history.filters import SessionFilter
from backstory.history.passages import NO_MESSAGE
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import reader
from backstory.history.vectors import has_vectors
from backstory.recall.briefing.evidence import Evidence, Weighed, decisiveness, gather_evidence
from backstory.recall.briefing.excerpts import FACT_CHARS, excerpt, label_of
from backstory.recall.briefing.relevance import Relevance

_CANDIDATES = 50
_MOST_SESSIONS = 6
_WITHIN_BEST = 0.55  # the share of the best score that a fact needs
_WORK_WITHIN_BEST = 0.7
_REPEATED = 0.6  # a fact says nothing new if this share of its words is in a better one
_LIKENESS_COST, _SAME_MESSAGE_COST = 0.3, 0.1
_BY_DECISION = {"rejected": 1.3, "rule": 1.3, "limit": 1.0, "decided": 0.9}
_NEXT_DECISION_COST = 0.2  # or a planning session would fill the briefing with all that it settled
# Most tasks have such words, and so have most sessions and repositories.
_FILLER = re.compile(
    r"(?i)(?<!\S)(?:add|change|fix|get|help|implement|make|new|please|remove|set|update|use|write)(?!\S)"
    r"|[幫帮][我忙]|^[請请](?!求)|[寫写]?一[個个下]|新增|添加|加上"
)


class Fact(Struct, kw_only=True):
    """One thing that was decided or said."""

    label: str  # what it is, or whose word: "Rejected", "Rule", "User", "Commit", "Agent, later undone"
    text: str  # masked, on one line
    session: Session
    message: int
    score: float  # comparable within one choice
    is_decision: bool = False  # a rejection, decision, limit or rule; otherwise a passage
    is_interim: bool = False


class Work(Struct):
    session: Session
    episode: Episode
    score: float


class Choice(Struct):
    relevance: Relevance  # "loose" is a guess, and only "sure" is a reason to speak unasked
    facts: list[Fact] = []  # the best first, without repeats
    work: list[Work] = []  # the best first


def subject_of(task: str) -> str:
    """A task without the words that any task has."""
    return _FILLER.sub(" ", task).strip()


def choose_for_task(home: Home, task: str, filters: SessionFilter) -> Choice:
    """The facts and the earlier work that bear on a task. Meaning is used if there are vectors and a model."""
    query = parse_query(subject_of(task))
    query_vector = QueryVector(home, task, "auto") if query.terms and has_vectors(home) else None
    with snapshot(reader(home)):
        evidence = gather_evidence(Scope(home, filters), query, query_vector)
        found: dict[int, list[Weighed]] = defaultdict(list)
        for each in evidence.passages:
            if each.match.session in found or len(found) < _MOST_SESSIONS:
                found[each.match.session].append(each)
        facts: list[Fact] = []
        work: list[Work] = []
        least = evidence.passages[:_CANDIDATES][-1].worth if found else 0
        sessions = sessions_by_key(home, list(found))
        decisions = _standing(home, sessions.values())
        for key, session in sessions.items():
            episodes = episodes_of(home, session)
            work += _work(session, episodes, found[key], evidence)
            own = [each for each in decisions if each.session == session.id]
            decided = list(_decided(session, own, found[key], evidence))
            withdrawn = [each for each in DECISIONS.of(home, key) if session.own and each not in decisions]
            passages = [each for each in found[key] if each.worth >= least and not _states_any(each, withdrawn)]
            facts += [*decided, *_said(session, episodes, passages, evidence, decided)]
    best_work = max((each.score for each in work), default=0)
    work = [each for each in work if each.score >= _WORK_WITHIN_BEST * best_work]
    return Choice(evidence.relevance, _distinct(_concluded(facts)), sorted(work, key=attrgetter("score"), reverse=True))


def _work(session: Session, episodes: list[Episode], passages: list[Weighed], evidence: Evidence) -> Iterator[Work]:
    for episode in episodes:
        topics = [each.topic for each in passages if _lies_in(episode, each)]
        only_helped = session.relation == "child" and not episode.files
        if topics and not (only_helped or is_routine(episode.goal)):
            yield Work(session, episode, max(topics) + evidence.share_of_vocabulary(episode.goal))


def _lies_in(episode: Episode, each: Weighed) -> bool:
    """Whether a passage is from an episode. An offloaded session has only keywords, so its goals are compared."""
    message = each.match.passage.prose.message
    if message == NO_MESSAGE:
        return any(topic_words(term.text) & topic_words(episode.goal) for term in each.match.terms)
    return episode.first <= message <= episode.last


def _standing(home: Home, sessions: Iterable[Session]) -> list[Decision]:
    """The decisions of these sessions, less those that a later one among them overrides."""
    decisions = [decision for session in sessions for decision in reversed(decisions_of(home, session))]
    return still_standing(sorted(decisions, key=lambda decision: -decision.time))


def _states_any(each: Weighed, decisions: list[Decision]) -> bool:
    """Whether a passage is where one of these decisions was stated."""
    passage = each.match.passage
    return any(
        decision.message == passage.prose.message
        and share_in(topic_words(decision.text), topic_words(passage.text)) >= _REPEATED
        for decision in decisions
    )


def _decided(
    session: Session, decisions: list[Decision], passages: list[Weighed], evidence: Evidence
) -> Iterator[Fact]:
    """A session's decisions, each as much on topic as the best passage that it quotes."""
    words = [topic_words(each.match.passage.text) for each in passages]
    best = max(each.topic for each in evidence.passages)
    for decision in decisions:
        text = decision.in_full
        own = topic_words(text)
        quoted = [
            each.topic
            for each, held in zip(passages, words, strict=True)
            if max(share_in(own, held), share_in(held, own)) >= _REPEATED
        ]
        if quoted:
            bonus = _BY_DECISION[decision.kind] * max(quoted) / best  # being a decision brings none onto the topic
            label = decision.kind.capitalize() + (", said the agent" if decision.speaker == "agent" else "")
            yield Fact(
                label=label,
                text=one_line(text, FACT_CHARS),
                session=session,
                message=decision.message,
                score=max(quoted) + max(decisiveness(text), 0) + bonus,
                is_decision=True,
            )


def _said(
    session: Session, episodes: list[Episode], passages: list[Weighed], evidence: Evidence, decided: list[Fact]
) -> Iterator[Fact]:
    for each in passages:
        passage, message = each.match.passage, each.match.passage.prose.message
        told = " ".join(fact.text for fact in decided if fact.message == message)
        text = excerpt(each.match, evidence, told)
        if text and message != NO_MESSAGE:
            yield Fact(
                label=label_of(passage, episodes),
                text=text,
                session=session,
                message=message,
                score=each.worth,
                is_interim=passage.is_interim,
            )


def _concluded(facts: list[Fact]) -> list[Fact]:
    """The facts less what an agent said midway and then said anew at the end. That conclusion takes its score."""
    conclusions = [(fact, topic_words(fact.text)) for fact in facts if not fact.is_interim]
    kept = [fact for fact, _ in conclusions]
    for guess in (fact for fact in facts if fact.is_interim):
        guessed = topic_words(guess.text)
        for fact, words in conclusions:
            is_later = fact.session is guess.session and fact.message > guess.message
            if is_later and share_in(words, guessed) >= _REPEATED:
                fact.score = max(fact.score, guess.score)
                break
        else:
            kept.append(guess)
    return kept


def _distinct(facts: list[Fact]) -> list[Fact]:
    """The facts that come near the best, in order. Each lowers those that are like it or in its message."""
    least = _WITHIN_BEST * max((fact.score for fact in facts), default=0)
    waiting = [(fact, words) for fact in facts if fact.score >= least and (words := topic_words(fact.text))]
    kept = []
    told_from: dict[tuple[int, int], set[str]] = defaultdict(set)  # by session and message
    while waiting:
        waiting.sort(key=lambda each: each[0].score)
        best, told = waiting.pop()
        kept.append(best)
        told_from[best.session.key, best.message] |= told
        waiting = [
            (fact, words)
            for fact, words in waiting
            if share_in(words, told) < _REPEATED and not words <= told_from[fact.session.key, fact.message]
        ]
        for fact, words in waiting:
            fact.score -= _LIKENESS_COST * share_in(words, told)
            if (fact.session.key, fact.message) == (best.session.key, best.message):
                fact.score -= _SAME_MESSAGE_COST
            if fact.is_decision and best.is_decision and fact.session.key == best.session.key:
                fact.score -= _NEXT_DECISION_COST
    return kept
