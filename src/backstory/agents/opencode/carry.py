"""A new session for OpenCode, through `opencode import`. Its database is never written by us."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import apsw
import msgspec

from backstory.agents.base.carrying.writing import FOR_ANY_MODEL, Copy, NotSafe, Written, output_of
from backstory.agents.base.sqlite import read_only
from backstory.agents.base.values import Json, decode, dig, json_file, objects, text_at
from backstory.agents.opencode import AGENT
from backstory.agents.opencode.copies import is_half_copy, message_ids, session_id
from backstory.core.database import rows

PROGRAM = "opencode"
VERSIONS = (1, 19), (2, 0)
BUDGET = FOR_ANY_MODEL

_AGENT = "build"
_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}


def write(copy: Copy) -> Written:
    session = session_id(copy.time)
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
    with suppress(NotSafe, OSError, apsw.Error):  # the new session is whole in any case
        for earlier in _half_copies(copy):
            output_of(PROGRAM, "session", "delete", earlier, folder=copy.folder)
    return Written(session)


def start(prompt: str) -> list[str]:
    return [PROGRAM, "--prompt", prompt]


def _messages(copy: Copy, session: str, model: Json) -> Iterator[Json]:
    prompt = ""
    for number, (role, text) in enumerate(copy.messages()):
        message, part_id = message_ids(copy.time, number)
        info: Json = {"id": message, "sessionID": session, "role": role, "agent": _AGENT}
        if role == "user":
            info |= {"time": {"created": copy.time}, "model": model}
            prompt = message
        else:
            info |= {"time": {"created": copy.time, "completed": copy.time}, **model, "parentID": prompt}
            info |= {"mode": _AGENT, "path": {"cwd": copy.folder, "root": copy.folder}}
            info |= {"cost": 0, "tokens": _NO_TOKENS, "finish": "stop"}
        part = {"id": part_id, "sessionID": session, "messageID": message, "type": "text", "text": text}
        yield {"info": info, "parts": [part]}


def _most_needed_first(messages: list[Json]) -> list[Json]:
    """The opening, and then back from the newest. OpenCode imports row by row, and sorts messages by their ids.

    If its import is killed along with us, the session so lacks earlier turns, and not the work that is under way.
    """
    return [messages[0], *reversed(messages[1:])]


def _half_copies(copy: Copy) -> list[str]:
    """The sessions that killed imports of the same conversation have left."""
    sql = "SELECT id, title, time_created FROM session WHERE title = ? AND time_created <= ?"
    found = []
    for path in AGENT.databases(copy.machine):
        with read_only(path) as db:
            found += [session[0] for session in rows(db, sql, copy.title, copy.time) if is_half_copy(db, *session)]
    return found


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
