"""The Kiro IDE's sessions."""

from base64 import urlsafe_b64decode
from contextlib import suppress
from pathlib import Path

from backstory.agents.base.reading import NoState, Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, dig, milliseconds, names, objects, text_at

_IGNORED_TYPES = names(
    """agent_note interaction_resolved pending_interaction session_event session_metadata session_start
    steering_inclusion sub_agent_complete sub_agent_start turn_end turn_start usage_summary"""
)


def read(reading: Reading) -> None:
    reading.resume(NoState)
    folder = Path(reading.log.path).parent
    about = reading.sidecar(folder / "session.json")
    transcript = reading.transcript(text_at(about, "id") or folder.name)
    head = transcript.head
    head.title, head.model = text_at(about, "title"), text_at(about, "modelId")
    head.cwd = text_at(about, "workspacePaths").partition("\n")[0]
    reading.follow(dict, lambda line: _line(reading, transcript, line))


def _line(reading: Reading, transcript: Transcript, line: Json) -> None:
    payload, time = line["payload"], milliseconds(line.get("timestamp"))
    kind, call_id = payload.get("type"), text_at(payload, "toolCallId")
    if kind == "user":
        transcript.prompt(text_at(payload, "content"), time)
    elif kind == "assistant":
        say = {"Reasoning": transcript.think, "Summary": transcript.note}.get(payload.get("operationType"))
        (say or transcript.reply)(text_at(payload, "content"), time)
    elif kind == "tool_call":
        if not transcript.awaiting(call_id):  # it is written again as its status changes
            transcript.call(call_id, text_at(payload, "toolName"), arguments(payload.get("args")), time)
    elif kind == "tool_result":
        transcript.result(call_id, payload.get("content"), payload.get("success"), time)
    elif kind not in _IGNORED_TYPES:
        reading.unknown(kind)


def read_older(reading: Reading) -> None:
    """Read an older session, which holds the prompts. Most replies are in execution files, whose shape is not known."""
    path = Path(reading.log.path)
    session: Json = reading.document(str(path), dict)
    transcript = reading.transcript(text_at(session, "sessionId") or path.stem)
    head = transcript.head
    head.title, head.cwd, head.rank = text_at(session, "title"), text_at(session, "workspaceDirectory"), -1
    with suppress(ValueError):  # Kiro pads the folder's name with underscores
        head.cwd = head.cwd or urlsafe_b64decode(path.parent.name.rstrip("_") + "==").decode()
    for turn in objects(session.get("history")):
        say = transcript.prompt if dig(turn, "message", "role") == "user" else transcript.reply
        say(text_at(turn, "message", "content"), 0)
