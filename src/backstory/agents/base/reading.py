"""One pass of a reader over one log: what it found, what it skipped, and where the next pass starts.

A reader takes one of three ways through its log:

- `resume` and `follow`, for JSON Lines that only grow: just the new lines are read;
- `changed`, for a store of many sessions: just the sessions whose fingerprint differs are read;
- `lines` or `document`, for the rest: the whole log is read, and the store keeps what is unchanged.
"""

import os
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader
from typing import IO, Any, Generic, TypeVar
from zlib import crc32

import msgspec
import zstandard
from msgspec import Struct, field

from backstory.agents.base.agent import Log, Machine
from backstory.agents.base.carrying.marks import TITLE_ENDING
from backstory.agents.base.records import Head
from backstory.agents.base.saved_output import whole_output
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode
from backstory.core.redaction import redact

T = TypeVar("T")

MAX_LINE_BYTES = 64 << 20
MAX_DOCUMENT_BYTES = 512 << 20
PASS_BYTES = 8 << 20  # a longer log takes several passes, so that memory does not grow with it
_SEAL_BYTES = 4096
_NEWLINE = ord("\n")
_MOST_UNKNOWN_KINDS = 50
# A field that no two records share: a time to the millisecond.
_UNIQUE_FIELD = re.compile(rb'"(?:timestamp|time|ts)": ?(?:"[^"]*:\d\d\.\d|\d{13}|\d{10}\.\d)')

# What a record of the wrong shape raises, in a decoder or in a reader.
BAD_RECORD = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)


class Skipped(Struct):
    records: int = 0
    reason: str = ""  # of the latest
    unknown: dict[str, int] = {}  # record types that the reader has never met


class Cursor(Struct):
    """How far a log has been read. It is saved in the same transaction as the entries that it follows."""

    offset: int = 0
    seal: tuple[int, int] = (0, 0)  # the inode, and a checksum of both ends of what was read
    state: bytes = b""
    fingerprints: dict[str, str] = {}
    waiting: dict[str, str] = {}
    skipped: Skipped = field(default_factory=Skipped)
    stamp: str = ""  # the log's, when `waiting` was drawn up
    rows: dict[str, int] = {}  # the highest rowid of each table
    records: bytes = b""  # a 64-bit hash of each record that `follow` has handled


class NoState(Struct):
    """The state to `resume` with where each line stands alone."""


class _Seen(Generic[T]):
    """The records of a log so far."""

    def __init__(self, packed: bytes, identify: Callable[[T], str] | None) -> None:
        self._hashes, self._identify = set(array("Q", packed)), identify

    def is_repeat(self, line: bytes, record: T) -> bool:
        """Note a record. Without an identity or an exact time, one that is like an earlier one may well be new."""
        identity = self._identify(record).encode(errors="replace") if self._identify else b""
        data = identity or line.rstrip()
        hashed = crc32(data) << 32 | crc32(data[: min(len(data) // 2, 200)])  # an id or a time is near the start
        if hashed in self._hashes:
            return bool(identity or _UNIQUE_FIELD.search(line))
        self._hashes.add(hashed)
        return False

    def packed(self) -> bytes:
        return array("Q", self._hashes).tobytes()


class Reading:
    def __init__(
        self,
        log: Log,
        source: str,
        machine: Machine,
        cursor: Cursor,
        reopened: Mapping[str, Transcript],
        tools: ToolNames,
    ) -> None:
        self.log, self.source, self.machine = log, source, machine
        self.tools = tools
        self.transcripts: dict[str, Transcript] = {}
        self.cursor = Cursor()
        self.continued = False  # whether `transcripts` carry on from the last pass
        self.more = False  # whether another pass is needed
        self._previous, self._reopened = cursor, reopened
        self.in_one_pass = False  # a log that is read from its start must then be read to its end
        self.line_limit = MAX_LINE_BYTES
        self._state: object = None
        self._kept: object = None
        self._unknown: Counter[str] = Counter()

    def transcript(self, session_id: str) -> Transcript:
        """The session's transcript, which is started, or taken up from the last pass, at the first call."""
        if found := self.transcripts.get(session_id):
            return found
        if not isinstance(session_id, str) or not session_id:
            raise TypeError("a session has no id")
        if self.continued and session_id in self._reopened:
            transcript = self._reopened[session_id]
        else:
            transcript = Transcript(Head(session_id, self.source))
        transcript.tools, transcript.whole_output = self.tools, partial(whole_output, self.log)
        self.transcripts[session_id] = transcript
        return transcript

    def unknown(self, kind: object) -> None:
        """Count a record type that the reader neither uses nor knowingly ignores."""
        self._unknown[redact(str(kind))[:60]] += 1

    def skip(self, reason: object, records: int = 1) -> None:
        """Count records that could not be read, and keep the reason."""
        self.cursor.skipped.records += records
        self.cursor.skipped.reason = redact(str(reason))[:200]

    @contextmanager
    def record(self) -> Iterator[None]:
        """Skip and count the record that is handled inside, if it turns out to be bad."""
        try:
            yield
        except BAD_RECORD as error:
            self.skip(error)

    def resume(self, state_type: type[T]) -> T:
        """The reader's own state (a Struct, changed in place) as the last pass left it, if the log only grew since."""
        previous = self._previous
        if previous.offset and not self.log.companions:
            has_more = _is_compressed(self.log.path) or os.path.getsize(self.log.path) > previous.offset
            self.continued = has_more and previous.seal == _seal(self.log.path, previous.offset)
        if self.continued:
            self.cursor = previous
        state = msgspec.msgpack.decode(previous.state, type=state_type) if self.continued else state_type()
        self._state = state
        return state

    def follow(
        self, record_type: type[T], handle: Callable[[T], object], identify: Callable[[T], str] | None = None
    ) -> None:
        """After `resume`, handle the lines that are new, and a record that the log repeats only once.

        A repeat has the same bytes or, if `identify` says something of it, the same identity.
        """
        path, cursor = self.log.path, self.cursor
        seen = _Seen(cursor.records, identify)
        if self.log.companions:
            with _open(path) as file:
                self._handle_lines(file, record_type, handle, 0, None, seen)
            return
        # Each pass over a compressed log unpacks it from the start, so those passes are longer.
        stop = cursor.offset + PASS_BYTES * (4 if _is_compressed(path) else 1)
        is_limited = self.continued or not self.in_one_pass
        with _open(path, cursor.offset) as file:
            end = self._handle_lines(file, record_type, handle, cursor.offset, stop if is_limited else None, seen)
            self.more = is_limited and end >= stop and bool(file.read(1))
        cursor.offset = 0 if _is_compressed(path) and not self.more else end  # it will not grow
        cursor.seal, cursor.state = _seal(path, cursor.offset), msgspec.msgpack.encode(self._state)
        cursor.records = seen.packed()

    def lines(self, path: str, record_type: type[T], handle: Callable[[T], object], *, once: bool = False) -> None:
        """Handle every line of a JSON Lines file; with `once`, as `follow` does."""
        with _open(path) as file:
            self._handle_lines(file, record_type, handle, 0, None, _Seen(b"", None) if once else None)

    def document(self, path: str, record_type: type[T]) -> T:
        """A whole JSON file. If it does not parse, as when caught mid-write, the earlier result stays."""
        found: T = decode(self.whole(path), _decoder(record_type))
        return found

    def whole(self, path: str) -> bytes:
        """A file's content, unless it is over the limit."""
        if (size := os.path.getsize(path)) > MAX_DOCUMENT_BYTES:
            raise ValueError(f"the file has {size >> 20} MiB; the limit is {MAX_DOCUMENT_BYTES >> 20}")
        with open(path, "rb") as file:
            return file.read()

    def sidecar(self, path: str | os.PathLike[str]) -> Json:
        """A JSON object that adds to a log. It is empty if absent or damaged, since the log stands without it."""
        with self.record(), suppress(FileNotFoundError, NotADirectoryError):
            return self.document(os.fspath(path), dict)
        return {}

    def each(self, records: Iterable[T], handle: Callable[[T], object]) -> None:
        """Handle records from anywhere but a file's lines."""
        for record in records:
            try:
                handle(record)
            except BAD_RECORD as error:
                self.skip(error)

    def changed(self, fingerprints: Callable[[], Mapping[str, str]]) -> Iterator[str]:
        """The ids of sessions to read again, whole. Give every session's fingerprint, the oldest session first."""
        cursor = self.cursor = self._previous
        if not cursor.waiting or cursor.stamp != self.log.stamp:
            now, cursor.stamp = fingerprints(), self.log.stamp
            cursor.waiting = {key: mark for key, mark in now.items() if cursor.fingerprints.get(key) != mark}
            cursor.fingerprints = {key: mark for key, mark in cursor.fingerprints.items() if now.get(key) == mark}
            if not cursor.fingerprints:
                cursor.skipped = Skipped()
        size = 0
        while cursor.waiting and size < PASS_BYTES:
            session_id, mark = cursor.waiting.popitem()
            yield session_id
            cursor.fingerprints[session_id] = mark
            entries = self.transcripts[session_id].entries if session_id in self.transcripts else []
            size += sum(200 + len(entry.text) + (len(entry.call.output) if entry.call else 0) for entry in entries)
        self.more = bool(cursor.waiting)

    def kept(self, state_type: type[T]) -> T:
        """With `changed`: the reader's own state (a Struct, changed in place), which lasts from pass to pass."""
        saved = self._previous.state
        state = self._kept = msgspec.msgpack.decode(saved, type=state_type) if saved else state_type()
        return state

    def added_since(self, table: str, newest: int) -> int:
        """While giving fingerprints: the highest row number that the table had the last time."""
        before, self.cursor.rows[table] = self.cursor.rows.get(table, newest), newest
        return before

    def outdate(self, session_ids: Iterable[str]) -> None:
        """While giving fingerprints: have these sessions read again, whatever theirs are."""
        for session_id in session_ids:
            self.cursor.fingerprints.pop(session_id, None)

    def finish(self) -> Cursor:
        """End the pass, and return where the next one starts."""
        if self._kept is not None:
            self.cursor.state = msgspec.msgpack.encode(self._kept)
        for kind in (kind for transcript in self.transcripts.values() for kind in transcript.unknown_blocks):
            self.unknown(f"block/{kind}")
        for head in (transcript.head for transcript in self.transcripts.values()):
            if str(head.title).endswith(TITLE_ENDING):  # it is the origin's, to be found and forgotten with that
                head.title = ""
        skipped = self.cursor.skipped
        skipped.unknown = dict((self._unknown + Counter(skipped.unknown)).most_common(_MOST_UNKNOWN_KINDS))
        return self.cursor

    def _handle_lines(
        self,
        file: IO[bytes],
        record_type: type[T],
        handle: Callable[[T], object],
        offset: int,
        stop: int | None,
        seen: _Seen[T] | None,
    ) -> int:
        decoder = _decoder(record_type)
        while (stop is None or offset < stop) and (line := file.readline(self.line_limit)):
            size = len(line)
            if line[-1] != _NEWLINE:
                if size == self.line_limit:
                    while line and line[-1] != _NEWLINE:
                        line = file.readline(PASS_BYTES)
                        size += len(line)
                    if not line:
                        break
                    self.skip(f"a line is longer than {self.line_limit >> 20} MiB")
                    offset += size
                    continue
                if not _is_whole(line):
                    break  # still being written
            offset += size
            try:
                record = decode(line, decoder)
                if not (seen and seen.is_repeat(line, record)):
                    handle(record)
            except BAD_RECORD as error:
                if line.decode("utf-8-sig", "replace").strip():
                    self.skip(error)
        return offset


def _decoder(record_type: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(record_type, strict=False)  # so that 12.0 is a count too


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(decode(line), dict | list)
    except BAD_RECORD:
        return False


def _is_compressed(path: str) -> bool:
    return path.endswith(".zst")


def _open(path: str, offset: int = 0) -> IO[bytes]:
    file: Any = open(path, "rb", buffering=0)  # noqa: SIM115
    if _is_compressed(path):
        file = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    file.seek(offset)
    return BufferedReader(file, 1 << 18)


def _seal(path: str, offset: int) -> tuple[int, int]:
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        end = status.st_size if _is_compressed(path) else offset
        start = file.read(min(end, _SEAL_BYTES))
        file.seek(end - len(start))
        return status.st_ino & (2**63 - 1), crc32(start + file.read(len(start)))
