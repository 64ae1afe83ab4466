"""Scoring passages for a query. Search ranks sessions by these scores, and the briefing quotes by them.

The indexes know only chunks, so the likeliest chunks are cut into passages and read.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from operator import attrgetter

from msgspec import Struct

from backstory.core.matching import Haystacks
from backstory.core.query import Term
from backstory.core.ranking import fuse
from backstory.history.chunks import POSITION_BITS
from backstory.history.clues import Clue, Scope
from backstory.history.hybrid import Meaning, Near
from backstory.history.passages import Passage, chunk_passages

SATURATION = 1.2  # BM25's k1
NEIGHBOUR_WEIGHTS = (0.5, 0.25)  # of a term that a passage lacks, in the next passage or the one after
REPEAT_WEIGHT = 0.2  # the most that saying a term again adds
NARRATION_WEIGHT = 0.7
KEYWORD_WEIGHT = 5.0  # what a match of the whole query is worth, in standard deviations of nearness
BEST_WEIGHTS = (1.0, 0.4, 0.16, 0.064)  # of a session's best passages


class Match(Struct, gc=False):
    chunk: int
    passage: Passage
    terms: list[Term]  # those that it holds itself, the most telling first
    words: float  # the share of the query, by weight, that it holds or has close by
    near: Near | None = None
    is_embedded: bool = False  # its chunk is, so it has a vector if it is worth one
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
            if meaning.covers(chunk):
                for place, match in enumerate(found, len(matches)):
                    match.is_embedded, standing[place] = True, 0.0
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
    whole = sum(clue.weight for clue in clues)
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


def _spread(counts: Counter[int]) -> dict[int, float]:
    """What a term is worth to the passages that hold it, and to those around them."""
    shares = {}
    for distance, share in reversed(list(enumerate(NEIGHBOUR_WEIGHTS, 1))):
        for place in counts:
            shares[place - distance] = shares[place + distance] = share
    return shares | {place: 1 + REPEAT_WEIGHT * (1 - 1 / count) for place, count in counts.items()}


def by_session(matches: Iterable[Match]) -> dict[int, list[Match]]:
    grouped = defaultdict(list)
    for match in matches:
        grouped[match.session].append(match)
    return grouped


def best_passages(matches: Iterable[Match]) -> list[Match]:
    """The few that count for a session, the best first. What is said again counts once."""
    matching = sorted((match for match in matches if match.terms or match.near), key=attrgetter("score"))
    distinct = {match.passage.text: match for match in matching}
    return nlargest(len(BEST_WEIGHTS), distinct.values(), key=attrgetter("score"))


def weighted_best(matches: Iterable[Match]) -> float:
    """A session's score from its passages."""
    return sum(match.score * weight for match, weight in zip(best_passages(matches), BEST_WEIGHTS, strict=False))
