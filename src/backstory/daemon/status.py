"""What the daemon is doing and what it has spent."""

from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.agents.base.asking.processes import Identity, find_process
from backstory.core.errors import BackstoryError
from backstory.core.files import replacing
from backstory.core.home import Home
from backstory.core.times import local, now
from backstory.core.translation import Text
from backstory.learn.budget import Bill, bill, budget_problem
from backstory.learn.settings import LearnSettings


class JobState(Struct, frozen=True):
    """The last time that a job did something or failed. A run that finds nothing to do leaves no record."""

    name: str
    time: datetime | None = None
    result: str = ""
    error: str = ""


class JobRecord(Struct, frozen=True):
    """A `JobState` as it is stored, to be worded for whoever reads it."""

    name: str
    time: datetime | None = None
    result: Text = ""
    error: Text = ""

    def state(self) -> JobState:
        return JobState(self.name, self.time, str(self.result), str(self.error))


class JobRuns(Struct):
    jobs: list[JobState]


class DaemonState(Struct):
    """What the daemon last wrote about itself."""

    process: Identity | None = None
    ui: str = ""  # the web app's address, with its sign-in token
    settings_error: Text = ""  # while this is set, it works with the last good settings
    jobs: list[JobRecord] = []


class DaemonStatus(Struct):
    running: bool
    pid: int | None
    started: datetime | None
    ui: str | None
    jobs: list[JobState]
    learning: bool  # whether it may use a model
    next_dream: datetime | None
    today: Bill
    notes: list[str]


def daemon_status(home: Home) -> DaemonStatus:
    state = read_state(home)
    process = state.process if state.process and find_process(state.process) else None
    learning, next_dream, notes = False, None, [str(state.settings_error) if process else ""]
    try:
        settings = home.settings.load(LearnSettings)
        learning, next_dream = settings.enabled, settings.dream_time(local(now()))
        notes.append(budget_problem(home, settings) if learning else "")
    except BackstoryError as error:
        notes = [notes[0] or str(error)]
    return DaemonStatus(
        running=process is not None,
        pid=process[0] if process else None,
        started=local(round(process[1] * 1000)) if process else None,
        ui=state.ui if process and state.ui else None,
        jobs=[job.state() for job in state.jobs],
        learning=learning,
        next_dream=next_dream if learning else None,
        today=bill(home),
        notes=list(filter(None, notes)),
    )


def read_state(home: Home) -> DaemonState:
    try:
        return msgspec.json.decode(_path(home).read_bytes(), type=DaemonState)
    except (FileNotFoundError, msgspec.DecodeError):
        return DaemonState()


def write_state(home: Home, state: DaemonState) -> None:
    with replacing(_path(home)) as file:
        file.write(msgspec.json.encode(state))


def _path(home: Home) -> Path:
    return home.data / "daemon.json"
