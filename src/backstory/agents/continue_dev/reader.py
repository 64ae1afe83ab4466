"""Continue's sessions: a JSON file each. It has no times, so all of a session is dated when the file was last saved."""

from pathlib import Path
from zlib import crc32

from backstory.agents.base.folders import uri_path
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, dig, number, objects, text_at

_PLACEHOLDERS = ("New Session", "Untitled Session")
_OUTCOMES = {"done": True, "errored": False, "canceled": False}


def read(reading: Reading) -> None:
    session = reading.document(reading.log.path, dict)
    transcript = reading.transcript(Path(reading.log.path).stem)
    head = transcript.head
    head.cwd, head.updated = uri_path(text_at(session, "workspaceDirectory")), reading.log.modified // 10**6
    if text_at(session, "title") not in _PLACEHOLDERS:
        head.title = text_at(session, "title")
    reading.each(objects(session.get("history")), lambda item: _item(reading, transcript, item))


def _item(reading: Reading, transcript: Transcript, item: Json) -> None:
    message = item["message"]
    role, text = message["role"], text_at(message, "content")
    if role == "user":
        transcript.prompt(text, 0)
    elif role == "thinking":
        transcript.think(text, 0)
    elif role == "assistant":
        transcript.think(text_at(item, "reasoning"), 0)
        if text != item.get("conversationSummary"):
            transcript.reply(text, 0)
        for state in objects(item.get("toolCallStates") or [item.get("toolCallState")]):
            _call(transcript, state)
        if usage := message.get("usage"):
            _spend(transcript, usage, message)
    elif role not in ("system", "tool"):  # a tool's message repeats the output that is kept with its call
        reading.unknown(role)
    transcript.note(text_at(item, "conversationSummary"), 0)


def _call(transcript: Transcript, state: Json) -> None:
    function = dig(state, "toolCall", "function")
    name, given = text_at(function, "name").removeprefix("builtin_"), arguments(dig(function, "arguments"))
    output = "\n".join(text_at(part, "content") for part in objects(state.get("output")))
    transcript.completed(name, given, output, _OUTCOMES.get(text_at(state, "status")), 0)


def _spend(transcript: Transcript, usage: Json, message: Json) -> None:
    """The CLI keeps the provider's spelling, and the editors have their own."""
    details = usage.get("prompt_tokens_details") or usage.get("promptTokensDetails")
    cached = number(dig(details, "cached_tokens") or dig(details, "cache_read_tokens") or dig(details, "cachedTokens"))
    written = number(dig(details, "cache_write_tokens") or dig(details, "cacheWriteTokens"))
    whole_input = number(usage.get("prompt_tokens") or usage.get("promptTokens"))
    output = number(usage.get("completion_tokens") or usage.get("completionTokens"))
    # A response has no id, and a compaction or a fork gives it another place. What it said and cost tells it apart.
    said = crc32(repr((message.get("content"), message.get("toolCalls"))).encode())
    transcript.spend(
        f"{said}:{whole_input}:{cached}:{output}",
        transcript.head.updated,
        text_at(usage, "model"),
        input=whole_input - cached - written if whole_input >= cached + written else whole_input,
        output=output,
        cache_read=cached,
        cache_write=written,
    )
