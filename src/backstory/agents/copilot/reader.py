"""Copilot CLI's events. Sub-agents write into their parent's file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from backstory.agents.base.formats.command_output import from_copilot
from backstory.agents.base.reading import Reading
from backstory.agents.base.records import Head
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import arguments, dig, milliseconds, names, readable, text_at, text_of
from backstory.agents.copilot.usage import Meter, Metrics, Tokens
from backstory.agents.copilot.workspace import scalar, values

# There are dozens of event types about the interface, so only a new family, or a new kind of turn, is reported.
_IGNORED_FAMILIES = names(
    """abort auto_mode_switch capabilities command commands elicitation exit_plan_mode external_tool hook mcp model
    pending_messages permission sampling session session_limits_exhausted skill subagent system user_input"""
)
_IGNORED_TYPES = names(
    """assistant.idle assistant.intent assistant.turn_end assistant.turn_start assistant.usage
    tool.execution_partial_result tool.execution_progress"""
)


class Request(Struct, gc=False, rename="camel"):
    tool_call_id: str | None = None
    name: str | None = None
    arguments: Any = None


class Result(Struct, gc=False):
    content: Any = None


class Data(Request, rename="camel"):
    context: Any = None
    content: Any = None
    source: Any = None
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None
    agent_display_name: str | None = None
    title: str | None = None
    message: Any = None
    model: str | None = None
    new_model: str | None = None
    selected_model: str | None = None
    api_call_id: str | None = None
    output_tokens: int | None = None
    reasoning_text: str | None = None
    tool_requests: list[Request] | None = None
    tool_name: str | None = None
    success: bool | None = None
    result: Result | str | None = None
    error: Any = None
    shell_execution: Any = None
    summary_content: str | None = None
    usage: Tokens | None = None
    compaction_tokens_used: Tokens | None = None
    model_metrics: dict[str, Metrics] | None = None


class Event(Struct, gc=False, rename="camel"):
    type: str | None = None
    id: str | None = None
    timestamp: Any = None
    agent_id: str | None = None
    data: Data | None = None


class State(Struct):
    model: str = ""
    meter: Meter = field(default_factory=Meter)


def read(reading: Reading) -> None:
    reader = _Reader(reading)
    reading.follow(Event, reader.handle)
    if reading.transcripts:
        _describe(reading.transcript(reader.id).head, Path(reading.log.path).with_name("workspace.yaml"))


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.state = reading, reading.resume(State)
        path = Path(reading.log.path)
        self.id = path.parent.name if path.stem == "events" else path.stem

    def handle(self, event: Event) -> None:
        kind, data, time = event.type or "", event.data or Data(), milliseconds(event.timestamp)
        main = transcript = self.reading.transcript(self.id)
        if child_id := event.agent_id or data.parent_tool_call_id:
            transcript = self.reading.transcript(child_id)
            head = transcript.head
            head.parent, head.relation, head.cwd = self.id, "child", main.head.cwd
            head.title = data.agent_display_name or head.title
        key = event.id or f"{self.id}:{time}"
        if kind == "assistant.message":
            self._assistant(transcript, data, data.api_call_id or key, time)
        elif kind == "tool.execution_start":
            if not transcript.awaiting(data.tool_call_id or ""):
                transcript.call(data.tool_call_id or "", data.tool_name or "", arguments(data.arguments), time)
        elif kind == "tool.execution_complete":
            _result(transcript, data, time)
        elif kind == "user.message":
            source = text_of(data.source)
            injected = source.startswith(("skill-", "agent-")) and not (child_id and source.startswith("agent-"))
            if not (injected or data.is_autopilot_continuation):
                transcript.prompt(text_of(data.content), time)
        elif kind == "tool.user_requested":
            transcript.note(f"!{text_at(data.arguments, 'command') or readable(data.arguments)}", time)
        elif kind == "assistant.reasoning":
            transcript.think(text_of(data.content), time)
        elif kind.startswith("session."):
            self._session(transcript, kind.removeprefix("session."), data, key, time)
        elif kind not in _IGNORED_TYPES and kind.partition(".")[0] not in _IGNORED_FAMILIES:
            self.reading.unknown(kind)

    def _assistant(self, transcript: Transcript, data: Data, response: str, time: int) -> None:
        transcript.think(data.reasoning_text or "", time)
        transcript.reply(text_of(data.content), time, response)
        for request in data.tool_requests or ():
            if not transcript.awaiting(request.tool_call_id or ""):
                transcript.call(request.tool_call_id or "", request.name or "", arguments(request.arguments), time)
        model = transcript.head.model = data.model or self.state.model
        # The totals at shutdown do not tell sub-agents apart, so their output goes to the parent as well.
        self.state.meter.reply(self.reading.transcript(self.id), response, time, model, data.output_tokens or 0)

    def _session(self, transcript: Transcript, kind: str, data: Data, key: str, time: int) -> None:
        head, meter = transcript.head, self.state.meter
        if not head.parent:
            self.state.model = data.new_model or data.selected_model or self.state.model
        if kind in ("start", "resume"):
            head.created = head.created or time
            head.cwd = head.cwd or text_at(data.context, "cwd")
            head.branch = text_at(data.context, "branch") or head.branch
        elif kind == "usage_record" and data.usage:
            meter.response(transcript, key, time, data.usage, compaction=False)
        elif kind == "compaction_complete":
            transcript.note(data.summary_content or "", time)
            if data.compaction_tokens_used:
                meter.response(transcript, key, time, data.compaction_tokens_used, compaction=True)
        elif kind == "shutdown":
            meter.shutdown(transcript, key, time, data.model_metrics or {})
        elif kind == "error":
            transcript.note(text_of(data.message), time)
        elif kind == "title_changed":
            head.title = data.title or ""


def _result(transcript: Transcript, data: Data, time: int) -> None:
    output = readable(data.result.content if isinstance(data.result, Result) else data.result)
    output = output or text_at(data.error, "message") or text_of(data.error)
    status = dig(data.shell_execution, "exitCode")
    if (call := transcript.awaiting(data.tool_call_id or "")) and call.command:
        output, stated = from_copilot(output)
        status = stated if status is None else status
    transcript.result(data.tool_call_id or "", output, data.success and not status, time)


def _describe(head: Head, path: Path) -> None:
    with suppress(OSError):
        keys = {found[1]: scalar(found[2]).strip() for found in values(path.read_bytes(), b"cwd|name|summary")}
        head.cwd = head.cwd or keys.get(b"cwd", "")
        head.title = keys.get(b"name") or keys.get(b"summary") or head.title
