"""Running git unattended: it asks nothing, takes no lock that it can do without, and is not waited for long."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from backstory.core.errors import BackstoryError
from backstory.core.redaction import redact
from backstory.core.text import one_line

# Inside a git hook, these would point every call at the hook's repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LFS_SKIP_SMUDGE": "1",
}
_OPTIONS = (
    "core.fsmonitor=false",  # this and the hooks are programs that a repository's own configuration may name
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "core.longpaths=true",
    "gc.autoDetach=false",
)


def run_git(folder: str | Path, *arguments: str, seconds: float, **variables: str) -> str:
    """What git prints. If it is missing, fails or is too slow, the error holds no credentials."""
    return _start(folder, arguments, seconds, **variables)()


def ask_git(folder: str | Path, *arguments: str, seconds: float) -> Callable[[], str | None]:
    """Git works while the caller does. Returns the way to wait for its output, which is None if it has no answer."""
    try:
        wait = _start(folder, arguments, seconds)
    except BackstoryError:
        return lambda: None

    def output() -> str | None:
        try:
            return wait()
        except BackstoryError:
            return None

    return output


def without_credentials(text: str) -> str:
    return redact(re.sub(r"(://[^\s'?]*)\?[^\s']*", r"\1", re.sub(r"://[^/\s]*@", "://", text)))


def _start(folder: str | Path, arguments: tuple[str, ...], seconds: float, **variables: str) -> Callable[[], str]:
    from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

    deadline = time.monotonic() + seconds
    command = ["git", *(word for option in _OPTIONS for word in ("-c", option)), "-C", str(folder), *arguments]
    environment = {name: text for name, text in os.environ.items() if name not in _INHERITED} | _UNATTENDED
    try:
        process = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=environment | variables)
    except OSError as error:
        raise BackstoryError("no_git", f"git could not be run: {error.strerror}.", "Install it.") from None

    def wait() -> str:
        with process:
            try:
                printed, complaint = process.communicate(timeout=max(deadline - time.monotonic(), 0.05))
            except TimeoutExpired:  # its text holds the arguments
                raise BackstoryError("git_failed", f"git did not finish within {seconds:g} seconds.") from None
            finally:
                process.kill()
        if process.returncode:
            reason = one_line(without_credentials(complaint.decode(errors="replace")), 400)
            raise BackstoryError("git_failed", f"git failed: {reason}")
        return printed.decode(errors="replace")

    return wait
