"""A new session for Copilot CLI: a folder with its events, and the file that its list is drawn from."""

from collections.abc import Iterator

import yaml

from backstory.agents.base.carrying.writing import (
    FOR_ANY_MODEL,
    Copy,
    Written,
    chained,
    json_lines,
    new_id,
    save_folder,
)
from backstory.agents.base.values import Json
from backstory.agents.copilot import AGENT

PROGRAM = "copilot"
VERSIONS = (1, 0), (2, 0)
BUDGET = FOR_ANY_MODEL


def write(copy: Copy) -> Written:
    root, session = AGENT.roots(copy.machine)[0], new_id()
    events = ({"type": kind, "data": data, "timestamp": copy.stamp} for kind, data in _events(copy, session))
    workspace = {
        "id": session,
        "cwd": copy.folder,
        "name": copy.title,
        "user_named": False,
        "summary_count": 0,
        "created_at": copy.stamp,
        "updated_at": copy.stamp,
    }
    files = {
        "events.jsonl": json_lines(chained(events, "id", "parentId")),
        "workspace.yaml": yaml.safe_dump(workspace, allow_unicode=True, sort_keys=False),
    }
    folder = root / "session-state" / session
    save_folder(folder, files, staging=root)
    return Written(session, str(folder / "events.jsonl"))


def start(prompt: str) -> list[str]:
    return [PROGRAM, "--interactive", prompt]


def _events(copy: Copy, session: str) -> Iterator[tuple[str, Json]]:
    opening = {
        "sessionId": session,
        "version": 1,
        "producer": "backstory",
        "copilotVersion": copy.version,
        "startTime": copy.stamp,
        "context": {"cwd": copy.folder},
    }
    yield "session.start", opening
    for prompt, reply in copy.exchanges:
        yield "user.message", {"content": prompt}
        yield "assistant.turn_start", {"turnId": "0"}
        yield "assistant.message", {"messageId": new_id(), "content": reply, "toolRequests": []}
        yield "assistant.turn_end", {"turnId": "0"}
