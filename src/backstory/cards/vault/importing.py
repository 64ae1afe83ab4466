"""Reading cards from a vault, a single note or JSON Lines. Ids are kept, so importing twice adds nothing."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.cards.scope import EVERYWHERE, known_projects, placed, project_fields, project_of
from backstory.cards.syncing import conflict_copy
from backstory.cards.validation import checked
from backstory.cards.vault import notes, origins
from backstory.cards.vault.fields import to_card
from backstory.cards.vault.notes import Note
from backstory.cards.vault.origins import Difference, Origin
from backstory.core.database import Database, as_json, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.projects import Project, resolve
from backstory.core.redaction import redact
from backstory.core.text import well_formed
from backstory.core.times import now, to_milliseconds
from backstory.core.translation import tr, tr_later

_CARDS_A_TRANSACTION = 500  # others can save in between, and an interrupted import keeps its finished part
_MAX_LINE_BYTES = 1 << 20

_CLASH = "Its card was changed too, and stays. This text is kept as the card {id}, tagged conflict."


class _Line(Struct, frozen=True):
    card: Card
    origin: Origin


Entry = tuple[str, Note | _Line | BackstoryError | OSError]  # where it was read, and what came of it


class SkippedCard(Struct, frozen=True):
    where: str
    why: str


class Imported(Struct):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    outdated: int = 0  # copies that are older than the stored card, which stays as it is
    skipped: list[SkippedCard] = []


def import_cards(
    home: Home,
    path: Path,
    project: Project | None = None,
    progress: Progress = silent,
    known: Iterable[Project] = (),
    *,
    dry_run: bool = False,
) -> Imported:
    """Add or update the cards in a file or a vault.

    `project` takes the new cards that name none; without it they are global. Cards may name the `known` ones.
    """
    if not path.exists():
        raise BackstoryError(
            "not_found", "{path} does not exist.", "Give a vault's folder or a JSON Lines file.", path=path
        )
    vault = path if path.is_dir() else path.parent
    entries: Iterator[Entry]
    if path.is_dir():
        entries, versions = notes.read_notes(vault, notes.note_paths(vault), progress), _versions(vault)
    elif path.suffix.lower() == ".md":
        entries, versions = notes.read_notes(vault, [path], progress), {}
    else:
        entries, versions = _read_lines(path, progress), {}
    with store.open_cards(home) as db:
        run = _Import(db, vault, Projects(db, known), project, versions)
        result = run.take_all(entries, dry_run=dry_run)
    if result.skipped and not (result.added or result.updated or result.unchanged or result.outdated):
        reason = f"{result.skipped[0].where}: {result.skipped[0].why}"
        raise BackstoryError(
            "bad_import",
            "No card could be read from {path} ({n} tried). {reason}",
            path=path,
            n=len(result.skipped),
            reason=reason,
        )
    return result


def import_fields(
    home: Home,
    source: Path,
    cards: list[tuple[str, dict[str, Any]]],
    project: Project | None,
    progress: Progress,
    known: Iterable[Project],
    *,
    dry_run: bool = False,
) -> Imported:
    """Add or update cards that were read from another tool: where each was, and its fields as in a JSON line."""

    def entries() -> Iterator[Entry]:
        for done, (where, fields) in enumerate(cards):
            progress(tr("Importing cards"), done, len(cards))
            yield where, _from_fields(fields, "import")  # not its path: a copy of the store is the same store

    with store.open_cards(home) as db:
        return _Import(db, source, Projects(db, known), project, {}).take_all(entries(), dry_run=dry_run)


class Projects:
    """What the `project` of an imported card means here."""

    def __init__(self, db: Database, others: Iterable[Project] = ()) -> None:
        self._db = db
        self._known = known_projects(db, others)
        self._meant = {"global": EVERYWHERE} | {project.key: project for project in self._known}

    def settled(self, card: Card, default: Project | None = None) -> Card:
        old = store.lookup(self._db, card.id)
        if old and card.project in ("", old.project):
            return checked(placed(card, project_of(old)))
        if not card.project:
            return checked(placed(card, default))
        wanted = "global" if card.project.lower() == "global" else card.project
        if wanted not in self._meant:
            self._meant[wanted] = self._meaning(card)
        return checked(placed(card, self._meant[wanted]))

    def _meaning(self, card: Card) -> Project:
        if card.project in (card.project_root, card.project_root.replace("\\", "/").lower()):
            return project_of(card)  # a folder, perhaps on another machine
        is_path = os.path.isabs(card.project) or card.project.startswith(("~", "."))
        if is_path or any(card.project.casefold() == known.name.casefold() for known in self._known):
            return resolve(card.project, self._known)
        return Project(card.project, card.project_name if "/" in card.project else card.project, card.project_root)


class _Import:
    def __init__(
        self, db: Database, vault: Path, projects: Projects, default: Project | None, versions: dict[str, list[Card]]
    ) -> None:
        self._db, self._vault, self._projects, self._default, self._versions = db, vault, projects, default, versions
        self._places: dict[str, str] = {}  # where each id was first read
        self.result = Imported()

    def take_all(self, entries: Iterator[Entry], *, dry_run: bool) -> Imported:
        while batch := list(islice(entries, _CARDS_A_TRANSACTION)):
            with transaction(self._db):
                self._db.execute("SAVEPOINT batch")
                for where, read in batch:
                    try:
                        if isinstance(read, Exception):
                            raise read
                        self._take(where, read)
                    except (BackstoryError, OSError) as error:
                        self.result.skipped.append(SkippedCard(redact(where), redact(str(error))))
                if dry_run:
                    self._db.execute("ROLLBACK TO batch")
        return self.result

    def _take(self, where: str, read: Note | _Line) -> None:
        if isinstance(read, Note):
            origin = origins.origin_of(read, self._vault)
            card_id = origins.card_id_of(self._db, read, origin, self._default)
            # A plain copy of a note is not remembered, so that it becomes a card of its own once it differs.
            is_tracked = read.is_stamped or not origins.other_notes(self._db, card_id, origin)
        else:
            origin, card_id, is_tracked = read.origin, read.card.id, True
        first = self._places.setdefault(card_id.lower(), where)
        if first != where:
            raise BackstoryError("bad_card", "It repeats the id of {first}.", "Change or remove one.", first=first)
        copy = self._projects.settled(replace(read.card, id=card_id), self._default)
        stored = store.lookup(self._db, card_id)
        if not stored:
            self._add(copy)
        else:
            difference = origins.compare(self._db, copy, stored, origin)
            self._merge(where, copy, stored, difference, origin)
            is_tracked = is_tracked and not difference.is_older  # or an export would write over its text
        if is_tracked:
            origins.remember(self._db, origin, copy)

    def _add(self, card: Card) -> None:
        store.put(self._db, card)
        for state in self._versions.get(card.id, []):
            store.keep_version(self._db, state)
        self.result.added += 1

    def _merge(self, where: str, copy: Card, stored: Card, difference: Difference, origin: Origin) -> None:
        if difference.clashing:
            new_id = notes.id_for(as_json([copy.id, copy.content]))  # the same from every copy of the vault
            kept = conflict_copy(replace(copy, status="active", successor=""), new_id=new_id)
            if not store.lookup(self._db, new_id):
                store.put(self._db, kept)
                self.result.added += 1
            self.result.skipped.append(SkippedCard(redact(where), tr(_CLASH, id=kept.id)))
        if difference.edited:
            changes = {name: getattr(copy, name) for name in difference.edited}
            if "project" in changes:
                changes |= project_fields(project_of(copy))
            store.put(self._db, replace(stored, **changes))
            self.result.updated += 1
        elif origins.differing_fields(copy, stored) <= origin.unsaid:
            self.result.unchanged += 1
        else:
            self.result.outdated += 1


def _read_lines(path: Path, progress: Progress) -> Iterator[Entry]:
    size, place = path.stat().st_size, str(path.resolve())
    with path.open(encoding="utf-8-sig") as file:
        number = done = 0
        try:
            while line := file.readline(_MAX_LINE_BYTES):
                number += 1
                if len(line) == _MAX_LINE_BYTES:
                    message = tr_later("Line {number} of {path} is over 1 MB.", number=number, path=path)
                    raise BackstoryError("bad_import", message, "Give one card a line.")
                done += len(line.encode())
                progress(tr("Importing cards (KB)"), done // 1000, max(done, size) // 1000)
                if line.strip():
                    yield f"line {number}", _from_json(line, place)
        except UnicodeDecodeError:
            remedy = "Save it as UTF-8 and import it again."
            raise BackstoryError("bad_import", "{path} is not UTF-8.", remedy, path=path) from None


def _from_json(line: str, file: str) -> _Line | BackstoryError:
    try:
        fields = msgspec.json.decode(line, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        return BackstoryError("bad_card", "It is not a JSON object ({error}).", "Give one card a line.", error=error)
    return _from_fields(fields, file)


def _from_fields(fields: dict[str, Any], file: str) -> _Line | BackstoryError:
    try:
        card = to_card(fields)
    except BackstoryError as error:
        return error
    if not card.id:  # the same line gets the same id each time, so that importing it again adds nothing
        card = replace(card, id=store.digest(replace(card, title=card.project + card.title)).hex()[:12])
    given = {key.strip().lower() for key, field in fields.items() if field}
    origin = Origin(
        place=well_formed(f"{file}#{card.id.lower()}"),
        version=card.version if "version" in given else 0,
        time=to_milliseconds(card.updated) if "updated" in given else now(),
        is_dated="updated" in given,
    )
    return _Line(card, origin)


def _versions(vault: Path) -> dict[str, list[Card]]:
    versions = defaultdict(list)
    if (path := vault / notes.VERSIONS_FILE).exists():
        try:
            for state in msgspec.json.Decoder(Card).decode_lines(path.read_bytes()):
                versions[state.id].append(checked(state))
        except (msgspec.DecodeError, UnicodeError) as error:
            remedy = "Remove it to import the cards without their earlier versions."
            raise BackstoryError("bad_import", "{path} is damaged ({error}).", remedy, path=path, error=error) from None
    return versions
