"""What a model derived from a session goes with it. What someone saved on purpose, or has rewritten, stays."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from backstory.cards import store
from backstory.cards.forgetting import cards_citing, keep_own_words
from backstory.cards.model import Card
from backstory.core.backups import amending, list_backups
from backstory.core.database import EXPECTED_ERRORS, Database, row, rows, transaction
from backstory.core.home import Home
from backstory.history.tombstones import forgotten_in


class Derived(Struct):
    erased: list[Card]
    kept: list[Card]
    written: dict[str, bytes]  # the digest of the model's text, by card


def derived_from(db: Database, sessions: Sequence[tuple[str, str]]) -> Derived:
    """What forgetting these sessions, given by agent and id, does to cards."""
    written = dict(_written_by_models(db, sessions))
    cards = [card for card_id in written if (card := store.lookup(db, card_id))]
    cards += cards_citing(db, [session_id for _, session_id in sessions])
    found = Derived([], [], written)
    for card in {card.id: card for card in cards}.values():
        if store.digest(card) == written.get(card.id):
            found.erased.append(card)
        else:
            found.kept.append(card)
    return found


def finish_forgetting(home: Home) -> None:
    """Erase the cards that an interrupted `forget`, a pull or a restore has left. Call it before reading cards."""
    with store.open_cards(home) as db:
        is_due = bool(_forgotten_but_distilled(db))
    if is_due:
        erase_derived(home)


def erase_derived(home: Home) -> list[str]:
    """Erase what came of every forgotten session, in the backups too. Returns those that could not be changed."""
    left = []
    for backup in list_backups(home):  # first: if this is interrupted, the store still shows that there is work to do
        try:
            if backup.store == "memory":
                with amending(backup) as copy:
                    _erase(copy)
        except EXPECTED_ERRORS:
            left.append(backup.path)
    with store.open_cards(home) as db:
        with transaction(db):
            _erase(db)
        store.empty_log(db)
    return left


def _forgotten_but_distilled(db: Database) -> list[tuple[str, str]]:
    sql = "SELECT 1 FROM distilled WHERE agent = ? AND id = ?"
    return [tombstone.identity for tombstone in forgotten_in(db) if row(db, sql, *tombstone.identity)]


def _erase(db: Database) -> None:
    sessions = _forgotten_but_distilled(db)
    if not sessions:
        return
    derived = derived_from(db, sessions)
    for card in derived.kept:
        models_digest = derived.written.get(card.id)
        keep_own_words(db, card, models_digest, {session_id for _, session_id in sessions})
        sql = "DELETE FROM contradiction WHERE ? IN (one, other) AND ? IN (one_digest, other_digest)"
        db.execute(sql, (store.number_of(db, card), models_digest))  # its explanation may quote the model's text
    for card in derived.erased:
        store.release_sources(db, card)
        store.remove(db, card)
    db.executemany("DELETE FROM distilled WHERE agent = ? AND id = ?", sessions)


def _written_by_models(db: Database, sessions: Sequence[tuple[str, str]]) -> Iterator[tuple[str, bytes]]:
    """The cards distilled from them and the rules dreamed from those, each with the digest of the model's text."""
    sql = "SELECT card, digest FROM distilled WHERE agent = ? AND id = ? AND card != ''"
    distilled = dict(found for session in sessions for found in rows(db, sql, *session))
    yield from distilled.items()
    derived = set(distilled)
    for rule_id, asked in rows(db, "SELECT id, cards FROM dream ORDER BY time"):
        if derived.isdisjoint(msgspec.json.decode(asked)):
            continue
        if not (rule := store.lookup(db, rule_id)):
            derived.add(rule_id)  # it may have been merged into another rule before it was deleted
        elif not derived.isdisjoint(rule.sources):
            derived.add(rule_id)
            yield rule_id, store.digest([*store.earlier_versions(db, rule_id), rule][0])
