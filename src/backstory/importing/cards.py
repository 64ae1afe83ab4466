"""Importing cards: from another tool's store, from agents' memory files, and from a vault or JSON Lines."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from backstory.agents.base.memory_files import MemoryFile, memory_folder
from backstory.agents.base.values import Json
from backstory.cards import store
from backstory.cards.vault.importing import Imported, import_cards, import_fields
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.projects import Project
from backstory.core.redaction import redact
from backstory.core.translation import tr
from backstory.history.forget import forgotten_sessions
from backstory.importing.memories import read_memories
from backstory.importing.report import ImportReport, NotImported
from backstory.importing.stores import read_store


class OthersCards(NamedTuple):
    """The cards that another tool keeps."""

    label: str
    path: Path
    cards: list[tuple[str, Json]]  # where each was read, and its fields
    skipped: list[NotImported]


def cards_in_store(path: Path) -> OthersCards:
    label, cards = read_store(path)
    return OthersCards(
        tr("{label} store", label=label), path, [(f"card {fields['id']}", fields) for fields in cards], []
    )


def cards_in_memory_files(
    label: str, path: Path, files: Iterable[MemoryFile], project: Project | None = None
) -> OthersCards:
    """`project` takes the memories of a project whose folder is unknown."""
    found = OthersCards(label, path, [], [])
    for file in files:
        if project and file.project and not os.path.isabs(file.project):
            file = file._replace(project=project.root or "global")
        try:
            found.cards.extend([(str(file.path), fields) for fields in read_memories(file)])
        except (BackstoryError, OSError) as error:
            found.skipped.append(NotImported(redact(str(file.path)), redact(str(error))))
    return found


def count_new(home: Home, found: OthersCards) -> int:
    """How many of the cards were never imported."""
    with store.open_cards(home) as db:
        ids = (str(fields["id"]) for _, fields in found.cards)
        return sum(not (store.lookup(db, card_id) or store.was_deleted(db, card_id)) for card_id in ids)


class CardImport:
    """`project` takes the new cards that name none. Cards may name the `known` ones."""

    def __init__(
        self, home: Home, project: Project | None, known: list[Project], progress: Progress, *, dry_run: bool
    ) -> None:
        self._home, self._project, self._known, self._progress = home, project, known, progress
        self._dry_run = dry_run

    def of_other_tool(self, found: OthersCards) -> ImportReport:
        """Import all but the cards that the user has deleted here, and those from forgotten sessions."""
        forgotten = {tombstone.id for tombstone in forgotten_sessions(self._home)}
        wanted, left_out = [], {"deleted": 0, "forgotten": 0}
        with store.open_cards(self._home) as db:
            for where, fields in found.cards:
                if store.was_deleted(db, str(fields["id"])):
                    left_out["deleted"] += 1
                elif fields.get("session") in forgotten:
                    left_out["forgotten"] += 1
                else:
                    wanted.append((where, fields))
        done = import_fields(
            self._home, found.path, wanted, self._project, self._progress, self._known, dry_run=self._dry_run
        )
        report = self._report(found.label, found.path, done)
        report.skipped += found.skipped
        report.left_out = {why: count for why, count in left_out.items() if count}
        report.found = len(found.cards) + len(found.skipped)
        return report

    def of_memory_folder(self, folder: Path) -> ImportReport:
        """Import a folder of memories that is not in an agent's own place, such as one from another machine."""
        return self.of_other_tool(cards_in_memory_files("Memories", folder, memory_folder(folder)))

    def of_vault(self, path: Path) -> ImportReport:
        """Import a vault, a note or JSON Lines."""
        arguments = (self._home, path, self._project, self._progress, self._known)
        if path.is_file() and not self._dry_run:  # a fault in a late line must not leave the earlier ones imported
            import_cards(*arguments, dry_run=True)
        return self._report(
            "Vault" if path.is_dir() else "Cards", path, import_cards(*arguments, dry_run=self._dry_run)
        )

    def _report(self, label: str, path: Path, done: Imported) -> ImportReport:
        return ImportReport(
            kind="cards",
            label=label,
            path=str(path),
            dry_run=self._dry_run,
            found=done.added + done.updated + done.unchanged + done.outdated + len(done.skipped),
            added=done.added,
            updated=done.updated,
            unchanged=done.unchanged + done.outdated,
            skipped=[NotImported(skip.where, skip.why) for skip in done.skipped],
        )
