"""Cards as rows. Whoever writes holds a transaction, so a card, its indexes and its vectors change together."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from backstory.cards.model import GLOBAL, UNREAD, Card, Evidence, Tie, Unwatched, moment
from backstory.cards.validation import checked
from backstory.core.database import BUSY_SECONDS, Database, as_json, column, rows, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.memory import borrowed_memory
from backstory.core.terms import searchable
from backstory.core.text import well_formed
from backstory.core.times import now, to_milliseconds

REINDEXED = {"card_tag", "card_vector"}  # the tables that `reindex` makes up for
IS_STALE = "number IN (SELECT card FROM card_anchor WHERE change != '')"
NO_CHECKOUT = "no checkout"  # the stamp of a tie that had no working tree to be compared with
_LABELS = ("id", "project", "status", "successor", "category", "type", "importance", "session", "version", "reads")
_PLAIN = (*_LABELS, "title", "body")
_SELECT = f"""
    SELECT number, {", ".join(_PLAIN)}, name, root, created, updated, tags, sources, evidence,
           (SELECT json_group_array(json_array(path, symbol, fingerprint, change))
            FROM card_anchor WHERE card = number),
           EXISTS (SELECT 1 FROM card_anchor WHERE card = number AND stamp = '{NO_CHECKOUT}')
    FROM card LEFT JOIN card_project ON key = project
"""


@contextmanager
def open_cards(home: Home) -> Iterator[Database]:
    """Borrow a connection to the store that holds the cards."""
    with borrowed_memory(home) as db:
        yield db


def has_cards(home: Home) -> bool:
    with open_cards(home) as db:
        return bool(db.execute("SELECT 1 FROM card LIMIT 1").fetchall())


def has_had_cards(db: Database) -> bool:
    return bool(value(db, "SELECT EXISTS (SELECT 1 FROM card) OR EXISTS (SELECT 1 FROM card_deletion)"))


def empty_log(db: Database) -> None:
    """Empty the write-ahead log, which beside a running server would go on holding deleted text."""
    db.set_busy_timeout(1000)
    db.pragma("wal_checkpoint", "truncate")
    db.set_busy_timeout(BUSY_SECONDS * 1000)


def select(db: Database, clauses: str, *values: Any) -> dict[int, Card]:
    """Cards by their row number. `clauses` is the SQL after FROM."""
    return dict(each(db, clauses, *values))


def each(db: Database, clauses: str, *values: Any) -> Iterator[tuple[int, Card]]:
    decode = msgspec.json.decode
    found = db.execute(_SELECT + clauses, values)
    for number, *plain, name, root, created, updated, tags, sources, evidence, ties, is_away in found:
        fields = dict(zip(_PLAIN, plain, strict=True))
        about = tuple(Tie(*tie) for tie in decode(ties))
        card = Card(
            **fields,
            project_name=name or fields["project"],
            project_root=root or "",
            created=moment(created),
            updated=moment(updated),
            tags=tuple(decode(tags)),
            sources=tuple(decode(sources)),
            evidence=decode(evidence, type=tuple[Evidence, ...]),
            about=about,
            stale=any(tie.change for tie in about),
            unwatched=_unwatched(fields["project"], about, is_away),
        )
        yield number, card


def _unwatched(project: str, about: tuple[Tie, ...], is_away: bool) -> Unwatched:
    if about and project == GLOBAL:
        return "global"
    if is_away:
        return "no_checkout"
    if not all(tie.fingerprint for tie in about):
        return "not_found"
    return "unread" if any(tie.digest == UNREAD for tie in about) else ""


def by_numbers(db: Database, numbers: list[int]) -> dict[int, Card]:
    return select(db, "WHERE number IN (SELECT value FROM json_each(?))", as_json(numbers))


def active_cards(db: Database) -> Iterator[tuple[int, Card]]:
    """Each card that is neither superseded nor consolidated, with its row number, oldest first."""
    return each(db, "WHERE status = 'active' ORDER BY number")


def project_name(db: Database, key: str) -> str:
    """The name of a project that has had cards; failing that, its key."""
    name = value(db, "SELECT name FROM card_project WHERE key = ?", key)
    return key if name is None else str(name)


def number_of(db: Database, card: Card) -> int:
    return int(value(db, "SELECT number FROM card WHERE id = ?", card.id))


def lookup(db: Database, card_id: str) -> Card | None:
    return next(iter(select(db, "WHERE id = ?", card_id).values()), None)


def find(db: Database, wanted: str) -> Card:
    """The card with this id, or the only one whose id starts so."""
    wanted = well_formed(wanted.strip())
    card = lookup(db, wanted)
    if card:
        return card
    cards = list(select(db, "WHERE id > ? AND id < ? LIMIT 6", wanted, wanted + "\U0010ffff").values())
    if not cards or not wanted:
        raise BackstoryError(
            "unknown_card", "No card has the id {id!r}.", "Search for it, or list the cards.", id=wanted[:80]
        )
    if len(cards) > 1:
        raise BackstoryError(
            "ambiguous_card",
            "Several cards' ids start with {wanted!r}.",
            "Give more of it: {cards}",
            wanted=wanted,
            cards=", ".join(card.id for card in cards),
        )
    return cards[0]


def find_all(db: Database, ids: Iterable[str]) -> list[Card]:
    return list({card.id: card for card in (find(db, wanted) for wanted in ids)}.values())


def earlier_versions(db: Database, card_id: str) -> list[Card]:
    """The states that a card had before its present one, oldest first."""
    sql = "SELECT state FROM card_version v JOIN card ON number = v.card WHERE card.id = ? ORDER BY v.id"
    return [msgspec.json.decode(state, type=Card) for state in column(db, sql, card_id)]


def keep_version(db: Database, state: Card) -> None:
    sql = "INSERT INTO card_version (card, state) SELECT number, ? FROM card WHERE id = ?"
    db.execute(sql, (as_json(checked(state)), state.id))


def put(db: Database, card: Card) -> Card:
    """Add a card, or change the one with its id. If what was written changes, the earlier state is kept."""
    card = checked(card)
    old = lookup(db, card.id)
    if old:
        card = replace(card, id=old.id, created=old.created, reads=old.reads, version=old.version, updated=old.updated)
        if card.content != old.content:
            keep_version(db, old)
            card = replace(card, version=old.version + 1, updated=moment())
    else:
        db.execute("DELETE FROM card_deletion WHERE id = ?", (card.id,))
    number = _write_row(db, card)
    db.execute("DELETE FROM card_anchor WHERE card = ?", (number,))
    ties = [(number, tie.path, tie.symbol, tie.fingerprint, tie.change) for tie in card.about]
    db.executemany("INSERT INTO card_anchor (card, path, symbol, fingerprint, change) VALUES (?, ?, ?, ?, ?)", ties)
    if not old or _indexed(old) != _indexed(card):
        if old:
            _unindex(db, number)
        _index(db, number, card)
    return card


def remove(db: Database, card: Card) -> None:
    """Delete a card. Those that it replaced are active again, or pass to the card that has replaced it in turn."""
    heir = value(db, "SELECT successor FROM card WHERE id = ?", card.id)  # an earlier removal may have changed it
    for old in replaced_by(db, card.id):
        put(db, replace(old, successor=heir) if heir and heir != old.id else _reinstated(old))
    number = number_of(db, card)
    _unindex(db, number)
    db.execute("DELETE FROM card WHERE number = ?", (number,))
    db.execute("INSERT OR REPLACE INTO card_deletion (id, deleted) VALUES (?, ?)", (card.id, now()))


def release_sources(db: Database, rule: Card) -> None:
    """Make the cards that were merged into a rule active again."""
    for source in replaced_by(db, rule.id):
        if source.status == "consolidated":
            put(db, _reinstated(source))


def was_deleted(db: Database, card_id: str) -> bool:
    return bool(value(db, "SELECT 1 FROM card_deletion WHERE id = ?", card_id))


def unless_orphaned(db: Database, card: Card) -> Card:
    """A card that comes from elsewhere, active again if the one that replaced it has been deleted here."""
    return _reinstated(card) if card.successor and was_deleted(db, card.successor) else card


def replaced_by(db: Database, card_id: str) -> list[Card]:
    return list(select(db, "WHERE successor = ? AND successor != ''", card_id).values())


def _reinstated(card: Card) -> Card:
    return replace(card, status="active", successor="")


def digest(card: Card) -> bytes:
    """A hash of the card's text that ignores case and spacing."""
    import hashlib  # it loads OpenSSL, which no search or hook needs

    return hashlib.sha256("".join(f"{card.title}\0{card.body}".casefold().split()).encode()).digest()[:12]


def _write_row(db: Database, card: Card) -> int:
    db.execute(
        """INSERT INTO card_project (key, name, root) VALUES (?, ?, ?)
           ON CONFLICT DO UPDATE SET (name, root) = (excluded.name, excluded.root) WHERE root = ''""",
        (card.project, card.project_name, card.project_root),
    )
    fields = {name: getattr(card, name) for name in _PLAIN}
    fields |= {name: to_milliseconds(getattr(card, name)) for name in ("created", "updated")}
    fields |= {name: as_json(getattr(card, name)) for name in ("tags", "sources", "evidence")}
    fields["digest"] = digest(card)
    names, marks = ", ".join(fields), ", ".join(f"?{place + 1}" for place in range(len(fields)))
    sql = f"INSERT INTO card ({names}) VALUES ({marks}) ON CONFLICT (id) DO UPDATE SET ({names}) = ({marks})"
    rows(db, sql, *fields.values())
    return number_of(db, card)


def reindex(db: Database) -> None:
    """Make the tags and the full-text index anew from the cards' rows, after a repair."""
    db.execute("DELETE FROM card WHERE id IN (SELECT id FROM card_deletion)")  # which a backup has brought back
    db.execute("DELETE FROM card_text; DELETE FROM card_tag; DELETE FROM card_vector; UPDATE card SET embedded = ''")
    for number, card in select(db, "").items():
        _index(db, number, card)


def known_ids(db: Database) -> set[str]:
    """The ids of all cards, deleted ones too."""
    return set(column(db, "SELECT id FROM card UNION SELECT id FROM card_deletion"))


def _indexed(card: Card) -> tuple[object, ...]:
    return (card.title, card.body, card.tags, card.category, list(map(str, card.about)), card.status == "superseded")


def _index(db: Database, number: int, card: Card) -> None:
    db.executemany("INSERT INTO card_tag (tag, card) VALUES (?, ?)", [(tag.casefold(), number) for tag in card.tags])
    if card.status != "superseded":
        heading = searchable(card.title, *card.tags, card.category)
        body = searchable(card.body, *map(str, card.about), card.id if len(card.id) >= 8 else "")
        db.execute("INSERT INTO card_text (rowid, heading, body) VALUES (?, ?, ?)", (number, heading, body))


def _unindex(db: Database, number: int) -> None:
    db.execute("DELETE FROM card_text WHERE rowid = ?", (number,))
    db.execute("DELETE FROM card_tag WHERE card = ?", (number,))
    db.execute("DELETE FROM card_vector WHERE item = ?", (number,))
    db.execute("UPDATE card SET embedded = '' WHERE number = ?", (number,))
