"""Cursor's agent transcripts, as JSON Lines or plain text. They have no times, usage or call ids."""

import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import apsw
from msgspec import Struct

from backstory.agents.base.agent import children
from backstory.agents.base.folders import folder_named, folder_of_files
from backstory.agents.base.reading import NoState, Reading
from backstory.agents.base.records import Head
from backstory.agents.base.sqlite import read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import text_at
from backstory.agents.cursor import TRUST_FILE, cli, folder_slug

_TEXT_MARK = re.compile(r"(?m)^(user:$|assistant:$|\[Thinking\]|\[Tool call\]|\[Tool result\])")
_ARGUMENT = re.compile(r"(?m)^  (\w+): ?")


class Line(Struct, gc=False):
    role: str | None = None
    type: str | None = None
    message: cli.Message | str | None = None


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    reading.resume(NoState)
    transcript = reading.transcript(path.stem)
    head, project = transcript.head, reading.log.path.rpartition(f"{os.sep}agent-transcripts{os.sep}")[0]
    head.rank = 1 if path.suffix == ".jsonl" else 0
    _describe_from_store(reading, head)
    if path.parent.name == "subagents":
        head.parent, head.relation = path.parents[1].name, "child"
    name = folder_slug(os.path.basename(project))
    head.cwd = (
        head.cwd
        or text_at(reading.sidecar(os.path.join(project, TRUST_FILE)), "workspacePath")
        or folder_named(name, folder_slug, reading.machine.project_folders)
    )
    if path.suffix == ".jsonl":
        reading.follow(Line, partial(_line, reading, transcript))
    else:
        _read_text(transcript, reading.whole(str(path)).decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    head.cwd = head.cwd or folder_of_files(name, folder_slug, transcript)


def _line(reading: Reading, transcript: Transcript, line: Line) -> None:
    if line.role:
        cli.add_message(
            transcript, line.role, line.message.content if isinstance(line.message, cli.Message) else line.message
        )
    elif line.type not in ("turn_ended", "error"):
        reading.unknown(line.type)


def _read_text(transcript: Transcript, text: str) -> None:
    pieces, call_id = _TEXT_MARK.split(text), ""
    for mark, body in zip(pieces[1::2], pieces[2::2], strict=True):
        if mark.endswith(":"):
            cli.add_message(transcript, mark[:-1], body)
        elif mark == "[Thinking]":
            thought, _, said = body.strip().partition("\n\n")
            transcript.think(thought, 0)
            cli.add_message(transcript, "assistant", said)
        elif mark == "[Tool call]":
            name, *given = _ARGUMENT.split(body)
            call_id = str(transcript.length + 1)
            transcript.call(call_id, name.strip(), dict(zip(given[::2], map(str.strip, given[1::2]), strict=True)), 0)
        else:
            transcript.result(call_id, body.partition("\n")[2].strip(), None, 0)


def _describe_from_store(reading: Reading, head: Head) -> None:
    """Take the title and the folder from the CLI's store, which has them even when its messages cannot be read."""
    for project in children(os.path.join(reading.log.root, "chats")):
        if os.path.exists(store := os.path.join(project.path, head.id, "store.db")):
            with suppress(apsw.Error), read_only(store) as db:  # a fault there is reported for that log
                cli.describe(reading, db, head, Path(store).parent)
