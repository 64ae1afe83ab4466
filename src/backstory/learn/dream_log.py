"""What dreams have done: their record, the contradictions that they found, and undoing one."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card, CardSummary, summarise
from backstory.core.database import Database, column, rows, transaction, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.text import well_formed
from backstory.core.times import local, now
from backstory.core.translation import Translatable
from backstory.learn.forgetting import finish_forgetting

Outcome = Literal["merged", "contradictory", "unrelated", "failed", "undone"]


class Dream(Struct, frozen=True):
    id: str
    time: datetime
    project: str  # its name
    outcome: Outcome
    card: CardSummary | None  # the rule that it wrote, while that exists
    sources: list[CardSummary]  # the cards in that rule; if there is none, those that it was asked about
    error: str = ""  # why it failed
    kept: CardSummary | None = None  # the rule of an undone dream, which stayed because someone had edited it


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
    """Past dreams, newest first. A limit of 0 is none."""
    with store.open_cards(home) as db:
        ids = column(db, "SELECT id FROM dream ORDER BY time DESC LIMIT ? OFFSET ?", limit or -1, offset)
        return [read_dream(db, dream_id) for dream_id in ids]


def read_dream(db: Database, dream_id: str) -> Dream:
    sql = "SELECT time, project, outcome, cards, error FROM dream WHERE id = ?"
    [(time, project, outcome, asked, error)] = rows(db, sql, dream_id)
    rule = store.lookup(db, dream_id)
    cards = (store.lookup(db, card_id) for card_id in (rule.sources if rule else msgspec.json.decode(asked)))
    state: Outcome = "undone" if outcome == "merged" and not rule else outcome  # deleting the rule undoes it too
    sources = [summarise(card) for card in cards if card]
    summary, name = summarise(rule) if rule else None, store.project_name(db, project)
    if state == "undone":
        return Dream(dream_id, local(time), name, state, None, sources, kept=summary)
    reason = str(msgspec.json.decode(error, type=Translatable)) if error else ""
    return Dream(dream_id, local(time), name, state, summary, sources, reason)


def count_dream_rounds(home: Home) -> int:
    with store.open_cards(home) as db:
        return int(value(db, "SELECT count(DISTINCT round) FROM dream"))


def undo_dream(home: Home, wanted: str) -> Dream:
    """Make a rule's sources active again, and delete it unless it was edited. They then rest for the usual time."""
    finish_forgetting(home)
    with store.open_cards(home) as db, transaction(db):
        dream_id = _find(db, wanted)
        rule = store.lookup(db, dream_id)
        if not rule or read_dream(db, dream_id).kept:
            raise BackstoryError("nothing_to_undo", "The dream {dream_id} has no merged cards.", dream_id=dream_id)
        if rule.status == "consolidated":
            raise BackstoryError(
                "later_dream",
                "Its rule has since been merged into {id}.",
                "Undo that first: `backstory dream undo {id}`.",
                id=rule.successor,
            )
        store.release_sources(db, rule)
        if not _was_edited(db, rule):
            store.remove(db, rule)
        db.execute("UPDATE dream SET outcome = 'undone', tried = ? WHERE id = ?", (now(), dream_id))
        return read_dream(db, dream_id)


def _was_edited(db: Database, rule: Card) -> bool:
    """Whether a rule has ever said anything but what the model wrote. Being replaced or merged is no edit."""
    states = [*store.earlier_versions(db, rule.id), rule]
    first, *later = (replace(state, status="active", successor="") for state in states)
    return first.version > 1 or any(state.content != first.content for state in later)


def list_contradictions(home: Home) -> list[Contradiction]:
    """The open contradictions, newest first. Changing, replacing or deleting either card settles one."""
    with store.open_cards(home) as db:
        return open_contradictions(db)


def dismiss_contradiction(home: Home, one: str, other: str) -> None:
    """Say that two cards, given by id, are both right."""
    with store.open_cards(home) as db:
        numbers = sorted(store.number_of(db, store.find(db, wanted)) for wanted in (one, other))
        if not rows(db, "UPDATE contradiction SET dismissed = 1 WHERE one = ? AND other = ? RETURNING 1", *numbers):
            raise BackstoryError("no_contradiction", "No contradiction is recorded between these cards.")


def open_contradictions(db: Database) -> list[Contradiction]:
    """As `list_contradictions`, on a connection."""
    sql = """SELECT dream, explanation, one, one_digest, other, other_digest
             FROM contradiction LEFT JOIN dream ON dream.id = dream WHERE NOT dismissed ORDER BY time DESC"""
    found = []
    for dream_id, explanation, one, one_digest, other, other_digest in rows(db, sql):
        digests = {one: one_digest, other: other_digest}
        cards = store.by_numbers(db, [one, other])
        unchanged = [
            summarise(card)
            for number, card in sorted(cards.items())
            if store.digest(card) == digests[number] and card.status != "superseded"
        ]
        if len(unchanged) == 2:
            found.append(Contradiction(dream_id, unchanged, explanation))
    return found


def record_contradiction(db: Database, dream_id: str, cards: tuple[Card, Card], explanation: str) -> None:
    """Record that two cards contradict each other. If the user dismissed that, it stays so until either changes."""
    one, other = sorted((store.number_of(db, card), store.digest(card)) for card in cards)
    sql = """INSERT INTO contradiction (one, one_digest, other, other_digest, dream, explanation)
             VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                 one_digest = excluded.one_digest, other_digest = excluded.other_digest,
                 dream = excluded.dream, explanation = excluded.explanation,
                 dismissed = dismissed AND one_digest = excluded.one_digest AND other_digest = excluded.other_digest"""
    db.execute(sql, (*one, *other, dream_id, explanation))


def _find(db: Database, wanted: str) -> str:
    start = well_formed(wanted.strip().lower())
    found = column(db, "SELECT id FROM dream WHERE ?1 != '' AND substr(id, 1, length(?1)) = ?1 LIMIT 6", start)
    if not found:
        raise BackstoryError(
            "unknown_dream", "No dream has the id {start!r}.", "See `backstory dream log`.", start=start[:80]
        )
    if len(found) > 1:
        raise BackstoryError(
            "ambiguous_dream",
            "{start!r} fits several dreams.",
            "Give one of: {choices}",
            start=start,
            choices=", ".join(found),
        )
    return str(found[0])
