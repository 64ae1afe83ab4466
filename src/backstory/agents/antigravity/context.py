"""A conversation's folder and parent, which only other files tell."""

import os
import re
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from backstory.agents.antigravity import transcripts_in
from backstory.agents.base.agent import Log, log_at
from backstory.agents.base.folders import uri_path
from backstory.agents.base.reading import BAD_RECORD, MAX_DOCUMENT_BYTES, Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import decode, milliseconds, text_at

_CHILD = re.compile(r'"conversationId":\s*"([^"]+)"(?:[^{}]*?"workspaceUris":\s*\[\s*"([^"]+)")?')
_CLOCK_SLACK = 60_000  # milliseconds
_LISTING_SECONDS = 2


def describe(reading: Reading, transcript: Transcript, stored_workspace: str, command_folder: str) -> None:
    """Fill in the head's folder and parent."""
    head, root = transcript.head, reading.log.root
    opening = next((entry for entry in transcript.entries if entry.role == "user"), None)
    history = log_at(os.path.join(root, "history.jsonl"), root)
    by_id, by_prompt = _workspaces(history) if history else ({}, {})
    head.cwd = by_id.get(head.id, "")
    if opening and not head.cwd:  # the line of a first prompt has no id
        near = (cwd for when, cwd in by_prompt.get(opening.text, ()) if abs(when - opening.time) < _CLOCK_SLACK)
        head.cwd = next(near, "")
    if not head.cwd:  # nobody typed into it, so it may be a child
        started = transcript.entries[0].time if transcript.entries else 0
        for parent, log in _transcripts(root, int(time.monotonic() // _LISTING_SECONDS)):
            if log.modified // 10**6 >= started - _CLOCK_SLACK and head.id in (dispatched := _children(log)):
                head.parent, head.relation, head.cwd = parent, "child", dispatched[head.id]
    in_scratch = re.search(r"antigravity[^/\\]*[/\\]scratch[/\\]?$", command_folder)
    head.cwd = head.cwd or stored_workspace or ("" if in_scratch else command_folder)


@lru_cache(maxsize=4)
def _workspaces(history: Log) -> tuple[dict[str, str], dict[str, list[tuple[int, str]]]]:
    by_id: dict[str, str] = {}
    by_prompt: dict[str, list[tuple[int, str]]] = {}
    for line in Path(history.path).read_bytes().splitlines():
        with suppress(*BAD_RECORD):  # only a folder is lost
            prompt = decode(line)
            if conversation := text_at(prompt, "conversationId"):
                by_id.setdefault(conversation, text_at(prompt, "workspace"))
            else:
                seen = (milliseconds(prompt.get("timestamp")), text_at(prompt, "workspace"))
                by_prompt.setdefault(text_at(prompt, "display").strip(), []).append(seen)
    return by_id, by_prompt


@lru_cache(maxsize=4)
def _transcripts(root: str, period: int) -> list[tuple[str, Log]]:
    """A root's transcripts, listed once for a short `period`, and not once for each of a thousand conversations."""
    return list(transcripts_in(root))


@lru_cache(maxsize=1 << 16)
def _children(log: Log) -> dict[str, str]:
    """The workspace of each conversation that this one started."""
    found: dict[str, str] = {}
    with suppress(OSError):
        data = Path(log.path).read_bytes() if log.size < MAX_DOCUMENT_BYTES else b""
        if b'"INVOKE_SUBAGENT"' not in data:
            return found
        for line in data.split(b"\n"):
            with suppress(*BAD_RECORD):  # counted when its own transcript is read
                if b'"INVOKE_SUBAGENT"' in line:
                    found |= {child: uri_path(uri) for child, uri in _CHILD.findall(decode(line)["content"])}
    return found
