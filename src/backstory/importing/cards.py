"""Importing cards: from another tool's store, from agents' memory files, and from a vault or JSON Lines."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from backstory.agents.base.memory_files import MemoryFile
from backstory.agents.base.values import Json
from backstory.cards import store
from backstory.cards.vault.importing import Imported, import_cards, import_fields
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.projects import Project
from backstory.core.redaction import redact
from backstory.core.translation import tr
from backstory.history.forget import forgotten_sessions
from backstory.importing.memories import read_memories
from backstory.importing.report import ImportJob, ImportReport, NotImported
from backstory.importing.stores import DELETED, read_store


class OthersCards(NamedTuple):
    """The cards that another tool keeps."""

    label: str
    path: Path
    cards: list[tuple[str, Json]]  # where each was read, and its fields
    skipped: list[NotImported]


def cards_in_store(path: Path) -> OthersCards:
    label, cards = read_store(path)
    placed = [(f"card {fields['id']}", fields) for fields in cards]
    return OthersCards(tr("{label} store", label=label), path, placed, [])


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
        ids = (str(fields["id"]) for _, fields in found.cards if not fields.get(DELETED))
        return sum(not (store.lookup(db, card_id) or store.was_deleted(db, card_id)) for card_id in ids)


def import_others_cards(job: ImportJob, found: OthersCards) -> ImportReport:
    """Import all but the cards that the user has deleted, here or there, and those from forgotten sessions."""
    forgotten = {tombstone.id for tombstone in forgotten_sessions(job.home)}
    wanted: list[tuple[str, Json]] = []
    left_out: Counter[str] = Counter()
    with store.open_cards(job.home) as db:
        for where, fields in found.cards:
            if fields.get(DELETED) or store.was_deleted(db, str(fields["id"])):
                left_out["deleted"] += 1
            elif fields.get("session") in forgotten:
                left_out["forgotten"] += 1
            else:
                wanted.append((where, fields))
    done = import_fields(job.home, found.path, wanted, job.project, job.progress, job.known, dry_run=job.dry_run)
    report = _report(job, found.label, found.path, done)
    report.skipped += found.skipped
    report.left_out = dict(left_out)
    report.found = len(found.cards) + len(found.skipped)
    return report


def import_vault(job: ImportJob) -> ImportReport:
    """Import a vault, a note or JSON Lines."""
    run = partial(import_cards, job.home, job.path, job.project, job.progress, job.known)
    if job.path.is_file() and not job.dry_run:  # a fault in a late line must not leave the earlier ones imported
        run(dry_run=True)
    return _report(job, "Vault" if job.path.is_dir() else "Cards", job.path, run(dry_run=job.dry_run))


def _report(job: ImportJob, label: str, path: Path, done: Imported) -> ImportReport:
    return ImportReport(
        kind="cards",
        label=label,
        path=str(path),
        dry_run=job.dry_run,
        found=done.added + done.updated + done.unchanged + done.outdated + len(done.skipped),
        added=done.added,
        updated=done.updated,
        unchanged=done.unchanged + done.outdated,
        skipped=[NotImported(skip.where, skip.why) for skip in done.skipped],
    )
