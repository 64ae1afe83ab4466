"""The reminder on a prompt: the cards, decisions and findings that bear closely on what it asks."""

from collections.abc import Sequence

from backstory.cards.model import CardSummary
from backstory.cards.query import get_cards, has_cards
from backstory.cards.scope import CardFilter
from backstory.cards.search import search_cards
from backstory.core.home import Home
from backstory.core.projects import identify
from backstory.core.text import estimate_tokens
from backstory.history.episodes.requests import Request
from backstory.history.episodes.wording import topic_words
from backstory.history.filters import SessionFilter
from backstory.recall.briefing.choosing import Fact, choose_for_task
from backstory.recall.reminders.told import Told
from backstory.recall.ties.staleness import check_cards

_HEADING = "From earlier work, perhaps outdated (expand with get_session):"
_MOST_CARDS = 2
_LEADING = 3
_SHARED_WORDS = 2


def remind_of_task(home: Home, task: Request, folder: str, filters: SessionFilter, told: Told, tokens: int) -> str:
    """What bears on a task and was not yet told, within `tokens`. Mostly that is nothing."""
    cards = _cards(home, task.text, folder, filters.leave_out)
    card_lines = [f"- Card {card.line()}" for card in cards if not told.has_cited(card.id)]
    facts: list[Fact] = []
    for fact in _facts(home, task, filters, told):
        if estimate_tokens(_worded(card_lines, [*facts, fact])) <= tokens:
            facts.append(fact)
    # What was told has kept its place, or each prompt on a subject would bring ever weaker facts.
    facts = [fact for fact in facts if not (told.has_cited(_citation(fact)) or told.has_said(fact.text))]
    return _worded(card_lines, facts) if card_lines or facts else ""


def _facts(home: Home, task: Request, filters: SessionFilter, told: Told) -> list[Fact]:
    """All that bears on a new piece of work. A prompt that goes on with the conversation gets only a decision.

    Nearly any prompt is like something that was said in its project, so likeness alone is no reason to speak.
    """
    choice = choose_for_task(home, task.text, filters)
    is_first = told.claim("task") is None  # only now: a search that ran out of time has told nothing
    if choice.relevance != "sure":
        return []
    leading = choice.facts[:_LEADING]
    is_new_subject = not any(told.has_quoted(fact.session.short_id) for fact in leading)
    if is_first or (task.is_clear and task.is_instruction and is_new_subject):
        return choice.facts
    return [fact for fact in leading if fact.is_decision and _names_subject(task, fact)]


def _names_subject(task: Request, fact: Fact) -> bool:
    return len(task.topic & topic_words(fact.text)) >= _SHARED_WORDS


def _cards(home: Home, task: str, folder: str, own_sessions: Sequence[str]) -> list[CardSummary]:
    if not has_cards(home):
        return []
    project = identify(folder)
    check_cards(home, project, only_here=True)
    found = search_cards(home, task, CardFilter(project=project), limit=_MOST_CARDS)
    hits = [hit for hit in found.hits if not hit.weak]
    cards = get_cards(home, [hit.id for hit in hits], count_reads=False)
    own = {card.id for card in cards if card.session in own_sessions}
    return [hit for hit in hits if hit.id not in own]


def _worded(card_lines: list[str], facts: list[Fact]) -> str:
    """Facts are in the order in which they were said, since a later word overrides an earlier one."""
    in_order = sorted(facts, key=lambda fact: (fact.session.ended, fact.session.key, fact.message))
    return "\n".join(
        [_HEADING, *card_lines, *(f"- {fact.label}: {fact.text} [{_citation(fact)}]" for fact in in_order)]
    )


def _citation(fact: Fact) -> str:
    return f"{fact.session.short_id} #{fact.message}"
