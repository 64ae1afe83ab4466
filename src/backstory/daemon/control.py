"""Starting and stopping the daemon from another process."""

import logging
import os
import subprocess
import sys
import time
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import psutil

from backstory.agents.base.asking.processes import detached, find_process
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.learn.daemon_status import DaemonStatus, daemon_status, read_state

_STARTING_SECONDS, _STOPPING_SECONDS = 60, 25
_LOOK_SECONDS = 0.05
_LOG_BYTES = 1 << 20


def foreground_command(*, ui: bool) -> list[str]:
    return [sys.executable, "-P", "-m", "backstory", "daemon", "start", "--foreground", *["--ui"] * ui]


def log_path(home: Home) -> Path:
    return home.data / "daemon.log"


def start_logging(home: Home) -> None:
    """To the log file, and to a terminal if there is one."""
    file = RotatingFileHandler(log_path(home), maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
    log = logging.getLogger("backstory.daemon")
    log.setLevel(logging.INFO)
    handlers: list[logging.Handler] = [file, logging.StreamHandler()] if sys.stderr.isatty() else [file]
    for handler in handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.addHandler(handler)


def start_daemon(home: Home, *, ui: bool = False) -> DaemonStatus:
    """In the background, unless it is running already. Returns once it is."""
    if (status := daemon_status(home)).running:
        if ui and not status.ui:
            remedy = "Run `backstory daemon stop` first, or `backstory ui` beside it."
            raise BackstoryError("daemon_running", "The daemon is already running, without the web app.", remedy)
        return status
    with TemporaryFile() as errors:
        quiet: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        environment = {**os.environ, **absolute_home(home)}
        child = subprocess.Popen(foreground_command(ui=ui), cwd=Path.home(), env=environment, **quiet, **detached())
        deadline = time.monotonic() + _STARTING_SECONDS
        while not _running(home):
            if child.poll() is not None or time.monotonic() > deadline:
                child.kill()
                errors.seek(0)
                reason = errors.read().decode(errors="replace").strip().replace("Error: ", "")
                raise BackstoryError("daemon_failed", f"The daemon did not start. {reason[-1000:]}".strip())
            time.sleep(_LOOK_SECONDS)
    return daemon_status(home)


def absolute_home(home: Home) -> dict[str, str]:
    """The daemon runs in another folder, where a relative BACKSTORY_HOME would mean something else."""
    return {"BACKSTORY_HOME": str(home.data)} if os.environ.get("BACKSTORY_HOME") else {}


def stop_daemon(home: Home) -> bool:
    """False if it was not running. Whatever it had started ends by itself, even if it has to be killed."""
    if not (process := _running(home)):
        return False
    identity, deadline = (process.pid, process.create_time()), time.monotonic() + _STOPPING_SECONDS
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        while find_process(identity):
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(_LOOK_SECONDS)
    return True


def _running(home: Home) -> psutil.Process | None:
    identity = read_state(home).process
    return find_process(identity) if identity else None
