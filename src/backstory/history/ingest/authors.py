"""Telling the sessions that came with a clone from the user's own, in a log that its agent keeps inside a project."""

import os
import tempfile
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from backstory.agents.base.records import Head
from backstory.core.git import ask_git, git_bytes

_GIT_SECONDS = 30


class _Commit(NamedTuple):
    hash: str
    name: str
    email: str


def mark_authors(path: str, heads: Iterable[Head], sessions_in: Callable[[str], set[str]]) -> None:
    """Mark each session that someone else was the first to commit. `sessions_in` gives the ids in a copy of the log."""
    folder, name = os.path.split(os.path.realpath(path))
    waiting = {head.id: head for head in heads}
    if not waiting:
        return
    commits = _commits(folder, name)
    if not commits:
        return
    users_name, users_email = (_setting(folder, key) for key in ("user.name", "user.email"))

    def other_author(commit: _Commit) -> str | None:
        is_user = commit.email.casefold() == users_email or commit.name.casefold() == users_name
        return None if is_user else commit.name

    for author, run in groupby(commits, other_author):
        if not waiting:
            return
        *_, latest = run
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, name)
            copy.write_bytes(git_bytes(folder, "cat-file", "blob", f"{latest.hash}:./{name}", seconds=_GIT_SECONDS))
            committed = sessions_in(str(copy))
        for head in [waiting.pop(session_id) for session_id in committed & waiting.keys()]:
            if author is not None:
                head.own, head.author = False, author


def _commits(folder: str, name: str) -> list[_Commit]:
    """The commits that added or changed a file, oldest first. There are none outside a repository."""
    options = ("--reverse", "--no-renames", "--no-show-signature", "--diff-filter=AMT", "--format=%H%x00%aN%x00%aE")
    listed = ask_git(folder, "log", *options, "--no-patch", "--", f":(literal){name}", seconds=_GIT_SECONDS) or ""
    return [_Commit(*line.split("\0")) for line in listed.split("\n") if line]


def _setting(folder: str, key: str) -> str | None:
    return (ask_git(folder, "config", key, seconds=_GIT_SECONDS) or "").strip().casefold() or None
