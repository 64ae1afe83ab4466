"""Antigravity's conversations: the transcript has the text, and the database beside it the usage."""

import re
from collections import deque
from pathlib import Path
from typing import Any

import apsw
from msgspec import Struct

from backstory.agents.antigravity.context import describe
from backstory.agents.antigravity.database import read_database
from backstory.agents.base.formats.engram import read_cache
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, inside_tag, milliseconds, without_tags

_ENCRYPTED = "Antigravity's older conversations (.pb) are encrypted"
_FAILED = re.compile(r"failed with exit code: -?[1-9]")
_TIMES = re.compile(r"(?:(?:Created|Completed) At: \S+\n)*")


class ToolCall(Struct, gc=False):
    name: str | None = None
    args: Json | None = None


class Step(Struct, gc=False):
    step_index: int | None = None
    source: str | None = None
    type: str | None = None
    status: str | None = None
    created_at: Any = None
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[ToolCall] | None = None


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    if path.is_dir():
        reading.skip(_ENCRYPTED, int(reading.log.stamp))  # the stamp is their count
    elif path.suffix == ".db":
        transcript = reading.transcript(path.stem)
        describe(reading, transcript, read_database(reading, transcript, str(path), None), "")
    elif path.parent.name == "logs":
        _read_transcript(reading, path)
    else:
        read_cache(reading)


def _read_transcript(reading: Reading, path: Path) -> None:
    steps: list[Step] = []
    reading.lines(str(path), Step, steps.append)
    steps.sort(key=lambda step: step.step_index or 0)
    transcript = reading.transcript(path.parents[2].name)
    reader = _Steps(reading, transcript, twice_encoded=path.stem == "transcript")
    reading.each(steps, reader.add)
    database = next((other for other in reading.log.companions if other.endswith(".db")), "")
    try:
        workspace = read_database(reading, transcript, database, reader.times) if database else ""
    except (apsw.CorruptError, apsw.NotADBError) as error:
        workspace = ""
        reading.skip(f"its usage is in a damaged database: {error}")
    describe(reading, transcript, workspace, reader.command_folder)


class _Steps:
    def __init__(self, reading: Reading, transcript: Transcript, *, twice_encoded: bool) -> None:
        self.reading, self.transcript, self.twice_encoded = reading, transcript, twice_encoded
        self.unanswered: deque[str] = deque()  # calls have no ids: results follow in their order
        self.command_folder = ""
        self.times: dict[int, int] = {}

    def add(self, step: Step) -> None:
        transcript, time, text = self.transcript, milliseconds(step.created_at), step.content or ""
        self.times[step.step_index or 0] = time
        if step.type == "USER_INPUT":
            typed = inside_tag(text, "USER_REQUEST")
            typed = without_tags(text, "ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE") if typed is None else typed
            say = transcript.note if step.source == "SYSTEM" else transcript.prompt
            say(typed, time)
        elif step.type == "PLANNER_RESPONSE":
            transcript.think(step.thinking or "", time)
            transcript.reply(text, time)
            self.unanswered.clear()
            for call in step.tool_calls or ():
                self._call(call, time)
        elif step.source == "MODEL":
            call_id = self.unanswered.popleft() if self.unanswered else ""
            output = _TIMES.sub("", text, 1).strip()
            failed = step.status in ("ERROR", "CANCELED") or (
                step.type == "RUN_COMMAND" and _FAILED.search(output[:200])
            )
            transcript.result(call_id, output, None if step.status == "RUNNING" else not failed, time)
        elif step.type in ("ERROR_MESSAGE", "SYSTEM_MESSAGE"):
            transcript.note(text, time)
        elif step.source not in ("SYSTEM", "USER_EXPLICIT", "USER_IMPLICIT"):
            self.reading.unknown(step.type)

    def _call(self, call: ToolCall, time: int) -> None:
        given = call.args or {}
        if self.twice_encoded:
            given = {key: _decoded(item) for key, item in given.items()}
        if isinstance(folder := given.get("Cwd"), str):
            self.command_folder = self.command_folder or folder
        call_id = str(self.transcript.length + 1)
        self.unanswered.append(call_id)
        self.transcript.call(call_id, call.name or "", given, time)


def _decoded(argument: Any) -> Any:
    try:
        return decode(argument) if isinstance(argument, str) else argument
    except ValueError:
        return argument.removeprefix('"')  # a long one is cut short
