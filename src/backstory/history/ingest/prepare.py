"""One pass over one log, as rows that are ready to write. No database here: it may run in a worker process."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from zlib import crc32

import apsw
import msgspec
import zstandard
from msgspec import Struct

from backstory.agents.base.abilities import reader_of
from backstory.agents.base.agent import Log, Machine
from backstory.agents.base.reading import Cursor, Reading
from backstory.agents.base.records import Call, Entry, Head
from backstory.agents.base.tools import edits_made
from backstory.agents.base.transcript import Transcript
from backstory.agents.registry import agent_for, tools_of
from backstory.core.redaction import redact
from backstory.core.terms import searchable
from backstory.core.text import END_OF_NOTE, QUOTED_HISTORY, one_line
from backstory.history.chunks import TALK_ROLES, full_text, unpack

CHUNK_CHARS = 128_000
MAX_LISTED_COMMAND = 300
MAX_FIRST_PROMPT = 1000
_ZSTD_LEVEL = 1  # a third less time than the default, for 6% more bytes

# The log may be readable next time without having changed.
_PASSING_FAILURES = (OSError, apsw.BusyError, apsw.LockedError, apsw.CantOpenError, apsw.ReadOnlyError)

_LINE_NUMBER = re.compile(r"\n *+\d++[\t→]")

Row = tuple[int | float | str | None, ...]


class Tail(Struct):
    """The end of a stored session, which a pass over new lines may still change."""

    head: bytes
    position: int
    blobs: list[bytes]
    has_prompt: bool


class Job(Struct):
    agent: str
    log: Log
    project_folders: Sequence[str]
    cursor: Cursor
    tails: dict[str, Tail]


class Chunk(Struct):
    position: int
    first: int
    last: int
    summary: Row  # the other columns of `chunk`, up to the digest
    digest: int
    blobs: tuple[bytes, bytes]
    terms: tuple[bytes, bytes]
    calls: list[Row]
    touches: list[tuple[int, str, bool]]


class Prepared(Struct):
    head: Head
    continues: bool  # the stored session, from the first of `chunks`; else it replaces it
    position: int
    chunks: list[Chunk]
    usage: list[Row]
    first_prompt: str
    ended: int


class Outcome(Struct):
    agent: str
    log: Log
    cursor: Cursor | None = None
    sessions: list[Prepared] = []
    present: list[str] | None = None  # every session that the log holds, if this pass can tell
    continued: bool = False
    more: bool = False
    error: str = ""
    try_again: bool = False


def read_log(job: Job) -> Outcome:
    try:
        reopened = {
            session_id: Transcript(msgspec.msgpack.decode(tail.head, type=Head), unpack(*tail.blobs))
            for session_id, tail in job.tails.items()
        }
        reading = Reading(
            job.log, job.agent, Machine.here(job.project_folders), job.cursor, reopened, tools_of(job.agent)
        )
        reader_of(agent_for(job.agent)).read(reading)
        cursor = reading.finish()
        sessions = [
            _prepare(job, transcript, job.tails[session_id] if transcript is reopened.get(session_id) else None)
            for session_id, transcript in reading.transcripts.items()
        ]
    except Exception as error:  # whatever a reader meets, it costs only that log
        reason = one_line(f"{type(error).__name__}: {error}", 300)
        return Outcome(job.agent, job.log, error=reason, try_again=isinstance(error, _PASSING_FAILURES))
    present = None if reading.continued else [*reading.transcripts, *cursor.fingerprints, *cursor.waiting]
    return Outcome(job.agent, job.log, cursor, sessions, present, reading.continued, reading.more)


def _prepare(job: Job, transcript: Transcript, tail: Tail | None) -> Prepared:
    head, entries, position = transcript.head, transcript.entries, tail.position if tail else 0
    for name in ("cwd", "title", "branch", "model", "parent", "originator"):
        if not isinstance(getattr(head, name), str):
            setattr(head, name, "")
    head.title = one_line(redact(head.title), 200)
    for entry in entries:
        if entry.call and END_OF_NOTE in entry.call.output[-400:]:  # our hook added a known fix to a command's output
            entry.call.output = entry.call.output.rsplit(QUOTED_HISTORY, 1)[0]
    prompt = "" if tail and tail.has_prompt else next((entry.text for entry in entries if entry.role == "user"), "")
    latest = max((entry.time for entry in entries), default=0)
    ended = max(latest, head.updated) or (head.created if not entries else 0) or job.log.modified // 1_000_000
    usage: list[Row] = [
        (_response_key(job.agent, response), used.time or ended, *msgspec.structs.astuple(used)[1:])
        for response, used in transcript.usage.items()
    ]
    chunks = [prepare_chunk(number, part) for number, part in enumerate(_split(entries), position)]
    first_prompt = redact(prompt[: 20 * MAX_FIRST_PROMPT])[:MAX_FIRST_PROMPT]
    return Prepared(head, tail is not None, position, chunks, usage, first_prompt, ended)


def _response_key(agent: str, response: str) -> int:
    return int.from_bytes(blake2b(f"{agent} {response}".encode(), digest_size=8).digest(), signed=True)


def _split(entries: list[Entry]) -> Iterator[list[Entry]]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += 100 + len(entry.text) + (len(entry.call.output) if entry.call else 0)
        if size >= CHUNK_CHARS or end == len(entries):
            yield entries[start:end]
            start, size = end, 0


def prepare_chunk(position: int, entries: list[Entry]) -> Chunk:
    talk = [entry for entry in entries if entry.role in TALK_ROLES]
    work = [entry for entry in entries if entry.role not in TALK_ROLES]
    calls = [(entry, entry.call) for entry in work if entry.call and entry.call.name]
    packed = msgspec.msgpack.encode(talk), msgspec.msgpack.encode(work)
    times = [entry.time for entry in entries if entry.time]
    prompts = sum(entry.role == "user" for entry in talk)
    counts = (prompts, len(talk) - prompts, len(calls), sum(len(entry.text) for entry in talk))
    return Chunk(
        position,
        entries[0].number,
        entries[-1].number,
        (min(times, default=None), max(times, default=None), *counts, any(call.awaiting for _, call in calls)),
        crc32(packed[0]) << 31 ^ crc32(packed[1]),
        (zstandard.compress(packed[0], _ZSTD_LEVEL), zstandard.compress(packed[1], _ZSTD_LEVEL)),
        index_terms(talk, work),
        [
            (entry.number, entry.time, call.name, call.ok, call.command * (len(call.command) <= MAX_LISTED_COMMAND))
            for entry, call in calls
        ],
        [(entry.number, *touched) for entry in work if entry.call for touched in _touched(entry.call)],
    )


def _touched(call: Call) -> Iterable[tuple[str, bool]]:
    if not (call.edits or call.reads):
        return ()
    edited = {path: True for edit in edits_made(call) for path in (edit.path, edit.moved_to) if path}
    return (dict.fromkeys(() if call.ok is False else call.reads, False) | edited).items()


def index_terms(talk: list[Entry], work: list[Entry]) -> tuple[bytes, bytes]:
    texts = dict.fromkeys(_without_line_numbers(entry) for entry in work if not is_echo(entry))
    return searchable(*(entry.text for entry in talk)), searchable(*texts)


def _without_line_numbers(entry: Entry) -> str:
    """Those of a file's listing would be a seventh of the index, and would break phrases that span lines."""
    return _LINE_NUMBER.sub("\n", full_text(entry)) if entry.call and entry.call.reads else full_text(entry)


def is_echo(entry: Entry) -> bool:
    """Our own answers: indexed, they would make every session that searched for a thing a hit for it."""
    call = entry.call
    return call is not None and ("backstory" in call.name.lower() or QUOTED_HISTORY in call.output[:400])
