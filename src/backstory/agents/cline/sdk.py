"""Current Cline's sessions: a file of messages, and a manifest beside it."""

import re
from pathlib import Path

from msgspec import convert

from backstory.agents.base.formats.anthropic import Block, add_response, add_results
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import (
    Json,
    arguments,
    dig,
    milliseconds,
    number,
    objects,
    readable,
    text_at,
    text_of,
    without_tags,
)

_WRAPPER = re.compile(r"</?user_(?:input|command)\b[^>]*>")
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    name, folder = path.name.removesuffix(".messages.json"), path.parent.name
    stored: Json = reading.document(str(path), dict)
    manifest = reading.sidecar(path.with_name(f"{name}.json"))
    session_id, is_child = text_at(stored, "sessionId") or name, stored.get("agent") in ("subagent", "teammate")
    if is_child and session_id == folder and name != folder:
        session_id = f"{folder}__{name}"  # a child's file has its root's id, and lies in that folder
    transcript = reading.transcript(session_id)
    head = transcript.head
    head.cwd = text_at(manifest, "cwd") or text_at(manifest, "workspace_root")
    head.title, head.model = text_at(manifest, "metadata", "title"), text_at(manifest, "model")
    head.created = milliseconds(manifest.get("started_at"))
    if is_child:
        head.parent, head.relation = session_id.partition("__")[0] if "__" in session_id else "", "child"
    elif origin := text_at(manifest, "metadata", "fork", "forkedFromSessionId"):
        head.parent, head.relation = origin, "fork"
    reading.each(objects(stored.get("messages")), lambda message: _message(reading, transcript, message))


def split_input(counts: tuple[int, ...]) -> tuple[int, ...]:
    """The counts with the cached tokens taken out of the input, unless that is too small to include them."""
    sent, output, cached, written = counts
    if sent >= cached + written:
        sent -= cached + written
    return sent, output, cached, written


def _message(reading: Reading, transcript: Transcript, message: Json) -> None:
    role, time, content = message.get("role"), milliseconds(message.get("ts")), message.get("content")
    content = content if isinstance(content, str) else convert(content, list[Block])
    if role == "assistant":
        add_response(transcript, content, time)
        if metrics := message.get("metrics"):
            response = f"{message.get('id') or transcript.length}:{time or transcript.head.id}"  # a fork keeps both
            model = text_at(message, "modelInfo", "id") or transcript.head.model
            counts = split_input(tuple([number(dig(metrics, name)) for name in _COUNTS]))
            transcript.spend_total(response, [time], model, counts, dig(metrics, "cost"))
    elif role == "user":
        text = "\n".join(add_results(transcript, content, time, _outcome))
        say = transcript.note if dig(message, "metadata", "kind") == "compaction_summary" else transcript.prompt
        say(_WRAPPER.sub("", without_tags(text, "mode_notice")), time)
    else:
        reading.unknown(role)


def _outcome(block: Block) -> tuple[str, bool]:
    """A call's output and success. It may do several things, each with a result of its own."""
    content = arguments(block.content)
    items = [item for item in objects(content if isinstance(content, list) else [content]) if "success" in item]
    texts = [readable(item.get(key)) for item in items for key in ("result", "error") if item.get(key)]
    output = "\n".join(texts) if items else text_of(block.content) or readable(block.content)
    return output, not block.is_error and all(item["success"] for item in items)
