"""Finding cards by their words, their meaning, or both.

A card's score is the share of the query that it covers, rare words counting most.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from heapq import nlargest

import msgspec
from msgspec import Struct

from backstory.cards import vectors
from backstory.cards.model import CardSummary, summarise
from backstory.cards.scope import CardFilter, best_within
from backstory.cards.store import by_numbers, open_cards
from backstory.core.database import Database, value
from backstory.core.embedding import Mode
from backstory.core.embedding.queries import QueryVector
from backstory.core.home import Home
from backstory.core.query import Query, Term, parse_query
from backstory.core.ranking import fuse, rarity
from backstory.core.terms import is_cjk
from backstory.core.translation import tr

_CANDIDATES = 20  # beyond the limit, from each side
_WEAK_COVERAGE = 0.35
_COSINE_FOR_COVERAGE = 0.1
_COSINE_FOR_LENGTH = 0.005  # of many passages, one is fairly near to any query
VERBATIM = 3.0  # added for holding the query just as typed, which puts an identifier or error code first
_HEADING_BONUS = 0.25
_ORDINARY_CHARS = 1000
_LONGEST_WORD = 4  # in Chinese characters


class CardResults(Struct, frozen=True):
    hits: list[CardSummary]
    mode: Mode  # the one that was used
    notes: list[str]


def search_cards(
    home: Home, text: str, within: CardFilter | None = None, *, limit: int = 10, mode: Mode | QueryVector = "auto"
) -> CardResults:
    """Find the cards that best match a text.

    `auto` is hybrid if there is a model, and loads it. A limit of 0 returns every keyword match.
    """
    query = parse_query(text)
    query_vector = mode if isinstance(mode, QueryVector) else QueryVector(home, text, mode)
    with open_cards(home) as db:
        if not text.strip() or not value(db, "SELECT 1 FROM card LIMIT 1"):
            return CardResults([], query_vector.used, [])
        within = within or CardFilter()
        shares = {} if query_vector.mode == "semantic" else coverage(db, query)
        depth = limit + _CANDIDATES if limit else max(len(shares), _CANDIDATES)
        matching = best_within(db, within, depth, partial(best_covered, shares))
        embedded = query_vector.embedded()
        if not embedded:
            hits = _by_keyword(db, query, shares, matching)[: limit or None]
            return CardResults(hits, query_vector.used, query_vector.notes)

        embedder, vector = embedded
        vectors.embed_a_few(db, embedder)
        nearness = vectors.nearness(db, embedder, vector)
        cards = by_numbers(db, [*matching, *best_within(db, within, depth, nearness.best)])
        shares = {n: for_length(shares.get(n, 0), len(card.body)) for n, card in cards.items()}
        cosines, hits = nearness.of(cards), []
        for number, score in list(fuse(shares, nearness.standing(cards)).items())[: limit or None]:
            weak = shares[number] < _WEAK_COVERAGE
            if number in cosines:
                by_chance = _COSINE_FOR_LENGTH * _excess(len(cards[number].body))
                weak = cosines[number] + _COSINE_FOR_COVERAGE * shares[number] - by_chance < embedder.related_cosine
            hits.append(summarise(cards[number], query, score=score, weak=weak))
        waiting = vectors.count_waiting(db, embedder.name)
        notes = [
            tr(
                "{n} card can be found by keyword only so far. Run `backstory embed`.",
                "{n} cards can be found by keyword only so far. Run `backstory embed`.",
                n=waiting,
            )
        ]
        return CardResults(hits, query_vector.used, notes if waiting else [])


def _by_keyword(db: Database, query: Query, shares: dict[int, float], numbers: list[int]) -> list[CardSummary]:
    scored = [(for_length(shares[n], len(card.body)), card) for n, card in by_numbers(db, numbers).items()]
    scored.sort(key=lambda hit: (hit[0], hit[1].importance, hit[1].updated), reverse=True)
    return [summarise(card, query, score=share, weak=share < _WEAK_COVERAGE) for share, card in scored]


def coverage(db: Database, query: Query, *, headings: bool = True) -> dict[int, float]:
    """How much of the query each card holds, by its number: about 1 for every term, above VERBATIM for the query."""
    total = value(db, "SELECT count(*) FROM card")
    weighted: list[tuple[float, list[int]]] = []
    possible = 0.0
    for term in (*query.terms, *query.pieces):
        holders = _holders(db, term.match)
        if not holders and _is_unbroken_sentence(term):
            continue
        weight = rarity(len(holders), total)
        possible += weight
        weighted.append((weight, holders))
        if holders and headings:
            weighted.append((weight * _HEADING_BONUS, _holders(db, f"heading: ({term.match})")))
    shares: dict[int, float] = defaultdict(float)
    for weight, holders in weighted:
        share = weight / possible
        for number in holders:
            shares[number] += share
    whole = query.terms[0] if len(query.terms) == 1 else query.phrase
    if whole:
        for number in _holders(db, whole.match):
            shares[number] += VERBATIM
    return shares


def best_covered(shares: dict[int, float], count: int, among: Collection[int] | None = None) -> list[int]:
    """The numbers of the cards with the highest coverage. Of equals, the newer card comes first."""
    numbers = sorted(shares if among is None else shares.keys() & among, reverse=True)
    return nlargest(count, numbers, key=shares.__getitem__)


def for_length(share: float, characters: int) -> float:
    """Lower a long card's coverage, since it holds more of any query by chance."""
    return share if share > VERBATIM else share / (1 + 0.25 * _excess(characters))


def _excess(characters: int) -> float:
    """How much longer than an ordinary card a body is, as a logarithm."""
    return math.log(max(1, characters / _ORDINARY_CHARS))


def _holders(db: Database, match: str) -> list[int]:
    numbers = value(db, "SELECT json_group_array(rowid) FROM card_text WHERE card_text MATCH ?", match)
    return msgspec.json.decode(numbers, type=list[int])


def _is_unbroken_sentence(term: Term) -> bool:
    """Whether a term is a run of Chinese too long for a word. Its pairs of characters then stand for it."""
    return len(term.spellings[0]) > _LONGEST_WORD and is_cjk(term.spellings[0][0][0])
