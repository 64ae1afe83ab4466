"""Reading cards from a vault, a single note or JSON Lines. Ids are kept, so importing twice adds nothing."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card
from backstory.cards.scope import EVERYWHERE, known_projects, placed, project_of
from backstory.cards.validation import checked
from backstory.cards.vault import notes
from backstory.cards.vault.fields import to_card
from backstory.core.database import Database, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.projects import Project, resolve
from backstory.core.redaction import redact

_CARDS_A_TRANSACTION = 500  # others can save in between, and an interrupted import keeps its finished part
_MAX_LINE_BYTES = 1 << 20

Entry = tuple[str, Card | BackstoryError | OSError]  # where it was read, and what came of it


class SkippedCard(Struct, frozen=True):
    where: str
    why: str


class Imported(Struct):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    outdated: int = 0  # copies of an earlier version of a stored card, which stays as it is
    skipped: list[SkippedCard] = []


def import_cards(
    home: Home, path: Path, project: Project | None = None, progress: Progress = silent, known: Iterable[Project] = ()
) -> Imported:
    """Add or update the cards in a file or a vault.

    `project` takes the new cards that name none; without it they are global. Cards may name the `known` ones.
    """
    if not path.exists():
        raise BackstoryError("not_found", f"{path} does not exist.", "Give a vault's folder or a JSON Lines file.")
    if path.is_dir():
        entries, versions = read_notes(path, notes.note_paths(path), progress), _versions(path)
    elif path.suffix.lower() == ".md":
        entries, versions = read_notes(path.parent, [path], progress), {}
    else:
        entries, versions = _read_lines(path, progress), {}
    result = Imported()
    places: dict[str, str] = {}
    with store.open_cards(home) as db:
        projects = Projects(db, known)
        while batch := list(islice(entries, _CARDS_A_TRANSACTION)):
            with transaction(db):
                for where, card in batch:
                    try:
                        if not isinstance(card, Card):
                            raise card
                        if (first := places.setdefault(card.id.lower(), where)) != where:
                            raise BackstoryError("bad_card", f"It repeats the id of {first}.", "Change or remove one.")
                        outcome = _merge(db, projects.settled(card, project), versions.get(card.id, []))
                        setattr(result, outcome, getattr(result, outcome) + 1)
                    except (BackstoryError, OSError) as error:
                        result.skipped.append(SkippedCard(redact(where), redact(str(error))))
    if result.skipped and not (result.added or result.updated or result.unchanged or result.outdated):
        reason = f"{result.skipped[0].where}: {result.skipped[0].why}"
        raise BackstoryError("bad_import", f"No card could be read from {path} ({len(result.skipped)} tried). {reason}")
    return result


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


def read_notes(vault: Path, paths: list[Path], progress: Progress) -> Iterator[Entry]:
    """Read notes as cards. Those with links come last, when the ids of their targets are known."""
    ids: dict[str, str] = {}
    linking: list[tuple[str, Card]] = []
    for done, path in enumerate(paths):
        progress("Reading notes", done, len(paths))
        where = path.relative_to(vault).as_posix()
        try:
            card = notes.read_note(path, vault)
        except (BackstoryError, OSError) as error:
            yield where, error
            continue
        ids[path.stem] = card.id
        if card.successor or card.sources:
            linking.append((where, card))
        else:
            yield where, card
    yield from ((where, notes.with_ids(card, ids)) for where, card in linking)


def is_earlier_version(db: Database, card: Card) -> bool:
    earlier = store.earlier_versions(db, card.id)
    return any(old.version >= card.version and old.content == card.content for old in earlier)


def _merge(db: Database, card: Card, versions: list[Card]) -> Literal["added", "updated", "unchanged", "outdated"]:
    if not (old := store.lookup(db, card.id)):
        store.put(db, card)
        for state in versions:
            store.keep_version(db, state)
        return "added"
    if card.content == old.content:
        return "unchanged"
    if card.version < old.version and is_earlier_version(db, card):
        return "outdated"
    store.put(db, card)
    return "updated"


def _read_lines(path: Path, progress: Progress) -> Iterator[Entry]:
    size = path.stat().st_size
    with path.open(encoding="utf-8-sig") as file:
        number = done = 0
        try:
            while line := file.readline(_MAX_LINE_BYTES):
                number += 1
                if len(line) == _MAX_LINE_BYTES:
                    message = f"Line {number} of {path} is over 1 MB."
                    raise BackstoryError("bad_import", message, "Give one card a line.")
                done += len(line.encode())
                progress("Importing cards (KB)", done // 1000, max(done, size) // 1000)
                if line.strip():
                    yield f"line {number}", _from_json(line)
        except UnicodeDecodeError:
            remedy = "Save it as UTF-8 and import it again."
            raise BackstoryError("bad_import", f"{path} is not UTF-8.", remedy) from None


def _from_json(line: str) -> Card | BackstoryError:
    try:
        card = to_card(msgspec.json.decode(line, type=dict[str, Any]))
    except (msgspec.DecodeError, RecursionError) as error:
        return BackstoryError("bad_card", f"It is not a JSON object ({error}).", "Give one card a line.")
    except BackstoryError as error:
        return error
    if card.id:
        return card
    # The same line gets the same id each time, so that importing it again adds nothing.
    return replace(card, id=store.digest(replace(card, title=card.project + card.title)).hex()[:12])


def _versions(vault: Path) -> dict[str, list[Card]]:
    versions = defaultdict(list)
    if (path := vault / notes.VERSIONS_FILE).exists():
        try:
            for state in msgspec.json.Decoder(Card).decode_lines(path.read_bytes()):
                versions[state.id].append(checked(state))
        except (msgspec.DecodeError, UnicodeError) as error:
            remedy = "Remove it to import the cards without their earlier versions."
            raise BackstoryError("bad_import", f"{path} is damaged ({error}).", remedy) from None
    return versions
