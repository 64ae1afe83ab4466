"""Which card a note stands for, and which of the two has changed since they last met.

Each import and export records what the note said. Comparing both sides with that, field by field, tells an edit from
an old copy. A line of JSON Lines is treated like a note.
"""

import hashlib
import os
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.cards.topics import overlap
from backstory.cards.validation import checked
from backstory.cards.vault.notes import Note, id_for
from backstory.core.database import Database, as_json, row, rows
from backstory.core.errors import BackstoryError
from backstory.core.paths import is_within
from backstory.core.projects import Project
from backstory.core.text import well_formed
from backstory.core.times import to_milliseconds

_WRITTEN_FIELDS = (
    "title", "body", "tags", "category", "type", "importance", "project", "about",
    "session", "evidence", "status", "successor", "sources",
)  # fmt: skip
_SAME_NOTE = 0.5  # the share of its words that a note keeps through an ordinary edit


class Origin(Struct, frozen=True, kw_only=True):
    """Where a copy of a card was read or written, and what it says of its own age."""

    place: str
    vault: str = ""
    version: int = 0  # 0 if it names none
    time: int
    is_dated: bool = False  # the time is its card's, not its file's
    unsaid: frozenset[str] = frozenset()  # the fields whose names it uses for something else


class Difference(Struct, frozen=True):
    """How a copy differs from the stored card. If the card alone has changed, all of this is empty."""

    edited: set[str] = set()  # the fields that only the copy has changed
    clashing: set[str] = set()  # those that both have
    is_older: bool = False  # it is older than the card, but says something that the card never has


def origin_of(note: Note, vault: Path) -> Origin:
    origin = origin_at(note.path, vault, note.card, is_exported=note.is_exported)
    return replace(origin, version=origin.version if note.is_stamped else 0, unsaid=note.foreign - note.keys.keys())


def origin_at(path: Path, vault: Path, card: Card, *, is_exported: bool) -> Origin:
    """The origin of a note that holds this card. Only a note that an export made gives its card's time."""
    root = vault.resolve()
    return Origin(
        place=well_formed(str(root / path.relative_to(vault))),
        vault=well_formed(str(root)),
        version=card.version,
        time=to_milliseconds(card.updated) if is_exported else path.stat().st_mtime_ns // 10**6,
        is_dated=is_exported,
    )


def remember(db: Database, origin: Origin, copy: Card) -> None:
    """Record what a copy of a stored card says now."""
    sql = """REPLACE INTO card_origin (place, vault, card, version, time, digests)
             SELECT ?, ?, number, ?, ?, ? FROM card WHERE id = ?"""
    db.execute(sql, (origin.place, origin.vault, origin.version, origin.time, as_json(_digests(copy)), copy.id))


def card_id_of(db: Database, note: Note, origin: Origin, project: Project | None = None) -> str:
    """The id of the card that a note stands for, stored or not. `project` is the one that new cards would go to.

    A note that no export has stamped has an id from its name, or one that a person chose. Another note may have the
    same, and then this one gets an id from its full path.
    """
    claimed, own = note.card.id, id_for(origin.place)
    known = row(db, "SELECT id FROM card_origin JOIN card ON number = card WHERE place = ?", origin.place)
    if known and ("id" not in note.keys or known[0].lower() in (claimed.lower(), own)):
        return str(known[0])
    others = other_notes(db, claimed, origin)
    if note.is_stamped:
        for place, vault in others:
            if is_within(origin.place, vault):
                original = Path(os.path.relpath(place, vault)).as_posix()
                raise BackstoryError(
                    "bad_card", "It repeats the id of {first}.", "Change or remove one.", first=original
                )
        return claimed
    stored = store.lookup(db, claimed)
    if not stored:
        return own if store.was_deleted(db, own) else claimed
    if project and not note.card.project and stored.project not in project.keys:
        return own
    states = [*store.earlier_versions(db, claimed), stored]
    if others:  # only a plain copy of that note is the same card
        copy = checked(note.card)
        is_same = any(differing_fields(copy, state) <= {"project"} for state in states)
    else:  # the vault has moved, or was imported before origins were kept
        is_named = "id" in note.keys and note.card.title == stored.title
        is_same = is_named or any(overlap(note.card, state) >= _SAME_NOTE for state in states)
    return claimed if is_same else own


def other_notes(db: Database, card_id: str, origin: Origin) -> list[tuple[str, str]]:
    """The path and the vault of each other note that a card still has."""
    sql = "SELECT place, vault FROM card_origin JOIN card ON number = card WHERE id = ? AND vault != '' AND place != ?"
    found = rows(db, sql, card_id, origin.place)
    return [(place, vault) for place, vault in found if os.path.exists(place) and not _is_same_file(place, origin)]


def compare(db: Database, copy: Card, stored: Card, origin: Origin) -> Difference:
    """What a copy would change in the stored card."""
    differing = differing_fields(copy, stored) - origin.unsaid
    if not differing:
        return Difference()
    base = _last_seen(db, stored, origin)
    if base is None:
        states = [*store.earlier_versions(db, stored.id), stored]
        if any(state.version >= origin.version and differing_fields(copy, state) <= origin.unsaid for state in states):
            return Difference()
        parent = next((state for state in states if _descends(origin, state)), None)
        if not parent:
            return Difference(is_older=True) if origin.time < to_milliseconds(stored.updated) else Difference(differing)
        base = _digests(parent)
    theirs, ours = _digests(copy), _digests(stored)
    edited = {name for name in differing if theirs[name] != base[name]}
    clashing = {name for name in edited if ours[name] != base[name]}
    return Difference(edited - clashing, clashing)


def differing_fields(one: Card, other: Card) -> set[str]:
    return {name for name in _WRITTEN_FIELDS if _written(one, name) != _written(other, name)}


def _last_seen(db: Database, stored: Card, origin: Origin) -> dict[str, str] | None:
    """The digests of what stood at this place before, unless an older copy has been put there since."""
    sql = "SELECT digests FROM card_origin WHERE place = ? AND card = ? AND version <= ? AND time <= ?"
    found = row(db, sql, origin.place, store.number_of(db, stored), origin.version, origin.time)
    return msgspec.json.decode(found[0], type=dict[str, str]) if found else None


def _descends(origin: Origin, state: Card) -> bool:
    """Whether a copy was made from this state. Another machine may have given its number to an earlier one."""
    return state.version == origin.version and not (origin.is_dated and origin.time < to_milliseconds(state.updated))


def _is_same_file(place: str, origin: Origin) -> bool:
    """Whether the note was only renamed in letter case, which many disks ignore."""
    return place.casefold() == origin.place.casefold() and os.path.samefile(place, origin.place)


def _written(card: Card, name: str) -> object:
    return sorted(map(str, card.about)) if name == "about" else getattr(card, name)


def _digests(card: Card) -> dict[str, str]:
    return {name: hashlib.sha256(as_json(_written(card, name)).encode()).hexdigest()[:12] for name in _WRITTEN_FIELDS}
