"""Kiro CLI's logs. Only prompts have a time."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import dig, milliseconds, objects, readable, text_at, text_of


class Block(Struct, gc=False):
    kind: str | None = None
    data: Any = None


class Data(Struct, gc=False):
    content: list[Block] | None = None
    meta: Any = None
    summary: Any = None


class Record(Struct, gc=False):
    kind: str | None = None
    data: Data | None = None


class State(Struct):
    time: int = 0


def read(reading: Reading) -> None:
    state, path = reading.resume(State), Path(reading.log.path)
    transcript, about = reading.transcript(path.stem), reading.sidecar(path.with_suffix(".json"))
    head = transcript.head
    head.cwd, head.title, head.rank = text_at(about, "cwd"), text_at(about, "title"), 1
    head.model = text_at(about, "session_state", "rts_model_state", "model_info", "model_id")
    head.created, head.updated = milliseconds(about.get("created_at")), milliseconds(about.get("updated_at"))
    reading.follow(Record, lambda record: _record(reading, transcript, state, record))
    if not transcript.length:
        head.rank = -1  # the database may have more


def _record(reading: Reading, transcript: Transcript, state: State, record: Record) -> None:
    data = record.data or Data()
    time = state.time = milliseconds(dig(data.meta, "timestamp")) or state.time
    blocks = data.content or []
    text = text_of([block.data for block in blocks if block.kind == "text"])
    if record.kind == "Prompt":
        transcript.prompt(text, time)
    elif record.kind == "AssistantMessage":
        transcript.think(text_of([block.data for block in blocks if block.kind == "thinking"]), time)
        transcript.reply(text, time)
    elif record.kind == "Compaction":
        transcript.note(text_of(data.summary), time)
    elif record.kind not in ("ToolResults", "Clear"):
        reading.unknown(record.kind)
    for block in blocks:
        call_id = text_at(block.data, "toolUseId")
        if block.kind == "toolUse":
            transcript.call(call_id, text_at(block.data, "name"), dig(block.data, "input"), time)
        elif block.kind == "toolResult":
            items = [item.get("data") for item in objects(dig(block.data, "content")) if item.get("kind") != "image"]
            add_result(transcript, call_id, items, text_at(block.data, "status"), time)
        elif block.kind not in ("text", "thinking", "image"):
            transcript.unknown_blocks.append(block.kind)


def add_result(transcript: Transcript, call_id: str, items: list[Any], status: str, time: int) -> None:
    """Answer a call. A failed command has an `exit_status` such as "exit status: 1", while the tool succeeded."""
    texts, ok = [], status.lower() != "error"
    for item in items:
        exited = dig(item, "exit_status")
        if exited is None:
            texts.append(readable(item))
        else:
            texts += [text_at(item, "stdout"), text_at(item, "stderr")]
            ok = ok and str(exited).rpartition(" ")[2] == "0"
    transcript.result(call_id, "\n".join(filter(None, texts)), ok, time)
