"""Repairing the stores. Each is rebuilt beside the damaged file, and takes its place in one step at the very end."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from backstory.admin.backups import emptied_backup, finish_copy, new_name, restore
from backstory.admin.repair.checks import damaged_stores, store_name
from backstory.admin.repair.pages import logged_pages
from backstory.admin.repair.salvage import Salvaged, drop_orphans, fill_in, salvage
from backstory.admin.syncing import RECORD_KINDS
from backstory.cards import store as cards
from backstory.core.backups import (
    Backup,
    Store,
    clear_loss,
    is_lost,
    repair_folder,
    restorable_backups,
    store_path,
)
from backstory.core.database import (
    BUSY_SECONDS,
    DAMAGE,
    Database,
    connect,
    open_store,
    schema_of,
    store_stamp,
    transaction,
)
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.integrity import find_damage
from backstory.core.locks import exclusive
from backstory.core.memory import open_memory
from backstory.core.progress import Progress, silent
from backstory.core.text import plural
from backstory.core.translation import tr
from backstory.history.copies import survey_copies
from backstory.history.mending import Mender, find_damaged_text
from backstory.history.store import PAGE_BYTES, history_lock, open_archive, open_history
from backstory.remote.state import held_sessions

_USUAL_PAGE_BYTES = 4096


class Loss(Struct):
    kind: str  # session, card or rows
    id: str  # for rows, their table; empty if it cannot be read
    title: str
    detail: str


class Repair(Struct):
    """What was done to one store."""

    store: str
    set_aside: str | None = None  # the file as it was
    done: list[str] = []
    lost: list[Loss] = []


def repair_stores(home: Home, progress: Progress = silent) -> list[Repair]:
    """Repair each store that needs it. `memory.db` comes first, since it says which sessions are forgotten."""
    if home.is_read_only:
        raise BackstoryError(
            "read_only", "{data} is read-only.", "Make it writable, or repair a copy of it.", data=home.data
        )
    with exclusive(home.data / "repair.lock") as won:
        if not won:
            raise BackstoryError("busy", "Another process is repairing the stores.", "Wait until it is done.")
        home.close()  # closing a file that was read outside SQLite would release this process's locks on it
        damaged = damaged_stores(home, progress)
        memory, history, audit = (store_path(home, store) for store in ("memory", "history", "audit"))
        repairs = []
        if memory in damaged:
            repairs.append(_repair_memory(home, progress))
        if is_lost(home, "memory") or emptied_backup(home):
            repairs.append(_refill_memory(home, progress))
        with history_lock(home, BUSY_SECONDS):
            home.close()
            if history in damaged:
                repairs.append(_repair_history(home, progress))
            elif refilled := _refill_history(home, progress):
                repairs.append(refilled)
        if audit in damaged:
            repairs.append(_repair_audit(home, progress))
        for index in damaged.keys() - {memory, history, audit}:
            for suffix in ("-wal", "-shm", ""):
                Path(f"{index}{suffix}").unlink(missing_ok=True)
            repairs.append(Repair(store_name(home, index), done=["Removed. It is built again when it is next used."]))
    return repairs


def _repair_memory(home: Home, progress: Progress) -> Repair:
    with _rebuilding(home, "memory", _USUAL_PAGE_BYTES, progress) as (repair, path, salvaged):
        backup, copy = _best_backup(home, "memory") if salvaged.damaged else (None, None)
        with closing(open_store(path, schema_of("memory"))) as db:
            db.pragma("foreign_keys", "off")
            saved = cards.known_ids(db)
            if copy:
                fill_in(db, copy, salvaged.damaged)
            with transaction(db):
                cards.reindex(db)
                drop_orphans(db)
            known, present = cards.known_ids(db), cards.select(db, "").values()
        older = [card for card in present if card.id not in saved]
        repair.done.append(f"Saved {plural(len(present) - len(older), 'card')} from the damaged file.")
        unnamed = "Some may be lost, and there is no backup."
        if backup:
            since = f"since the backup of {backup.time:%Y-%m-%d %H:%M}"
            unnamed = f"Some that were written {since} may be lost."
            repair.done.append(f"Filled in from {backup.path}.")
            repair.lost += [Loss("card", card.id, card.title, f"Any change to it {since} is lost.") for card in older]
        gone = sorted({str(key[0]) for key in salvaged.keys.get("card", ())} - known)
        repair.lost += [Loss("card", card_id, "", "It is in no backup.") for card_id in gone]
        tables = salvaged.damaged - cards.REINDEXED - (salvaged.listed & {"card"})
        repair.lost += [Loss("rows", table, "", unnamed) for table in sorted(tables)]
    return repair


def _refill_memory(home: Home, progress: Progress) -> Repair:
    """Put a backup in place of a store that was started anew, together with all that was written in that since."""
    with _workshop(home):
        emptied = None if is_lost(home, "memory") else emptied_backup(home)
        backup, copy = _best_backup(home, "memory", emptied)
        if not backup or not copy:
            clear_loss(home, "memory")
            return Repair("memory.db", lost=[Loss("rows", "", "", "All that it held is lost: no backup can be read.")])
        with closing(open_memory(home)) as new, closing(open_store(copy, schema_of("memory"))) as db, transaction(db):
            for kind in RECORD_KINDS:
                for key, _ in list(kind.states(new)):
                    kind.put(db, key, kind.state(new, key))
        set_aside = restore(home, copy, progress).set_aside
    detail = f"Whatever was written between the backup of {backup.time:%Y-%m-%d %H:%M} and the loss is gone."
    return Repair("memory.db", set_aside, [f"Filled in from {backup.path}."], [Loss("rows", "", "", detail)])


def _repair_history(home: Home, progress: Progress) -> Repair:
    with _rebuilding(home, "history", PAGE_BYTES, progress) as (repair, path, salvaged):
        with closing(open_archive(path)) as db:
            mender = Mender(home, db, progress)
            db.pragma("foreign_keys", "off")
            mender.adopt_orphans(salvaged.keys.get("session", ()))
            drop_orphans(db)
            db.pragma("foreign_keys", "on")
            stranded = [session.key for session in held_sessions(db) if session.offloaded and not session.synced]
            mender.sort_out(salvaged.damaged, stranded)
            repair.done.append(f"Saved {plural(mender.saved, 'session')} from the damaged file.")
            is_unsure = "session" in salvaged.damaged - salvaged.listed
            _fill_history(home, mender, repair, with_backup=is_unsure or is_lost(home, "history"))
        if is_unsure:
            detail = "The list of sessions was damaged too, so one with neither a log nor a copy may be lost unnamed."
            repair.lost.append(Loss("rows", "session", "", detail))
    clear_loss(home, "history")
    return repair


def _refill_history(home: Home, progress: Progress) -> Repair | None:
    """Add to a sound archive what its copies and backups hold beyond it. It only adds, so it works in place."""
    with closing(open_history(home)) as db, _workshop(home):
        survey = survey_copies(home, db)
        if not (survey.unmatched or survey.damaged or is_lost(home, "history")):
            return None
        repair = Repair("history.db")
        if survey.damaged:
            repair.done.append(f"Set aside {plural(len(survey.damaged), 'damaged file')} of second copies.")
        _fill_history(home, Mender(home, db, progress), repair, with_backup=is_lost(home, "history"))
    clear_loss(home, "history")
    return repair


def _fill_history(home: Home, mender: Mender, repair: Repair, *, with_backup: bool) -> None:
    mender.add_copies()
    mender.read_logs()
    if with_backup or mender.lacks_some():
        _, copy = _best_backup(home, "history")
        if copy:
            with closing(open_archive(copy)) as backup:
                mender.add_backup(backup)
    repair.lost += [Loss("session", lost.id, lost.title, lost.detail) for lost in mender.finish()]
    for count, source in ((mender.from_logs, "the agents' logs"), (mender.from_copies, "copies and backups")):
        if count:
            repair.done.append(f"Brought back {plural(count, 'session')} from {source}.")


def _repair_audit(home: Home, progress: Progress) -> Repair:
    with _rebuilding(home, "audit", _USUAL_PAGE_BYTES, progress) as (repair, _, salvaged):
        repair.done.append("Saved the calls that could be read.")
        repair.lost += [Loss("rows", table, "", "Some are lost. They have no backup.") for table in salvaged.damaged]
    return repair


@contextmanager
def _workshop(home: Home) -> Iterator[Path]:
    """An empty folder for the files of one repair."""
    folder = repair_folder(home)
    shutil.rmtree(folder, ignore_errors=True)  # a killed repair leaves it
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _rebuilding(home: Home, store: str, page_size: int, progress: Progress) -> Iterator[tuple[Repair, Path, Salvaged]]:
    """Yield a new file with all that can be read from a store. When the block ends, it takes the store's place."""
    live = store_path(home, store)
    with _workshop(home) as folder:
        stamp, damaged, new = store_stamp(live), folder / "damaged.db", folder / live.name
        _copy_as_it_is(live, damaged)
        set_aside = new_name(store, home.data, "damaged")
        salvaged = salvage(damaged, new, schema_of(store), page_size, progress)
        yield Repair(live.name, str(set_aside)), new, salvaged
        for suffix in ("-wal", ""):
            if os.path.exists(f"{damaged}{suffix}"):
                with open(f"{damaged}{suffix}", "rb+") as file:
                    os.fsync(file.fileno())
                os.replace(f"{damaged}{suffix}", f"{set_aside}{suffix}")
        try:
            # The archive's lock keeps sessions from being written. The other stores have none, so their files tell.
            _overwrite(live, new, stamp if store == "memory" else None, progress)
        except DAMAGE:
            _replace(live, new, page_size)


def _copy_as_it_is(live: Path, copy: Path) -> None:
    """Copy a store and its write-ahead log byte for byte, while nothing can write to them."""
    log = Path(f"{live}-wal")
    # The file is closed last, since closing it releases the connection's locks.
    with live.open("rb") as file, closing(connect(live)) as db:
        # Vectors and episodes are written without the archive's lock, and would leave the two files out of step.
        with suppress(*DAMAGE):  # nothing writes to a file that SQLite will not open
            db.execute("BEGIN IMMEDIATE")
        copy.touch(mode=0o600)
        with copy.open("wb") as target:
            shutil.copyfileobj(file, target)
        if log.exists() and log.stat().st_size:
            shutil.copy(log, f"{copy}-wal")


def _overwrite(live: Path, new: Path, stamp: str | None, progress: Progress) -> None:
    """Replace a store's pages in one transaction, so that running servers see the result."""
    with closing(connect(live)) as db, closing(connect(new)) as source:
        with db.backup("main", source, "main") as copying:
            copying.step(1)  # takes the write lock
            if stamp not in (None, store_stamp(live)):
                raise BackstoryError(
                    "busy", "{name} was written to during the repair.", "Run the command again.", name=live.name
                )
            finish_copy(copying, tr("Writing {name}", name=live.name), progress)
        db.pragma("wal_checkpoint", "truncate")  # beside a running server, the log would stay as large as the store


def _replace(live: Path, new: Path, page_size: int) -> None:
    """Replace a file that SQLite will not open, and that therefore nothing is using."""
    # The old write-ahead log must go first. Its pages are put in the file, so a kill just after loses none of them.
    with live.open("rb+") as file:
        for number, page in logged_pages(Path(f"{live}-wal"), page_size).items():
            file.seek((number - 1) * page_size)
            file.write(page)
    for suffix in ("-wal", "-shm"):
        Path(f"{live}{suffix}").unlink(missing_ok=True)
    new.replace(live)


def _best_backup(home: Home, store: Store, only: Backup | None = None) -> tuple[Backup, Path] | tuple[None, None]:
    """The newest sound backup, and a copy of it in the present format."""
    copy = repair_folder(home) / "backup.db"
    for backup in [only] if only else restorable_backups(home, store):
        shutil.copyfile(backup.path, copy)
        with closing(Database(str(copy))) as db:
            is_sound = not find_damage(db) and db.pragma("user_version") > 0
            if not is_sound or (store == "history" and find_damaged_text(db)):
                continue
        open_store(copy, schema_of(store)).close()
        return backup, copy
    return None, None
