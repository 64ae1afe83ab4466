"""Vibe 1 and 2: messages without times, and beside them a file with the rest, and usage as a total."""

import re
from glob import escape
from operator import sub
from pathlib import Path

from backstory.agents.base.formats.chat_completions import add_assistant
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, dig, number, text_at
from backstory.agents.vibe.metadata import describe

_FAILED = re.compile(r"<(?:tool_error|user_cancellation)>")


def read(reading: Reading) -> None:
    folder = Path(reading.log.path).parent
    about = reading.document(str(folder / "meta.json"), dict) if reading.log.companions else {}
    transcript = reading.transcript(text_at(about, "session_id") or folder.name)
    head = transcript.head
    describe(head, about)
    if folder.parent.name == "agents":
        head.parent, head.relation = (
            text_at(reading.sidecar(folder.parent.with_name("meta.json")), "session_id"),
            "child",
        )
    elif parent := text_at(about, "parent_session_id"):
        head.parent, head.relation = parent, "fork"
    reading.lines(reading.log.path, dict, lambda message: _message(reading, transcript, message))
    counts = _counts(about)
    if head.relation == "fork" and transcript.entries and transcript.entries[0].role == "note":
        # It opens with a compaction's summary, and goes on counting from where its parent stopped.
        for path in folder.parent.glob(f"*_{escape(head.parent[:8])}/meta.json"):
            counts = tuple(map(sub, counts, _counts(reading.sidecar(path))))
    transcript.spend_total(head.id, transcript.times_of_responses(), head.model, counts)


def _counts(about: Json) -> tuple[int, ...]:
    kinds = ("prompt", "completion", "cached")
    whole_input, output, cached = (number(dig(about, "stats", f"session_{kind}_tokens")) for kind in kinds)
    return whole_input - cached, output, cached, 0


def _message(reading: Reading, transcript: Transcript, message: Json) -> None:
    role, text = message.get("role"), text_at(message, "content")
    if role == "assistant":
        add_assistant(transcript, message, 0)
    elif role == "tool":
        transcript.result(text_at(message, "tool_call_id"), text, not _FAILED.match(text), 0)
    elif role == "user" and message.get("injected"):
        transcript.note(text, 0)
    elif role == "user":
        transcript.prompt(text, 0)
    elif role != "system":
        reading.unknown(role)
