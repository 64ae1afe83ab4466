"""The user's storage, unlocked.

    key                      the wrapped master key
    manifests/WRITER         what one machine has published
    bundles/WRITER/NAME      sessions and records, named by their content and never changed

A machine writes only under its own name, so machines need no lock between them.
"""

import os
import platform
import re
import sys
from contextlib import closing
from typing import TypeVar

import msgspec

from backstory.core.database import transaction
from backstory.core.errors import BackstoryError, require_extra
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.text import one_line
from backstory.core.translation import tr_later
from backstory.history.offload import offloaded_keys
from backstory.history.store import open_history, read_meta, reader, write_meta
from backstory.remote.keys import Keys, is_key_file, new_key_file, unlock
from backstory.remote.locks import writing_history
from backstory.remote.settings import RemoteSettings
from backstory.remote.storage import Storage

T = TypeVar("T")

REPAIR = "Run `backstory remote push --repair` on a machine that still has the data."
_KEY = "key"


class Damaged(BackstoryError):
    """One object is missing or altered. The others may be fine."""

    def __init__(self, path: str, *, missing: bool) -> None:
        if missing:
            super().__init__("missing_object", tr_later("The remote object {path} is missing.", path=path), REPAIR)
        else:
            message = tr_later("The remote object {path} was altered or damaged.", path=path)
            super().__init__("altered_object", message, REPAIR)


class Vault:
    def __init__(self, storage: Storage, keys: Keys, writer: str, machine: str) -> None:
        self.storage, self.keys, self.writer, self.machine = storage, keys, writer, machine

    def read(self, path: str, kind: type[T]) -> T:
        sealed = self.storage.get(path)
        if sealed is None or (plain := self.keys.unseal(path, sealed)) is None:
            raise Damaged(path, missing=sealed is None)
        return msgspec.msgpack.decode(plain, type=kind)

    def write(self, path: str, plain: bytes) -> None:
        self.storage.put(path, self.keys.seal(path, plain))

    def path_for(self, plain: bytes) -> str:
        return f"bundles/{self.writer}/{self.keys.name(plain)}"

    def is_ours(self, path: str) -> bool:
        return path.split("/")[1] == self.writer

    def paths(self, kind: str) -> set[str]:
        """The manifests or bundles, without what file managers and folder-syncing programs leave beside them."""
        return {path for path in self.storage.paths(kind) if re.fullmatch(r"\w+(/[0-9a-f]{32})+", path)}


def open_vault(home: Home, *, create: bool = False, repair: bool = False) -> Vault:
    """Unlock the storage. `create` makes its key if it is new, and `repair` puts back a key file that is damaged."""
    settings = home.settings.load(RemoteSettings)
    if not (settings.url.strip() and settings.passphrase.strip()):
        remedy = tr_later(
            "Set them under [remote] in {path}, or as BACKSTORY_REMOTE_URL and _PASSPHRASE.", path=home.settings.path
        )
        raise BackstoryError("remote_off", "Remote storage needs remote.url and remote.passphrase.", remedy)
    require_extra("remote", "obstore", "cryptography")
    storage = Storage(settings)
    key_file = _key_file(home, storage, settings.passphrase, create, repair)
    keys = unlock(key_file, settings.passphrase)
    machine = one_line(
        settings.machine or _known(home, "machine") or platform.node().partition(".")[0] or "unnamed", 60
    )
    state = {"remote_key": key_file.hex(), "remote_name": storage.name, "machine": machine}
    if any(_known(home, name) != kept for name, kept in state.items()):
        _remember(home, state)
    # A copied data folder must not write under the original's name. On macOS the host name follows the network.
    host = False if sys.platform == "darwin" else platform.node()
    place = (os.stat(home.data).st_ino, home.data, host)
    return Vault(storage, keys, keys.name(repr((_known(home, "remote_token"), place)).encode()), machine)


def _known(home: Home, name: str) -> str:
    return str(read_meta(reader(home), name) or "")


def _key_file(home: Home, storage: Storage, passphrase: str, create: bool, repair: bool) -> bytes:
    found = storage.get(_KEY)
    if found and is_key_file(found):
        return found
    copy = bytes.fromhex(_known(home, "remote_key")) if _known(home, "remote_name") == storage.name else b""
    if copy and repair:
        unlock(copy, passphrase)
        storage.put(_KEY, copy)
        return copy
    if found is not None or copy or storage.paths("manifests"):
        raise Damaged(_KEY, missing=found is None)
    if not create:
        remedy = "Check remote.url, or run `backstory remote push` on one machine first."
        raise BackstoryError("remote_empty", "Nothing has been pushed to {name}.", remedy, name=storage.name)
    _refuse_to_strand_sessions(home)
    storage.create(_KEY, new_key_file(passphrase))
    return _key_file(home, storage, passphrase, create=False, repair=False)


def _remember(home: Home, state: dict[str, str]) -> None:
    with closing(open_history(home)) as db, writing_history(home, db):
        if _known(home, "remote_key") not in ("", state["remote_key"]):  # other storage, which has nothing of ours yet
            _refuse_to_strand_sessions(home)
            db.execute("DELETE FROM synced_session; DELETE FROM transfer")
            with closing(open_memory(home)) as memory, transaction(memory):
                memory.execute("UPDATE synced_record SET ours = 1; DELETE FROM merged_bundle")
        for name, kept in (state | {"remote_token": _known(home, "remote_token") or os.urandom(16).hex()}).items():
            write_meta(db, name, kept)


def _refuse_to_strand_sessions(home: Home) -> None:
    if count := len(offloaded_keys(reader(home))):
        message = tr_later(
            "remote.url is not the storage that holds {n} offloaded session.",
            "remote.url is not the storage that holds {n} offloaded sessions.",
            n=count,
        )
        remedy = tr_later(
            "Set it back to {url} and run `backstory remote restore --all` first.", url=_known(home, "remote_name")
        )
        raise BackstoryError("other_remote", message, remedy)
