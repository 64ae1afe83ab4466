"""The part of a briefing that says where the working tree stands."""

import os
from collections.abc import Callable

from backstory.core.git import ask_git
from backstory.core.redaction import redact
from backstory.core.text import one_line, plural
from backstory.core.times import ago, local

_SECONDS = 1.0
_FILES_NAMED = 6


def ask_for_state(tree: str, *, is_busy: bool) -> Callable[[], list[str]]:
    """Git works while the caller does. Untracked files are left out, since finding them takes most of its time."""
    # On two cores, git's threads would hold up a caller that has much to do.
    threads = ["-c", "core.preloadIndex=false"] * (is_busy and (os.cpu_count() or 1) <= 2)
    status = ask_git(tree, *threads, "status", "--porcelain", "--branch", "--untracked-files=no", seconds=_SECONDS)
    log = ask_git(tree, "log", "-1", "--no-show-signature", "--format=%h %ct %s", seconds=_SECONDS)
    return lambda: _lines(status(), log())


def _lines(status: str | None, log: str | None) -> list[str]:
    lines = []
    if status:
        branch, *changes = redact(status).splitlines()
        names = ", ".join(one_line(change[3:], 80) for change in changes[:_FILES_NAMED])
        changed = f"{plural(len(changes), 'file')} changed: {names}{', …' * (len(changes) > _FILES_NAMED)}"
        lines.append(f"Branch {one_line(branch[3:], 120)}; {changed if changes else 'no tracked file has changed'}")
    if log:
        commit, seconds, subject = redact(log).split(" ", 2)
        lines.append(f"Last commit {commit}, {ago(local(int(seconds) * 1000))}: {one_line(subject, 100)}")
    return lines
