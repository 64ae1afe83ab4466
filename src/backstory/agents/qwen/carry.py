"""A new session for Qwen Code: one log among the project's chats."""

from backstory.agents.base.carrying.writing import FOR_LARGE_MODELS, Copy, Written, chained, new_id, save_log
from backstory.agents.base.values import Json
from backstory.agents.qwen import AGENT
from backstory.agents.qwen.move import folder_name

PROGRAM = "qwen"
VERSIONS = (0, 24), (1, 0)
BUDGET = FOR_LARGE_MODELS

_ROLES = {"user": "user", "assistant": "model"}


def write(copy: Copy) -> Written:
    session = new_id()
    common = {"sessionId": session, "timestamp": copy.stamp, "cwd": copy.folder, "version": copy.version}
    records: list[Json] = [
        {"type": role, "message": {"role": _ROLES[role], "parts": [{"text": text}]}, **common}
        for role, text in copy.messages()
    ]
    records.append(
        {"type": "system", "subtype": "custom_title", "systemPayload": {"customTitle": copy.title}, **common}
    )
    path = AGENT.roots(copy.machine)[0] / "projects" / folder_name(copy.folder) / "chats" / f"{session}.jsonl"
    return Written(session, save_log(path, chained(records, "uuid", "parentUuid")))


def start(prompt: str) -> list[str]:
    return [PROGRAM, "--prompt-interactive", prompt]
