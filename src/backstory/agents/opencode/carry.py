"""A new session for OpenCode, through `opencode import`. Its database is never written by us."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec

from backstory.agents.base.carrying.writing import FOR_ANY_MODEL, Copy, NotSafe, Written, output_of
from backstory.agents.base.values import Json, decode, dig, json_file, objects, text_at

PROGRAM = "opencode"
VERSIONS = (1, 19), (2, 0)
BUDGET = FOR_ANY_MODEL

_AGENT = "build"
_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}


def write(copy: Copy) -> Written:
    session = _id("ses", ~(copy.time << 12))  # the newest sorts first
    info = {
        "id": session,
        "slug": "carried-over",
        "directory": copy.folder,
        "title": copy.title,
        "version": copy.version,
        "time": {"created": copy.time, "updated": copy.time},
    }
    exported = {"info": info, "messages": _most_needed_first(list(_messages(copy, session, _model(copy))))}
    with tempfile.TemporaryDirectory(prefix="backstory-") as scratch:
        path = Path(scratch, "session.json")
        path.write_bytes(msgspec.json.encode(exported))
        try:
            if session not in output_of(PROGRAM, "import", str(path), folder=copy.folder):
                raise NotSafe("`opencode import` did not take the session")
        except NotSafe:
            with suppress(NotSafe):  # it imports row by row
                output_of(PROGRAM, "session", "delete", session, folder=copy.folder)
            raise
    return Written(session)


def start(prompt: str) -> list[str]:
    return [PROGRAM, "--prompt", prompt]


def _messages(copy: Copy, session: str, model: Json) -> Iterator[Json]:
    order = count(copy.time << 12)
    prompt = ""
    for role, text in copy.messages():
        message = _id("msg", next(order))
        info: Json = {"id": message, "sessionID": session, "role": role, "agent": _AGENT}
        if role == "user":
            info |= {"time": {"created": copy.time}, "model": model}
            prompt = message
        else:
            info |= {"time": {"created": copy.time, "completed": copy.time}, **model, "parentID": prompt}
            info |= {"mode": _AGENT, "path": {"cwd": copy.folder, "root": copy.folder}}
            info |= {"cost": 0, "tokens": _NO_TOKENS, "finish": "stop"}
        part = {"id": _id("prt", next(order)), "sessionID": session, "messageID": message, "type": "text", "text": text}
        yield {"info": info, "parts": [part]}


def _most_needed_first(messages: list[Json]) -> list[Json]:
    """The opening, and then back from the newest. OpenCode imports row by row, and sorts messages by their ids.

    If its import is killed along with us, the session so lacks earlier turns, and not the work that is under way.
    """
    return [messages[0], *reversed(messages[1:])]


def _id(prefix: str, order: int) -> str:
    """Ids sort by their first twelve digits: the time and a counter."""
    return f"{prefix}_{order % (1 << 48):012x}{secrets.token_hex(7)}"


def _model(copy: Copy) -> Json:
    """The configured model, else the one picked last. OpenCode goes on with the model that the last prompt names."""
    try:
        settings = decode(output_of(PROGRAM, "debug", "config", folder=copy.folder))
    except ValueError:
        raise NotSafe("`opencode debug config` did not print its settings") from None
    provider, _, model = text_at(settings, "model").partition("/")
    state = json_file(copy.machine.folder("XDG_STATE_HOME", ".local/state") / "opencode/model.json")
    for choice in [{"providerID": provider, "modelID": model}, *objects(dig(state, "recent"))]:
        if text_at(choice, "modelID"):
            return {key: text_at(choice, key) for key in ("providerID", "modelID")}
    raise NotSafe("no model has been chosen in it yet")
