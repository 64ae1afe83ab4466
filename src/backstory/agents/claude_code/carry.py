"""A new session for Claude Code: one log in the project's folder."""

from backstory.agents.base.carrying.writing import FOR_LARGE_MODELS, Copy, Written, chained, new_id, save_log
from backstory.agents.base.values import Json
from backstory.agents.claude_code import AGENT
from backstory.agents.claude_code.move import folder_name

PROGRAM = "claude"
VERSIONS = (2, 1), (3, 0)
BUDGET = FOR_LARGE_MODELS


def write(copy: Copy) -> Written:
    session = new_id()
    common = {
        "sessionId": session,
        "timestamp": copy.stamp,
        "cwd": copy.folder,
        "version": copy.version,
        "isSidechain": False,
        "userType": "external",
    }
    records = [{"type": role, "message": _message(role, text), **common} for role, text in copy.messages()]
    title = {"type": "custom-title", "customTitle": copy.title, "sessionId": session}
    path = AGENT.roots(copy.machine)[0] / "projects" / folder_name(copy.folder) / f"{session}.jsonl"
    return Written(session, save_log(path, [*chained(records, "uuid", "parentUuid"), title]))


def start(prompt: str) -> list[str]:
    return [PROGRAM, prompt]


def _message(role: str, text: str) -> Json:
    if role == "user":
        return {"role": role, "content": text}
    return {
        "id": new_id(),  # records with one id would be joined into one response
        "type": "message",
        "role": role,
        "model": "<synthetic>",  # its own name for a reply that no model wrote
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }
