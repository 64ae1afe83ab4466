"""Taking in what other machines have published."""

from contextlib import closing
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from backstory.core.database import Database, rows
from backstory.core.home import Home, current_home
from backstory.core.progress import Progress, silent
from backstory.core.times import now
from backstory.history.exclusions import HistorySettings
from backstory.history.forget import forget_sessions, record_forgotten
from backstory.history.ingest.ledger import Ledger
from backstory.history.store import open_history, reader, write_meta
from backstory.history.sync import sync
from backstory.learn.forgetting import erase_derived
from backstory.remote import records
from backstory.remote.bundles import Bundle, Held, folder_row, held_session, held_sessions, note_synced, store_bundles
from backstory.remote.locks import one_at_a_time, side_by_side, writing_history
from backstory.remote.manifests import Identity, Listing, Published, newest, read_manifests, refuse_if_any
from backstory.remote.vault import Damaged, Vault, open_vault

_BATCH_BYTES = 4 << 20  # compressed; the archive's lock is held for a second or so


class Pulled(Struct):
    sessions: int = 0
    cards: int = 0  # added, changed or deleted
    conflicts: list[str] = []  # the cards made to keep the other side of a concurrent edit
    marks: int = 0  # names, favourites, links, aliases and the like
    forgotten: int = 0
    excluded: int = 0  # sessions that history.include or history.exclude leaves out
    machines: list[str] = []

    @property
    def changes(self) -> int:
        return self.sessions + self.cards + self.marks + self.forgotten


class _Fetched(Struct):
    listing: Listing
    before: Held | None
    bundles: list[Bundle]  # without the opening ones that are already here


def pull(progress: Progress = silent) -> Pulled:
    with one_at_a_time(current_home()):
        vault, pulled = open_vault(current_home()), Pulled()
        sync(home=current_home(), progress=progress)
        for _ in range(2):  # a machine that pushes meanwhile removes bundles that its last manifest named
            published = read_manifests(vault, vault.paths("bundles"))
            if not (
                problems := [*published.damaged.values(), *_pull(current_home(), vault, published, pulled, progress)]
            ):
                break
        refuse_if_any(problems, "Everything else was pulled, and nothing here was lost.")
        if pulled.changes:
            with closing(open_history(current_home())) as db:
                write_meta(db, "remote_pulled", now())
        return pulled


def _pull(home: Home, vault: Vault, published: Published, pulled: Pulled, progress: Progress) -> list[Damaged]:
    manifests = published.manifests.values()
    pulled.machines = sorted({manifest.machine for manifest in manifests} - {""})
    merged = records.merge_bundles(home, vault, [path for manifest in manifests for path in manifest.records])
    pulled.cards, pulled.marks = pulled.cards + merged.cards, pulled.marks + merged.others
    pulled.conflicts += merged.conflicts
    forgotten = published.forgotten(_forgotten_here(home))
    pulled.forgotten += _forget(home, forgotten - _forgotten_here(home), progress)
    rules, held = home.settings.load(HistorySettings), {each.identity: each for each in held_sessions(reader(home))}
    due = [each for each in newest(published.listings()).values() if each.identity not in forgotten]
    due = [each for each in reversed(due) if _replaces(each, held.get(each.identity))]
    kept = [each for each in due if not each.folder.path or rules.keeps(each.folder.path, each.folder.root)]
    pulled.excluded = len(due) - len(kept)
    stored, problems = take_sessions(home, vault, [(each, held.get(each.identity)) for each in kept], progress)
    pulled.sessions += stored
    return merged.problems + problems


def _forgotten_here(home: Home) -> set[Identity]:
    return set(rows(reader(home), "SELECT agent, id FROM memory.forgotten_session"))


def _forget(home: Home, identities: set[Identity], progress: Progress) -> int:
    if not identities:
        return 0
    sql = "SELECT source || ':' || id FROM session WHERE agent = ? AND id = ?"
    here = [name for identity in identities for (name,) in rows(reader(home), sql, *identity)]
    erased = len(forget_sessions(home, here, progress).ids) if here else 0
    if absent := identities - _forgotten_here(home):
        record_forgotten(home, absent)
    erase_derived(home)  # the backups may hold a card that the merge has already deleted here
    return erased


def _replaces(listing: Listing, held: Held | None) -> bool:
    """A session of this machine gives way only to a copy that went on elsewhere."""
    if not held:
        return True
    if not held.folder.machine:
        return listing.version[0] > max(held.ended, held.synced.version[0] if held.synced else 0)
    return not held.synced or listing.order > held.synced.order


def take_sessions(
    home: Home, vault: Vault, wanted: list[tuple[Listing, Held | None]], progress: Progress
) -> tuple[int, list[Damaged]]:
    """Store these versions in place of what is held. Returns how many were stored, and what could not be read."""

    def fetch(pair: tuple[Listing, Held | None]) -> _Fetched | Damaged:
        listing, held = pair
        try:
            return _Fetched(listing, held, [vault.read(path, Bundle) for path in _lacking(listing, held)])
        except Damaged as error:
            return error

    batch: list[_Fetched] = []
    problems, stored, size = [], 0, 0
    with closing(open_history(home)) as db:
        for done, fetched in enumerate(side_by_side(fetch, wanted), 1):
            progress("Pulling sessions", done, len(wanted))
            if isinstance(fetched, Damaged):
                problems.append(fetched)
            else:
                batch.append(fetched)
                size += sum(len(talk) + len(work) for bundle in fetched.bundles for talk, work in bundle.chunks)
            if size > _BATCH_BYTES or done == len(wanted):
                stored, batch, size = stored + _store(home, vault, db, batch), [], 0
    return stored, problems


def _lacking(listing: Listing, held: Held | None) -> tuple[str, ...]:
    if not (held and held.synced and held.folder.machine):
        return listing.bundles
    if held.synced.bundles == listing.bundles:
        return ()
    pairs = zip(listing.bundles, () if held.offloaded else held.synced.bundles, strict=False)
    return listing.bundles[len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))) :]


def _store(home: Home, vault: Vault, db: Database, batch: list[_Fetched]) -> int:
    with writing_history(home, db):
        ledger = Ledger(db, home.settings.load(HistorySettings), _forgotten_here(home))
        writer, rules, forgotten = ledger.writer, ledger.rules, ledger.forgotten
        # What was forgotten or indexed during the download is left for the next pull to judge.
        batch = [each for each in batch if each.listing.identity not in forgotten]
        batch = [each for each in batch if held_session(db, each.listing.identity) == each.before]
        for fetched in batch:
            listing, before = fetched.listing, fetched.before
            is_own = vault.is_ours(listing.bundles[0]) and listing.folder.machine == vault.machine
            folder = folder_row(db, replace(listing.folder, machine="") if is_own else listing.folder, rules)
            if before and before.has_log:
                ledger.set_log_aside(before.key)
            if fetched.bundles:
                store_bundles(writer, folder, fetched.bundles)
            elif before:
                db.execute("UPDATE session SET folder = ? WHERE key = ?", (folder, before.key))
        writer.flush()
        for fetched in batch:
            if stored := held_session(db, fetched.listing.identity):
                note_synced(db, stored.key, stored.stamp, fetched.listing)
    return len(batch)
