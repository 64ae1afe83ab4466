"""Grok's sessions: a stream of Agent Client Protocol updates.

The model's own messages, in `chat_history.jsonl`, have no times and lose what is compacted. They are read only where
there is no stream.
"""

from glob import escape
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from backstory.agents.base.formats.chat_completions import add_assistant
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, dig, inside_tag, milliseconds, names, number, objects, text_at

_CHUNKS = ("user_message_chunk", "agent_message_chunk", "agent_thought_chunk")
_IGNORED_UPDATES = names(
    """auto_compact_cancelled auto_compact_completed auto_compact_failed auto_compact_started auto_continue_completed
    auto_recovery_exhausted auto_recovery_started available_commands_update compaction_checkpoint current_mode_update
    diff_review feedback_request goal_updated hook_annotation hook_execution image_compressed image_dropped
    last_turn_summary memory_dream_completed memory_flush_completed memory_flush_started memory_session_saved
    model_auto_switched model_changed monitor_event plan response_completed response_started retry_state rewind_marker
    scheduled_task_created scheduled_task_deleted scheduled_task_fired session_recap session_summary_generated
    subagent_finished subagent_progress subagent_spawned task_backgrounded task_completed workflow_updated"""
)
_COUNTS = ("inputTokens", "outputTokens", "cachedReadTokens", "cacheCreationTokens")
_TICKS_IN_A_DOLLAR = 10**10
_MOST_CALLS = 1000  # in one turn


class _Update(NamedTuple):
    kind: str
    time: int
    body: Json


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    transcript, summary = reading.transcript(path.parent.name), reading.sidecar(path.with_name("summary.json"))
    _describe(transcript, summary, path.parent)
    if path.name == "chat_history.jsonl":
        reading.lines(str(path), dict, lambda message: _message(reading, transcript, message))
        return
    updates: list[_Update] = []
    reading.lines(str(path), dict, lambda line: updates.append(_update(line)))
    for kind, run in groupby(updates, lambda update: update.kind):
        if kind in _CHUNKS:
            with reading.record():
                _add_chunks(transcript, list(run))
        else:
            reading.each(run, lambda update: _add_update(reading, transcript, update))


def _describe(transcript: Transcript, summary: Json, folder: Path) -> None:
    head, group = transcript.head, unquote(folder.parent.name)
    head.cwd = text_at(summary, "info", "cwd") or (group if "/" in group or "\\" in group else "")  # else it is a hash
    head.title = text_at(summary, "generated_title") or text_at(summary, "session_summary")
    head.model, head.branch = text_at(summary, "current_model_id"), text_at(summary, "head_branch")
    head.created, head.updated = milliseconds(summary.get("created_at")), milliseconds(summary.get("updated_at"))
    head.parent = text_at(summary, "parent_session_id")
    if text_at(summary, "session_kind").startswith("subagent"):
        head.parent = head.parent or _dispatcher(folder)
        head.relation = "child" if head.parent else ""
    elif head.parent:
        head.relation = "fork"


def _dispatcher(folder: Path) -> str:
    """The session that lists this one among its subagents. One that works in a worktree lies in another group."""
    pattern = f"*/subagents/{escape(folder.name)}"
    listings = chain(folder.parent.glob(pattern), folder.parent.parent.glob(f"*/{pattern}"))
    return next((listing.parent.parent.name for listing in listings), "")


def _update(line: Json) -> _Update:
    notification = line.get("params") or line  # the first logs had no envelope
    body = notification.get("update") or line
    time = milliseconds(dig(notification, "_meta", "agentTimestampMs") or line.get("timestamp"))
    return _Update(text_at(body, "sessionUpdate") or text_at(body, "type"), time, body)


def _add_chunks(transcript: Transcript, chunks: list[_Update]) -> None:
    """Chunks of one kind in a row are one text, unless they are of two prompts."""
    for _, run in groupby(chunks, lambda chunk: dig(chunk.body, "_meta", "promptIndex")):
        pieces = list(run)
        kind, time, first = pieces[0]
        contents = [piece.body.get("content") for piece in pieces]
        text = "".join(text_at(content, "_meta", "displayText") or text_at(content) for content in contents)
        if kind == "agent_thought_chunk":
            transcript.think(text, time)
        elif dig(first, "_meta", "hostTurn") or dig(first, "_meta", "hideFromScrollback"):
            transcript.note(text, time)
        elif kind == "user_message_chunk":
            transcript.prompt(text, time)
        else:
            transcript.reply(text, time)


def _add_update(reading: Reading, transcript: Transcript, update: _Update) -> None:
    kind, time, body = update
    call_id, status = text_at(body, "toolCallId"), text_at(body, "status")
    if kind == "tool_call":  # only here is its title the tool's name
        transcript.call(call_id, text_at(body, "title"), body.get("rawInput"), time)
    elif kind == "turn_completed":
        _spend(transcript, text_at(body, "prompt_id") or f"{transcript.head.id}:{time}", body.get("usage") or {}, time)
    elif kind != "tool_call_update" and kind not in _IGNORED_UPDATES:
        reading.unknown(kind)
    if status in ("completed", "failed") and transcript.awaiting(call_id):
        output = "\n".join(text_at(part, "content") for part in objects(body.get("content"))).strip()
        transcript.result(call_id, output, status == "completed" and not dig(body, "rawOutput", "exit_code"), time)


def _spend(transcript: Transcript, prompt_id: str, usage: Json, time: int) -> None:
    """A turn's usage is the sum of its calls to each model."""
    for model, used in (usage.get("modelUsage") or {transcript.head.model: usage}).items():
        whole_input, output, cached, written = (number(used.get(name)) for name in _COUNTS)
        cost = None if used.get("costIsPartial") else number(used.get("costUsdTicks")) / _TICKS_IN_A_DOLLAR
        times = [time] * min(max(number(used.get("modelCalls")), 1), _MOST_CALLS)
        counts = (whole_input - cached - written, output, cached, written)
        transcript.spend_total(f"{prompt_id}:{model}", times, model, counts, cost)


def _message(reading: Reading, transcript: Transcript, message: Json) -> None:
    kind, text = message.get("type") or message.get("role"), text_at(message, "content")
    if kind == "assistant":
        add_assistant(transcript, message, 0)
    elif kind in ("tool", "tool_result"):
        transcript.result(text_at(message, "tool_call_id"), text, None, 0)
    elif kind == "reasoning":
        transcript.think(text_at(message, "summary"), 0)
    elif kind == "backend_tool_call":
        transcript.call("", text_at(message, "kind", "tool_type"), dig(message, "kind", "action"), 0)
    elif kind == "user":
        if message.get("synthetic_reason") in (None, "interjection"):
            transcript.prompt(inside_tag(text, "user_query") or ("" if text.startswith("<user_info>") else text), 0)
    elif kind != "system":
        reading.unknown(kind)
