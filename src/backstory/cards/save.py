"""Saving, changing and deleting cards."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store, vectors
from backstory.cards.model import Card, CardSummary, summarise
from backstory.cards.scope import CardFilter, best_within, project_of
from backstory.cards.search import best_covered, coverage
from backstory.cards.topics import is_near_duplicate, is_same_topic, overlap
from backstory.cards.validation import checked
from backstory.core.database import Database, as_json, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import canonical
from backstory.core.projects import with_aliases
from backstory.core.query import Query, parse_query
from backstory.core.translation import tr_later

_CANDIDATES, _CANDIDATE_COVERAGE = 8, 0.3
SIMILAR = 0.5


class Saved(Struct, frozen=True):
    cards: list[Card]  # just the one
    outcome: Literal["saved", "updated"]
    superseded: list[str]
    similar: list[CardSummary]

    @property
    def card(self) -> Card:
        return self.cards[0]

    def describe(self) -> str:
        lines = [f"{self.outcome.capitalize()} [{self.card.id}] in {self.card.project_name}: {self.card.title}"]
        if self.outcome == "updated":
            lines.append("This session had saved the same topic; any earlier version is kept.")
        if self.superseded:
            lines.append(f"It supersedes {', '.join(self.superseded)}.")
        return "\n".join([*lines, *(f"Similar: {card.line()}" for card in self.similar)])


class Deleted(Struct, frozen=True, omit_defaults=True):
    deleted: list[str]  # ids
    restored: list[CardSummary] = []  # the cards that they had replaced, which are active again

    def describe_restored(self) -> list[str]:
        return [f"Active again: [{card.id}] {card.title}" for card in self.restored]


def save_card(
    home: Home,
    card: Card,
    *,
    supersedes: Sequence[str] = (),
    force: bool = False,
    also_from_session: Collection[str] = (),
) -> Saved:
    """Save a new card (see `scope.placed` for its project), or update the one that its session has on this topic.

    A card with the same text is superseded. A near-duplicate is an error unless `force` is given. A caller that knows
    no session id can name the cards that it saved earlier in `also_from_session`.
    """
    card = checked(card)
    with store.open_cards(home) as db:
        projects, embedded = _project_keys(db, card), vectors.embed_if_quick(home, db, card)
        with transaction(db):
            replaced = {old.id: old for old in (store.find(db, wanted) for wanted in supersedes)}
            earlier = None if force else _same_topic(db, card, projects, also_from_session, replaced)
            if earlier:
                card = replace(_keeping_links(card, earlier), id=earlier.id)
            if not force:
                for old in _same_text(db, card, projects):
                    replaced[old.id] = old
                    card = _keeping_links(card, old)
            alike = _similar(db, card, embedded.neighbours if embedded else [])
            similar = [old for old in alike if old.id not in (card.id, *replaced)]
            if not (force or earlier or replaced):
                _refuse_near_duplicate(card, similar)
            card = store.put(db, card)
            if embedded:
                embedded.keep(db, card)
            for old in replaced.values():
                store.put(db, replace(old, status="superseded", successor=card.id))
    return Saved([card], "updated" if earlier else "saved", list(replaced), [summarise(old) for old in similar[:3]])


def is_known(db: Database, card: Card) -> bool:
    """Whether its session has saved this topic, or another card says nearly the same."""
    if _same_topic(db, card, _project_keys(db, card), (), ()):
        return True
    return any(is_near_duplicate(card, old) for old in _similar(db, card, []))


def edit_card(home: Home, card_id: str, *, version: int | None = None, **changes: Any) -> Card:
    """Change fields of a card, keeping its earlier version. Code that it stays tied to keeps its fingerprints.

    With `version`, a card that has since moved on to another version is left alone.
    """
    with store.open_cards(home) as db, transaction(db):
        old = store.find(db, card_id)
        if version not in (None, old.version):
            raise BackstoryError("card_changed", "This card changed while you were editing it.", "Read it again.")
        card, known = replace(old, **changes), {str(tie): tie for tie in old.about}
        about = tuple(tie if tie.fingerprint else known.get(str(tie), tie) for tie in card.about)
        return store.put(db, replace(card, about=about))


def delete_cards(home: Home, ids: Sequence[str]) -> Deleted:
    """Remove cards with their versions, words and vectors: all of them, or none if an id is unknown."""
    with store.open_cards(home) as db:
        with transaction(db):
            cards = store.find_all(db, ids)
            replaced = [old.id for card in cards for old in store.replaced_by(db, card.id)]
            for card in cards:
                store.remove(db, card)
            survivors = filter(None, (store.lookup(db, card_id) for card_id in replaced))
            restored = [summarise(card) for card in survivors if card.status == "active"]
        store.empty_log(db)
    return Deleted([card.id for card in cards], restored)


def _project_keys(db: Database, card: Card) -> set[str]:
    return with_aliases(db, {card.project, canonical(card.project_root) or card.project})


def _same_topic(
    db: Database, card: Card, projects: set[str], ids: Collection[str], replaced: Collection[str]
) -> Card | None:
    clauses = "WHERE (session = ? AND session != '') OR id IN (SELECT value FROM json_each(?)) ORDER BY number DESC"
    for old in store.select(db, clauses, card.session, as_json(list(ids))).values():
        is_open = old.status == "active" and old.project in projects and old.id not in replaced
        if is_open and is_same_topic(card, old):
            return old
    return None


def _same_text(db: Database, card: Card, projects: set[str]) -> list[Card]:
    clauses = "WHERE digest = ? AND status = 'active' AND id != ? AND category = ? COLLATE NOCASE"
    equal = store.select(db, clauses, store.digest(card), card.id, card.category)
    return [old for old in equal.values() if old.project in projects]


def _keeping_links(card: Card, old: Card) -> Card:
    return replace(
        card,
        body=card.body or old.body,
        tags=card.tags or old.tags,
        category=card.category or old.category,
        about=card.about or old.about,
        evidence=card.evidence or old.evidence,
    )


def _similar(db: Database, card: Card, by_meaning: list[int]) -> list[Card]:
    """The active cards that resemble this one, among those that its project sees."""
    within = CardFilter(project=project_of(card))
    shares = coverage(db, probe(card), headings=False)
    candidates = {number: share for number, share in shares.items() if share >= _CANDIDATE_COVERAGE}
    candidates |= dict.fromkeys(by_meaning, 1.0)
    cards = store.by_numbers(db, best_within(db, within, _CANDIDATES, partial(best_covered, candidates)))
    return [
        old
        for number, old in cards.items()
        if old.status == "active" and (number in by_meaning or overlap(card, old) >= SIMILAR)
    ]


def _refuse_near_duplicate(card: Card, similar: list[Card]) -> None:
    for old in similar:
        if is_near_duplicate(card, old):
            message = tr_later(
                "Not saved: a card says nearly the same. {card}", card=summarise(old).line(), title=old.title
            )
            remedy = tr_later("\nTo replace it, save again with supersedes {id}; to keep both, with force.", id=old.id)
            raise BackstoryError("near_duplicate", message, remedy)


def probe(card: Card) -> Query:
    """A few of a card's longer words, most of which any card like it would hold."""
    query = parse_query(f"{card.title} {card.body[:200]}".replace('"', " "))
    terms, pieces = (sorted(some, key=lambda term: -len(term.text)) for some in (query.terms, query.pieces))
    return Query(query.text, tuple(terms[:10]), tuple(pieces[:12]))
