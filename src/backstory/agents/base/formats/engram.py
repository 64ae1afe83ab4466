"""The copies that the Engram app made of Antigravity's and Windsurf's encrypted conversations."""

from pathlib import Path

from backstory.agents.base.reading import Reading
from backstory.agents.base.values import Json, milliseconds, text_at


def read_cache(reading: Reading) -> None:
    """Read a copy: a line about the session, then a line a message. The agent's own log outranks it."""
    lines: list[Json] = []
    reading.lines(reading.log.path, dict, lines.append)
    if not lines:
        return
    about = {} if "role" in lines[0] else lines.pop(0)
    transcript = reading.transcript(text_at(about, "id") or Path(reading.log.path).stem)
    head = transcript.head
    head.title, head.cwd, head.rank = text_at(about, "title"), text_at(about, "cwd"), -1
    head.created, head.updated = milliseconds(about.get("createdAt")), milliseconds(about.get("updatedAt"))
    for message in lines:
        role = message.get("role")
        if role in ("user", "assistant"):
            say = transcript.prompt if role == "user" else transcript.reply
            say(text_at(message, "content"), milliseconds(message.get("timestamp")))
        else:
            reading.unknown(role)
