"""A new session for Kimi CLI: a folder with the model's context, and the events that the user is shown."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from backstory.agents.base.carrying.writing import (
    FOR_LARGE_MODELS,
    Copy,
    NotSafe,
    Written,
    json_lines,
    new_id,
    save_folder,
)
from backstory.agents.base.folders import md5_name
from backstory.agents.base.values import Json, json_file, objects
from backstory.agents.kimi import AGENT
from backstory.core.files import save_text

PROGRAM = "kimi"
VERSIONS = (1, 51), (1, 52)  # the last that works; Kimi Code has the same command and another format
BUDGET = FOR_LARGE_MODELS


def write(copy: Copy) -> Written:
    root, session = AGENT.roots(copy.machine)[0], new_id()
    _register(root / "kimi.json", copy.folder)
    events = (
        {"timestamp": copy.time / 1000, "message": {"type": kind, "payload": payload}}
        for kind, payload in _events(copy)
    )
    files = {
        "context.jsonl": json_lines(_context(copy)),
        "wire.jsonl": json_lines([{"type": "metadata", "protocol_version": "1.10"}, *events]),
        "state.json": json_lines([{"version": 1, "custom_title": copy.title}]),
    }
    folder = root / "sessions" / md5_name(copy.folder) / session
    save_folder(folder, files, staging=root)
    return Written(session, str(folder / "wire.jsonl"))


def start(prompt: str) -> list[str]:
    """It has no way to stay open after a first prompt: it answers, and prints the command that continues."""
    return [PROGRAM, "--prompt", prompt]


def _context(copy: Copy) -> Iterator[Json]:
    for number, (prompt, reply) in enumerate(copy.exchanges):
        yield {"role": "_checkpoint", "id": number}
        yield {"role": "user", "content": prompt}
        yield {"role": "assistant", "content": reply}


def _events(copy: Copy) -> Iterator[tuple[str, Json]]:
    for prompt, reply in copy.exchanges:
        yield "TurnBegin", {"user_input": prompt}
        yield "StepBegin", {"n": 1}
        yield "ContentPart", {"type": "text", "text": reply}
        yield "TurnEnd", {}


def _register(path: Path, folder: str) -> None:
    """List the folder. In one that it does not know, Kimi CLI would empty the session and start afresh."""
    registry = json_file(path) if path.exists() else {}
    if not isinstance(registry, dict) or not isinstance(known := registry.setdefault("work_dirs", []), list):
        raise NotSafe(f"{path} cannot be read")
    if not any(entry.get("path") == folder and entry.get("kaos", "local") == "local" for entry in objects(known)):
        known.append({"path": folder, "kaos": "local", "last_session_id": None})
        save_text(path, msgspec.json.format(msgspec.json.encode(registry)).decode())
