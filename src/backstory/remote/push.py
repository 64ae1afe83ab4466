"""Publishing this machine's sessions and records."""

from collections.abc import Iterator
from contextlib import closing

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.cards.store import open_cards
from backstory.core.database import rows, snapshot, transaction
from backstory.core.home import current_home
from backstory.core.progress import Progress, silent
from backstory.core.times import now
from backstory.history.store import open_history, reader, write_meta
from backstory.history.sync import sync
from backstory.remote import records
from backstory.remote.bundles import Held, held_session, held_sessions, note_synced, pack
from backstory.remote.locks import one_at_a_time, side_by_side, writing_history
from backstory.remote.manifests import (
    Identity,
    Listing,
    Manifest,
    newest,
    read_manifests,
    refuse_if_any,
    write_manifest,
)
from backstory.remote.vault import Damaged, Vault, open_vault


class Pushed(Struct):
    sessions: int = 0
    bundles: int = 0  # sent
    bytes: int = 0
    repaired: int = 0  # sessions sent again because an object was missing or damaged
    removed: int = 0  # objects that were outdated or forgotten


def push(*, repair: bool = False, progress: Progress = silent) -> Pushed:
    """With `repair`, read every object first, and send again whatever is damaged and is still held here."""
    with one_at_a_time(current_home()):
        return push_to(open_vault(current_home(), create=True, repair=repair), repair, progress)


def push_to(vault: Vault, repair: bool, progress: Progress) -> Pushed:
    sync(home=current_home(), progress=progress)
    return _Push(vault, repair, progress).run()


class _Push:
    def __init__(self, vault: Vault, repair: bool, progress: Progress) -> None:
        self.vault, self.repair, self.progress, self.pushed = vault, repair, progress, Pushed()
        self.present = vault.paths("bundles")
        self.published = read_manifests(vault, self.present)
        if not repair and vault.writer in self.published.damaged:
            raise self.published.damaged[vault.writer]
        self.altered = self._altered() if repair else set()
        self.intact = self.present - self.altered
        self.before = self.published.manifests.get(vault.writer, Manifest())
        self.forgotten = self.published.forgotten(
            rows(reader(current_home()), "SELECT agent, id FROM memory.forgotten_session")
        )

    def run(self) -> Pushed:
        vault = self.vault
        if vault.writer not in self.published.manifests:
            write_manifest(vault, self.before)
        held = [each for each in held_sessions(reader(current_home())) if each.identity not in self.forgotten]
        # The manifest outlives a restored archive, and the archive a lost manifest.
        remembered = [each.synced for each in held if each.synced and vault.is_ours(each.synced.bundles[0])]
        ours = newest(each for each in [*remembered, *self.before.sessions] if each.identity not in self.forgotten)
        best = newest([*self.published.listings(), *ours.values()])
        due = [each for each in held if self._is_due(each, ours.get(each.identity), best.get(each.identity))]
        sent = self._send_sessions(due)
        ours |= {listing.identity: listing for _, listing in sent}
        manifest = Manifest(
            vault.machine, [ours[identity] for identity in sorted(ours)], sorted(self.forgotten), self._send_records()
        )
        if manifest != self.before:
            write_manifest(vault, manifest)
        if sent or manifest != self.before:
            with closing(open_history(current_home())) as db, writing_history(current_home(), db):
                for session, listing in sent:
                    note_synced(db, session.key, session.stamp, listing)
                write_meta(db, "remote_pushed", now())
        self.published.manifests[vault.writer] = manifest
        self._remove_unneeded()
        self._report_losses(manifest, held)
        return self.pushed

    def _altered(self) -> set[str]:
        def is_sound(path: str) -> bool:
            return self.vault.keys.unseal(path, self.vault.storage.get(path) or b"") is not None

        paths, altered = sorted(self.present), set()
        for done, sound in enumerate(side_by_side(is_sound, paths)):
            self.progress("Checking objects", done, len(paths))
            if not sound:
                altered.add(paths[done])
        return altered

    def _is_due(self, session: Held, ours: Listing | None, best: Listing | None) -> bool:
        synced = session.synced
        if session.offloaded or session.excluded:
            return False
        if not synced:
            return True
        is_renamed = synced.folder.machine != self.vault.machine
        if not session.folder.machine and (session.stamp != session.synced_stamp or is_renamed):
            return True
        is_lost = not best or best.version < synced.version
        for listing in filter(None, (ours, best)):
            is_lost |= listing.version <= synced.version and not self.intact.issuperset(listing.bundles)
        self.pushed.repaired += is_lost
        return is_lost

    def _send_sessions(self, due: list[Held]) -> list[tuple[Held, Listing]]:
        sent: list[tuple[Held, Listing]] = []

        def bundles() -> Iterator[tuple[str, bytes]]:
            db = reader(current_home())
            for done, planned in enumerate(due):
                self.progress("Pushing sessions", done, len(due))
                with snapshot(db):  # it may have changed since the plan was made
                    session = held_session(db, planned.identity)
                    if not session or session.offloaded:
                        continue
                    packed = [msgspec.msgpack.encode(bundle) for bundle in pack(db, session)]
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
        records.merge_bundles(current_home(), self.vault, [path for path in self.before.records if path in self.intact])
        packed = {
            self.vault.path_for(bundle): bundle
            for bundle in records.our_bundles(current_home(), everything=self.repair)
        }
        self._send(iter(packed.items()))
        with open_cards(current_home()) as memory, transaction(memory):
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
        """Ours that nothing names, and forgotten sessions whoever wrote them: that machine may never push again."""
        needed = self.published.manifests[self.vault.writer].bundles()
        doomed = {path for path in self.present if self.vault.is_ours(path)} - needed
        for listing in self.published.listings():
            if listing.identity in self.forgotten:
                doomed |= self.present.intersection(listing.bundles)
        self.pushed.removed = len(list(side_by_side(self.vault.storage.delete, sorted(doomed))))
        if self.repair:
            self._give_up_on_damaged_writers()

    def _give_up_on_damaged_writers(self) -> None:
        """Their sessions have just been sent again from here. If they live, their next push lists their own again."""
        for writer in self.published.damaged.keys() - {self.vault.writer}:
            write_manifest(Vault(self.vault.storage, self.vault.keys, writer, ""), Manifest())

    def _report_losses(self, manifest: Manifest, held: list[Held]) -> None:
        """What this machine relies on the storage for, and cannot send again."""
        relied_on = {each.identity for each in held if each.offloaded} | {each.identity for each in manifest.sessions}
        best: dict[Identity, Listing] = newest(each for each in self.published.listings() if each.identity in relied_on)
        lost = {path for listing in best.values() for path in listing.bundles} - self.intact
        if lost:  # another machine may have pushed since the objects were listed
            lost -= self.vault.paths("bundles") - self.altered
        problems = [Damaged(path, missing=path not in self.altered) for path in sorted(lost)]
        refuse_if_any(problems, "This machine has no copy to send again; everything else was pushed.")
