"""One pass over one log, as rows that are ready to write. No database here: it may run in a worker process."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import blake2b

import apsw
import msgspec
import zstandard
from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.abilities import reader_of
from backstory.agents.base.agent import Log, Machine
from backstory.agents.base.prose import prose_in
from backstory.agents.base.reading import BAD_RECORD, Cursor, Reading
from backstory.agents.base.records import Call, Entry, Head, Usage
from backstory.agents.base.tool_names import COMMON_TOOLS
from backstory.agents.base.tools import edits_made
from backstory.agents.base.transcript import Transcript
from backstory.agents.registry import agent_for, tools_of
from backstory.core.redaction import redact
from backstory.core.terms import searchable
from backstory.core.text import END_OF_NOTE, QUOTED_HISTORY, one_line, without_colours
from backstory.history.chunks import TALK_ROLES, Blobs, chunk_digest, full_text, unpack
from backstory.history.ingest.authors import mark_authors
from backstory.history.ingest.encoded import without_encoded

# Raise it when the readers come to tell the same records differently, so that their new telling replaces the old.
EDITION = 2
CHUNK_CHARS = 128_000
MAX_LISTED_COMMAND = 300
MAX_FIRST_PROMPT = 1000
_ZSTD_LEVEL = 1  # a third less time than the default, for 6% more bytes

# The log may be readable next time without having changed.
_PASSING_FAILURES = (OSError, apsw.BusyError, apsw.LockedError, apsw.CantOpenError, apsw.ReadOnlyError)

_LINE_NUMBER = re.compile(r"\n *+\d++[\t→]")

ListedCall = tuple[int, int, str, bool | None, str]  # entry, time, tool, ok and command
Touch = tuple[int, str, bool]  # entry, path, and whether it was edited
Terms = tuple[bytes, bytes]  # what a chunk's two parts are found by


class Response(Struct, array_like=True, gc=False):
    """What one API response used. It is synced by position, with just these fields: see `portable.py`."""

    key: int  # a hash of the agent's name and the response's id
    time: int
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    reported_cost: float | None
    entry: int


class Surcharge(Struct, array_like=True, gc=False):
    """What else decides the price of a response. Few responses have one."""

    response: int  # its key
    tier: str
    web_searches: int


class Tail(Struct):
    """The end of a stored session, which a pass over new lines may still change."""

    head: bytes
    position: int
    blobs: list[bytes]
    has_prompt: bool


class Job(Struct):
    """One pass to make over a log."""

    agent: str
    log: Log
    project_folders: Sequence[str]
    cursor: Cursor
    tails: dict[str, Tail]
    in_one_pass: bool = False  # its sessions are to be merged with stored ones, which takes the whole of them


class Chunk(Struct):
    position: int
    first: int
    last: int
    started: int | None
    ended: int | None
    prompts: int
    replies: int
    talk_size: int
    awaiting: bool  # it holds a call whose result may still come
    digest: int
    blobs: Blobs
    terms: Terms
    calls: list[ListedCall]
    touches: list[Touch]


class Prepared(Struct):
    """A session, or its new end, ready to write."""

    head: Head
    continues: bool  # the stored session, from the first of `chunks`; else it replaces it
    position: int
    chunks: list[Chunk]
    usage: list[Response]
    first_prompt: str
    ended: int
    surcharges: list[Surcharge] = []


class Outcome(Struct):
    """What a job found."""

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
        reading = _read(job, job.log, job.cursor, reopened)
        cursor = reading.finish()
        if agent_for(job.agent).logs_in_projects:
            heads = [transcript.head for transcript in reading.transcripts.values()]
            mark_authors(job.log.path, heads, partial(_sessions_in, job))
        sessions = [
            _prepare(job, transcript, job.tails[session_id] if transcript is reopened.get(session_id) else None)
            for session_id, transcript in reading.transcripts.items()
        ]
    except Exception as error:  # whatever a reader meets, it costs only that log
        reason = one_line(f"{type(error).__name__}: {error}", 300)
        return Outcome(job.agent, job.log, error=reason, try_again=isinstance(error, _PASSING_FAILURES))
    present = None if reading.continued else [*reading.transcripts, *cursor.fingerprints, *cursor.waiting]
    return Outcome(job.agent, job.log, cursor, sessions, present, reading.continued, reading.more)


def _read(job: Job, log: Log, cursor: Cursor, reopened: dict[str, Transcript]) -> Reading:
    reading = Reading(log, job.agent, Machine.here(job.project_folders), cursor, reopened, tools_of(job.agent))
    reading.in_one_pass = job.in_one_pass
    reader_of(agent_for(job.agent)).read(reading)
    return reading


def _sessions_in(job: Job, path: str) -> set[str]:
    """The ids of the sessions in another version of the job's log. One that cannot be read has none."""
    try:
        reading = _read(job, replace(job.log, path=path, companions=()), Cursor(), {})
    except (apsw.Error, *BAD_RECORD):
        return set()
    return {*reading.transcripts, *reading.cursor.waiting}


def _prepare(job: Job, transcript: Transcript, tail: Tail | None) -> Prepared:
    head, entries, position = transcript.head, transcript.entries, tail.position if tail else 0
    ended = finish_transcript(transcript) or job.log.modified // 1_000_000
    usage, surcharges = usage_of(job.agent, transcript, ended)
    prompt = "" if tail and tail.has_prompt else first_prompt(entries)
    return Prepared(
        head, tail is not None, position, prepare_chunks(entries, position), usage, prompt, ended, surcharges
    )


def finish_transcript(transcript: Transcript) -> int:
    """Make what a reader has built fit to store. Returns the time of its last activity, or 0 if it does not tell."""
    head, entries = transcript.head, transcript.entries
    for name in ("cwd", "title", "branch", "model", "parent", "originator"):
        if not isinstance(getattr(head, name), str):
            setattr(head, name, "")
    head.edition = EDITION
    head.title = one_line(redact(head.title), 200)
    for entry in entries:
        if entry.call and END_OF_NOTE in entry.call.output[-400:]:  # our hook added a known fix to a command's output
            entry.call.output = entry.call.output.rsplit(QUOTED_HISTORY, 1)[0]
    latest = max([head.updated, *(entry.time for entry in entries)])
    return latest if latest or entries else head.created


def usage_of(agent: str, transcript: Transcript, ended: int) -> tuple[list[Response], list[Surcharge]]:
    usage = [_response(agent, name, used, ended) for name, used in transcript.usage.items()]
    surcharges = [
        Surcharge(response.key, used.tier, used.web_searches)
        for response, used in zip(usage, transcript.usage.values(), strict=True)
        if used.tier or used.web_searches
    ]
    return usage, surcharges


def first_prompt(entries: list[Entry]) -> str:
    prompt = next((entry.text for entry in entries if entry.role == "user"), "")
    return redact(prompt[: 20 * MAX_FIRST_PROMPT])[:MAX_FIRST_PROMPT]


def _response(agent: str, name: str, used: Usage, ended: int) -> Response:
    return Response(
        key=int.from_bytes(blake2b(f"{agent} {name}".encode(), digest_size=8).digest(), signed=True),
        time=used.time or ended,
        model=used.model,
        input=used.input,
        output=used.output,
        cache_read=used.cache_read,
        cache_write=used.cache_write,
        cache_write_1h=used.cache_write_1h,
        reported_cost=used.reported_cost,
        entry=used.entry,
    )


def prepare_chunks(entries: list[Entry], position: int) -> list[Chunk]:
    return [prepare_chunk(number, part) for number, part in enumerate(_split(entries), position)]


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
    encoded = msgspec.msgpack.encode(talk), msgspec.msgpack.encode(work)
    blobs = zstandard.compress(encoded[0], _ZSTD_LEVEL), zstandard.compress(encoded[1], _ZSTD_LEVEL)
    return _chunk(position, talk, work, blobs, chunk_digest(*encoded))


def chunk_from_blobs(position: int, blobs: Blobs) -> Chunk:
    """The chunk that was stored as these bytes, with the digest that it had then."""
    talk, work = blobs
    digest = chunk_digest(zstandard.decompress(talk), zstandard.decompress(work))
    return _chunk(position, unpack(talk), unpack(work), blobs, digest)


def _chunk(position: int, talk: list[Entry], work: list[Entry], blobs: Blobs, digest: int) -> Chunk:
    entries = talk + work
    numbers = [entry.number for entry in entries]
    times = [entry.time for entry in entries if entry.time]
    calls = [(entry, entry.call) for entry in work if entry.call and entry.call.name]
    prompts = sum(entry.role == "user" for entry in talk)
    return Chunk(
        position=position,
        first=min(numbers),
        last=max(numbers),
        started=min(times, default=None),
        ended=max(times, default=None),
        prompts=prompts,
        replies=len(talk) - prompts,
        talk_size=sum(len(entry.text) for entry in talk),
        awaiting=any(call.awaiting for _, call in calls),
        digest=digest,
        blobs=blobs,
        terms=index_terms([entry.text for entry in talk], work),
        calls=[(entry.number, entry.time, call.name, call.ok, _listed_command(call)) for entry, call in calls],
        touches=[(entry.number, *touched) for entry in work if entry.call for touched in _touched(entry.call)],
    )


def _listed_command(call: Call) -> str:
    return call.command if len(call.command) <= MAX_LISTED_COMMAND else ""


def _touched(call: Call) -> Iterable[tuple[str, bool]]:
    """The paths that a call read or edited, each with whether it was edited."""
    if not (call.edits or call.reads):
        return ()
    read = () if call.ok is False else call.reads
    edited = [path for edit in edits_made(call) for path in (edit.path, edit.moved_to) if path]
    return (dict.fromkeys(read, False) | dict.fromkeys(edited, True)).items()


def index_terms(said: list[str], work: list[Entry]) -> Terms:
    """What to put in the two full-text indexes for a chunk. Prose within calls, such as a plan, counts as said."""
    said = said + [prose.in_full for prose in prose_in(work, COMMON_TOOLS)]
    texts = dict.fromkeys(without_colours(_without_line_numbers(entry)) for entry in work if not is_echo(entry))
    return searchable(*map(without_encoded, said)), searchable(*map(without_encoded, texts))


def _without_line_numbers(entry: Entry) -> str:
    """An entry's text. A listing's line numbers would be a seventh of the index, and break phrases that span lines."""
    return _LINE_NUMBER.sub("\n", full_text(entry)) if entry.call and entry.call.reads else full_text(entry)


def is_echo(entry: Entry) -> bool:
    """Whether it holds our own answer. Indexed, that would make a session a hit for whatever it searched for."""
    call = entry.call
    return call is not None and ("backstory" in call.name.lower() or QUOTED_HISTORY in call.output[:400])
