"""Starting and stopping the daemon from another process."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import psutil
from msgspec import Struct

from backstory.agents.base.asking.processes import detached, find_process
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.daemon.status import DaemonStatus, daemon_status, read_state

_STARTING_SECONDS, _STOPPING_SECONDS = 60, 25
_LOOK_SECONDS = 0.05


class Stopping(Struct):
    stopped: bool  # False if it was not running


def foreground_command(*, ui: bool) -> list[str]:
    command = [sys.executable, "-P", "-m", "backstory", "daemon", "start", "--foreground"]
    return [*command, "--ui"] if ui else command


def start_daemon(home: Home, *, ui: bool = False) -> DaemonStatus:
    """Start the daemon in the background, unless it is running. Returns once it is."""
    if (status := daemon_status(home)).running:
        if ui and not status.ui:
            remedy = "Run `backstory daemon stop` first, or `backstory ui` beside it."
            raise BackstoryError("daemon_running", "The daemon is already running, without the web app.", remedy)
        return status
    with TemporaryFile() as errors:
        quiet: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        environment = home.environment()
        child = subprocess.Popen(foreground_command(ui=ui), cwd=Path.home(), env=environment, **quiet, **detached())
        deadline = time.monotonic() + _STARTING_SECONDS
        while not _running(home):
            if child.poll() is not None or time.monotonic() > deadline:
                child.kill()
                errors.seek(0)
                reason = errors.read().decode(errors="replace").strip().replace("Error: ", "")
                raise BackstoryError("daemon_failed", "The daemon did not start. {reason}", reason=reason[-1000:])
            time.sleep(_LOOK_SECONDS)
    return daemon_status(home)


def stop_daemon(home: Home) -> bool:
    """Stop the daemon; False if it was not running. What it started ends by itself, even if it has to be killed."""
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
