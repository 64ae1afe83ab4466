"""Scoring passages for a query. Search ranks sessions by these scores, and the briefing quotes by them.

The indexes know only chunks, so the likeliest chunks are cut into passages and read.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import accumulate

from msgspec import Struct

from backstory.core.matching import Haystacks
from backstory.core.query import Term
from backstory.core.ranking import fuse
from backstory.core.terms import GAP
from backstory.history.chunks import POSITION_BITS
from backstory.history.clues import Clue, Scope
from backstory.history.hybrid import Meaning, Near
from backstory.history.passages import Passage, chunk_passages

SATURATION = 1.2  # BM25's k1
NEIGHBOUR_WEIGHTS = (0.5, 0.25)  # of a term that a passage lacks, in the next passage or the one after
REPEAT_WEIGHT = 0.2  # the most that saying a term again adds
NARRATION_WEIGHT = 0.7
KEYWORD_WEIGHT = 6.0  # what a match of the whole query is worth, in standard deviations of nearness
NEAREST_PASSAGES = 30



class Match(Struct, gc=False):
    chunk: int
    passage: Passage
    terms: list[Term]  # those that it holds itself, the most telling first
    words: float  # the share of the query, by weight, that it holds or has close by
    near: Near | None = None
    score: float = 0.0

    @property
    def session(self) -> int:
        return self.chunk >> POSITION_BITS


def likeliest_chunks(clues: Sequence[Clue]) -> dict[int, float]:
    """A score for each chunk in whose prose any of the terms occur."""
    scores: dict[int, float] = defaultdict(float)
    for clue in clues:
        for chunk, count in clue.talk.items():
            scores[chunk] += clue.weight * count / (count + SATURATION)
    return scores


def score_passages(scope: Scope, chunks: Iterable[int], clues: Sequence[Clue], meaning: Meaning | None) -> list[Match]:
    """Every passage of these chunks with its score, in the order in which they were written."""
    clues = sorted(clues, key=lambda clue: -clue.weight)
    matches: list[Match] = []
    standing: dict[int, float] = {}
    for chunk in sorted(set(chunks)):
        passages = chunk_passages(scope.db, chunk)
        found = _by_words(chunk, passages, clues)
        if meaning:
            if meaning.covers(chunk):  # then a passage without a vector is not worth one
                standing |= dict.fromkeys(range(len(matches), len(matches) + len(found)), 0.0)
            for place, near in meaning.of_passages(chunk, passages).items():
                found[place].near, standing[len(matches) + place] = near, near.standing
        matches += found
    shares = {place: match.words for place, match in enumerate(matches)}
    for place, score in fuse(shares, standing, KEYWORD_WEIGHT).items():
        matches[place].score = max(score, 0) / KEYWORD_WEIGHT
    return matches


def _by_words(chunk: int, passages: list[Passage], clues: Sequence[Clue]) -> list[Match]:
    matches = [Match(chunk, passage, [], 0.0) for passage in passages]
    texts = Haystacks(passage.text for passage in passages)
    whole = sum(clue.weight for clue in clues if clue.talk or UNSEEN)
    for clue in clues:
        if chunk not in clue.talk:
            continue
        counts = texts.counts(clue.term)
        for place in counts:
            matches[place].terms.append(clue.term)
        for place, share in _spread(counts).items():
            if 0 <= place < len(matches):
                matches[place].words += share * clue.weight / whole
    for match in matches:
        if match.words and match.passage.is_narration:
            match.words *= NARRATION_WEIGHT
    return matches

UNSEEN = True


def _spread(counts: Counter[int]) -> dict[int, float]:
    """What a term is worth to the passages that hold it, and to those around them."""
    shares = {}
    for distance, share in reversed(list(enumerate(NEIGHBOUR_WEIGHTS, 1))):
        for place in counts:
            shares[place - distance] = shares[place + distance] = share
    return shares | {place: 1 + REPEAT_WEIGHT * (1 - 1 / count) for place, count in counts.items()}


def best_distinct(matches: Iterable[Match], count: int) -> list[Match]:
    """The best matches, without those that only say the same again."""
    distinct: dict[str, Match] = {}
    for match in sorted(matches, key=lambda match: -match.score):
        distinct.setdefault(match.passage.text, match)
        if len(distinct) == count:
            break
    return list(distinct.values())
