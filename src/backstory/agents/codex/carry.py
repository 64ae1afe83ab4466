"""A new session for Codex: one rollout, which Codex is then asked to add to its database."""

import subprocess
import threading
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from backstory.agents.base.carrying.writing import (
    FOR_LARGE_MODELS,
    WAIT_SECONDS,
    Copy,
    NotSafe,
    Written,
    json_lines,
    new_id,
    save_log,
)
from backstory.agents.base.values import Json, decode, dig, text_at
from backstory.agents.codex import AGENT
from backstory.core.programs import command_line

PROGRAM = "codex"
VERSIONS = (0, 177), (1, 0)
BUDGET = FOR_LARGE_MODELS


def write(copy: Copy) -> Written:
    root, session = AGENT.roots(copy.machine)[0], new_id()
    header = {
        "id": session,
        "timestamp": copy.stamp,
        "cwd": copy.folder,
        "originator": "backstory",
        "cli_version": copy.version,
        "source": "cli",  # the picker lists only interactive sessions
        "model_provider": _provider(root / "config.toml"),
    }
    records = [("session_meta", header), *_turns(copy)]
    local = copy.moment.astimezone()
    path = root / f"sessions/{local:%Y/%m/%d}/rollout-{local:%Y-%m-%dT%H-%M-%S}-{session}.jsonl"
    lines = ({"timestamp": copy.stamp, "type": kind, "payload": payload} for kind, payload in records)
    return Written(session, save_log(path, lines), is_listed=_name(session, copy))


def start(prompt: str) -> list[str]:
    return [PROGRAM, prompt]


def _turns(copy: Copy) -> Iterator[tuple[str, Json]]:
    """Items are what the model is sent, and events what the user is shown."""
    for prompt, reply in copy.exchanges:
        yield "response_item", _message("user", "input_text", prompt)
        yield "event_msg", {"type": "user_message", "message": prompt}
        yield "event_msg", {"type": "agent_message", "message": reply}
        yield "response_item", _message("assistant", "output_text", reply)


def _message(role: str, kind: str, text: str) -> Json:
    """It has no id: the Responses API would look that up, and ask for the reasoning that came with it."""
    return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}


def _name(session: str, copy: Copy) -> bool:
    """Have Codex give the session its title, and say whether it did. That puts it in the picker's database."""
    if not (line := command_line(PROGRAM, ["app-server"])):
        return False
    requests: dict[str, Json] = {
        "initialize": {"clientInfo": {"name": "backstory", "version": "1"}},
        "thread/name/set": {"threadId": session, "name": copy.title},
    }
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with suppress(OSError, ValueError), subprocess.Popen(line, stdin=pipe, stdout=pipe, stderr=nowhere) as server:
        limit = threading.Timer(WAIT_SECONDS, server.terminate)
        limit.start()
        try:
            return all(_ask(server, method, params) for method, params in requests.items())
        finally:
            limit.cancel()
    return False


def _ask(server: subprocess.Popen[bytes], method: str, params: Json) -> bool:
    """Whether a request succeeds. The server drops what it has not answered when its input ends, so this waits."""
    assert server.stdin and server.stdout
    server.stdin.write(json_lines([{"id": method, "method": method, "params": params}]).encode())
    server.stdin.flush()
    return next(("result" in answer for answer in map(decode, server.stdout) if dig(answer, "id") == method), False)


def _provider(path: Path) -> str | None:
    """The provider in the user's settings, since Codex lists only that one's sessions. None stands for its default."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        settings = {}
    except ValueError as error:
        raise NotSafe(f"{path} cannot be read ({error})") from None
    of_profile = text_at(settings, "profiles", text_at(settings, "profile"), "model_provider")
    return of_profile or text_at(settings, "model_provider") or None
