"""Claude Code's logs: a JSON record a line, and a record for each block of a response."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from backstory.agents.base.formats.anthropic import (
    Content,
    add_response,
    add_results,
    add_typed,
    blocks_of,
    without_context,
)
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import milliseconds, names, text_at, text_of
from backstory.agents.claude_code.queue import Queue

_IGNORED_TYPES = names(
    """agent-color agent-name agent-setting api-request api-request-blob api-request-route api-request-shape atis-latch
    bridge-session call-started cost-state file-history-delta file-history-snapshot last-prompt mode permission-mode
    pr-link progress system tag token-stats tools-used worktree-state"""
)
_CLIENT_MODEL = "<synthetic>"
_TOOL_LOADED = "Tool loaded."  # sent with the result of a search for tools
_MACHINE_ORIGINS = names("auto-continuation coordinator peer task-notification teammate")
_TITLE_ORDER = ("summary", "ai-title", "custom-title")


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = 0


class ServerToolUse(Struct, gc=False):
    web_search_requests: int | None = 0


class Tokens(Struct, gc=False):
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    cache_creation_input_tokens: int | None = 0
    cache_creation: CacheWrites | None = None
    server_tool_use: ServerToolUse | None = None
    speed: str | None = None
    service_tier: str | None = None
    iterations: "list[Tokens] | None" = None
    # Of an iteration.
    type: str | None = None
    model: str | None = None

    def tier(self) -> str | None:
        """Anthropic's priority tier is capacity bought in advance, and has no rates of its own."""
        return "batch" if self.service_tier == "batch" else self.speed


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: Content = None
    usage: Tokens | None = None


class Attachment(Struct, gc=False, rename="camel"):
    type: str | None = None
    prompt: Any = None
    origin: Any = None
    command_mode: str | None = None
    is_meta: bool | None = None


class Record(Struct, gc=False, rename="camel"):
    type: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    origin: Any = None
    prompt_source: Any = None
    forked_from: Any = None
    message: Message | str | None = None
    attachment: Attachment | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    summary: Any = None
    leaf_uuid: str | None = None
    operation: str | None = None
    content: Any = None


class State(Struct):
    title_rank: int = 0
    model_seen: bool = False
    last_uuid: str = ""
    summaries: dict[str, str] = {}  # by the record they end at, which may be in another file
    sidechains: dict[str, str] = {}  # 1.0 wrote children into the parent's file: record uuid -> child id
    queue: Queue = field(default_factory=Queue)


def read(reading: Reading) -> None:
    reading.follow(Record, _Reader(reading).handle, _identify)


def _identify(record: Record) -> str:
    """A record that is written again keeps its id and time, but may get another parent. One that grew is no repeat."""
    tokens = record.message.usage if isinstance(record.message, Message) else None
    return f"{record.uuid} {record.timestamp} {tokens.output_tokens if tokens else 0}" if record.uuid else ""


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.state = reading, reading.resume(State)
        self.id = Path(reading.log.path).stem
        self.is_child = self.id.startswith("agent-")

    def handle(self, record: Record) -> None:
        kind = record.type
        transcript = self._transcript(record)
        time = milliseconds(record.timestamp)
        self._note_session(transcript, record, time)
        if kind == "assistant" and isinstance(record.message, Message):
            self._assistant(transcript, record, record.message, time)
        elif kind == "user" and isinstance(record.message, Message):
            self._user(transcript, record, record.message, time)
        elif kind == "attachment":
            if record.attachment and record.attachment.type == "queued_command":
                self._queued(transcript, record.attachment, time)
        elif kind == "queue-operation":
            text = without_context(text_of(record.content))
            transcript.prompt(self.state.queue.apply(record.operation or "", text), time)
        elif kind in ("custom-title", "ai-title"):
            self._title(transcript, kind, record.custom_title or record.ai_title)
        elif kind == "summary":
            self.state.summaries[record.leaf_uuid or ""] = text_of(record.summary)
        elif kind in ("user", "assistant"):
            raise ValueError(f"a record of type {kind} has no message")
        elif kind not in _IGNORED_TYPES:
            self.reading.unknown(kind)
        self.state.last_uuid = record.uuid or self.state.last_uuid
        if self.state.summaries and self.state.last_uuid in self.state.summaries:
            self._title(transcript, "summary", self.state.summaries.pop(self.state.last_uuid))

    def _transcript(self, record: Record) -> Transcript:
        if self.is_child or not record.is_sidechain:
            return self.reading.transcript(self.id)
        chains = self.state.sidechains
        child_id = chains[record.uuid or ""] = chains.get(record.parent_uuid or "?") or f"agent-{record.uuid}"
        child = self.reading.transcript(child_id)
        child.head.parent, child.head.relation = self.id, "child"
        return child

    def _note_session(self, transcript: Transcript, record: Record, time: int) -> None:
        head = transcript.head
        head.created = head.created or time
        head.branch = record.git_branch or head.branch
        if record.cwd and not head.cwd:  # later ones follow the shell's `cd`
            head.cwd = record.cwd
            if re.search(r"(?i)(^|[\\/])\.?lobsterai([\\/]|$)", head.cwd):
                head.source = "lobsterai"
        if head.parent:
            return
        if self.is_child and record.session_id:
            head.parent, head.relation = record.session_id, "child"
        elif isinstance(record.forked_from, dict) and (origin := text_of(record.forked_from.get("sessionId"))):
            head.parent, head.relation = origin, "fork"

    def _title(self, transcript: Transcript, kind: str, title: str | None) -> None:
        if title and _TITLE_ORDER.index(kind) >= self.state.title_rank:
            transcript.head.title, self.state.title_rank = title, _TITLE_ORDER.index(kind)

    def _assistant(self, transcript: Transcript, record: Record, message: Message, time: int) -> None:
        model, response = message.model or "", message.id or record.uuid or f"{self.id}:{transcript.length}"
        self.state.queue.dequeued = False
        if model and model != _CLIENT_MODEL and not self.state.model_seen:
            self.state.model_seen = True
            if "minimax" in model.lower() and transcript.head.source == self.reading.source:
                transcript.head.source = "minimax"
        if model == _CLIENT_MODEL:
            transcript.note("\n".join([block.text or "" for block in blocks_of(message.content)]), time)
        else:
            add_response(transcript, message.content, time, response)
        if tokens := message.usage:
            # An advisor's tokens are beside the response's own; other iterations only restate those.
            advice = [step for step in tokens.iterations or () if step.type == "advisor_message"]
            for number, step in enumerate(advice):
                _spend(transcript, f"{response}:advisor:{number}", time, step.model or "", step)
            _spend(transcript, response, time, model, tokens)  # last, so that its model is the session's

    def _user(self, transcript: Transcript, record: Record, message: Message, time: int) -> None:
        texts = add_results(transcript, message.content, time)
        if not texts or record.is_meta or texts == [_TOOL_LOADED]:
            return
        text, queue = "\n".join(texts), self.state.queue
        if _is_from_a_program(record.origin) or record.is_compact_summary or record.prompt_source == "system":
            transcript.note(text, time)
        elif not (queue.dequeued and queue.is_repeat(without_context(text))):
            add_typed(transcript, texts, time)

    def _queued(self, transcript: Transcript, attachment: Attachment, time: int) -> None:
        text = text_of(attachment.prompt)
        if self.state.queue.is_repeat(without_context(text)):
            return
        is_notification = attachment.command_mode == "task-notification"
        if is_notification or attachment.is_meta or _is_from_a_program(attachment.origin):
            transcript.note(text, time)
        else:
            add_typed(transcript, [text], time)


def _spend(transcript: Transcript, response: str, time: int, model: str, tokens: Tokens) -> None:
    transcript.spend(
        response,
        time,
        model,
        input=tokens.input_tokens,
        output=tokens.output_tokens,
        cache_read=tokens.cache_read_input_tokens,
        cache_write=tokens.cache_creation_input_tokens,
        cache_write_1h=tokens.cache_creation.ephemeral_1h_input_tokens if tokens.cache_creation else 0,
        tier=tokens.tier(),
        web_searches=tokens.server_tool_use.web_search_requests if tokens.server_tool_use else 0,
    )


def _is_from_a_program(origin: Any) -> bool:
    return text_at(origin, "kind") in _MACHINE_ORIGINS
