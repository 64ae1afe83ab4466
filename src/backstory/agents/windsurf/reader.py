"""What can be read of Windsurf: transcripts written for a hook, Engram's cache, and the editor's early chats."""

from pathlib import Path

from backstory.agents.base.formats.engram import read_cache
from backstory.agents.base.formats.workspaces import read_chat_tabs
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, dig, text_at

_ENCRYPTED = (
    "Windsurf encrypts its conversations; with a post_cascade_response_with_transcript hook, it writes readable copies"
)


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    if path.is_dir():
        reading.skip(_ENCRYPTED, int(reading.log.stamp))  # the stamp is their count
    elif path.suffix == ".vscdb":
        read_chat_tabs(reading)
    elif path.parent.name == "windsurf":
        read_cache(reading)
    else:
        reading.lines(str(path), dict, lambda step: _step(reading, reading.transcript(path.stem), step))


def _step(reading: Reading, transcript: Transcript, step: Json) -> None:
    kind = text_at(step, "type")
    payload = step.get(kind)
    if kind == "user_input":
        transcript.prompt(text_at(payload, "user_response"), 0)
    elif kind == "planner_response":
        transcript.reply(text_at(payload, "response"), 0)
    elif transcript.tools.kind(kind) != "other" or kind == "mcp_tool":
        given = {key: item for key, item in (payload or {}).items() if key != "output"}
        ok = None
        if "status" in step:
            ok = step["status"] == "done" and not dig(payload, "exit_code")
        transcript.completed(kind, given, dig(payload, "output"), ok, 0)
        transcript.head.cwd = transcript.head.cwd or text_at(payload, "cwd")
    else:
        reading.unknown(kind)
