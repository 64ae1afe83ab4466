"""What a model derived from a session goes with it. What someone saved on purpose, or has rewritten, stays."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.core.backups import amending, list_backups
from backstory.core.database import EXPECTED_ERRORS, Database, as_json, rows, transaction
from backstory.core.home import Home

_CITING = """WHERE session IN (SELECT value FROM json_each(?1)) OR EXISTS (
    SELECT 1 FROM json_each(evidence) AS proof WHERE proof.value ->> 'session' IN (SELECT value FROM json_each(?1)))"""


class Derived(Struct):
    erased: list[Card]
    kept: list[Card]
    written: dict[str, bytes]  # the digest of the model's text, by card


def derived_from(db: Database, sessions: Sequence[tuple[str, str]]) -> Derived:
    """What forgetting these sessions, given by agent and id, does to cards."""
    written = dict(_written_by_models(db, sessions))
    cards = [card for card_id in written if (card := store.lookup(db, card_id))]
    cards += store.select(db, _CITING, as_json([session_id for _, session_id in sessions])).values()
    found = Derived([], [], written)
    for card in {card.id: card for card in cards}.values():
        (found.erased if store.digest(card) == written.get(card.id) else found.kept).append(card)
    return found


def erase_derived(home: Home, db: Database) -> list[str]:
    """For every forgotten session, here and in the backups. Returns the backups that could not be changed."""
    left = []
    for backup in list_backups(home):  # first: if this is interrupted, the store still shows that there is work to do
        try:
            if backup.store == "memory":
                with amending(backup) as copy:
                    _erase(copy)
        except EXPECTED_ERRORS:
            left.append(backup.path)
    with transaction(db):
        _erase(db)
    store.empty_log(db)
    return left


def _erase(db: Database) -> None:
    if not (sessions := rows(db, store.FORGOTTEN_BUT_DISTILLED)):
        return
    derived = derived_from(db, sessions)
    for card in derived.kept:
        _leave_own_words(db, card, derived.written.get(card.id), {session_id for _, session_id in sessions})
    for card in derived.erased:
        store.remove(db, card)
    for card in derived.erased:
        store.release_sources(db, card)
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


def _leave_own_words(db: Database, card: Card, models_digest: bytes | None, session_ids: set[str]) -> None:
    """Take away its quotes from the sessions, the versions that a model wrote, and what a dream said about those."""

    def unquoted(state: Card) -> Card:
        return replace(state, evidence=tuple(proof for proof in state.evidence if proof.session not in session_ids))

    number, own = store.number_of(db, card), list[Card]()
    for state in store.earlier_versions(db, card.id):
        own = [] if store.digest(state) == models_digest else [*own, unquoted(state)]
    store.put(db, unquoted(card))
    db.execute("DELETE FROM card_version WHERE card = ?", (number,))
    for state in own:
        store.keep_version(db, state)
    db.execute(
        "DELETE FROM contradiction WHERE ?2 IN (one_digest, other_digest) AND ?1 IN (one, other)",
        (number, models_digest),
    )
