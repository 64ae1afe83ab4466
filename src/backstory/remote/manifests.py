"""What each machine has published. A manifest is written after its bundles, so it never names one too early."""

from collections.abc import Iterable, Iterator

import msgspec
import zstandard
from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.text import plural
from backstory.history.portable import Folder, Identity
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


class Manifest(Struct):
    machine: str = ""
    sessions: list[Listing] = []
    forgotten: list[Identity] = []
    records: list[str] = []  # bundles

    def bundles(self) -> set[str]:
        return {path for listing in self.sessions for path in listing.bundles}.union(self.records)


class Published(Struct):
    manifests: dict[str, Manifest]  # by writer
    damaged: dict[str, Damaged]

    def listings(self) -> Iterator[Listing]:
        return (listing for manifest in self.manifests.values() for listing in manifest.sessions)

    def forgotten(self, here: Iterable[Identity]) -> set[Identity]:
        """What any machine has forgotten, with the children that it may not have known."""
        found = set(here).union(*(manifest.forgotten for manifest in self.manifests.values()))
        children = {each.identity: (each.identity[0], each.child_of) for each in self.listings() if each.child_of}
        while more := {child for child, parent in children.items() if parent in found} - found:
            found |= more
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
        more = f" So it is with {plural(others, 'other object')}." if others else ""
        raise BackstoryError(first.code, f"{first.message}{more} {done}", first.remedy)
