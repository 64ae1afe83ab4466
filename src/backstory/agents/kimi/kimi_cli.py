"""Kimi CLI's sessions: `wire.jsonl`, else `context.jsonl`, which has no times and loses turns to compaction."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.folders import folder_named, md5_name
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, milliseconds, names, objects, text_at, text_of
from backstory.agents.kimi.messages import add_model_message

_IGNORED_TYPES = names(
    """ApprovalRequest ApprovalRequestResolved ApprovalResponse BtwBegin BtwEnd CompactionBegin CompactionEnd
    HookRequest HookResolved HookTriggered MCPLoadingBegin MCPLoadingEnd Notification PlanDisplay QuestionRequest
    StepInterrupted StepRetry ToolCallRequest TurnEnd"""
)
_ENDS_A_CALL = names("ContentPart StatusUpdate StepBegin StepInterrupted ToolCall TurnBegin TurnEnd")
# These work the program itself, which answers them in the shape of a reply.
_PROGRAM_COMMANDS = names("/add-dir /afk /clear /compact /export /import /plan /reset /yolo")


class Function(Struct, gc=False):
    name: str | None = None
    arguments: str | None = None


class Returned(Struct, gc=False):
    is_error: bool | None = None
    output: Any = None
    message: str | None = None


class Tokens(Struct, gc=False):
    input_other: int | None = 0
    output: int | None = 0
    input_cache_read: int | None = 0
    input_cache_creation: int | None = 0


class Payload(Struct, gc=False):
    user_input: Any = None
    text: str | None = None
    think: str | None = None
    id: str | None = None
    function: Function | None = None
    arguments_part: str | None = None
    tool_call_id: str | None = None
    return_value: Returned | None = None
    token_usage: Tokens | None = None
    message_id: str | None = None
    agent_id: str | None = None
    task_tool_call_id: str | None = None
    event: "Message | str | None" = None  # a child's; for a hook, its name


class Message(Struct, gc=False):
    type: str | None = None
    payload: Payload | None = None


class Record(Struct, gc=False):
    type: str | None = None
    timestamp: Any = None
    message: Message | None = None


class Step(Struct):
    number: int = 0
    call: list[str] = []  # id, name and pieces of the arguments, while those are still arriving
    is_canned: bool = False  # the turn is a command to the program, and no model has spoken in it


class State(Struct):
    steps: dict[str, Step] = {}  # by session


def read(reading: Reading) -> None:
    reader = _Reader(reading)
    if reading.log.path.endswith("wire.jsonl"):
        reading.follow(Record, reader.handle)
    else:
        reading.follow(dict, reader.handle_context)


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.state = reading, reading.resume(State)
        path = Path(reading.log.path)
        name, is_early_child, number = path.stem.partition("_sub_")
        self.folder = path.parent if name in ("wire", "context") else path.with_name(name)
        self.main = reading.transcript(f"{self.folder.name}:sub_{number}" if is_early_child else self.folder.name)
        head, project = self.main.head, self.folder.parent
        if is_early_child:
            head.parent, head.relation = self.folder.name, "child"
        elif project.name == "subagents":
            head.parent, head.relation, project = project.parent.name, "child", project.parents[1]
            head.title = text_at(reading.sidecar(self.folder / "meta.json"), "description")
        else:
            head.title = text_at(reading.sidecar(self.folder / "state.json"), "custom_title")
        listed = objects(reading.sidecar(Path(reading.log.root, "kimi.json")).get("work_dirs"))
        digest = project.name.rpartition("_")[2]  # a remote workspace has a prefix
        head.cwd = (
            head.cwd
            or folder_named(digest, md5_name, [text_at(known, "path") for known in listed])
            or folder_named(digest, md5_name, reading.machine.project_folders)
        )

    def handle(self, record: Record) -> None:
        if message := record.message:
            head, time = self.main.head, milliseconds(record.timestamp)
            if not head.created:  # only its title tells a fork from its origin, which must count as the older
                head.created = time + 1 if head.title.startswith("Fork") else time
                head.rank = 1
            self._event(self.main, message, time)
        elif record.type != "metadata":
            self.reading.unknown(record.type)

    def handle_context(self, message: Json) -> None:
        role = text_at(message, "role")
        if role in ("assistant", "tool"):
            add_model_message(self.main, message, 0)
        elif role == "user":
            text = text_at(message, "content").lstrip()
            if not text.startswith(("<system>", "<system-reminder>")):
                self.main.prompt(text, 0)
        elif not role.startswith("_"):
            self.reading.unknown(role)

    def _event(self, transcript: Transcript, message: Message, time: int) -> None:
        kind, payload, steps = message.type, message.payload or Payload(), self.state.steps
        step = steps.get(transcript.head.id) or steps.setdefault(transcript.head.id, Step())
        if step.call and (kind in _ENDS_A_CALL or (kind == "ToolResult" and payload.tool_call_id == step.call[0])):
            _add_call(transcript, step, time)
        if kind == "ContentPart" and step.is_canned:
            transcript.note(payload.text or "", time)
        elif kind == "ContentPart":
            transcript.think(payload.think or "", time)
            transcript.reply(payload.text or "", time, str(step.number))
        elif kind == "StepBegin":
            step.number += 1
            step.is_canned = False
        elif kind == "ToolCall" and payload.function:
            step.call = [payload.id or "", payload.function.name or "", payload.function.arguments or ""]
            if step.call[2].endswith("}") and isinstance(given := arguments(step.call[2]), dict):
                transcript.call(step.call[0], step.call[1], given, time)
                step.call = []
        elif kind == "ToolCallPart":
            if step.call:
                step.call.append(payload.arguments_part or "")
        elif kind == "ToolResult":
            result = payload.return_value or Returned()
            output, remark = text_of(result.output), result.message or ""
            text = f"{output}\n{remark}".strip() if result.is_error else output or remark
            transcript.result(payload.tool_call_id or "", text, not result.is_error, time)
        elif kind == "StatusUpdate":
            if tokens := payload.token_usage:
                transcript.spend(
                    f"{payload.message_id or step.number}:{time}",  # a fork copies both
                    time,
                    "",
                    input=tokens.input_other,
                    output=tokens.output,
                    cache_read=tokens.input_cache_read,
                    cache_write=tokens.input_cache_creation,
                )
        elif kind in ("TurnBegin", "SteerInput"):
            step.number += 1
            text = text_of(payload.user_input).strip()
            step.is_canned = text.partition(" ")[0] in _PROGRAM_COMMANDS
            say = transcript.note if step.is_canned else transcript.prompt
            say(text, time)
        elif kind == "SubagentEvent" and isinstance(payload.event, Message):
            self._child_event(transcript, payload, payload.event, time)
        elif kind not in _IGNORED_TYPES:
            self.reading.unknown(kind)

    def _child_event(self, parent: Transcript, wrapper: Payload, event: Message, time: int) -> None:
        """Add an event to a child's transcript, unless the child has a file of its own."""
        if wrapper.agent_id and os.path.exists(f"{self.folder}/subagents/{wrapper.agent_id}/wire.jsonl"):
            return
        child = self.reading.transcript(wrapper.agent_id or f"{parent.head.id}:{wrapper.task_tool_call_id}")
        head = child.head
        head.parent, head.relation, head.cwd, head.rank = parent.head.id, "child", parent.head.cwd, -1
        self._event(child, event, time)


def _add_call(transcript: Transcript, step: Step, time: int) -> None:
    call_id, name, *pieces = step.call
    step.call = []
    transcript.call(call_id, name, arguments("".join(pieces)), time)
