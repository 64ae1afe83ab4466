"""Codex's rollouts: `response_item` records are the transcript, and most events only repeat it."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.agent import Log, log_at
from backstory.agents.base.reading import BAD_RECORD, Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import arguments, decode, inside_tag, milliseconds, text_at, text_of
from backstory.agents.codex import calls
from backstory.agents.codex.format import Item, Payload, Record, Tokens

_INJECTED = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<INSTRUCTIONS>",
    "<recommended_plugins>",
    "<skill>",
    "<image",
    "</image>",
)
_NOTES = (
    "<turn_aborted>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<user_action>",
    "<hook_prompt",
    "<goal_context>",
    "<codex_internal_context",
)
_IDE_CONTEXT = ("# Context from my IDE", "# Files mentioned by the user", "## Code review guidelines:")
_IDE_REQUEST = "## My request for Codex:"
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call")
_IGNORED_RECORDS = ("compacted", "world_state", "inter_agent_communication_metadata")
_IGNORED_ITEMS = (
    "additional_tools",
    "ghost_snapshot",
    "compaction",
    "context_compaction",
    "tool_search_output",
    "image_generation_call",
)
_COPY_MILLISECONDS = 1000  # a fork writes its copy of the parent in one burst


class State(Struct):
    id: str = ""
    model: str = ""
    turn: str = ""
    total: Tokens | None = None
    turn_has_records: bool = False  # then token_count events would count the same responses again
    copying: bool = False  # inside the parent's history, with which a fork or a child may open
    copy_ends_at: int | None = None  # an ordinal
    opened: int = 0
    polls: dict[str, calls.Poll] = {}  # those not yet answered, by the id of the call
    tier: str = ""
    web_searches: int = 0  # since the last count of tokens
    reviews_approvals: bool = False  # then each prompt is a copy of the parent's transcript, and each reply a verdict


def read(reading: Reading) -> None:
    reader = _Reader(reading)
    reading.follow(Record, reader.handle)
    for path in reading.log.companions:
        reading.lines(path, Record, reader.handle_later_file)
    if index := log_at(os.path.join(reading.log.root, "session_index.jsonl"), reading.log.root):
        for transcript in reading.transcripts.values():
            transcript.head.title = _titles(index).get(transcript.head.id) or transcript.head.title


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.state = reading, reading.resume(State)
        self.turns: set[str] = set()
        self.repeating = False

    def handle(self, record: Record) -> None:
        payload, time, state = record.payload or record, milliseconds(record.timestamp), self.state
        if not state.id:
            self._open(record, payload, time)
        transcript = self.reading.transcript(state.id)
        if state.copying and self._is_own(record, payload, time):
            state.copying = False
        if payload.turn_id and payload.turn_id != state.turn and _starts_turn(record, payload):
            state.turn, state.turn_has_records = payload.turn_id, False
            self.turns.add(state.turn)
        kind = record.type
        if kind == "event_msg":
            self._event(transcript, payload, time)
        elif kind == "response_item" or (kind and payload is record):
            if state.copying and transcript.head.relation == "child":
                pass
            elif record.metadata and record.metadata.compaction_output:
                transcript.note(text_of(payload.content), time)
            else:
                self._item(transcript, payload, time)
            if state.copying:
                transcript.head.inherited = transcript.length
        elif kind == "turn_context":
            state.model = payload.model or state.model
            state.tier = payload.service_tier or state.tier
            transcript.head.cwd = transcript.head.cwd or payload.cwd or ""
        elif kind == "inter_agent_communication":
            if not state.copying:
                _agent_message(transcript, payload, time)
        elif kind == "token_usage_record" and payload.usage:
            state.turn_has_records = True
            self._spend(transcript, payload.response_id or f"{state.id}:{record.ordinal}:{time}", payload.usage, time)
        elif kind and kind != "session_meta" and kind not in _IGNORED_RECORDS:
            self.reading.unknown(kind)

    def handle_later_file(self, record: Record) -> None:
        """Handle a record of the file that a revert starts, unless it repeats a turn that was kept."""
        payload = record.payload or record
        if record.type == "session_meta":
            self.repeating = not payload.history_base and bool(self.turns)
        elif (
            payload.turn_id and _starts_turn(record, payload) and (self.repeating or payload.turn_id != self.state.turn)
        ):
            self.repeating = payload.turn_id in self.turns
        if not self.repeating:
            self.handle(record)

    def _open(self, record: Record, meta: Payload, time: int) -> None:
        state = self.state
        is_header = record.type in ("session_meta", None)
        id_in_name = Path(self.reading.log.path).name.partition(".")[0].partition("_")[0][-36:]
        state.id = meta.id if is_header and meta.id else id_in_name
        head = self.reading.transcript(state.id).head
        head.created = milliseconds(meta.timestamp) or time
        head.cwd, head.originator, head.title = meta.cwd or "", meta.originator or "", meta.agent_path or ""
        head.branch = text_of((meta.git or {}).get("branch"))
        parent = meta.parent_thread_id or text_at(meta.source, "subagent", "thread_spawn", "parent_thread_id")
        if parent or _is_subagent(meta.source):
            head.parent, head.relation = parent or meta.forked_from_id or "", "child"
        elif meta.forked_from_id:
            head.parent, head.relation = meta.forked_from_id, "fork"
        if text_at(meta.source, "subagent", "other") == "guardian":
            state.reviews_approvals, head.title = True, "Automatic review of approvals"
        state.copy_ends_at, state.opened = meta.subagent_history_start_ordinal, time
        state.copying = state.copy_ends_at is not None or bool(meta.forked_from_id and not meta.history_base)

    def _is_own(self, record: Record, payload: Payload, time: int) -> bool:
        state = self.state
        if state.copy_ends_at is not None and record.ordinal is not None:
            return record.ordinal >= state.copy_ends_at
        if payload.turn_id and _is_time_ordered(payload.turn_id) and _is_time_ordered(state.id):
            return payload.turn_id > state.id
        is_later = time > state.opened + _COPY_MILLISECONDS
        return is_later and record.type != "session_meta" and not _is_time_ordered(state.turn)

    def _event(self, transcript: Transcript, event: Payload, time: int) -> None:
        state = self.state
        if event.type == "token_count" and event.info and (total := event.info.total_token_usage):
            before, state.total = state.total, total
            if total != before and not state.turn_has_records:
                response = f"{state.turn or state.id}:{total.input_tokens}:{total.output_tokens}"
                self._spend(transcript, response, event.info.last_token_usage or _increase(before, total), time)
        elif event.type == "item_completed" and event.item:
            calls.record_item(transcript, event.item)
        elif event.type == "patch_apply_end" and event.changes and not transcript.awaiting(event.call_id or ""):
            status = "completed" if event.success else "failed"
            calls.record_item(transcript, Item("FileChange", changes=event.changes, status=status))
        elif event.type == "thread_settings_applied" and event.thread_settings:
            state.tier = event.thread_settings.service_tier or ""
        elif event.type == "thread_name_updated":
            transcript.head.title = event.thread_name or ""

    def _spend(self, transcript: Transcript, response: str, tokens: Tokens, time: int) -> None:
        state = self.state
        searches, state.web_searches = state.web_searches, 0
        if not state.copying:
            read, written = tokens.cached_input_tokens or 0, tokens.cache_write_input_tokens or 0
            fresh = (tokens.input_tokens or 0) - read - written
            transcript.spend(
                response,
                time,
                state.model,
                input=fresh,
                output=tokens.output_tokens,
                cache_read=read,
                cache_write=written,
                tier=state.tier,
                web_searches=searches,
            )

    def _item(self, transcript: Transcript, item: Payload, time: int) -> None:
        kind = item.type or ""
        if kind == "message" and self.state.reviews_approvals:
            if item.role == "assistant":
                transcript.note(text_of(item.content), time)
        elif kind == "message":
            if item.role == "assistant":
                transcript.reply(text_of(item.content), time)
            elif item.role == "user":
                _user_message(transcript, item, time)
            elif item.role not in ("developer", "system"):
                self.reading.unknown(f"message/{item.role}")
        elif kind == "reasoning":
            transcript.think(text_of(item.summary), time)
        elif kind in _CALLS:
            given = item.input or arguments(item.arguments) or item.action
            call = transcript.call(item.call_id or "", item.name or kind.removesuffix("_call"), given, time)
            calls.note_reads(call, transcript.head.cwd)
            if poll := calls.poll_of(call.name, given):
                self.state.polls[call.awaiting] = poll
            if kind == "web_search_call" and text_at(item.action, "type") == "search":  # opening a page is free
                self.state.web_searches += 1
        elif kind in ("function_call_output", "custom_tool_call_output"):
            call_id = item.call_id or ""
            calls.record_output(transcript, call_id, item.output, time, self.state.polls.pop(call_id, None))
        elif kind == "agent_message":
            _agent_message(transcript, item, time)
        elif kind not in _IGNORED_ITEMS:
            self.reading.unknown(f"response_item/{kind}")


def _agent_message(transcript: Transcript, item: Payload, time: int) -> None:
    """Add a message from another agent, which is a prompt only if it gives this one its task."""
    text = text_of(item.content)
    dispatches = transcript.head.relation == "child" and not transcript.length
    if dispatches or text.startswith("Message Type: NEW_TASK"):
        transcript.prompt(text, time)
    else:
        transcript.note(text, time)


def _user_message(transcript: Transcript, item: Payload, time: int) -> None:
    blocks = item.content if isinstance(item.content, list) else [item.content]
    labels = item.internal_chat_message_metadata_passthrough
    kinds = labels.content_item_kinds if labels and labels.content_item_kinds else []
    typed = []
    for number, block in enumerate(blocks):
        text = text_of(block).strip()
        kind = kinds[number] if len(kinds) == len(blocks) else None
        if text.startswith(_NOTES):
            transcript.note(text, time)
        elif text.startswith("<environment_context>"):
            transcript.head.cwd = transcript.head.cwd or inside_tag(text, "cwd") or ""
        elif kind == "user.text" or (kind in (None, "unknown") and not text.startswith(_INJECTED)):
            typed.append(_request_in(text) or text)
    transcript.prompt("\n".join(typed), time)


def _request_in(text: str) -> str | None:
    """The request, if Codex has wrapped it in text of its own."""
    if text.startswith("<codex_delegation>"):
        return inside_tag(text, "input")
    return text.partition(_IDE_REQUEST)[2] if text.startswith(_IDE_CONTEXT) else None


def _starts_turn(record: Record, payload: Payload) -> bool:
    return record.type == "turn_context" or payload.type == "task_started"


def _is_time_ordered(uuid: str) -> bool:
    """Whether a UUID has version 7. Those sort by time, so a copied turn's is below its new thread's."""
    return len(uuid) == 36 and uuid[14] == "7"


def _is_subagent(source: Any) -> bool:
    return isinstance(source, dict) and "subagent" in source


def _increase(before: Tokens | None, now: Tokens) -> Tokens:
    fields = Tokens.__struct_fields__
    return Tokens(*((getattr(now, name) or 0) - (getattr(before, name, 0) or 0) for name in fields))


@lru_cache(maxsize=4)
def _titles(index: Log) -> dict[str, str]:
    titles = {}
    for line in Path(index.path).read_bytes().splitlines():
        try:
            named = decode(line)
            titles[named["id"]] = text_of(named["thread_name"])
        except BAD_RECORD:
            continue  # only a title is lost
    return titles
