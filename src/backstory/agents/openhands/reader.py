"""OpenHands's conversations: a JSON file for each event, and each response's usage in the conversation's state."""

from pathlib import Path

from backstory.agents.base.agent import children
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, dig, milliseconds, names, number, objects, text_at

_IGNORED_EVENTS = names(
    """CondensationRequest CondensationSummaryEvent ConversationStateUpdateEvent HookExecutionEvent InterruptEvent
    LLMCompletionLogEvent PauseEvent StreamingDeltaEvent SystemPromptEvent TokenEvent"""
)
_COUNTS = ("prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_write_tokens")


def read(reading: Reading) -> None:
    folder = Path(reading.log.path).parent
    transcript, state = reading.transcript(folder.name), reading.sidecar(folder / "base_state.json")
    head = transcript.head
    head.cwd = text_at(state, "workspace", "working_dir")
    if folder.parent.name == "subagents":
        head.parent, head.relation = folder.parent.parent.name, "child"
    times: dict[str, int] = {}  # of each response

    def handle(path: str) -> None:
        event = reading.document(path, dict)
        time = times[text_at(event, "llm_response_id")] = milliseconds(event.get("timestamp"))
        _event(reading, transcript, event, time)

    reading.each(_event_files(reading.log.path), handle)
    with reading.record():
        for use, metrics in (dig(state, "stats", "usage_to_metrics") or {}).items():
            if not use.startswith(("delegate:", "task:")):  # a child's, which its own state has too
                _spend(transcript, use, metrics, times)
    head.model = text_at(state, "agent", "llm", "model") or head.model


def _event_files(folder: str) -> list[str]:
    """In order. They are named `event-<number>-<id>.json`."""
    files = [file for file in children(folder) if file.name.startswith("event-") and file.name.endswith(".json")]
    return [file.path for file in sorted(files, key=lambda file: number(file.name.split("-")[1]))]


def _event(reading: Reading, transcript: Transcript, event: Json, time: int) -> None:
    kind, call_id = text_at(event, "kind"), text_at(event, "tool_call_id")
    if kind == "MessageEvent":
        transcript.think(text_at(event, "llm_message", "reasoning_content"), time)
        speakers = {"user": transcript.prompt, "agent": transcript.reply}
        speakers.get(text_at(event, "source"), transcript.note)(text_at(event, "llm_message", "content"), time)
    elif kind == "ActionEvent":
        transcript.think(text_at(event, "reasoning_content"), time)
        transcript.reply(text_at(event, "thought"), time)
        given = arguments(dig(event, "tool_call", "arguments"))
        if event.get("tool_name") == "finish":  # its message is the answer
            transcript.reply(text_at(given, "message"), time)
        else:
            transcript.call(call_id, text_at(event, "tool_name"), given, time)
    elif kind == "ObservationEvent":
        if event.get("tool_name") != "finish":
            result = event["observation"]
            failed = result.get("is_error") or number(result.get("exit_code")) > 0  # -1 while it is still running
            transcript.result(call_id, text_at(result, "content") or text_at(result, "output"), not failed, time)
    elif kind in ("AgentErrorEvent", "UserRejectObservation"):
        transcript.result(call_id, text_at(event, "error") or text_at(event, "rejection_reason"), False, time)
    elif kind in ("Condensation", "ConversationErrorEvent"):
        transcript.note(text_at(event, "summary") or text_at(event, "detail"), time)
    elif kind not in _IGNORED_EVENTS:
        reading.unknown(kind)


def _spend(transcript: Transcript, use: str, metrics: Json, times: dict[str, int]) -> None:
    responses, costs = objects(metrics.get("token_usages")), objects(metrics.get("costs"))
    for place, used in enumerate(responses):
        cost = costs[place].get("cost") if len(costs) == len(responses) else None  # only their order pairs them
        whole_input, output, cached, written = (number(used.get(name)) for name in _COUNTS)
        response = text_at(used, "response_id")
        transcript.spend(
            response or f"{transcript.head.id}:{use}:{place}",
            times.get(response) or max(times.values(), default=0),
            text_at(used, "model"),
            input=whole_input - cached - written,
            output=output,
            cache_read=cached,
            cache_write=written,
            reported_cost=cost or None,
        )
