"""The small groups of related cards that a dream may merge."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import permutations

import msgspec
import numpy as np
from msgspec import Struct

from backstory.cards import store
from backstory.cards.model import GLOBAL, Card
from backstory.cards.topics import overlap
from backstory.cards.vectors import embed_cards, stored_vectors
from backstory.core.database import Database, rows
from backstory.core.embedding import Embedder, load_embedder
from backstory.core.embedding.vectors import Vectors, normalised, unpack
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.projects import Project, with_aliases
from backstory.core.ranking import rarity
from backstory.core.times import DAY, now
from backstory.core.translation import tr
from backstory.history.exclusions import folder_rules
from backstory.history.store import reader
from backstory.learn.dream_log import open_contradictions

LARGEST_GROUP = 5
REST_DAYS = 30  # before the same cards are asked about again

_TAG_WEIGHT, _FILE_WEIGHT = 0.4, 0.3
# Cards in one language and style are all near each other, so a cosine counts by how far it is above the two cards'
# usual ones. This much above is an affinity of 1.
_FULL_MARGIN = 0.3
_TYPICAL_GAP = 0.05  # a typical pair of one project is this far below the model's `related_cosine`
_TYPICAL_WEIGHT = 5  # in a small pool that typical value counts as this many cards
_WORD_WEIGHT = 1.5  # without vectors
_NEIGHBOURS = 12
_ROWS_AT_ONCE = 256


class Group(Struct, frozen=True):
    cards: list[Card]
    affinity: float  # of its least related pair


class Affinities:
    """How related the cards of one project are. `vectors` has a unit row for each, or is None without a model."""

    def __init__(self, cards: Sequence[Card], vectors: Vectors | None, related_cosine: float) -> None:
        self.cards, self._vectors = cards, vectors
        self._tags = [frozenset(tag.casefold() for tag in card.tags) for card in cards]
        self._files = [frozenset(tie.path for tie in card.about) for card in cards]
        self._holders = Counter(label for labels in (*self._tags, *self._files) for label in labels)
        self._usual = np.zeros(len(cards), np.float32)
        if vectors is not None:
            others = vectors @ vectors.sum(axis=0) - 1
            usual = (others + _TYPICAL_WEIGHT * (related_cosine - _TYPICAL_GAP)) / (len(cards) - 1 + _TYPICAL_WEIGHT)
            self._usual = np.minimum(usual, related_cosine + _TYPICAL_GAP)  # a pool may be all on one subject

    def between(self, one: int, other: int) -> float:
        if self._vectors is None:
            meaning = _WORD_WEIGHT * overlap(self.cards[one], self.cards[other])
        else:
            margin = self._vectors[one] @ self._vectors[other] - (self._usual[one] + self._usual[other]) / 2
            meaning = float(margin) / _FULL_MARGIN
        tags, files = (self._shared(labels[one], labels[other]) for labels in (self._tags, self._files))
        return min(1.0, meaning + _TAG_WEIGHT * tags + _FILE_WEIGHT * files)

    def _shared(self, one: frozenset[str], other: frozenset[str]) -> float:
        """The share of labels that two cards have in common. A common one, such as `decision`, counts for less."""
        weights = {label: rarity(self._holders[label], len(self.cards)) for label in one | other}
        return sum(weights[label] for label in one & other) / (sum(weights.values()) or 1)

    def likely_pairs(self) -> Iterator[tuple[int, int]]:
        """Each card with its nearest, and with the last few before it that share a tag or a file."""
        holders: dict[str, list[int]] = {}
        for one in range(len(self.cards)):
            for label in self._tags[one] | self._files[one]:
                yield from ((other, one) for other in holders.setdefault(label, [])[-_NEIGHBOURS:])
                holders[label].append(one)
        if self._vectors is None:
            for one in range(len(self.cards)):
                yield from ((other, one) for other in range(max(0, one - _NEIGHBOURS), one))
            return
        count = min(_NEIGHBOURS, len(self.cards) - 1)
        for start in range(0, len(self.cards), _ROWS_AT_ONCE):
            distances = self._usual / 2 - self._vectors[start : start + _ROWS_AT_ONCE] @ self._vectors.T
            for one, nearest in enumerate(np.argpartition(distances, count)[:, : count + 1].tolist(), start):
                yield from ((min(one, other), max(one, other)) for other in nearest if other != one)


def find_groups(affinities: Affinities, threshold: float, apart: Mapping[str, Collection[str]]) -> list[Group]:
    """Group cards so that every pair reaches the threshold, and no chain of neighbours joins two subjects.

    `apart` gives, for a card's id, those that it may not share a group with.
    """
    cards = affinities.cards

    def strength(one: int, other: int) -> float:
        return -1 if cards[other].id in apart.get(cards[one].id, ()) else affinities.between(one, other)

    scored = ((strength(*pair), pair) for pair in set(affinities.likely_pairs()))
    groups: dict[int, tuple[tuple[int, ...], float]] = {}
    for _, pair in sorted((found for found in scored if found[0] >= threshold), reverse=True):
        (left, left_least), (right, right_least) = (groups.get(one, ((one,), 1.0)) for one in pair)
        if left != right and len(left) + len(right) <= LARGEST_GROUP:
            least = min(left_least, right_least, *(strength(one, other) for one in left for other in right))
            if least >= threshold:
                groups |= dict.fromkeys(left + right, (left + right, least))
    distinct = dict(groups.values())
    return [Group([cards[at] for at in sorted(members)], round(least, 2)) for members, least in distinct.items()]


def due_groups(
    home: Home, db: Database, project: Project | None, threshold: float, attempts: int, progress: Progress
) -> tuple[list[Group], bool]:
    """The groups that are due, the most related first, and whether there was a model to judge meaning by."""
    pools = [pool for pool in _pools(home, db, project) if len(pool) > 1]
    embedder = load_embedder(home) if pools else None
    if embedder:
        embed_cards(home, embedder, progress)
    apart, groups = _kept_apart(db, attempts), []
    for number, pool in enumerate(pools):
        progress(tr("Grouping cards"), number, len(pools))
        vectors = _vectors(db, pool, embedder) if embedder else None
        affinities = Affinities(list(pool.values()), vectors, embedder.related_cosine if embedder else 0)
        groups += find_groups(affinities, threshold, apart)
    return sorted(groups, key=lambda group: -group.affinity), embedder is not None or not pools


def _pools(home: Home, db: Database, project: Project | None) -> Iterator[dict[int, Card]]:
    """Each project's active cards. A stale card stays out: a rule made from it would lose the warning."""
    by_key: defaultdict[str, dict[int, Card]] = defaultdict(dict)
    rules = folder_rules(home, reader(home))
    for number, card in store.active_cards(db):
        if not card.stale and (not card.project_root or rules.keeps(card.project_root)):
            by_key[card.project][number] = card
    for keys in [project.keys] if project else [{key} for key in by_key]:
        joined = with_aliases(db, keys - {GLOBAL}) or {GLOBAL}
        yield {number: card for key in sorted(joined) for number, card in by_key.pop(key, {}).items()}


def _vectors(db: Database, pool: dict[int, Card], embedder: Embedder) -> Vectors:
    """One vector for each card, the mean of its passages. A card that has just been rewritten leaves the pool."""
    sums: dict[int, Vectors] = {}
    for number, packed in stored_vectors(db, list(pool), embedder.name):
        sums[number] = sums[number] + unpack(packed) if number in sums else unpack(packed)
    for number in pool.keys() - sums.keys():
        del pool[number]
    return normalised([sums[number] for number in pool])


def _kept_apart(db: Database, attempts: int) -> dict[str, set[str]]:
    """For each card, those that it contradicts or was lately asked about with, and so may share no group with."""
    failures: Counter[str] = Counter()
    together = [[card.id for card in found.cards] for found in open_contradictions(db)]
    for cards, outcome in rows(db, "SELECT cards, outcome FROM dream WHERE tried > ?", now() - REST_DAYS * DAY):
        failures[cards] += 1
        if outcome != "failed" or failures[cards] >= attempts:
            together.append(msgspec.json.decode(cards))
    apart = defaultdict(set)
    for one, other in (pair for ids in together for pair in permutations(ids, 2)):
        apart[one].add(other)
    return apart
