"""One model run, in a process of its own that outlives its caller just long enough to clean up.

It reads a `Request` from standard input and prints a `Reply`. The end of its input means that the caller has gone,
however that happened, and stops the run.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.abilities import TidyForker, forker_of
from backstory.agents.base.asking.forks import Answer, Run, remove_tree
from backstory.agents.base.asking.own_runs import RunRecord, pending_run, record_path, workspace
from backstory.agents.base.asking.processes import Programs, kill_leftover
from backstory.agents.registry import agent_for
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.errors import BackstoryError
from backstory.core.files import replacing
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.redaction import redact
from backstory.core.times import now
from backstory.core.translation import Text, cleaned, tr_later
from backstory.history.store import lock_path
from backstory.learn.endpoint import ask_endpoint
from backstory.learn.routes import ENDPOINT, Route, server_for
from backstory.learn.settings import LearnSettings

T = TypeVar("T")

_CLEAN_UP_SECONDS = 45
_INDEXING_SECONDS = 5
_LOOK_SECONDS = 0.02


class Request(Struct):
    route: Route
    prompt: str
    schema: dict[str, Any]
    settings: LearnSettings


class Reply(Struct):
    answer: Answer | None = None
    error: tuple[str, Text, Text] | None = None


def remove_leftovers(home: Home) -> bool:
    """Finish a clean-up that a power cut or a kill prevented. False during a run, or if none is due."""
    with exclusive(_run_lock(home)) as won:
        is_due = won and pending_run(home) is not None
        if is_due:
            _clean_up(home)
    return is_due


def _serve(home: Home, request: Request, stop: threading.Event) -> Answer:
    settings, route = request.settings, request.route
    if route.agent == ENDPOINT:
        return _within(
            settings.timeout_seconds,
            stop,
            lambda: ask_endpoint(settings.url, settings.model, request.prompt, request.schema),
        )
    while not stop.is_set():
        with exclusive(_run_lock(home), wait_seconds=0.2) as won:
            if won:
                _clean_up(home)
                try:
                    return _ask_agent(home, request, stop)
                finally:
                    with suppress(*EXPECTED_ERRORS):  # the record stays, so the next run tries again or says why not
                        _clean_up(home)
    raise BackstoryError("stopped", "The run was stopped.")


def _ask_agent(home: Home, request: Request, stop: threading.Event) -> Answer:
    origin, agent = request.route.origin, request.route.agent
    server = server_for(agent, request.settings)
    record = RunRecord(agent, os.urandom(12).hex(), now(), origin.id if origin else "", server)
    _keep(home, record)
    programs = Programs(on_start=lambda process: _keep(home, replace(record, process=process)))
    forker = forker_of(agent_for(agent))
    assert forker
    run = Run(record, workspace(home), forker.PROGRAM, programs, request.prompt, request.schema, origin)
    try:
        return _within(request.settings.timeout_seconds, stop, lambda: forker.ask(run))
    finally:
        programs.end()


def _run_lock(home: Home) -> Path:
    return home.cache / "own-run.lock"


def _keep(home: Home, record: RunRecord) -> None:
    with replacing(record_path(home)) as file:
        file.write(msgspec.json.encode(record))


def _clean_up(home: Home) -> None:
    """Remove what the last run left, and empty the workspace. The caller holds the lock."""
    workspace(home).mkdir(mode=0o700, exist_ok=True)
    if record := pending_run(home):
        if record.process:
            kill_leftover(record.process)
        forker, programs = forker_of(agent_for(record.agent)), Programs()
        if forker and isinstance(forker, TidyForker):
            try:
                run = Run(record, workspace(home), forker.PROGRAM, programs)
                _within(_CLEAN_UP_SECONDS, threading.Event(), lambda: forker.clean_up(run))
            except BackstoryError as error:
                remedy = tr_later(
                    "Delete it in {agent}, or delete {path} to leave it there.",
                    agent=record.agent,
                    path=record_path(home),
                )
                raise BackstoryError(
                    "fork_left", "An earlier fork could not be removed. {cause}", remedy, cause=error.text
                ) from None
            finally:
                programs.end()
            # An indexer that has read the fork needs the record to know it for ours.
            with exclusive(lock_path(home), _INDEXING_SECONDS):
                pass
    remove_tree(workspace(home))
    workspace(home).mkdir(mode=0o700)
    record_path(home).unlink(missing_ok=True)


def _within(seconds: float, stop: threading.Event, work: Callable[[], T]) -> T:
    """Do work by a deadline, on a thread that is abandoned if late, since a socket's read cannot be interrupted."""
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    deadline = time.monotonic() + seconds
    while not outcome.done():
        if stop.wait(_LOOK_SECONDS):
            raise BackstoryError("stopped", "The run was stopped.")
        if time.monotonic() > deadline:
            raise BackstoryError("timeout", "There was no answer within {seconds:g} seconds.", seconds=seconds)
    return outcome.result()


def main() -> None:
    request, stop = msgspec.json.decode(sys.stdin.buffer.readline(), type=Request), threading.Event()

    def follow_caller() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=follow_caller, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop.set).start())
    try:
        reply = Reply(_serve(Home(), request, stop))
    except EXPECTED_ERRORS as failure:
        error = explain(failure)
        reply = Reply(error=(error.code, cleaned(error.texts[0], redact), error.texts[1]))
    sys.stdout.buffer.write(msgspec.json.encode(reply))


if __name__ == "__main__":
    main()
