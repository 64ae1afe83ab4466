"""The things in memory.db that are the same on every machine, each as keys and states."""

import hashlib
from collections.abc import Iterator
from typing import Protocol

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.cards.validation import MAX_LIST_ITEMS
from backstory.core.database import Database, as_json, row, rows
from backstory.core.paths import canonical
from backstory.core.times import to_milliseconds

CONFLICT_TAG = "conflict"

# Tables whose primary key means the same everywhere.
_MERGED_BY_ROW = ("project_alias", "session_link", "related_session", "session_summary", "distilled", "dream")
_MERGED_BY_COLUMN = ("session_mark",)  # a name given here and a star given there both hold


class Kind(Protocol):
    name: str

    def states(self, db: Database) -> Iterator[tuple[str, bytes]]: ...

    def state(self, db: Database, key: str) -> bytes:
        """Empty if there is no such record."""

    def digest(self, state: bytes) -> bytes:
        """Changes with an edit, and not with local bookkeeping."""

    def put(self, db: Database, key: str, state: bytes) -> None: ...


class _CardState(Struct):
    card: Card
    earlier: list[Card] = []


class _Cards:
    name = "card"

    def states(self, db: Database) -> Iterator[tuple[str, bytes]]:
        return ((card.id.lower(), msgspec.msgpack.encode(_CardState(card))) for _, card in store.each(db, ""))

    def state(self, db: Database, key: str) -> bytes:
        if not (card := store.lookup(db, key)):
            return b""
        return msgspec.msgpack.encode(_CardState(_shared(card), list(map(_shared, store.earlier_versions(db, key)))))

    def digest(self, state: bytes) -> bytes:
        card = _decode_card(state).card
        return _digest(msgspec.msgpack.encode((card.content, [anchor.fingerprint for anchor in card.about])))

    def put(self, db: Database, key: str, state: bytes) -> None:
        if not state:
            if card := store.lookup(db, key):
                store.remove(db, card)
            return
        found = _decode_card(state)
        card = found.card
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
        key = _digest(lost.id.lower().encode() + self.digest(loser))[:6].hex()
        tags = dict.fromkeys((*lost.tags[: MAX_LIST_ITEMS - 1], CONFLICT_TAG))
        return key, msgspec.msgpack.encode(_CardState(replace(lost, id=key, tags=tuple(tags))))

    def _keep_versions(self, db: Database, card_id: str, versions: list[Card]) -> None:
        if versions and (card := store.lookup(db, card_id)):
            kept = [each.content for each in (card, *store.earlier_versions(db, card_id))]
            for version in versions:
                if version.content not in kept:
                    store.keep_version(db, version)


def _shared(card: Card) -> Card:
    """How often it was read, where its repository is cloned and whether that code changed are each machine's own."""
    root = card.project_root if canonical(card.project_root) == card.project else ""
    about = tuple(replace(anchor, change="") for anchor in card.about)
    return replace(card, reads=0, stale=False, about=about, project_root=root)


_decode_card = msgspec.msgpack.Decoder(_CardState).decode
CARDS = _Cards()


class _Rows:
    """The rows of a table or, given its default, one column of them."""

    def __init__(self, table: str, keys: list[str], columns: list[str], default: str | None = None) -> None:
        self.name = f"{table}.{columns[0]}" if default else table
        self.table, self.keys, self.columns, self.default = table, keys, columns, default
        self.where = " AND ".join(f"{name} = ?" for name in keys)
        is_set = f"{columns[0]} IS NOT {default}" if default else "true"
        self.select = f"SELECT {', '.join(keys + columns)} FROM {table} WHERE {is_set}"

    def states(self, db: Database) -> Iterator[tuple[str, bytes]]:
        for found in rows(db, self.select):
            yield as_json(found[: len(self.keys)]), self._encode(found)

    def state(self, db: Database, key: str) -> bytes:
        found = row(db, f"{self.select} AND {self.where}", *msgspec.json.decode(key))
        return self._encode(found) if found else b""

    def digest(self, state: bytes) -> bytes:
        return _digest(state)

    def put(self, db: Database, key: str, state: bytes) -> None:
        if state:
            sent = msgspec.msgpack.decode(state)
            names = [name for name in self.keys + self.columns if name in sent]
            listed, marks = ", ".join(names), ", ".join(f"?{place + 1}" for place in range(len(names)))
            insert = f"INSERT INTO {self.table} ({listed}) VALUES ({marks})"
            db.execute(f"{insert} ON CONFLICT DO UPDATE SET ({listed}) = ({marks})", [sent[name] for name in names])
        else:
            unset = f"UPDATE {self.table} SET {self.columns[0]} = {self.default}" if self.default else ""
            db.execute(f"{unset or f'DELETE FROM {self.table}'} WHERE {self.where}", msgspec.json.decode(key))

    def _encode(self, found: tuple[object, ...]) -> bytes:
        return msgspec.msgpack.encode(dict(zip(self.keys + self.columns, found, strict=True)))


def all_kinds(db: Database) -> dict[str, Kind]:
    kinds: list[Kind] = [CARDS]
    for table in (*_MERGED_BY_ROW, *_MERGED_BY_COLUMN):
        layout = rows(db, "SELECT name, pk, coalesce(dflt_value, 'NULL') FROM pragma_table_info(?)", table)
        keys = [name for name, is_key, _ in layout if is_key]
        others = {name: default for name, is_key, default in layout if not is_key}
        if table in _MERGED_BY_COLUMN:
            kinds += [_Rows(table, keys, [name], default) for name, default in others.items()]
        else:
            kinds.append(_Rows(table, keys, list(others)))
    return {kind.name: kind for kind in kinds}


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
