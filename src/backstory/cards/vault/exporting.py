"""Writing cards as an Obsidian vault. A note that someone has edited and not yet imported is never overwritten."""

from contextlib import suppress
from pathlib import Path

import apsw
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.cards.scope import CardFilter
from backstory.cards.vault import notes, origins
from backstory.cards.vault.importing import Projects, SkippedCard
from backstory.cards.vault.notes import Note
from backstory.cards.vault.origins import Difference, Origin
from backstory.cards.vault.rendering import new_note, new_path, updated_note
from backstory.core.database import Database, as_json, column, snapshot, transaction, value
from backstory.core.errors import BackstoryError
from backstory.core.files import save_text
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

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
    with store.open_cards(home) as db:
        with snapshot(db):
            export = _Export(db, vault)
            export.find_notes(progress)
            condition, values = (within or CardFilter()).sql(db)
            total = value(db, f"SELECT count(*) FROM card WHERE {condition}", *values)
            for done, (_, card) in enumerate(store.each(db, f"WHERE {condition}", *values)):
                progress(tr("Writing notes"), done, total)
                export.write(card)
            in_vault = f"SELECT number FROM card WHERE {condition} OR id IN (SELECT value FROM json_each(?))"
            sql = f"SELECT state FROM card_version WHERE card IN ({in_vault}) ORDER BY id"
            states = column(db, sql, *values, as_json(list(export.notes)))
            _write_new(vault / notes.VERSIONS_FILE, "".join(f"{state}\n" for state in states))
        # Without this record, a note is compared with the version that it names.
        with suppress(apsw.ReadOnlyError, apsw.FullError), transaction(db):
            for origin, card in export.up_to_date:
                origins.remember(db, origin, card)
    return export.result


class _Export:
    def __init__(self, db: Database, vault: Path) -> None:
        self._db, self._vault, self._projects = db, vault, Projects(db)
        self.notes: dict[str, Note] = {}  # by the id of their card
        self.up_to_date: list[tuple[Origin, Card]] = []
        self.result = Exported(str(vault.absolute()))

    def find_notes(self, progress: Progress) -> None:
        for where, note in notes.read_notes(self._vault, notes.note_paths(self._vault), progress):
            if not isinstance(note, Note):
                continue
            try:
                card_id = origins.card_id_of(self._db, note, origins.origin_of(note, self._vault))
            except BackstoryError as error:
                self.result.skipped.append(SkippedCard(where, str(error)))
                continue
            if card := store.lookup(self._db, card_id):
                self.notes.setdefault(card.id, note)
            elif store.was_deleted(self._db, card_id):
                self.result.skipped.append(SkippedCard(where, tr(_DELETED)))

    def write(self, card: Card) -> None:
        path, note = self._path(card), self.notes.get(card.id)
        try:
            if note:
                self._update(note, card)
            elif path.exists():
                raise BackstoryError("note_edited", _EDITED)
            else:
                _write_new(path, new_note(card, self._link))
                self.result.written += 1
        except BackstoryError as error:
            self.result.skipped.append(SkippedCard(path.relative_to(self._vault).as_posix(), str(error)))
        else:
            is_exported = note is None or note.is_exported
            self.up_to_date.append((origins.origin_at(path, self._vault, card, is_exported=is_exported), card))

    def _update(self, note: Note, card: Card) -> None:
        copy = self._projects.settled(replace(note.card, id=card.id))
        if origins.compare(self._db, copy, card, origins.origin_of(note, self._vault)) != Difference():
            raise BackstoryError("note_edited", _EDITED)
        text = updated_note(replace(note, card=replace(copy, id=note.card.id)), card, self._link)
        if text == note.text:
            self.result.unchanged += 1
        elif notes.read_text(note.path) != note.text:
            raise BackstoryError("note_edited", _EDITED)
        else:
            save_text(note.path, text)
            self.result.written += 1

    def _path(self, card: Card) -> Path:
        return self.notes[card.id].path if card.id in self.notes else self._vault / new_path(card)

    def _link(self, card_id: str) -> str:
        card = store.lookup(self._db, card_id)
        return self._path(card).stem if card else card_id


def _write_new(path: Path, text: str) -> None:
    """Write a file without flushing it to the disk: there are thousands, and each can be written again."""
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_name(".unfinished-note")
    unfinished.write_text(text, "utf-8", newline="\n")
    unfinished.replace(path)
