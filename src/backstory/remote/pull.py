"""Taking in what other machines have published."""

from collections.abc import Sequence
from contextlib import closing

from msgspec import Struct
from msgspec.structs import replace

from backstory.core.database import Database
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.syncing import RecordKind
from backstory.core.times import now
from backstory.history.chunks import compressed_size
from backstory.history.exclusions import HistorySettings
from backstory.history.forget import forget_as_told, forgotten_sessions
from backstory.history.portable import Importer, session_state
from backstory.history.store import open_history, reader, write_meta
from backstory.history.sync import sync
from backstory.remote import records
from backstory.remote.bundles import Bundle, from_bundles
from backstory.remote.locks import one_at_a_time, side_by_side, writing_history
from backstory.remote.manifests import Listing, Published, newest, read_manifests, refuse_if_any
from backstory.remote.state import Held, held_session, held_sessions, note_synced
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


def pull(home: Home, kinds: Sequence[RecordKind], progress: Progress = silent) -> Pulled:
    """Merge the other machines' records, forget what they have forgotten, and take their newer sessions."""
    with one_at_a_time(home):
        vault, pulled = open_vault(home), Pulled()
        sync(home=home, progress=progress)
        for _ in range(2):  # a machine that pushes meanwhile removes bundles that its last manifest named
            published = read_manifests(vault, vault.paths("bundles"))
            pulled.machines = sorted({manifest.machine for manifest in published.manifests.values()} - {""})
            problems = list(published.damaged.values())
            problems += _pull_records(home, vault, kinds, published, pulled)
            problems += _pull_sessions(home, vault, published, pulled, progress)
            if not problems:
                break
        refuse_if_any(problems, "Everything else was pulled, and nothing here was lost.")
        if pulled.changes:
            with closing(open_history(home)) as db:
                write_meta(db, "remote_pulled", now())
        return pulled


def _pull_records(
    home: Home, vault: Vault, kinds: Sequence[RecordKind], published: Published, pulled: Pulled
) -> list[Damaged]:
    paths = [path for manifest in published.manifests.values() for path in manifest.records]
    merged = records.merge_bundles(home, vault, kinds, paths)
    pulled.cards += merged.cards
    pulled.marks += merged.others
    pulled.conflicts += merged.conflicts
    return merged.problems


def _pull_sessions(home: Home, vault: Vault, published: Published, pulled: Pulled, progress: Progress) -> list[Damaged]:
    forgotten_here = forgotten_sessions(home)
    forgotten = published.forgotten(forgotten_here)
    pulled.forgotten += forget_as_told(home, forgotten - forgotten_here, progress)
    rules = home.settings.load(HistorySettings)
    held = {each.identity: each for each in held_sessions(reader(home))}
    due = [each for each in newest(published.listings()).values() if each.identity not in forgotten]
    due = [each for each in reversed(due) if _replaces(each, held.get(each.identity))]
    kept = [each for each in due if not each.folder.path or rules.keeps(each.folder.path, each.folder.root)]
    pulled.excluded = len(due) - len(kept)
    stored, problems = take_sessions(home, vault, [(each, held.get(each.identity)) for each in kept], progress)
    pulled.sessions += stored
    return problems


def _replaces(listing: Listing, held: Held | None) -> bool:
    """Whether to take this version. A session of this machine gives way only to a copy that went on elsewhere."""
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
                size += sum(compressed_size(bundle.chunks) for bundle in fetched.bundles)
            if size > _BATCH_BYTES or done == len(wanted):
                stored += _store(home, vault, db, batch)
                batch, size = [], 0
    return stored, problems


def _lacking(listing: Listing, held: Held | None) -> tuple[str, ...]:
    """The bundles to fetch: those from the first that differs from what was pulled before."""
    if not (held and held.synced and held.folder.machine):
        return listing.bundles
    if held.synced.bundles == listing.bundles:
        return ()
    if held.offloaded:
        return listing.bundles
    shared = 0
    for new, old in zip(listing.bundles, held.synced.bundles, strict=False):
        if new != old:
            break
        shared += 1
    return listing.bundles[shared:]


def _store(home: Home, vault: Vault, db: Database, batch: list[_Fetched]) -> int:
    with writing_history(home, db):
        importer = Importer(home, db)
        # What was forgotten or indexed during the download is left for the next pull to judge.
        batch = [each for each in batch if not importer.is_forgotten(each.listing.identity)]
        batch = [each for each in batch if held_session(db, each.listing.identity) == each.before]
        for fetched in batch:
            listing, folder = fetched.listing, fetched.listing.folder
            if vault.is_ours(listing.bundles[0]) and folder.machine == vault.machine:
                folder = replace(folder, machine="")
            if fetched.bundles:
                importer.store(from_bundles(fetched.bundles), folder)
            else:
                importer.set_folder(listing.identity, folder)
        importer.flush()
        for fetched in batch:
            if stored := session_state(db, fetched.listing.identity):
                note_synced(db, stored, fetched.listing)
    return len(batch)
