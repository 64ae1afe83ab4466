"""VS Code's chat sessions: one JSON object, or a log of patches that builds the same object."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.folders import uri_path
from backstory.agents.base.formats.workspaces import workspace_folder
from backstory.agents.base.reading import MAX_DOCUMENT_BYTES, Reading
from backstory.agents.base.values import Json, milliseconds, objects, text_at
from backstory.agents.vscode.requests import add_request

_WHOLE, _SET, _PUSH, _REMOVE = range(4)


class Patch(Struct, gc=False):
    kind: Any = None
    k: list[Any] = []
    v: Any = None
    i: int | None = None


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    session: Json = {"requests": []}
    if path.suffix == ".jsonl":
        reading.line_limit = MAX_DOCUMENT_BYTES  # one line can hold the whole session
        reading.lines(str(path), Patch, lambda patch: _apply(reading, session, patch))
    else:
        session = reading.document(str(path), dict)
    if not (requests := objects(session.get("requests"))):
        return
    transcript = reading.transcript(text_at(session, "sessionId") or path.stem)
    head = transcript.head
    head.cwd = uri_path(session.get("workingDirectory")) or workspace_folder(reading, path.parents[1])
    head.title, head.created = text_at(session, "customTitle"), milliseconds(session.get("creationDate"))
    head.updated = milliseconds(session.get("lastMessageDate"))
    reading.each(requests, lambda request: add_request(transcript, request))


def _apply(reading: Reading, session: Json, patch: Patch) -> None:
    if patch.kind == _WHOLE:
        whole = dict(patch.v)
        session.clear()
        session.update(whole)
        return
    if patch.kind not in (_SET, _PUSH, _REMOVE):
        reading.unknown(patch.kind)
        return
    *way, last = patch.k
    holder: Any = session
    for key in way:
        holder = _below(holder, key)
    current = _below(holder, last)
    if patch.kind == _PUSH:
        items = current if isinstance(current, list) else []
        items[len(items) if patch.i is None else patch.i :] = patch.v or []
        holder[last] = items
    else:
        holder[last] = patch.v if patch.kind == _SET else None


def _below(holder: Any, key: Any) -> Any:
    """The item at `key`. One that a lost line should have added gets a stand-in, so that later indexes still fit."""
    if not isinstance(holder, list):
        return holder.setdefault(key, {})
    if key == len(holder):
        holder.append({})
    return holder[key]
