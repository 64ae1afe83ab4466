"""oh-my-pi's sessions: pi's, with a title before the header, and children in a folder named after their parent."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from backstory.agents.base.patches import diff_edits, edits_between
from backstory.agents.base.reading import Reading
from backstory.agents.base.records import Edit
from backstory.agents.base.tools import set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, dig, names, objects, text_at
from backstory.agents.pi import reader as pi

_LINE_NUMBER = re.compile(r"(?m)^([-+ ]) *\d+[| ]")
_SELECTOR = re.compile(r"(?::(?:raw|\d[-+,\d]*))+$")  # as in `price.py:10-20`


def read(reading: Reading) -> None:
    reading.follow(pi.Record, _Reader(reading, reading.resume(pi.State)).handle)


class _Reader(pi.Reader):
    ignored_types = pi.Reader.ignored_types | names(
        "credential_pin mode_change reset_boundary service_tier_change session_init title_change ttsr_injection"
    )
    ignored_roles = pi.Reader.ignored_roles | names("developer fileMention pythonExecution")
    summary_types = pi.Reader.summary_types | {"model_usage"}
    title = ""

    def handle(self, record: pi.Record) -> None:
        if record.type == "title":  # it is rewritten in place, so it is always the latest
            self.title = record.title or ""
            return
        super().handle(record)
        if record.type == "session":
            head = self.reading.transcript(self.state.id).head
            head.title = self.title or record.title or ""
            if parent := _id_in_header(f"{Path(self.reading.log.path).parent}.jsonl"):
                head.parent, head.relation = parent, "child"

    def add_message(self, transcript: Transcript, record: pi.Record, message: pi.Message, time: int) -> None:
        call = transcript.awaiting(message.tool_call_id or "")
        if call and call.kind == "read":
            call.reads = tuple(_SELECTOR.sub("", path) for path in call.reads)
        elif call and call.kind == "edit" and not any(edit.new for edit in call.edits):
            set_edits(call, _edits_in(message.details) or list(call.edits), transcript.head.cwd)
        super().add_message(transcript, record, message, time)


def _id_in_header(path: str) -> str:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        for record in map(decode, islice(file, 2)):
            if dig(record, "type") == "session":
                return text_at(record, "id")
    return ""


def _edits_in(details: Any) -> list[Edit]:
    """What a result says was changed. The call itself names lines by their hashes, without their text."""
    files = objects(dig(details, "perFileResults") or [details])
    return [edit for file in files if text_at(file, "path") for edit in _file_edits(file)]


def _file_edits(file: Json) -> list[Edit]:
    if "newText" in file:  # left out for a large file
        return edits_between(file["path"], text_at(file, "oldText"), text_at(file, "newText"))
    return list(diff_edits(file["path"], _LINE_NUMBER.sub(r"\1", text_at(file, "diff"))))
