"""What dreams have done: their record, the contradictions that they found, and undoing one."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from backstory.cards import store
from backstory.cards.model import Card, CardSummary, summarise
from backstory.core.database import Database, column, rows, transaction, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.text import well_formed
from backstory.core.times import local, now

Outcome = Literal["merged", "contradictory", "unrelated", "failed", "undone"]


class Dream(Struct, frozen=True):
    id: str
    time: datetime
    project: str  # its name
    outcome: Outcome
    card: CardSummary | None  # the rule that it wrote, while that exists
    sources: list[CardSummary]  # the cards in that rule; if there is none, those that it was asked about
    error: str = ""  # only in the round that it failed in


class Contradiction(Struct, frozen=True):
    dream: str
    cards: list[CardSummary]  # two
    explanation: str


class DreamLog(Struct):
    dreams: list[Dream]  # newest first
    contradictions: list[Contradiction]  # all that are open


class Dismissed(Struct):
    dismissed: tuple[str, str]  # the two cards' ids, as given


def list_dreams(home: Home, *, limit: int = 20, offset: int = 0) -> list[Dream]:
    """Newest first. A limit of 0 is none."""
    with store.open_cards(home) as db:
        ids = column(db, "SELECT id FROM dream ORDER BY time DESC LIMIT ? OFFSET ?", limit or -1, offset)
        return [read_dream(db, dream_id) for dream_id in ids]


def read_dream(db: Database, dream_id: str) -> Dream:
    sql = """SELECT time, coalesce(name, project), outcome, cards
             FROM dream LEFT JOIN card_project ON key = project WHERE id = ?"""
    [(time, project, outcome, asked)] = rows(db, sql, dream_id)
    rule = store.lookup(db, dream_id)
    cards = (store.lookup(db, card_id) for card_id in (rule.sources if rule else msgspec.json.decode(asked)))
    state: Outcome = "undone" if outcome == "merged" and not rule else outcome  # deleting the rule undoes it too
    sources = [summarise(card) for card in cards if card]
    return Dream(dream_id, local(time), project, state, summarise(rule) if rule else None, sources)


def count_dream_rounds(home: Home) -> int:
    with store.open_cards(home) as db:
        return int(value(db, "SELECT count(DISTINCT round) FROM dream"))


def undo_dream(home: Home, wanted: str) -> Dream:
    """Delete the rule, and make its sources active again. They are not grouped again for the usual time."""
    with store.open_cards(home) as db, transaction(db):
        dream_id = _find(db, wanted)
        if not (rule := store.lookup(db, dream_id)):
            raise BackstoryError("nothing_to_undo", f"The dream {dream_id} has no merged cards.")
        if rule.status == "consolidated":
            message = f"Its rule has since been merged into {rule.successor}."
            raise BackstoryError("later_dream", message, f"Undo that first: `backstory dream undo {rule.successor}`.")
        store.remove(db, rule)
        store.release_sources(db, rule)
        db.execute("UPDATE dream SET outcome = 'undone', tried = ? WHERE id = ?", (now(), dream_id))
        return read_dream(db, dream_id)


def list_contradictions(home: Home) -> list[Contradiction]:
    """Those that are open, newest first. Changing, replacing or deleting either card settles one."""
    with store.open_cards(home) as db:
        return [
            Contradiction(dream, [summarise(store.find(db, card_id)) for card_id in ids], explanation)
            for dream, explanation, dismissed, *ids in standing_contradictions(db)
            if not dismissed
        ]


def dismiss_contradiction(home: Home, one: str, other: str) -> None:
    """Say that two cards, given by id, are both right."""
    with store.open_cards(home) as db:
        numbers = sorted(store.number_of(db, store.find(db, wanted)) for wanted in (one, other))
        if not rows(db, "UPDATE contradiction SET dismissed = 1 WHERE one = ? AND other = ? RETURNING 1", *numbers):
            raise BackstoryError("no_contradiction", "No contradiction is recorded between these cards.")


def standing_contradictions(db: Database) -> list[tuple[str, str, bool, str, str]]:
    """Each as its dream, its explanation, whether it was dismissed, and the two cards' ids."""
    sql = """SELECT dream, explanation, dismissed, a.id, b.id FROM contradiction
             JOIN card AS a ON a.number = one JOIN card AS b ON b.number = other LEFT JOIN dream ON dream.id = dream
             WHERE a.digest = one_digest AND b.digest = other_digest AND 'superseded' NOT IN (a.status, b.status)
             ORDER BY time DESC"""
    return rows(db, sql)


def record_contradiction(db: Database, dream_id: str, cards: tuple[Card, Card], explanation: str) -> None:
    one, other = sorted((store.number_of(db, card), store.digest(card)) for card in cards)
    sql = """INSERT INTO contradiction VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0) ON CONFLICT DO UPDATE SET
             (one_digest, other_digest, dream, explanation, dismissed) =
             (?2, ?4, ?5, ?6, dismissed AND one_digest = ?2 AND other_digest = ?4)"""
    db.execute(sql, (*one, *other, dream_id, explanation))


def _find(db: Database, wanted: str) -> str:
    start = well_formed(wanted.strip().lower())
    found = column(db, "SELECT id FROM dream WHERE ?1 != '' AND substr(id, 1, length(?1)) = ?1 LIMIT 6", start)
    if not found:
        raise BackstoryError("unknown_dream", f"No dream has the id {start[:80]!r}.", "See `backstory dream log`.")
    if len(found) > 1:
        raise BackstoryError("ambiguous_dream", f"{start!r} fits several dreams.", f"Give one of: {', '.join(found)}")
    return str(found[0])
