"""A new session for pi: one log in the project's folder."""

from pathlib import Path

from backstory.agents.base.carrying.writing import FOR_ANY_MODEL, Copy, Written, chained, new_id, save_log
from backstory.agents.base.values import Json, json_file, objects, text_at
from backstory.agents.pi import AGENT
from backstory.agents.pi.move import folder_name

PROGRAM = "pi"
VERSIONS = (1, 11), (2, 0)
BUDGET = FOR_ANY_MODEL

_NOTHING = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}
_NO_MODEL = {"api": "backstory", "provider": "backstory", "model": "carried-over"}


def write(copy: Copy) -> Written:
    session, settings = new_id(), _settings(copy)
    entries: list[Json] = [{"type": "message", "message": _message(copy, role, text)} for role, text in copy.messages()]
    provider, model = text_at(settings, "defaultProvider"), text_at(settings, "defaultModel")
    if provider and model:  # else pi warns that it cannot restore the last reply's model, and picks its default
        entries.append({"type": "model_change", "provider": provider, "modelId": model})
    entries.append({"type": "session_info", "name": copy.title})
    header = {"type": "session", "version": 3, "id": session, "cwd": copy.folder}
    records = ({**record, "timestamp": copy.stamp} for record in [header, *chained(entries, "id", "parentId")])
    path = _sessions_folder(copy, settings) / f"{copy.moment:%Y-%m-%dT%H-%M-%S}-000Z_{session}.jsonl"
    return Written(session, save_log(path, records))


def start(prompt: str) -> list[str]:
    return [PROGRAM, prompt]


def _message(copy: Copy, role: str, text: str) -> Json:
    message = {"role": role, "content": [{"type": "text", "text": text}], "timestamp": copy.time}
    if role == "user":
        return message
    usage = {**_NOTHING, "totalTokens": 0, "cost": {**_NOTHING, "total": 0}}
    return {**message, **_NO_MODEL, "usage": usage, "stopReason": "stop"}


def _settings(copy: Copy) -> Json:
    """The user's own settings. A project's may have come with a clone, so they are left to pi."""
    path = copy.machine.folder("PI_CODING_AGENT_DIR", ".pi/agent") / "settings.json"
    return next(iter(objects([json_file(path)])), {})


def _sessions_folder(copy: Copy, settings: Json) -> Path:
    """A folder that the user chose holds the logs of all projects side by side."""
    root = AGENT.roots(copy.machine)[0]
    if copy.machine.environment.get("PI_CODING_AGENT_SESSION_DIR"):
        return root
    if chosen := text_at(settings, "sessionDir"):
        return copy.folder / Path(chosen).expanduser()
    return root / folder_name(copy.folder)
