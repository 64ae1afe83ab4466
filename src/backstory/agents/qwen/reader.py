"""Qwen Code's logs: an envelope like Claude Code's around Gemini's parts."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.formats.gemini import function_output, outcome, visible_text
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, dig, milliseconds, number, text_at, without_tags
from backstory.agents.gemini_cli import reader as gemini_reader

_TYPED = (None, "mid_turn_user_message")
_CONTEXT_TAGS = ("qwen:user-prompt-submit-context", "system-reminder")
_TELEMETRY_COUNTS = ("input", "output", "cached_content", "thoughts", "total")


class Tokens(Struct, gc=False, rename="camel"):
    prompt_token_count: int | None = 0
    candidates_token_count: int | None = 0
    cached_content_token_count: int | None = 0
    thoughts_token_count: int | None = 0
    total_token_count: int | None = 0


class Message(Struct, gc=False):
    parts: list[Json] | None = None


class CallResult(Struct, gc=False, rename="camel"):
    call_id: str | None = None
    status: str | None = None


class Payload(Struct, gc=False, rename="camel"):
    display_text: str | None = None
    custom_title: str | None = None
    raw_command: Any = None
    phase: Any = None
    ui_event: Any = None


class Record(Struct, gc=False, rename="camel"):
    type: str | None = None
    subtype: str | None = None
    uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    git_branch: str | None = None
    model: str | None = None
    message: Message | None = None
    usage_metadata: Tokens | None = None
    tool_call_result: CallResult | None = None
    system_payload: Payload | None = None
    forked_from: Any = None


class State(Struct):
    replied: bool = False
    prompt_id: str = ""  # of the latest
    has_usage: bool = False
    telemetry: list[tuple[str, int, str, Tokens]] = []  # it repeats the replies' usage, so it counts only without that


def read(reading: Reading) -> None:
    if reading.log.path.endswith(".json"):
        gemini_reader.read(reading)
        return
    reader = _Reader(reading)
    reading.follow(Record, reader.handle)
    if reader.state.replied:
        for response in reader.state.telemetry:
            _spend(reading.transcript(reader.id), *response)


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.state = reading, reading.resume(State)
        if self.state.replied:
            self.state.telemetry.clear()  # the last pass counted it
        path = Path(reading.log.path)
        self.id = path.stem
        self.parent = path.parent.name if path.parent.parent.name == "subagents" else ""
        self.meta = reading.sidecar(path.with_suffix(".meta.json")) if self.parent else {}

    def handle(self, record: Record) -> None:
        transcript, time = self.reading.transcript(self.id), milliseconds(record.timestamp)
        head = transcript.head
        parts = record.message.parts if record.message and record.message.parts else []
        head.cwd, head.branch = head.cwd or record.cwd or "", record.git_branch or head.branch
        if self.parent and not head.parent:
            head.parent, head.relation, head.title = self.parent, "child", text_at(self.meta, "description")
        if record.type == "assistant":
            self._assistant(transcript, record, parts, time)
        elif record.type == "tool_result":
            _results(transcript, record.tool_call_result or CallResult(), parts, time)
        elif record.type == "user":
            self._user(transcript, record, parts, time)
        elif record.type != "system":
            self.reading.unknown(record.type)
        elif record.system_payload:
            self._system(transcript, record, record.system_payload, time)
        if not record.forked_from:
            head.created = head.created or time
        elif not self.parent:
            head.parent, head.relation = text_at(record.forked_from, "sessionId"), "fork"
            head.inherited = transcript.length

    def _user(self, transcript: Transcript, record: Record, parts: list[Json], time: int) -> None:
        shown = record.system_payload.display_text if record.system_payload else None
        text, last = shown or without_tags(visible_text(parts), *_CONTEXT_TAGS), transcript.entries[-1:]
        if record.subtype not in _TYPED:
            transcript.note(text, time)
        elif record.uuid == self.state.prompt_id and last and last[0].role == "user":  # a further piece of it
            last[0].text = f"{last[0].text}\n{text}".strip()
        elif text:
            transcript.prompt(text, time)
            self.state.prompt_id = record.uuid or ""

    def _assistant(self, transcript: Transcript, record: Record, parts: list[Json], time: int) -> None:
        response = record.uuid or f"{self.id}:{transcript.length}:{time}"
        for part in parts:
            if call := part.get("functionCall"):
                name = text_at(call, "name")
                transcript.call(text_at(call, "id") or name, name, dig(call, "args"), time)
            elif part.get("thought"):
                transcript.think(text_at(part, "text"), time)
            else:
                transcript.reply(text_at(part, "text"), time, response)
        model = record.model or text_at(self.meta, "persistedCliFlags", "model")  # a child's records name none
        transcript.head.model = model or transcript.head.model
        self.state.replied = True
        if record.usage_metadata:
            self.state.has_usage, self.state.telemetry = True, []
            if not record.forked_from:
                _spend(transcript, response, time, model, record.usage_metadata)

    def _system(self, transcript: Transcript, record: Record, payload: Payload, time: int) -> None:
        if record.subtype == "custom_title":
            transcript.head.title = payload.custom_title or ""
        elif record.subtype == "slash_command" and payload.phase != "result":
            transcript.note(text_at(payload.raw_command), time)
        elif not (self.state.has_usage or record.forked_from):
            event = payload.ui_event
            if dig(event, "event.name") == "qwen-code.api_response" and not event.get("subagent_id"):
                tokens = Tokens(*(number(event.get(f"{name}_token_count")) for name in _TELEMETRY_COUNTS))
                self.state.telemetry.append((record.uuid or f"{self.id}:{time}", time, text_at(event, "model"), tokens))


def _results(transcript: Transcript, result: CallResult, parts: list[Json], time: int) -> None:
    for part in parts:
        if answer := part.get("functionResponse"):
            name, output = text_at(answer, "name"), function_output(part)
            status = result.status or ("error" if dig(answer, "response", "error") else "success")
            call_id = text_at(answer, "id") or result.call_id or name
            transcript.result(call_id, *outcome(name, status, output), time)


def _spend(transcript: Transcript, response: str, time: int, model: str, tokens: Tokens) -> None:
    prompt, cached = tokens.prompt_token_count or 0, tokens.cached_content_token_count or 0
    output, thoughts = tokens.candidates_token_count or 0, tokens.thoughts_token_count or 0
    if tokens.total_token_count == prompt + output + thoughts:  # only Gemini's API counts thoughts apart
        output += thoughts
    transcript.spend(response, time, model, input=prompt - cached, output=output, cache_read=cached)
