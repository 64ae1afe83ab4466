"""Cards as records to sync. The names of `Card`'s fields are part of the sync format."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.cards.validation import MAX_LIST_ITEMS
from backstory.core.database import Database
from backstory.core.paths import canonical
from backstory.core.syncing import RecordKind
from backstory.core.times import to_milliseconds

CONFLICT_TAG = "conflict"


class _CardState(Struct):
    card: Card
    earlier: list[Card] = []


class _Cards(RecordKind):
    name = "card"

    def states(self, db: Database) -> Iterator[tuple[str, bytes]]:
        return ((card.id.lower(), msgspec.msgpack.encode(_CardState(card))) for _, card in store.each(db, ""))

    def state(self, db: Database, key: str) -> bytes:
        if not (card := store.lookup(db, key)):
            return b""
        return msgspec.msgpack.encode(_CardState(_shared(card), list(map(_shared, store.earlier_versions(db, key)))))

    def digest(self, state: bytes) -> bytes:
        card = _decode_card(state).card
        return super().digest(msgspec.msgpack.encode((card.content, [anchor.fingerprint for anchor in card.about])))

    def put(self, db: Database, key: str, state: bytes) -> None:
        if not state:
            if card := store.lookup(db, key):
                store.remove(db, card)
            return
        found = _decode_card(state)
        card = store.unless_orphaned(db, found.card)
        self._keep_versions(db, card.id, found.earlier)
        store.put(db, card)
        self._keep_versions(db, card.id, found.earlier)  # a card that is new here had nothing to attach them to
        times = map(to_milliseconds, (card.created, card.updated))
        db.execute("UPDATE card SET (version, created, updated) = (?, ?, ?) WHERE id = ?", (card.version, *times, key))

    def keep_loser(self, db: Database, winner: bytes, loser: bytes) -> tuple[str, bytes] | None:
        """Keep it as an earlier version. If its text differs, also return it as a card of its own."""
        won, lost = _decode_card(winner).card, _decode_card(loser).card
        self._keep_versions(db, won.id, [lost])
        if (won.title, won.body) == (lost.title, lost.body):
            return None
        key = super().digest(lost.id.lower().encode() + self.digest(loser))[:6].hex()
        return key, msgspec.msgpack.encode(_CardState(conflict_copy(lost, new_id=key)))

    def _keep_versions(self, db: Database, card_id: str, versions: list[Card]) -> None:
        if versions and (card := store.lookup(db, card_id)):
            kept = [each.content for each in (card, *store.earlier_versions(db, card_id))]
            for version in versions:
                if version.content not in kept:
                    store.keep_version(db, version)


def conflict_copy(lost: Card, *, new_id: str) -> Card:
    """A card of its own for the one of two concurrent edits that did not win."""
    tags = dict.fromkeys((*lost.tags[: MAX_LIST_ITEMS - 1], CONFLICT_TAG))
    return replace(lost, id=new_id, tags=tuple(tags))


def _shared(card: Card) -> Card:
    """How often it was read, where its repository is cloned and whether that code changed are each machine's own."""
    root = card.project_root if canonical(card.project_root) == card.project else ""
    about = tuple(replace(anchor, change="") for anchor in card.about)
    return replace(card, reads=0, stale=False, unwatched="", about=about, project_root=root)


_decode_card = msgspec.msgpack.Decoder(_CardState).decode
CARDS = _Cards()
