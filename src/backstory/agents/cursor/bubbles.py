"""The Cursor editor's messages, which it calls bubbles: a prompt, a thought, a text or a call with its result."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct, convert
from msgspec.json import Decoder

from backstory.agents.base.patches import edits_between
from backstory.agents.base.reading import BAD_RECORD, Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, decode, dig, milliseconds, number, objects, text_at

_USER = 1

Content = Callable[[str], str | None]  # a version of a file, by the key that a call's result names


class ToolCall(Struct, gc=False, rename="camel"):
    name: str | None = None
    tool_call_id: str | None = None
    raw_args: Any = None
    params: Any = None
    result: Any = None
    error: Any = None
    status: Any = None
    user_decision: Any = None


class Bubble(Struct, gc=False, rename="camel"):
    type: Any = None
    bubble_id: str | None = None
    text: str | None = None
    raw_text: str | None = None
    thinking: Any = None
    created_at: Any = None
    timing_info: Any = None
    model_info: Any = None
    token_count: Any = None
    tool_former_data: ToolCall | None = None

    def time(self) -> int:
        stamp = self.created_at or dig(self.timing_info, "clientStartTime")
        return milliseconds(stamp) if stamp else 0


_DECODER = Decoder(Bubble)


def ordered_bubbles(reading: Reading, conversation: Json, rows: list[tuple[str, int, bytes | None]]) -> list[Bubble]:
    """A conversation's bubbles in order.

    `rows` are each stored bubble's id, rowid and value. Old conversations hold their bubbles themselves.
    """
    stored: dict[str, Bubble] = {}
    for key, _, data in sorted(rows, key=lambda row: row[1]):
        try:
            stored[key] = decode(data, _DECODER) if data else Bubble()
        except BAD_RECORD as error:
            stored[key] = Bubble()
            reading.skip(error)
    mapped, inline = conversation.get("conversationMap"), objects(conversation.get("conversation"))
    held = [*(mapped.items() if isinstance(mapped, dict) else ()), *((str(n), one) for n, one in enumerate(inline))]
    for key, bubble in held:
        with reading.record():
            stored.setdefault(key, convert(bubble, Bubble))
    headers = objects(conversation.get("fullConversationHeadersOnly"))
    if not headers:
        found = [stored[key] for key in map(str, range(len(inline))) if key in stored] or list(stored.values())
        return sorted(found, key=Bubble.time) if not inline and all(map(Bubble.time, found)) else found
    by_id = {bubble.bubble_id: bubble for bubble in stored.values()} | stored
    listed = [(header, by_id.get(text_at(header, "bubbleId"))) for header in headers]
    for header, listed_bubble in listed:
        if listed_bubble:
            listed_bubble.type = listed_bubble.type or header.get("type")
    bubbles = [bubble for _, bubble in listed if bubble]
    if all(text_at(header, "bubbleId") in stored for header in headers):
        return bubbles  # any other row is from a branch that was undone
    # The list is out of step with the rows, so it may also be behind them.
    latest = max(map(Bubble.time, bubbles), default=-1)
    return bubbles + sorted((bubble for bubble in stored.values() if bubble.time() > latest), key=Bubble.time)


def add_bubble(transcript: Transcript, bubble: Bubble, content: Content) -> None:
    head, time, text = transcript.head, bubble.time(), bubble.text or bubble.raw_text or ""
    if bubble.thinking:
        transcript.think(text_at(bubble.thinking), time)
    if bubble.type == _USER:
        transcript.prompt(text, time)
    else:
        transcript.reply(text.replace("[REDACTED]", ""), time)
    if (call := bubble.tool_former_data) and call.name:
        _call(transcript, call.name, call, time, content)
    if bubble.model_info and (model := text_at(bubble.model_info, "modelName")) not in ("", "default"):
        head.model = model
    if tokens := bubble.token_count:
        _spend(transcript, bubble, number(dig(tokens, "inputTokens")), number(dig(tokens, "outputTokens")), time)


def _spend(transcript: Transcript, bubble: Bubble, sent: int, output: int, time: int) -> None:
    if sent or output:
        head = transcript.head
        response = f"{bubble.bubble_id or transcript.length}:{time or head.id}"  # a duplicated chat copies its bubbles
        transcript.spend(response, time or head.updated, head.model, input=sent, output=output)


def _call(transcript: Transcript, name: str, call: ToolCall, time: int, content: Content) -> None:
    given, result = arguments(call.raw_args), arguments(call.result)
    if not given or not isinstance(given, dict):
        given = arguments(call.params) or given
    elif "target_file" not in given and "file_path" not in given and isinstance(more := arguments(call.params), dict):
        given = {key: more[key] for key in ("relativeWorkspacePath", "targetFile") if key in more} | given
    failed = call.status in ("error", "cancelled") or call.user_decision == "rejected" or dig(result, "rejected")
    failed = failed or dig(result, "exitCode") or dig(result, "exitCodeV2")
    output = dig(result, "output") or dig(result, "contents") or result or call.error
    ok: bool | None = None
    if failed or call.status == "completed":
        ok = not failed
    added = transcript.completed(name, given, output, ok, time)
    before_key, after_key = text_at(result, "beforeContentId"), text_at(result, "afterContentId")
    if added.edits and after_key:
        before, after = content(before_key) if before_key else "", content(after_key)
        if before is not None and after is not None:
            added.edits = tuple(edits_between(added.edits[0].path, before, after))
