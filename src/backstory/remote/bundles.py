"""A session as the objects that are stored, and back."""

from msgspec import Struct

from backstory.history.chunks import Blobs
from backstory.history.portable import Facts, Identity, PortableSession

CHUNKS_A_BUNDLE = 32  # about 4 MB of text. When a session grows, only its last bundle is sent again.


class Bundle(Struct):
    """Part of a session. The names of these fields are part of the sync format."""

    identity: Identity
    position: int  # of its first chunk
    chunks: list[Blobs]
    facts: Facts | None = None  # in a session's last bundle


def to_bundles(session: PortableSession) -> list[Bundle]:
    bundles = [
        Bundle(session.identity, start, session.chunks[start : start + CHUNKS_A_BUNDLE])
        for start in range(0, len(session.chunks) or 1, CHUNKS_A_BUNDLE)
    ]
    bundles[-1].facts = session.facts
    return bundles


def from_bundles(bundles: list[Bundle]) -> PortableSession:
    """Join a session's bundles. The opening ones may be left out."""
    first, last = bundles[0], bundles[-1]
    assert last.facts
    chunks = [blobs for bundle in bundles for blobs in bundle.chunks]
    return PortableSession(first.identity, last.facts, chunks, first.position)
