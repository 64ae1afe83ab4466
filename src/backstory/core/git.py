"""Running git unattended: it asks nothing, takes no lock that it can do without, and is not waited for long."""

import os
import re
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


def run_git(folder: str | Path, *arguments: str, seconds: float, stdin: str = "", **variables: str) -> str:
    """What git prints. If it is missing, fails or is too slow, the error holds no credentials."""
    return git_bytes(folder, *arguments, seconds=seconds, stdin=stdin, **variables).decode(errors="replace")


def git_bytes(folder: str | Path, *arguments: str, seconds: float, stdin: str = "", **variables: str) -> bytes:
    """`run_git`, for output that is not text."""
    import subprocess  # slow to import, and a hook's briefing runs no git

    command = ["git", *(word for option in _OPTIONS for word in ("-c", option)), "-C", str(folder), *arguments]
    inherited = {name: text for name, text in os.environ.items() if name not in _INHERITED}
    environment = inherited | _UNATTENDED | variables
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, env=environment, timeout=seconds)
    except OSError as error:
        raise BackstoryError(
            "no_git", "git could not be run: {reason}.", "Install it.", reason=error.strerror
        ) from None
    except subprocess.TimeoutExpired:  # its text holds the arguments
        raise BackstoryError("git_failed", "git did not finish within {seconds:g} seconds.", seconds=seconds) from None
    if done.returncode:
        reason = one_line(without_credentials(done.stderr.decode(errors="replace")), 400)
        raise BackstoryError("git_failed", "git failed: {reason}", reason=reason)
    return done.stdout


def ask_git(folder: str | Path, *arguments: str, seconds: float) -> str | None:
    """What git prints, or None if it has no answer."""
    try:
        return run_git(folder, *arguments, seconds=seconds)
    except BackstoryError:
        return None


def without_credentials(text: str) -> str:
    return redact(re.sub(r"(://[^\s'?]*)\?[^\s']*", r"\1", re.sub(r"://[^/\s]*@", "://", text)))
