"""The sync format, held to the bytes that release 0.1.0 wrote, so that machines can be upgraded one at a time."""

import tarfile

import msgspec
import pytest
import zstandard
from support import format_1

from backstory.admin.syncing import RECORD_KINDS
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.syncing import RowKind
from backstory.remote.bundles import Bundle
from backstory.remote.keys import unlock
from backstory.remote.records import Record


@pytest.fixture
def released(tmp_path):
    """Every bundle in the release's storage, decrypted."""
    with tarfile.open(format_1.ARCHIVE) as archive:
        archive.extractall(tmp_path / "released", filter="data")
    storage = tmp_path / "released/storage"
    keys = unlock((storage / "key").read_bytes(), format_1.PASSPHRASE)
    return [
        keys.unseal(path.relative_to(storage).as_posix(), path.read_bytes()) for path in storage.glob("bundles/*/*")
    ]


def test_sessions_are_written_as_the_release_wrote_them_and_unknown_facts_are_ignored(released):
    sessions = [plain for plain in released if isinstance(msgspec.msgpack.decode(plain), dict)]
    assert len(sessions) >= len(format_1.SESSIONS)
    for plain in sessions:
        assert msgspec.msgpack.encode(msgspec.msgpack.decode(plain, type=Bundle)) == plain
        later = msgspec.msgpack.decode(plain)
        if later["facts"]:
            later["facts"]["from_a_later_release"] = [1, 2]
        assert msgspec.msgpack.encode(msgspec.msgpack.decode(msgspec.msgpack.encode(later), type=Bundle)) == plain


def test_rows_are_written_as_the_release_wrote_them(released):
    packed = [content for content in map(msgspec.msgpack.decode, released) if isinstance(content, bytes)]
    records = [
        record for each in packed for record in msgspec.msgpack.decode(zstandard.decompress(each), type=list[Record])
    ]
    kinds = {kind.name: kind for kind in RECORD_KINDS if isinstance(kind, RowKind)}
    assert {record.kind for record in records} - kinds.keys() == {"card"}
    memory = open_memory(Home())
    for record in records:
        if kind := kinds.get(record.kind):
            kind.put(memory, record.key, record.state)
            assert kind.state(memory, record.key) == record.state
            assert dict(kind.states(memory)).get(record.key, b"") == record.state
            kind.put(memory, record.key, b"")
            assert kind.state(memory, record.key) == b""
