"""What sync and offload have done, from local records alone."""

from collections import Counter
from datetime import datetime

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.times import local
from backstory.history.store import read_meta, reader
from backstory.remote.settings import RemoteSettings
from backstory.remote.state import given_up, held_sessions, queued
from backstory.remote.storage import backend, shown


class FailedTransfer(Struct):
    id: str
    kind: str
    error: str


class RemoteStatus(Struct, kw_only=True):
    enabled: bool
    backend: str | None
    url: str | None
    machine: str | None
    automatic_offload: bool
    local: int
    offloaded: int
    unpushed: int  # sessions
    other_machines: dict[str, int]  # their sessions here
    offload_queue: int
    restore_queue: int
    failed: list[FailedTransfer]
    last_push: datetime | None  # of those that changed something
    last_pull: datetime | None


def remote_status(home: Home) -> RemoteStatus:
    db, settings = reader(home), home.settings.load(RemoteSettings)
    url = settings.url.strip()
    held = {session.key: session for session in held_sessions(db)}
    local_ones = [session for session in held.values() if not session.offloaded]
    ours = [session for session in local_ones if not session.folder.machine and not session.excluded]
    machines = Counter(session.folder.machine for session in held.values() if session.folder.machine)
    failed = [
        FailedTransfer(held[each.session].identity[1], each.direction, each.error)
        for each in given_up(db)
        if each.session in held
    ]
    pushed, pulled = (read_meta(db, name) for name in ("remote_pushed", "remote_pulled"))
    return RemoteStatus(
        enabled=bool(url),
        backend=backend(url) if url else None,
        url=shown(url) or None,
        machine=settings.machine or str(read_meta(db, "machine") or "") or None,
        automatic_offload=settings.offload,
        local=len(local_ones),
        offloaded=len(held) - len(local_ones),
        unpushed=sum(session.stamp != session.synced_stamp for session in ours),
        other_machines=dict(sorted(machines.items())),
        offload_queue=len(queued(db, "offload")),
        restore_queue=len(queued(db, "restore")),
        failed=failed,
        last_push=local(pushed) if isinstance(pushed, int) else None,
        last_pull=local(pulled) if isinstance(pulled, int) else None,
    )
