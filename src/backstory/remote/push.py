"""Publishing this machine's sessions and records."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.core.database import snapshot, transaction
from backstory.core.home import Home
from backstory.core.memory import borrowed_memory
from backstory.core.progress import Progress, silent
from backstory.core.syncing import RecordKind
from backstory.core.times import now
from backstory.core.translation import tr
from backstory.history.forget import forgotten_sessions
from backstory.history.portable import export_session
from backstory.history.store import open_history, reader, write_meta
from backstory.history.sync import sync
from backstory.remote import records
from backstory.remote.bundles import to_bundles
from backstory.remote.locks import one_at_a_time, side_by_side, writing_history
from backstory.remote.manifests import (
    Listing,
    Manifest,
    newest,
    read_manifests,
    refuse_if_any,
    write_manifest,
)
from backstory.remote.pull import take_sessions
from backstory.remote.state import UNSENT, Held, held_session, held_sessions, note_synced, still_held
from backstory.remote.vault import Damaged, Vault, open_vault


class Pushed(Struct):
    sessions: int = 0
    bundles: int = 0  # sent
    bytes: int = 0
    repaired: int = 0  # sessions sent again because an object was missing or damaged
    removed: int = 0  # objects that were outdated or forgotten


def push(home: Home, kinds: Sequence[RecordKind], *, repair: bool = False, progress: Progress = silent) -> Pushed:
    """Send what is new. With `repair`, read every object first, and send again what is damaged and still held here."""
    with one_at_a_time(home):
        return push_to(home, open_vault(home, create=True, repair=repair), kinds, repair=repair, progress=progress)


def push_to(
    home: Home, vault: Vault, kinds: Sequence[RecordKind], *, repair: bool = False, progress: Progress
) -> Pushed:
    """`push`, for a caller that has its turn and the vault already."""
    sync(home=home, progress=progress)
    return _Push(home, vault, kinds, repair, progress).run()


class _Push:
    def __init__(self, home: Home, vault: Vault, kinds: Sequence[RecordKind], repair: bool, progress: Progress) -> None:
        self.home, self.vault, self.kinds = home, vault, kinds
        self.repair, self.progress = repair, progress
        self.pushed = Pushed()
        self.present = vault.paths("bundles")
        self.published = read_manifests(vault, self.present)
        if not repair and vault.writer in self.published.damaged:
            raise self.published.damaged[vault.writer]
        self.altered = self._altered() if repair else set()
        self.intact = self.present - self.altered
        self.before = self.published.manifests.get(vault.writer, Manifest())
        self.forgotten = self.published.tombstones(forgotten_sessions(home))

    def run(self) -> Pushed:
        vault = self.vault
        if vault.writer not in self.published.manifests:
            write_manifest(vault, self.before)
        listed = self.before.live_listings(self.forgotten)
        held = self._held_with(listed)
        # The manifest outlives a restored archive, and the archive a lost manifest.
        remembered = [each.synced for each in held if each.synced and vault.is_ours(each.synced.bundles[0])]
        ours = newest([*remembered, *listed])
        best = newest([*self.published.live_listings(self.forgotten), *ours.values()])
        due = [each for each in held if self._is_due(each, ours.get(each.identity), best.get(each.identity))]
        sent = self._send_sessions(due)
        ours |= {listing.identity: listing for _, listing in sent}
        manifest = self._manifest([ours[identity] for identity in sorted(ours)], self._send_records())
        if manifest != self.before:
            write_manifest(vault, manifest)
        if sent or manifest != self.before:
            self._note_sent(sent)
        self.published.manifests[vault.writer] = manifest
        self._remove_unneeded()
        self._report_losses(manifest, held)
        return self.pushed

    def _held_with(self, listed: list[Listing]) -> list[Held]:
        """The sessions to consider, once they have all that we published of them: a new version replaces that."""
        held = self._held()
        by_identity = {each.identity: each for each in held if not each.offloaded}
        pairs = [(listing, by_identity.get(listing.identity)) for listing in listed]
        behind = [(listing, session) for listing, session in pairs if session and not session.has_merged(listing)]
        if not behind:
            return held
        take_sessions(self.home, self.vault, behind, self.progress)  # what is damaged is sent again from here
        return self._held()

    def _held(self) -> list[Held]:
        """All but the sessions that were forgotten elsewhere, and which the next pull will erase here."""
        erased = {tombstone.identity: tombstone.time for tombstone in forgotten_sessions(self.home)}
        doomed = {identity for identity, tombstone in self.forgotten.items() if erased.get(identity) != tombstone.time}
        return [each for each in held_sessions(reader(self.home)) if each.identity not in doomed]

    def _manifest(self, listings: list[Listing], records: list[str]) -> Manifest:
        forgotten = sorted(self.forgotten)
        tombstones = [replace(self.forgotten[identity], made_here=False) for identity in forgotten]
        manifest = Manifest(self.vault.machine, [], forgotten, records, tombstones)
        for listing in listings:
            is_resumed = listing.identity in self.forgotten or (listing.identity[0], listing.child_of) in self.forgotten
            (manifest.resumed if is_resumed else manifest.sessions).append(listing)
        return manifest

    def _note_sent(self, sent: list[tuple[Held, Listing]]) -> None:
        with closing(open_history(self.home)) as db, writing_history(self.home, db):
            present = set(still_held(db, [session.key for session, _ in sent]))
            for session, listing in sent:
                if session.key in present:
                    note_synced(db, session, listing)
            write_meta(db, "remote_pushed", now())

    def _altered(self) -> set[str]:
        def is_sound(path: str) -> bool:
            return self.vault.keys.unseal(path, self.vault.storage.get(path) or b"") is not None

        paths, altered = sorted(self.present), set()
        for done, sound in enumerate(side_by_side(is_sound, paths)):
            self.progress(tr("Checking objects"), done, len(paths))
            if not sound:
                altered.add(paths[done])
        return altered

    def _is_due(self, session: Held, ours: Listing | None, best: Listing | None) -> bool:
        synced = session.synced
        if session.offloaded or session.excluded:
            return False
        if not synced or session.synced_stamp == UNSENT:
            return True
        is_renamed = synced.folder.machine != self.vault.machine
        if not session.folder.machine and (session.stamp != session.synced_stamp or is_renamed):
            return True
        is_lost = not best or best.version < synced.version
        for listing in filter(None, (ours, best)):
            if listing.version <= synced.version and not self.intact.issuperset(listing.bundles):
                is_lost = True
        if is_lost:
            self.pushed.repaired += 1
        return is_lost

    def _send_sessions(self, due: list[Held]) -> list[tuple[Held, Listing]]:
        sent: list[tuple[Held, Listing]] = []

        def bundles() -> Iterator[tuple[str, bytes]]:
            db = reader(self.home)
            for done, planned in enumerate(due):
                self.progress(tr("Pushing sessions"), done, len(due))
                with snapshot(db):  # it may have changed since the plan was made
                    session = held_session(db, planned.identity)
                    if not session or session.offloaded:
                        continue
                    packed = [msgspec.msgpack.encode(bundle) for bundle in to_bundles(export_session(db, session.key))]
                paths = tuple(map(self.vault.path_for, packed))
                sent.append((session, self._listing(session, paths)))
                yield from zip(paths, packed, strict=True)

        self._send(bundles())
        self.pushed.sessions = len(sent)
        return sent

    def _listing(self, session: Held, bundles: tuple[str, ...]) -> Listing:
        version, synced = (session.ended, session.entries), session.synced
        if synced:  # a log that was rewound is still the later word
            version = max(version, (synced.version[0], synced.version[1] + 1))
        folder = replace(session.folder, machine=session.folder.machine or self.vault.machine)
        gone = synced.gone if synced and session.folder.machine else not session.has_log
        return Listing(session.identity, version, bundles, folder, session.child_of, gone)

    def _send_records(self) -> list[str]:
        # After a restore from backup, the storage has records of ours that we lack.
        ours = [path for path in self.before.records if path in self.intact]
        records.merge_bundles(self.home, self.vault, self.kinds, ours)
        bundles = records.our_bundles(self.home, self.kinds, everything=self.repair)
        packed = {self.vault.path_for(bundle): bundle for bundle in bundles}
        self._send(iter(packed.items()))
        with borrowed_memory(self.home) as memory, transaction(memory):
            records.note_merged(memory, packed)
        return sorted(packed)

    def _send(self, bundles: Iterator[tuple[str, bytes]]) -> None:
        def send(bundle: tuple[str, bytes]) -> tuple[str, int]:
            self.vault.write(*bundle)
            return bundle[0], len(bundle[1])

        for path, size in side_by_side(send, (bundle for bundle in bundles if bundle[0] not in self.intact)):
            self.intact.add(path)
            self.pushed.bundles += 1
            self.pushed.bytes += size

    def _remove_unneeded(self) -> None:
        """Delete our objects that nothing names, and anyone's of a forgotten session: they may never push again."""
        needed = self.published.manifests[self.vault.writer].bundles()
        doomed = {path for path in self.present if self.vault.is_ours(path)} - needed
        for listing in set(self.published.listings()) - set(self.published.live_listings(self.forgotten)):
            doomed |= self.present.intersection(listing.bundles)
        self.pushed.removed = len(list(side_by_side(self.vault.storage.delete, sorted(doomed))))
        if self.repair:
            self._give_up_on_damaged_writers()

    def _give_up_on_damaged_writers(self) -> None:
        """Empty their manifests. Their sessions were just sent from here, and a next push lists their own again."""
        for writer in self.published.damaged.keys() - {self.vault.writer}:
            write_manifest(Vault(self.vault.storage, self.vault.keys, writer, ""), Manifest())

    def _report_losses(self, manifest: Manifest, held: list[Held]) -> None:
        """Fail if the storage has lost something that this machine relies on it for, and cannot send again."""
        relied_on = {each.identity for each in held if each.offloaded} | {each.identity for each in manifest.listings()}
        best = newest(each for each in self.published.live_listings(self.forgotten) if each.identity in relied_on)
        lost = {path for listing in best.values() for path in listing.bundles} - self.intact
        if lost:  # another machine may have pushed since the objects were listed
            lost -= self.vault.paths("bundles") - self.altered
        problems = [Damaged(path, missing=path not in self.altered) for path in sorted(lost)]
        refuse_if_any(problems, "This machine has no copy to send again; everything else was pushed.")
