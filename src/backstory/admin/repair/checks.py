"""Which stores are damaged, lost or short of what their backups hold."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from backstory.admin.backups import emptied_backup
from backstory.code.index.stores import all_stores
from backstory.core.backups import Store, copies_folder, describe_loss, is_lost, note_if_lost, store_path
from backstory.core.database import REPAIR, connect
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.integrity import find_damage
from backstory.core.paths import tidy_path
from backstory.core.progress import Progress
from backstory.core.translation import tr
from backstory.history.copies import survey_copies
from backstory.history.mending import find_damaged_text
from backstory.history.store import reader

STORES: tuple[Store, ...] = ("history", "memory")


def damaged_stores(home: Home, progress: Progress) -> dict[Path, str]:
    """Each damaged file, with the first thing that is wrong with it. Nothing is written to any of them."""
    for store in STORES:
        note_if_lost(home, store)
    own = [store_path(home, store) for store in ("memory", "history", "audit")]
    paths = [path for path in (*own, *all_stores(home)) if path.exists()]
    found = {}
    for number, path in enumerate(paths):
        task = tr("Checking {store}", store=path.name) if path in own else tr("Checking code indexes")
        with closing(connect(path)) as db:
            damage = find_damage(db, partial(progress, task, number, len(paths)))
            if not damage and path == store_path(home, "history") and db.table_exists("main", "chunk_text"):
                damage = find_damaged_text(db)
        if damage:
            found[path] = damage
    return found


def check_stores(home: Home, damaged: dict[Path, str]) -> Iterator[Finding]:
    for path, damage in damaged.items():
        yield Finding("error", store_name(home, path), tr("Damaged: {damage}.", damage=damage), tr(REPAIR))
    for store in STORES:
        path = store_path(home, store)
        if path in damaged:
            continue
        if is_lost(home, store):
            yield Finding("error", path.name, describe_loss(store), tr(REPAIR))
        elif store == "memory" and (backup := emptied_backup(home)):
            yield Finding(
                "error", path.name, tr("It has no cards, but {path} has.", path=tidy_path(backup.path)), tr(REPAIR)
            )
        elif store == "history" and store_path(home, "memory") not in damaged:
            yield from _check_copies(home)
        else:
            yield _intact(path)


def _check_copies(home: Home) -> Iterator[Finding]:
    survey, folder = survey_copies(home, reader(home)), tidy_path(str(copies_folder(home)))
    if survey.unmatched:
        message = tr(
            "It lacks {n} session with a second copy in {folder}.",
            "It lacks {n} sessions with a second copy in {folder}.",
            n=len(survey.unmatched),
            folder=folder,
        )
        yield Finding("error", "history.db", message, tr(REPAIR))
    else:
        yield _intact(store_path(home, "history"))
    if survey.damaged:
        yield Finding(
            "warning",
            tr("Second copies"),
            tr("{n} file damaged in {folder}.", "{n} files damaged in {folder}.", n=len(survey.damaged), folder=folder),
            tr(REPAIR),
        )
    if survey.uncopied:
        message = tr(
            "No copy in {folder} of {n} session that only the archive holds.",
            "No copy in {folder} of {n} sessions that only the archive holds.",
            folder=folder,
            n=survey.uncopied,
        )
        yield Finding("warning", tr("Second copies"), message, tr("See that the folder can be written, and has room."))
    elif survey.sound:
        yield Finding(
            "ok",
            tr("Second copies"),
            tr(
                "{n} archived session in {folder}.", "{n} archived sessions in {folder}.", n=survey.sound, folder=folder
            ),
        )


def _intact(path: Path) -> Finding:
    if not path.exists():
        return Finding("ok", path.name, tr("Nothing is stored yet."))
    with closing(connect(path)) as db:
        return Finding("ok", path.name, tr("Intact, format {version}.", version=db.pragma("user_version")))


def store_name(home: Home, path: Path) -> str:
    return path.name if path.parent == home.data else "Code index"
