"""Command Code's logs: a header and typed entries (version 3), or just messages (versions 1 and 2)."""

import re
import unicodedata
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec import Struct

from backstory.agents.base.folders import folder_named, folder_of_files
from backstory.agents.base.formats.anthropic import Block, Content, add_response, add_results, add_typed
from backstory.agents.base.reading import Reading
from backstory.agents.base.tools import exit_status
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import dig, milliseconds, names, readable, text_at, text_of

_IGNORED_TYPES = names("custom custom_message effort_change label model_change")
_TYPED_SOURCES = (None, "user", "steering")


class Tokens(Struct, gc=False, rename="camel"):
    input_tokens: int | None = 0  # with both kinds of cached ones
    output_tokens: int | None = 0
    cache_read_tokens: int | None = 0
    cache_write_tokens: int | None = 0
    cache_write_tokens1h: int | None = 0
    cost_usd: float | None = None


class Message(Struct, gc=False):
    role: str | None = None
    content: Content = None
    meta: Any = None


class Record(Message, rename="camel"):
    type: str | None = None
    id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    git_branch: str | None = None
    parent_session: str | None = None
    message: Message | None = None
    model: str | None = None
    usage: Tokens | None = None
    name: str | None = None
    summary: str | None = None


class State(Struct):
    named: bool = False


def read(reading: Reading) -> None:
    state, path = reading.resume(State), Path(reading.log.path)
    reading.follow(Record, lambda record: _record(reading, reading.transcript(path.stem), state, record))
    for transcript in reading.transcripts.values():
        head, about, project = transcript.head, reading.sidecar(path.with_suffix(".meta.json")), path.parent.name
        head.title = head.title if state.named else text_at(about, "title")
        head.model = head.model or text_at(about, "model")
        head.cwd = (
            head.cwd
            or folder_named(project, folder_slug, reading.machine.project_folders)
            or folder_of_files(project, folder_slug, transcript)
        )
        if origin := text_at(about, "parentSessionId"):
            head.parent, head.relation = origin, "fork"


def _record(reading: Reading, transcript: Transcript, state: State, record: Record) -> None:
    head, time = transcript.head, milliseconds(record.timestamp)
    head.cwd, head.branch = head.cwd or record.cwd or "", record.git_branch or head.branch
    message = record.message or record
    if message.role == "assistant":
        add_response(transcript, message.content, time)
        head.model = record.model or head.model
        if record.usage:
            _spend(transcript, record.usage, time)
    elif message.role in ("user", "tool"):
        texts, meta = add_results(transcript, message.content, time, _outcome), message.meta
        if dig(meta, "isSummary"):
            transcript.note("\n".join(texts), time)
        elif message.role == "user" and not (dig(meta, "isMeta") or dig(meta, "isAutomated")):
            add_typed(transcript, texts if dig(meta, "source") in _TYPED_SOURCES else [], time)
    elif record.type == "session":
        head.created = time
        if record.parent_session:
            head.parent, head.relation = PureWindowsPath(record.parent_session).stem, "fork"
    elif record.type == "session_info":
        head.title, state.named = record.name or "", True
    elif record.type in ("compaction", "branch_summary"):
        transcript.note(record.summary or "", time)
    elif record.type not in _IGNORED_TYPES:
        reading.unknown(message.role or record.type)


def _outcome(block: Block) -> tuple[str, bool]:
    """A call's output and success. A failed command sets no flag."""
    output = text_of(block.content) or readable(dig(block.output, "value") or block.output)
    failed = block.is_error or text_at(block.output, "type").startswith("error")
    return output, not (failed or (output.startswith("Exit code") and exit_status(output[:40])))


def _spend(transcript: Transcript, tokens: Tokens, time: int) -> None:
    read, written = tokens.cache_read_tokens or 0, tokens.cache_write_tokens or 0
    moment = time or f"{transcript.head.id}:{transcript.length}"  # a fork keeps times and counts, but maybe not ids
    transcript.spend(
        f"{moment}:{tokens.input_tokens}:{tokens.output_tokens}",
        time,
        transcript.head.model,
        input=(tokens.input_tokens or 0) - read - written,
        output=tokens.output_tokens,
        cache_read=read,
        cache_write=written,
        cache_write_1h=tokens.cache_write_tokens1h,
        reported_cost=tokens.cost_usd or None,
    )


def folder_slug(folder: str) -> str:
    """A folder's name under `projects`, as `@sindresorhus/slugify` has it for simple paths."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", folder) if not unicodedata.combining(letter))
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", plain)
    return re.sub(r"[^a-z\d]+", "-", words.lower()).strip("-") or "root"
