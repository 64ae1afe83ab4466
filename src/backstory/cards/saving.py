"""Saving, changing and deleting cards."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import keywords, likeness, meaning, store
from backstory.cards.card import Card
from backstory.cards.checking import checked
from backstory.cards.scope import CardFilter, best_within, project_of
from backstory.cards.summary import CardSummary, summarise
from backstory.core.database import Database, as_json, transaction
from backstory.core.errors import BackstoryError
from backstory.core.paths import canonical
from backstory.core.projects import with_aliases

_CANDIDATES, _CANDIDATE_COVERAGE = 8, 0.3


class Saved(Struct, frozen=True):
    card: Card
    outcome: Literal["saved", "updated"]
    superseded: list[str]
    similar: list[CardSummary]

    def report(self) -> str:
        lines = [f"{self.outcome.capitalize()} [{self.card.id}] in {self.card.project_name}: {self.card.title}"]
        if self.outcome == "updated":
            lines.append("This session had saved the same topic; any earlier version is kept.")
        if self.superseded:
            lines.append(f"It supersedes {', '.join(self.superseded)}.")
        return "\n".join([*lines, *(f"Similar: {card.line()}" for card in self.similar)])


def save_card(
    card: Card, *, supersedes: Sequence[str] = (), force: bool = False, also_from_session: Collection[str] = ()
) -> Saved:
    """Save a new card (see `scope.placed` for its project), or update the one that its session has on this topic.

    A card with the same text is superseded. A near-duplicate is an error unless `force` is given. A caller that knows
    no session id can name the cards that it saved earlier in `also_from_session`.
    """
    card = checked(card)
    with store.open_cards() as db:
        projects, embedded = _project_keys(db, card), meaning.embed_if_quick(db, card)
        with transaction(db):
            replaced = {old.id: old for old in (store.find(db, wanted) for wanted in supersedes)}
            earlier = None if force else _same_topic(db, card, projects, also_from_session, replaced)
            if earlier:
                card = replace(_keeping_links(card, earlier), id=earlier.id)
            for old in [] if force else _same_text(db, card, projects):
                replaced[old.id], card = old, _keeping_links(card, old)
            alike = _similar(db, card, embedded.neighbours if embedded else [])
            similar = [old for old in alike if old.id not in (card.id, *replaced)]
            if not (force or earlier or replaced):
                _refuse_near_duplicate(card, similar)
            card = store.put(db, card)
            if embedded:
                embedded.keep(db, card)
            for old in replaced.values():
                store.put(db, replace(old, status="superseded", successor=card.id))
    return Saved(card, "updated" if earlier else "saved", list(replaced), [summarise(old) for old in similar[:3]])


def is_known(db: Database, card: Card) -> bool:
    """Whether its session has saved this topic, or another card says nearly the same."""
    if _same_topic(db, card, _project_keys(db, card), (), ()):
        return True
    return any(likeness.is_near_duplicate(card, old) for old in _similar(db, card, []))


def edit_card(card_id: str, **changes: Any) -> Card:
    """Change fields of a card, keeping its earlier version. Code that it stays tied to keeps its fingerprints."""
    with store.open_cards() as db, transaction(db):
        old = store.find(db, card_id)
        card, known = replace(old, **changes), {str(anchor): anchor for anchor in old.about}
        about = tuple(anchor if anchor.fingerprint else known.get(str(anchor), anchor) for anchor in card.about)
        return store.put(db, replace(card, about=about))


def delete_cards(ids: Sequence[str], *, dry_run: bool = False) -> list[Card]:
    """Remove cards with their versions, words and vectors: all of them, or none if an id is unknown."""
    with store.open_cards() as db:
        if dry_run:
            return store.find_all(db, ids)
        with transaction(db):
            for card in (cards := store.find_all(db, ids)):
                store.remove(db, card)
                store.release_sources(db, card)
        store.empty_log(db)
    return cards


def _project_keys(db: Database, card: Card) -> set[str]:
    return with_aliases(db, {card.project, canonical(card.project_root) or card.project})


def _same_topic(
    db: Database, card: Card, projects: set[str], ids: Collection[str], replaced: Collection[str]
) -> Card | None:
    clauses = "WHERE (session = ? AND session != '') OR id IN (SELECT value FROM json_each(?)) ORDER BY number DESC"
    for old in store.select(db, clauses, card.session, as_json(list(ids))).values():
        is_open = old.status == "active" and old.project in projects and old.id not in replaced
        if is_open and likeness.is_same_topic(card, old):
            return old
    return None


def _same_text(db: Database, card: Card, projects: set[str]) -> list[Card]:
    clauses = "WHERE digest = ? AND status = 'active' AND id != ? AND category = ? COLLATE NOCASE"
    equal = store.select(db, clauses, store.digest(card), card.id, card.category)
    return [old for old in equal.values() if old.project in projects]


def _keeping_links(card: Card, old: Card) -> Card:
    return replace(
        card,
        tags=card.tags or old.tags,
        category=card.category or old.category,
        about=card.about or old.about,
        evidence=card.evidence or old.evidence,
    )


def _similar(db: Database, card: Card, by_meaning: list[int]) -> list[Card]:
    """Among the cards that its project sees."""
    within = CardFilter(project=project_of(card))
    shares = keywords.coverage(db, likeness.probe(card), headings=False)
    candidates = {number: share for number, share in shares.items() if share >= _CANDIDATE_COVERAGE}
    candidates |= dict.fromkeys(by_meaning, 1.0)
    cards = store.by_numbers(db, best_within(db, within, _CANDIDATES, partial(keywords.best, candidates)))
    return [
        old
        for number, old in cards.items()
        if old.status == "active" and (number in by_meaning or likeness.overlap(card, old) >= likeness.SIMILAR)
    ]


def _refuse_near_duplicate(card: Card, similar: list[Card]) -> None:
    if old := next((old for old in similar if likeness.is_near_duplicate(card, old)), None):
        message = f"Not saved: a card says nearly the same. {summarise(old).line()}"
        remedy = f"\nTo replace it, save again with supersedes {old.id}; to keep both, with force."
        raise BackstoryError("near_duplicate", message, remedy)
