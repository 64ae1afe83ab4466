"""A record of the newest MCP calls. It has its own file and its own thread, so it never delays or fails a call."""

import atexit
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from functools import cache

from msgspec import Struct

from backstory.core.database import EXPECTED_ERRORS, Database, open_store, rows, schema_of, transaction
from backstory.core.home import Home, current_home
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


class _Pending(Struct):
    time: int
    tool: str
    subject: object
    hits: int | None = None
    milliseconds: float = 0
    error: str = ""


_current: ContextVar[_Pending] = ContextVar("audited call")
_pending: deque[_Pending] = deque(maxlen=MAX_CALLS)
_waiting, _writing = threading.Event(), threading.Lock()


@contextmanager
def audited(tool: str, arguments: Mapping[str, object]) -> Iterator[None]:
    call = _Pending(now(), tool, next((arguments[name] for name in _TELLING_ARGUMENTS if arguments.get(name)), ""))
    token, began = _current.set(call), time.perf_counter()
    try:
        yield
    except Exception as error:
        call.error = str(getattr(error, "code", type(error).__name__))
        raise
    finally:
        call.milliseconds = round((time.perf_counter() - began) * 1000, 1)
        _current.reset(token)
        _pending.append(call)
        _start_writer()
        _waiting.set()


def count_hits(hits: int) -> None:
    """For a tool to say how many things it found."""
    if call := _current.get(None):
        call.hits = hits


def recent_calls(home: Home, *, limit: int = 30, tool: str | None = None, since: int = 0) -> list[AuditedCall]:
    """Newest first. A limit of 0 is none."""
    _write_pending()
    sql = """SELECT time, tool, query, hits, milliseconds, error, folder FROM call
             WHERE time >= ? AND tool = coalesce(?, tool) ORDER BY time DESC, id DESC LIMIT ?"""
    with closing(_open(home)) as db:
        return [AuditedCall(local(when), *rest) for when, *rest in rows(db, sql, since, tool, limit or -1)]


def _open(home: Home) -> Database:
    return open_store(home.data / "audit.db", schema_of("audit"))


@cache
def _start_writer() -> None:
    def write_forever() -> None:
        while _waiting.wait():
            time.sleep(_GATHER_SECONDS)
            _waiting.clear()
            _write_pending()

    threading.Thread(target=write_forever, name="audit", daemon=True).start()
    atexit.register(_write_pending)


def _write_pending() -> None:
    with _writing, suppress(*EXPECTED_ERRORS):
        if not (calls := _pending.copy()):
            return
        folder = _shown(os.getcwd())
        values = [(c.time, c.tool, _shown(c.subject), c.hits, c.milliseconds, c.error, folder) for c in calls]
        with closing(_open(current_home())) as db:
            db.set_busy_timeout(1000)
            with transaction(db):
                db.executemany("INSERT INTO call VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)
                db.execute("DELETE FROM call WHERE id <= (SELECT max(id) FROM call) - ?", (MAX_CALLS,))
        for _ in calls:  # only now, so that calls that could not be written go with the next ones
            _pending.popleft()


def _shown(subject: object) -> str:
    text = " ".join(map(str, subject)) if isinstance(subject, list | tuple) else str(subject)
    return well_formed(one_line(redact(text), _QUERY_CHARS))
