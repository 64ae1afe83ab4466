"""Gemini CLI's chats: one JSON object, or a journal in which later lines replace earlier messages.

The archive keeps all that happened, so rewinds and compression, which only change what the model sees, are not obeyed.
"""

import re
from contextlib import suppress
from pathlib import Path

from backstory.agents.base.folders import sha256_name
from backstory.agents.base.formats.gemini import AFTER_SUMMARY, function_output, outcome, visible_text
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, dig, json_file, milliseconds, number, text_of, without_tags

_NOTES = (
    *("I ran the following shell command:", "<state_snapshot>", "<scratchpad>"),
    *("System: Potential loop detected", "System: Please continue."),
)
_STAND_IN_REPLIES = (AFTER_SUMMARY, "[The previous response was interrupted before it completed.]")
_HASH_LENGTH = 64
_FIRST_WORKSPACE = re.compile(r"Workspace Directories:\W*\n\s*- (.+)|currently working in the directory: (.+)")


class _Journal:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.header: Json = {}
        self.messages: dict[str, Json] = {}
        self.stand_alone = False
        self.copies: list[str] | None = None  # after a summary: the turns that survive, written again with new ids

    def handle(self, line: Json) -> None:
        if "sessionId" in line or "$set" in line:
            fields = line.get("$set", line)
            # A snapshot gives surviving turns new ids, so it is a source only while there is no other.
            if not self.stand_alone:
                self._add_all(fields.get("messages") or [])
            self.header |= {key: item for key, item in fields.items() if key != "messages"}
        elif "id" in line:
            self._add(line)
        elif "$patch" in line:
            self._drop_copies(dig(line, "$patch", "removeIds") or [])
        elif "$rewindTo" not in line:
            self.reading.unknown(next(iter(line), "{}"))

    def _add(self, message: Json) -> None:
        self.messages[message["id"]], self.stand_alone = message, True
        if message.get("tokens"):
            self.copies = None
        elif self.copies is not None:
            self.copies.append(message["id"])
        elif message.get("type") == "gemini" and visible_text(message.get("content")) == AFTER_SUMMARY:
            self.copies = []

    def _drop_copies(self, replaced: list[str]) -> None:
        """Drop a compression's copies once it names their originals. An imported session has only the copies."""
        if self.copies and any(dig(self.messages.get(original), "type") == "gemini" for original in replaced):
            for copy in self.copies:
                self.messages.pop(copy, None)
        self.copies = None

    def _add_all(self, messages: list[Json]) -> None:
        for message in messages:
            with self.reading.record():
                self.messages[message.get("id") or str(len(self.messages))] = message


def read(reading: Reading) -> None:
    path, journal = Path(reading.log.path), _Journal(reading)
    if path.suffix == ".jsonl":
        reading.lines(str(path), dict, journal.handle)
    else:
        journal.handle(reading.document(str(path), dict))
    if not journal.header and not journal.messages:
        return
    transcript = reading.transcript(text_of(journal.header.get("sessionId")) or path.stem)
    head = transcript.head
    if path.parent.name != "chats":
        head.parent, head.relation = path.parent.name, "child"
    project = path.parents[2 if head.parent else 1]
    head.cwd = _working_folder(reading, project, journal)
    head.title = text_of(journal.header.get("summary"))
    # An imported session keeps its origin's start time; its file is named after the moment of import.
    imported = re.match(r"session-(\d{13})-", path.name)
    head.created = milliseconds(imported[1] if imported else journal.header.get("startTime"))
    # Migrations left copies: the journal is newer than the single object, and a named folder than a hashed one.
    head.rank = 2 if path.suffix == ".jsonl" else 0
    if len(project.name) != _HASH_LENGTH:
        head.rank += 1
    for message in journal.messages.values():
        with reading.record():
            _message(reading, transcript, message)


def _message(reading: Reading, transcript: Transcript, message: Json) -> None:
    kind, time = message.get("type"), milliseconds(message.get("timestamp"))
    if kind == "gemini":
        _response(transcript, message, time)
    elif kind == "user":
        text = without_tags(visible_text(message.get("displayContent") or message.get("content")), "hook_context")
        if not text.startswith("<session_context>"):
            say = transcript.note if text.startswith(_NOTES) else transcript.prompt
            say(text, time)
    elif kind in ("info", "warning", "error"):
        transcript.note(visible_text(message.get("content")), time)
    else:
        reading.unknown(kind)


def _response(transcript: Transcript, message: Json, time: int) -> None:
    for thought in message.get("thoughts") or ():
        transcript.think(f"{text_of(thought.get('subject'))}\n{text_of(thought.get('description'))}", time)
    if (text := visible_text(message.get("content"))) not in _STAND_IN_REPLIES:
        transcript.reply(text, time)
    for call in message.get("toolCalls") or ():
        name, status = text_of(call.get("name")), call.get("status")
        output = function_output(call.get("result")) or text_of(call.get("resultDisplay"))
        transcript.completed(name, call.get("args"), *outcome(name, status, output), time)
    if tokens := message.get("tokens"):
        count = {name: number(tokens.get(name)) for name in ("input", "output", "cached", "thoughts", "tool")}
        transcript.spend(
            f"{message.get('id')}:{time}",
            time,
            message.get("model", ""),
            input=count["input"] - count["cached"] + count["tool"],
            output=count["output"] + count["thoughts"],
            cache_read=count["cached"],
        )


def _working_folder(reading: Reading, project: Path, journal: _Journal) -> str:
    """The folder that the session ran in, which no record has as a field."""
    with suppress(OSError):
        return (project / ".project_root").read_text("utf-8-sig", "replace").strip()
    listed = json_file(Path(reading.log.root, "projects.json"))
    registered = next((found for found in (dig(listed, "projects"), listed) if isinstance(found, dict)), {})
    hashes = (project.name, journal.header.get("projectHash"))
    for folder in (*registered, *reading.machine.project_folders):
        if registered.get(folder) == project.name or sha256_name(folder) in hashes:
            return folder
    opening = next((visible_text(message.get("content")) for message in journal.messages.values()), "")
    named = _FIRST_WORKSPACE.search(opening) if opening.startswith("<session_context>") else None
    return (named[1] or named[2]).strip() if named else ""
