"""What each machine has published. A manifest is written after its bundles, so it never names one too early."""

from collections.abc import Iterable, Iterator

import msgspec
import zstandard
from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.times import now
from backstory.core.translation import tr_later
from backstory.history.portable import Folder, Identity
from backstory.history.tombstones import Tombstone, by_identity
from backstory.remote.locks import side_by_side
from backstory.remote.vault import Damaged, Vault

Version = tuple[int, int]  # its last activity, then a count that rises with every change


class Listing(Struct, frozen=True, array_like=True):
    """One version of a session."""

    identity: Identity
    version: Version
    bundles: tuple[str, ...]
    folder: Folder
    child_of: str
    gone: bool  # its machine no longer has the log

    @property
    def order(self) -> tuple[Version, tuple[str, ...]]:
        return self.version, self.bundles

    @property
    def writer(self) -> str:
        return self.bundles[0].split("/")[1]


class Manifest(Struct):
    machine: str = ""
    sessions: list[Listing] = []
    forgotten: list[Identity] = []
    records: list[str] = []  # bundles
    tombstones: list[Tombstone] = []  # of the forgotten; earlier programs write none
    # What forgotten sessions have gained since those tombstones. Earlier programs would erase it, and do not see it.
    resumed: list[Listing] = []

    def listings(self) -> list[Listing]:
        return self.sessions + self.resumed

    def live_listings(self, tombstones: dict[Identity, Tombstone]) -> list[Listing]:
        """The listings that were not made before their sessions were last forgotten."""
        known = {tombstone.identity: tombstone.time for tombstone in self.tombstones}
        return [
            listing
            for listing in self.listings()
            if listing.identity not in tombstones or known.get(listing.identity) == tombstones[listing.identity].time
        ]

    def bundles(self) -> set[str]:
        return {path for listing in self.listings() for path in listing.bundles}.union(self.records)


class Published(Struct):
    manifests: dict[str, Manifest]  # by writer
    damaged: dict[str, Damaged]

    def listings(self) -> Iterator[Listing]:
        return (listing for manifest in self.manifests.values() for listing in manifest.listings())

    def live_listings(self, tombstones: dict[Identity, Tombstone]) -> list[Listing]:
        return [listing for manifest in self.manifests.values() for listing in manifest.live_listings(tombstones)]

    def tombstones(self, here: Iterable[Tombstone]) -> dict[Identity, Tombstone]:
        """What any machine has forgotten, with the children that it may not have known."""
        manifests = self.manifests.values()
        found = by_identity([*here, *(tombstone for manifest in manifests for tombstone in manifest.tombstones)])
        for identity in {identity for manifest in manifests for identity in manifest.forgotten} - found.keys():
            found[identity] = Tombstone(*identity, now())
        listings = [listing for manifest in manifests for listing in manifest.sessions if listing.child_of]
        parents = {listing.identity: (listing.identity[0], listing.child_of) for listing in listings}
        while children := [child for child, parent in parents.items() if parent in found and child not in found]:
            found |= {child: found[parents[child]].for_child(child[1]) for child in children}
        return found


def newest(listings: Iterable[Listing]) -> dict[Identity, Listing]:
    return {listing.identity: listing for listing in sorted(listings, key=lambda listing: listing.order)}


def read_manifests(vault: Vault, bundles: Iterable[str] = ()) -> Published:
    """Read every machine's manifest. That is a writer's first object, so one that has `bundles` must have one too."""

    def read(writer: str) -> tuple[str, Manifest | Damaged]:
        try:
            packed = vault.read(f"manifests/{writer}", bytes)
        except Damaged as error:
            return writer, error
        return writer, msgspec.msgpack.decode(zstandard.decompress(packed), type=Manifest)

    writers = {path.split("/")[1] for path in (*bundles, *vault.paths("manifests"))}
    found = dict(side_by_side(read, sorted(writers)))
    return Published(
        {writer: each for writer, each in found.items() if isinstance(each, Manifest)},
        {writer: each for writer, each in found.items() if isinstance(each, Damaged)},
    )


def write_manifest(vault: Vault, manifest: Manifest) -> None:
    packed = zstandard.compress(msgspec.msgpack.encode(manifest))
    vault.write(f"manifests/{vault.writer}", msgspec.msgpack.encode(packed))


def refuse_if_any(problems: list[Damaged], done: str) -> None:
    """Raise one error for all these damaged objects. `done` says what succeeded in spite of them."""
    if problems:
        first, others = problems[0], len(problems) - 1
        more = tr_later(" So it is with {n} other object.", " So it is with {n} other objects.", n=others)
        message = tr_later("{first}{more} {done}", first=first.texts[0], more=more if others else "", done=done)
        raise BackstoryError(first.code, message, first.texts[1])
