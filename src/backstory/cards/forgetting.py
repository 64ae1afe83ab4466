"""Finding the cards that cite a session, and taking a forgotten session out of one that stays."""

from collections.abc import Container, Sequence

from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.core.database import Database, as_json

_CITING = """WHERE session IN (SELECT value FROM json_each(?1)) OR EXISTS (
    SELECT 1 FROM json_each(evidence) AS proof WHERE proof.value ->> 'session' IN (SELECT value FROM json_each(?1)))"""


def cards_citing(db: Database, session_ids: Sequence[str]) -> list[Card]:
    """The cards that were saved from any of these sessions, or that quote one."""
    return list(store.select(db, _CITING, as_json(session_ids)).values())


def keep_own_words(db: Database, card: Card, models_digest: bytes | None, session_ids: Container[str]) -> None:
    """Take away a card's quotes from these sessions, and its versions up to the last one that a model wrote."""

    def unquoted(state: Card) -> Card:
        return replace(state, evidence=tuple(proof for proof in state.evidence if proof.session not in session_ids))

    own: list[Card] = []
    for state in store.earlier_versions(db, card.id):
        if store.digest(state) == models_digest:
            own.clear()
        else:
            own.append(unquoted(state))
    store.put(db, unquoted(card))
    db.execute("DELETE FROM card_version WHERE card = ?", (store.number_of(db, card),))
    for state in own:
        store.keep_version(db, state)
