"""What sync and offload have done, from local records alone."""

from datetime import datetime

from msgspec import Struct

from backstory.core.database import rows, value
from backstory.core.home import Home
from backstory.core.times import local
from backstory.history.store import read_meta, reader
from backstory.remote import transfers
from backstory.remote.bundles import held_sessions
from backstory.remote.settings import RemoteSettings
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
    ours = held_sessions(db, "machine = '' AND NOT offloaded AND NOT excluded")
    machines = """SELECT machine, count(*) FROM session JOIN folder ON folder.key = session.folder
                  WHERE machine != '' GROUP BY machine"""
    failed = """SELECT id, kind, error FROM transfer JOIN session ON key = session
                WHERE failures >= ? AND offloaded = (kind = 'restore')"""
    pushed, pulled = (read_meta(db, name) for name in ("remote_pushed", "remote_pulled"))
    return RemoteStatus(
        enabled=bool(url),
        backend=backend(url) if url else None,
        url=shown(url) or None,
        machine=settings.machine or str(read_meta(db, "machine") or "") or None,
        automatic_offload=settings.offload,
        local=value(db, "SELECT count(*) FROM session WHERE NOT offloaded"),
        offloaded=value(db, "SELECT count(*) FROM session WHERE offloaded"),
        unpushed=sum(session.stamp != session.synced_stamp for session in ours),
        other_machines=dict(rows(db, machines)),
        offload_queue=len(transfers.queued(db, "offload")),
        restore_queue=len(transfers.queued(db, "restore")),
        failed=[FailedTransfer(*found) for found in rows(db, failed, transfers.MOST_FAILURES)],
        last_push=local(pushed) if isinstance(pushed, int) else None,
        last_pull=local(pulled) if isinstance(pulled, int) else None,
    )
