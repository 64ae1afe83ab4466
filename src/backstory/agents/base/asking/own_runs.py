"""Telling the agent runs that Backstory starts from the user's own. One runs at a time, in a folder of ours."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.agents.base.agent import Agent
from backstory.agents.base.records import Head
from backstory.core.home import Home
from backstory.core.paths import base_name

VARIABLE = "BACKSTORY_OWN_RUN"  # set for the agent, and so for the hooks that it starts
ID_PREFIX = "bac45707-0000-"  # where we can choose the session's id; still a UUID
FORK_FILE = "fork-id"  # in the workspace, while a server that we did not start holds our fork
FORK_MILLISECONDS = 120_000  # a run has made its fork by then
_FOLDER = "backstory-own-run"


class RunRecord(Struct, frozen=True):
    """A note of a run, on disk until its traces are gone, so that they can be removed after any crash."""

    agent: str
    token: str
    started: int
    session: str = ""  # the one that is forked
    server: str = ""
    process: tuple[int, float] | None = None  # the id and start time of the agent's program


def in_own_run(home: Home, session: str = "") -> bool:
    """Whether this process was started by one of our runs, or for one's `session`."""
    with suppress(FileNotFoundError):
        if session and (workspace(home) / FORK_FILE).read_text("utf-8") == session:
            return True
    return bool(os.environ.get(VARIABLE))


def workspace(home: Home) -> Path:
    """The folder of our runs. It is always the same, since agents list every folder that they have run in."""
    return home.cache.resolve() / _FOLDER


def is_workspace(folder: str) -> bool:
    return base_name(folder) == _FOLDER


def record_path(home: Home) -> Path:
    return home.cache / "own-run.json"


def pending_run(home: Home) -> RunRecord | None:
    try:
        return msgspec.json.decode(record_path(home).read_bytes(), type=RunRecord)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def is_own_run(home: Home, agent: Agent, head: Head) -> bool:
    """Whether a session is one that Backstory started, and so is not to be archived."""
    if head.id.startswith(ID_PREFIX) or is_workspace(head.cwd):
        return True
    if not agent.may_be_our_fork(head):
        return False
    run = pending_run(home)
    return run is not None and run.agent == agent.name and 0 <= head.created - run.started < FORK_MILLISECONDS
