"""Running an agent's program so that nothing it starts is left behind."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import psutil

from backstory.core.errors import BackstoryError

MAX_OUTPUT_BYTES = 32 << 20
_LOOK_SECONDS = 0.1

Identity = tuple[int, float]  # a process's id and start time; an id alone is used again


class Finished(NamedTuple):
    code: int
    output: str
    errors: str


class Programs:
    """Runs one program at a time, until `end` is called."""

    def __init__(self, on_start: Callable[[Identity], None] = lambda _: None) -> None:
        self._stop = threading.Event()
        self._running = threading.Lock()
        self._on_start = on_start

    def run(self, command: Sequence[str], folder: Path, environment: Mapping[str, str], text: str = "") -> Finished:
        # Files, not pipes: a pipe stays open for as long as any grandchild holds it.
        with self._running, TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
            self._check()
            given.write(text.encode(errors="replace"))
            given.seek(0)
            process = psutil.Popen(
                command, stdin=given, stdout=output, stderr=errors, cwd=folder, env=environment, **detached()
            )
            family: set[psutil.Process] = {process}
            try:
                self._on_start((process.pid, process.create_time()))
                while process.poll() is None:
                    with suppress(psutil.Error):  # noted as they appear, since an orphan's parent cannot be found
                        family.update(process.children(recursive=True))
                    self._stop.wait(_LOOK_SECONDS)
                    self._check(*(os.fstat(file.fileno()).st_size for file in (output, errors)))
            finally:
                _kill(process.pid, family)
            output.seek(0)
            errors.seek(0)
            texts = (file.read().decode(errors="replace") for file in (output, errors))
            return Finished(process.returncode or 0, *texts)

    def end(self) -> None:
        """Stop the running program, if any, from another thread. Returns once it is dead."""
        self._stop.set()
        with self._running:
            pass

    def _check(self, *sizes: int) -> None:
        if self._stop.is_set():
            raise BackstoryError("stopped", "The run was stopped.")
        if sum(sizes) > MAX_OUTPUT_BYTES:
            raise BackstoryError(
                "bad_answer",
                "The agent printed more than {limit} MB.",
                limit=MAX_OUTPUT_BYTES >> 20,
            )


def detached() -> dict[str, Any]:
    """Options for a process that signals to ours do not reach, and that opens no window."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def find_process(identity: Identity) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(identity[0])
        if abs(process.create_time() - identity[1]) < 1 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def kill_leftover(identity: Identity) -> None:
    if process := find_process(identity):
        _kill(process.pid, {process})


def _kill(group: int, family: set[psutil.Process]) -> None:
    for member in list(family):
        with suppress(psutil.Error):
            family.update(member.children(recursive=True) if member.is_running() else ())
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    psutil.wait_procs([member for member in family if member.pid == group], timeout=2)
