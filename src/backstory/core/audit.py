"""A record of the newest MCP calls, and of what the hook told unasked.

It has its own file and its own thread, so it never delays or fails a call.
"""

import atexit
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime

from msgspec import Struct

from backstory.core.database import EXPECTED_ERRORS, Database, open_store, rows, schema_of, transaction
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.text import one_line, well_formed
from backstory.core.times import local, now

MAX_CALLS = 10_000
_QUERY_CHARS = 200
_GATHER_SECONDS = 0.5
# What a call is about. Nothing else is recorded, so a deleted card's text does not live on here.
_TELLING_ARGUMENTS = ("query", "task", "target", "error", "id", "ids", "sessionId", "session_id", "project", "cwd")


class AuditedCall(Struct):
    time: datetime
    tool: str
    query: str
    hits: int | None
    milliseconds: float
    error: str
    folder: str


class Audit(Struct):
    calls: list[AuditedCall]  # newest first


class _Pending(Struct):
    time: int
    tool: str
    subject: object
    hits: int | None = None
    milliseconds: float = 0
    error: str = ""
    folder: str = ""  # if it is not the process's own


_current: ContextVar[_Pending] = ContextVar("audited call")


@contextmanager
def audited(home: Home, tool: str, arguments: Mapping[str, object]) -> Iterator[None]:
    """Record the call that runs within, with its duration and any error."""
    subject = next((arguments[name] for name in _TELLING_ARGUMENTS if arguments.get(name)), "")
    call = _Pending(now(), tool, subject)
    token, began = _current.set(call), time.perf_counter()
    try:
        yield
    except Exception as error:
        call.error = str(getattr(error, "code", type(error).__name__))
        raise
    finally:
        call.milliseconds = round((time.perf_counter() - began) * 1000, 1)
        _current.reset(token)
        home.shared(_Writer).add(call)


def count_hits(hits: int) -> None:
    """Say how many things the running call found."""
    if call := _current.get(None):
        call.hits = hits


def record_unasked(home: Home, occasion: str, folder: str, sources: Sequence[str], seconds: float) -> None:
    """Record the messages and cards that the hook told of. It is written at once, as the hook's process ends next."""
    writer = home.shared(_Writer)
    writer.add(_Pending(now(), f"hook:{occasion}", sources, len(sources), round(seconds * 1000, 1), folder=folder))
    writer.flush(wait_milliseconds=100)


def recent_calls(home: Home, *, limit: int = 30, tool: str | None = None, since: int = 0) -> list[AuditedCall]:
    """The recorded calls, newest first. A limit of 0 is none."""
    home.shared(_Writer).flush()
    sql = """SELECT time, tool, query, hits, milliseconds, error, folder FROM call
             WHERE time >= ? AND tool = coalesce(?, tool) ORDER BY time DESC, id DESC LIMIT ?"""
    with closing(_open(home)) as db:
        return [AuditedCall(local(when), *rest) for when, *rest in rows(db, sql, since, tool, limit or -1)]


class _Writer:
    """Writes one home's calls in batches, and what is left when the home is closed or the process ends."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._pending: deque[_Pending] = deque(maxlen=MAX_CALLS)
        self._wanted, self._closed = threading.Event(), threading.Event()
        self._writing = threading.Lock()
        self._thread = threading.Thread(target=self._write_when_wanted, name="audit", daemon=True)
        self._thread.start()
        atexit.register(self.flush)

    def add(self, call: _Pending) -> None:
        self._pending.append(call)
        self._wanted.set()

    def flush(self, wait_milliseconds: int = 1000) -> None:
        """Write the pending calls. If that fails, they go with the next ones."""
        with self._writing, suppress(*EXPECTED_ERRORS):
            calls = self._pending.copy()
            if not calls:
                return
            values = [
                (c.time, c.tool, _shown(c.subject), c.hits, c.milliseconds, c.error, _shown(c.folder or os.getcwd()))
                for c in calls
            ]
            sql = "INSERT INTO call (time, tool, query, hits, milliseconds, error, folder) VALUES (?, ?, ?, ?, ?, ?, ?)"
            with closing(_open(self._home)) as db:
                db.set_busy_timeout(wait_milliseconds)
                with transaction(db):
                    db.executemany(sql, values)
                    db.execute("DELETE FROM call WHERE id <= (SELECT max(id) FROM call) - ?", (MAX_CALLS,))
            for _ in calls:
                self._pending.popleft()

    def close(self) -> None:
        atexit.unregister(self.flush)
        self._closed.set()
        self._wanted.set()
        self._thread.join()
        self.flush()

    def _write_when_wanted(self) -> None:
        while not self._closed.is_set():
            self._wanted.wait()
            self._closed.wait(_GATHER_SECONDS)
            self._wanted.clear()
            self.flush()


def _open(home: Home) -> Database:
    return open_store(home.data / "audit.db", schema_of("audit"))


def _shown(subject: object) -> str:
    text = " ".join(map(str, subject)) if isinstance(subject, list | tuple) else str(subject)
    return well_formed(one_line(redact(text), _QUERY_CHARS))
