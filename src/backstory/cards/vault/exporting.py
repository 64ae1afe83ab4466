"""Writing cards as an Obsidian vault. A note that someone has edited and not yet imported is never overwritten."""

from pathlib import Path

from msgspec import Struct

from backstory.cards import store
from backstory.cards.model import Card
from backstory.cards.scope import CardFilter
from backstory.cards.vault import notes
from backstory.cards.vault.importing import Projects, SkippedCard, is_earlier_version, read_notes
from backstory.core.database import Database, as_json, column, snapshot, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

_EDITED = "It was edited in the vault. Import the vault to keep the edit, or delete the note to drop it."
_DELETED = "Its card was deleted, and importing the vault would bring it back. Delete the note too."


class Exported(Struct):
    folder: str
    written: int = 0
    unchanged: int = 0
    skipped: list[SkippedCard] = []


def export_cards(home: Home, vault: Path, within: CardFilter | None = None, progress: Progress = silent) -> Exported:
    """Write cards to a vault. Notes that are already there keep their names and places."""
    vault.mkdir(mode=0o700, parents=True, exist_ok=True)
    result = Exported(str(vault.absolute()))
    with store.open_cards(home) as db, snapshot(db):
        places, edited = _existing_notes(db, vault, result, progress)

        def link(card_id: str) -> str:
            card = store.lookup(db, card_id)
            return places.get(card.id, notes.new_path(card)).stem if card else card_id

        condition, values = (within or CardFilter()).sql(db)
        total = value(db, f"SELECT count(*) FROM card WHERE {condition}", *values)
        for done, (_, card) in enumerate(store.each(db, f"WHERE {condition}", *values)):
            progress("Writing notes", done, total)
            place = places.get(card.id, notes.new_path(card))
            path = vault / place
            if card.id in edited or (card.id not in places and path.exists()):
                result.skipped.append(SkippedCard(place.as_posix(), _EDITED))
                continue
            before = notes.read_text(path) if card.id in places else ""
            if (text := notes.render(card, link, before)) == before:
                result.unchanged += 1
            else:
                _write(path, text)
                result.written += 1
        in_vault = f"SELECT number FROM card WHERE {condition} OR id IN (SELECT value FROM json_each(?))"
        sql = f"SELECT state FROM card_version WHERE card IN ({in_vault}) ORDER BY id"
        states = column(db, sql, *values, as_json(list(places)))
        _write(vault / notes.VERSIONS_FILE, "".join(f"{state}\n" for state in states))
    return result


def _existing_notes(
    db: Database, vault: Path, result: Exported, progress: Progress
) -> tuple[dict[str, Path], set[str]]:
    """Where each stored card's note is, and the ids of those that say something the store has never held."""
    places, edited, projects = {}, set(), Projects(db)
    for where, note in read_notes(vault, notes.note_paths(vault), progress):
        if not isinstance(note, Card):
            continue
        if card := store.lookup(db, note.id):
            places[card.id] = Path(where)
            try:
                note = projects.settled(note)
                if note.content != card.content and not is_earlier_version(db, note):
                    edited.add(card.id)
            except BackstoryError:
                edited.add(card.id)
        elif value(db, "SELECT 1 FROM card_deletion WHERE id = ?", note.id):
            result.skipped.append(SkippedCard(where, _DELETED))
    return places, edited


def _write(path: Path, text: str) -> None:
    """Replace a note, without flushing it to the disk: there are thousands, and each can be written again."""
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_name(".unfinished-note")
    unfinished.write_text(text, "utf-8", newline="\n")
    unfinished.replace(path)
