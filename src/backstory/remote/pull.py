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
from backstory.core.translation import tr
from backstory.history.chunks import compressed_size
from backstory.history.exclusions import folder_rules
from backstory.history.forget import forget_as_told, forgotten_sessions
from backstory.history.portable import Identity, Imported, Importer, SessionState, session_state
from backstory.history.store import open_history, reader, write_meta
from backstory.history.sync import sync
from backstory.remote import records
from backstory.remote.bundles import Bundle, from_bundles
from backstory.remote.locks import one_at_a_time, side_by_side, writing_history
from backstory.remote.manifests import Listing, Published, read_manifests, refuse_if_any
from backstory.remote.state import UNSENT, Held, held_session, held_sessions, note_merged, note_synced, note_unsent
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
    """Merge the other machines' records, forget what they have forgotten, and merge in their sessions."""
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
    tombstones = published.tombstones(forgotten_sessions(home))
    pulled.forgotten += forget_as_told(home, tombstones.values(), progress)
    rules = folder_rules(home, reader(home))
    held = {each.identity: each for each in held_sessions(reader(home))}
    listings = sorted(published.live_listings(tombstones), key=lambda listing: listing.order, reverse=True)
    due = [each for each in listings if _is_due(each, held.get(each.identity))]
    kept = [each for each in due if not each.folder.path or rules.keeps(each.folder.path, each.folder.root)]
    pulled.excluded = len({each.identity for each in due} - {each.identity for each in kept})
    stored, problems = take_sessions(home, vault, [(each, held.get(each.identity)) for each in kept], progress)
    pulled.sessions += stored
    return problems


def _is_due(listing: Listing, held: Held | None) -> bool:
    """Whether to take this version. An offloaded session is left in peace, unless it has gone on."""
    if held and held.offloaded and held.synced and listing.writer != held.synced.writer:
        return listing.version[0] > held.ended
    return not (held and held.has_merged(listing))


def take_sessions(
    home: Home, vault: Vault, wanted: Sequence[tuple[Listing, Held | None]], progress: Progress
) -> tuple[int, list[Damaged]]:
    """Merge these versions with what is held. Returns how many sessions changed, and what could not be read."""

    def fetch(pair: tuple[Listing, Held | None]) -> _Fetched | Damaged:
        listing, held = pair
        try:
            return _Fetched(listing, held, [vault.read(path, Bundle) for path in _lacking(listing, held)])
        except Damaged as error:
            return error

    batch: list[_Fetched] = []
    changed: set[Identity] = set()
    problems, size = [], 0
    with closing(open_history(home)) as db:
        for done, fetched in enumerate(side_by_side(fetch, wanted), 1):
            progress(tr("Pulling sessions"), done, len(wanted))
            if isinstance(fetched, Damaged):
                problems.append(fetched)
            else:
                batch.append(fetched)
                size += sum(compressed_size(bundle.chunks) for bundle in fetched.bundles)
            if size > _BATCH_BYTES or done == len(wanted):
                changed |= _store(home, vault, db, batch)
                batch, size = [], 0
    return len(changed), problems


def _lacking(listing: Listing, held: Held | None) -> tuple[str, ...]:
    """The bundles to fetch: those from the first that differs from what was pulled before."""
    if not (held and held.synced and held.folder.machine) or held.synced_stamp == UNSENT:
        return listing.bundles
    if held.synced.bundles == listing.bundles:
        return ()
    if held.offloaded or held.stamp != held.synced_stamp:
        return listing.bundles
    shared = 0
    for new, old in zip(listing.bundles, held.synced.bundles, strict=False):
        if new != old:
            break
        shared += 1
    return listing.bundles[shared:]


def _store(home: Home, vault: Vault, db: Database, batch: list[_Fetched]) -> set[Identity]:
    """Merge a batch of fetched versions into the archive, and return the sessions that changed."""
    with writing_history(home, db):
        importer = Importer(home, db)
        done = [(fetched.listing, _import(vault, db, importer, fetched)) for fetched in batch]
        importer.flush()
        for listing, imported in done:
            stored = session_state(db, listing.identity)
            if stored and not imported.waits:
                _note(db, stored, listing, imported)
    return {listing.identity for listing, imported in done if imported.is_new}


def _import(vault: Vault, db: Database, importer: Importer, fetched: _Fetched) -> Imported:
    listing, folder, before = fetched.listing, fetched.listing.folder, fetched.before
    if len(fetched.bundles) < len(listing.bundles) and held_session(db, listing.identity) != before:
        return Imported(is_new=False, is_as_sent=False, waits=True)  # the part that was not fetched has changed here
    if vault.is_ours(listing.bundles[0]) and folder.machine == vault.machine:
        folder = replace(folder, machine="")
    if not fetched.bundles:
        importer.set_folder(listing.identity, folder)
        return Imported(is_new=True, is_as_sent=True)
    return importer.store(from_bundles(fetched.bundles), folder, supersedes_offloaded=_succeeds(listing, before))


def _succeeds(listing: Listing, held: Held | None) -> bool:
    """Whether it takes the place, in the storage, of the version that was last synced."""
    return bool(held and held.synced and held.synced.writer == listing.writer)


def _note(db: Database, stored: SessionState, listing: Listing, imported: Imported) -> None:
    if imported.is_as_sent:
        note_synced(db, stored, listing)
        return
    note_merged(db, stored.key, listing)
    if imported.is_new or _succeeds(listing, held_session(db, listing.identity)):
        note_unsent(db, stored.key)
