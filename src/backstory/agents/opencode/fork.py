"""A fork with every tool denied, by the CLI or a server. It lies among the user's sessions until it is deleted."""

import os
from base64 import b64encode
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import msgspec

from backstory.agents.base.agent import Machine
from backstory.agents.base.asking.forks import Answer, Origin, Run, Tokens, json_objects, last_event
from backstory.agents.base.asking.http import send
from backstory.agents.base.asking.own_runs import FORK_FILE, FORK_MILLISECONDS, is_workspace
from backstory.agents.base.sqlite import columns, read_only
from backstory.agents.base.values import Json, decode, dig, number, objects, text_at
from backstory.agents.opencode import AGENT
from backstory.core.database import Database, rows, value
from backstory.core.errors import BackstoryError

PROGRAM = "opencode"

# The user's own permissions win over OPENCODE_PERMISSION, but not over an agent's.
_AGENT = {"backstory": {"mode": "primary", "permission": {"*": "deny"}}}
_TITLE = "Backstory"  # given, so that no request is spent on making one


def can_fork(origin: Origin) -> bool:
    return origin.log.endswith(".db") and os.path.isdir(origin.cwd)


def ask(run: Run) -> Answer:
    marked = msgspec.structs.replace(run, prompt=f"{run.prompt}\n\n(Run {run.record.token}.)")
    return _ask_server(marked) if run.record.server else _ask_program(marked)


def _ask_program(run: Run) -> Answer:
    given = decode(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
    settings = {**given, "agent": _AGENT, "share": "disabled", "snapshot": False, "autoupdate": False}
    finished = run.call(
        *("run", "--pure", "--agent", "backstory", "--format", "json"),
        *(("--session", run.origin.id, "--fork") if run.origin else ("--title", _TITLE)),
        folder=run.project,
        variables={"OPENCODE_CONFIG_CONTENT": msgspec.json.encode(settings).decode()},
    )
    events = json_objects(finished.output)
    answer = _answer([event.get("part") for event in events])
    if finished.code or not answer.text:
        raise run.failure(finished, text_at(last_event(events, "error"), "error", "data", "message"))
    return answer


def _ask_server(run: Run) -> Answer:
    path, body = (f"/session/{run.origin.id}/fork", {}) if run.origin else ("/session", {"title": _TITLE})
    fork = text_at(_request(run, "POST", path, str(run.project), body), "id")
    run.file(FORK_FILE, fork)
    message = {"parts": [{"type": "text", "text": run.prompt}], "tools": {"*": False}}
    reply = _request(run, "POST", f"/session/{fork}/message", str(run.project), message)
    answer = _answer(dig(reply, "parts"))
    if not answer.text:
        reason = text_at(reply, "info", "error", "data", "message")
        raise BackstoryError("agent_failed", "The OpenCode server gave no answer. {reason}", reason=reason)
    return msgspec.structs.replace(answer, model=text_at(reply, "info", "modelID"))


def _answer(given: Any) -> Answer:
    parts = objects(given)
    steps = [part for part in parts if part.get("type") == "step-finish"]

    def total(*keys: str) -> int:
        return sum(number(dig(step, "tokens", *keys)) for step in steps)

    cached = total("cache", "read"), total("cache", "write")
    tokens = Tokens(total("input"), total("output") + total("reasoning"), *cached)
    cost = sum(step["cost"] for step in steps if isinstance(step.get("cost"), float))
    return Answer(text_at(last_event(parts, "text"), "text"), tokens, cost_usd=cost or None)


def clean_up(run: Run) -> None:
    for session, folder in _leftovers(run):
        if run.record.server:
            with suppress(BackstoryError):  # if the server has gone, the program can do it
                _request(run, "POST", f"/session/{session}/abort", folder, {})
                _request(run, "DELETE", f"/session/{session}", folder)
                continue
        finished = run.call("session", "delete", session, "--pure", prompt=False)
        if finished.code:
            raise run.failure(finished)


def _leftovers(run: Run) -> list[tuple[str, str]]:
    """The id and folder of each session that a run left. It may have ended before it named its fork."""
    sql = "SELECT id, directory, title, time_created FROM session WHERE time_created >= ?"
    found = []
    for path in AGENT.databases(Machine.here()):
        with read_only(path) as db:
            recent = rows(db, sql, run.record.started) if columns(db, "session") else []
            found += [(session[0], session[1]) for session in recent if _is_ours(run, db, *session)]
    return found


def _is_ours(run: Run, db: Database, session: str, folder: str, title: str, created: int) -> bool:
    if is_workspace(folder):
        return True
    original = value(db, "SELECT title FROM session WHERE id = ?", run.record.session)
    stem, is_fork, _ = title.rpartition(" (fork #")
    if not (original and is_fork):
        return False
    if value(db, "SELECT 1 FROM part WHERE session_id = ? AND instr(data, ?)", session, run.record.token):
        return True
    # Copied messages keep their old times, so one that is newer was typed by the user into a fork of their own.
    is_used = value(db, "SELECT 1 FROM message WHERE session_id = ? AND time_created >= ?", session, created)
    return not is_used and original.startswith(stem) and created < run.record.started + FORK_MILLISECONDS


def _request(run: Run, method: str, path: str, folder: str, body: Json | None = None) -> Any:
    password, user = os.environ.get("OPENCODE_SERVER_PASSWORD"), os.environ.get("OPENCODE_SERVER_USERNAME", "opencode")
    login = f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}" if password else ""
    return send(method, f"{run.record.server.rstrip('/')}{path}?{urlencode({'directory': folder})}", body, login)
