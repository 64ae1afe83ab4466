"""Whether anything in a history bears on a task.

Some passage is always the most like it, and the longer the history, the more alike that one is by chance alone. So
each likeness is measured from what the best of so many unrelated passages would reach, which grows as the square root
of the logarithm of their number.
"""

import math
from heapq import nlargest
from typing import Literal

from backstory.core.query import Term
from backstory.core.ranking import inverse_frequency
from backstory.history.clues import Clue, Scope
from backstory.history.passage_ranking import Match

Relevance = Literal["none", "loose", "close", "sure"]

# The least likeness for each. Nine in ten unrelated tasks fall short of "sure", which it takes to speak unasked.
_BY_WORDS: dict[Relevance, float] = {"sure": 1, "close": 0.83, "loose": 0.69}  # times that of chance
_BY_MEANING: dict[Relevance, float] = {"sure": 0, "close": -0.02, "loose": -0.045}  # in cosines above that of chance
_WORDS_IN_COSINES = 0.18
_NEW_SUBJECT_SHARE = 0.4  # of the task's words, by rarity

_FEWEST_PASSAGES = 30  # a shorter history says too little of which words are rare
_BEST_WEIGHTS = (0.4, 0.26, 0.17, 0.1, 0.07)  # a subject that was discussed fills several passages; chance fills one
_LONE_TERM_SHARE = 0.5  # one word of several is mostly shared by chance
_NEAREST = 3
_TELLING_BYTES = 60  # a shorter passage is near to anything that is as short


def relevance_of(scope: Scope, matches: list[Match], clues: list[Clue]) -> Relevance:
    passages = max(scope.passages, _FEWEST_PASSAGES)
    rarities = _rarities(clues, passages)
    relevance = _by_likeness(matches, rarities, len(clues), math.sqrt(math.log(passages)))
    # What matches "a dark mode for the frontend" is mere talk of the frontend, if no one ever said "dark".
    never_said = sum(rarities.get(clue.term, 0) for clue in clues if not clue.talk)
    is_new_subject = never_said >= _NEW_SUBJECT_SHARE * sum(rarities.values()) > 0
    return "loose" if relevance == "close" and is_new_subject else relevance


def _rarities(clues: list[Clue], passages: int) -> dict[Term, float]:
    """The rarity of each of the task's terms.

    A word that was never said counts against the task. A pair of Chinese characters does not, since most of those that
    were never said span two words.
    """
    return {
        clue.term: inverse_frequency(sum(clue.talk.values()), passages)
        for clue in clues
        if clue.talk or clue.term.text.isascii()
    }


def _by_likeness(matches: list[Match], rarities: dict[Term, float], terms: int, spread: float) -> Relevance:
    said = [match for match in matches if not match.passage.is_code]
    overlap, by_chance = _overlap(said, rarities, terms) / spread, _chance_overlap(spread)
    margins = {match.near.margin for match in said if match.near and len(match.passage.text.encode()) > _TELLING_BYTES}
    if not margins or not all(match.is_embedded for match in matches):
        return _grade(overlap / by_chance, _BY_WORDS)
    nearest = nlargest(_NEAREST, margins)
    by_meaning = sum(nearest) / len(nearest) - _chance_margin(spread)
    return _grade(by_meaning + _WORDS_IN_COSINES * (overlap - by_chance), _BY_MEANING)


def _overlap(said: list[Match], rarities: dict[Term, float], terms: int) -> float:
    """The rarity of the terms that the best passages hold, scaled as a cosine is, so that a long task gains nothing."""
    held = {}
    for match in said:
        share = _LONE_TERM_SHARE if len(match.terms) == 1 and terms > 2 else 1
        held[match.passage.text] = share * sum(rarities[term] for term in match.terms)
    best = zip(nlargest(len(_BEST_WEIGHTS), held.values()), _BEST_WEIGHTS, strict=False)
    return sum(rarity * weight for rarity, weight in best) / math.sqrt(sum(rarities.values()) or 1)


# Both were fitted to real histories of 30 to 7,000 passages.


def _chance_overlap(spread: float) -> float:
    return 0.41 * (spread - 1.3)


def _chance_margin(spread: float) -> float:
    return 0.074 * (spread - 2.3)


def _grade(likeness: float, grades: dict[Relevance, float]) -> Relevance:
    return next((grade for grade, least in grades.items() if likeness >= least), "none")
