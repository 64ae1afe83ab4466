"""The repositories that sessions ran in, with their git state."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Literal

from msgspec import Struct

from backstory.core.database import snapshot
from backstory.core.errors import BackstoryError
from backstory.core.git import run_git
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.core.times import DAY, local, now, to_milliseconds
from backstory.history.filters import SessionFilter
from backstory.history.store import reader
from backstory.history.totals import folder_use
from backstory.usage.grouping import folder_projects

RepositoryState = Literal["active", "idle", "dormant"]  # a commit within a day; within a week; neither

_PATIENCE_SECONDS = 10


class Commit(Struct):
    hash: str
    time: datetime
    subject: str


class GitState(Struct):
    branch: str | None = None  # None when HEAD is detached
    changed: int = 0
    untracked: int = 0
    unpushed: int | None = None  # None without a remote
    last_commit: Commit | None = None
    error: str = ""  # why git could not tell


def read_git_state(root: str) -> GitState:
    """Ask git for a checkout's state, in a way that writes nothing inside it."""
    try:
        lines = _git(root, "status", "--porcelain=v2", "--branch", "--untracked-files=normal").split("\n")
        headers = dict(line[2:].partition(" ")[::2] for line in lines if line.startswith("# "))
        state = GitState(
            None if headers["branch.head"] == "(detached)" else redact(headers["branch.head"]),
            changed=sum(line.startswith(("1 ", "2 ", "u ")) for line in lines),
            untracked=sum(line.startswith("? ") for line in lines),
        )
        if headers["branch.oid"] != "(initial)":
            state.last_commit = _last_commit(root)
            if ahead := headers.get("branch.ab"):
                state.unpushed = int(ahead.split()[0])
            elif _git(root, "remote"):
                state.unpushed = int(_git(root, "rev-list", "--count", "HEAD", "--not", "--remotes", "--"))
        return state
    except BackstoryError as error:
        return GitState(error=error.message)


def _last_commit(root: str) -> Commit:
    commit, seconds, subject = _git(root, "log", "-1", "--no-show-signature", "--format=%h %ct %s").split(" ", 2)
    return Commit(commit, local(int(seconds) * 1000), one_line(redact(subject), 100))


def _git(root: str, *arguments: str) -> str:
    return run_git(root, *arguments, seconds=_PATIENCE_SECONDS)


class Repository(Struct):
    key: str  # as `--project` takes it
    name: str
    root: str
    sessions: int
    last_session: datetime
    git: GitState
    state: RepositoryState = "dormant"


class Repositories(Struct):
    active: int
    idle: int
    dormant: int
    repositories: list[Repository]  # the latest session first


def list_repositories(home: Home, filters: SessionFilter) -> Repositories:
    """List each checkout that still exists. Its worktrees' sessions count with it."""
    with snapshot(reader(home)):
        projects, folders = folder_projects(home), folder_use(home, filters)
    found: dict[str, Repository] = {}
    for folder in folders:
        if folder.root not in found and not folder.machine and os.path.exists(f"{folder.root}/.git"):
            key = projects[folder.key].key
            found[folder.root] = Repository(key, folder.name, folder.root, 0, local(folder.ended), GitState())
    latest = {repository.key: repository for repository in reversed(found.values())}
    for folder in folders:
        # Sessions from before a move have another root, but the same project.
        repository = found.get(folder.root) or latest.get(projects[folder.key].key)
        if repository:
            repository.sessions += folder.sessions
    with ThreadPoolExecutor() as pool:
        for repository, git in zip(found.values(), pool.map(read_git_state, found), strict=True):
            repository.git, repository.state = git, _state(git.last_commit)
    states = Counter(repository.state for repository in found.values())
    return Repositories(states["active"], states["idle"], states["dormant"], list(found.values()))


def _state(last_commit: Commit | None) -> RepositoryState:
    if not last_commit:
        return "dormant"
    age = now() - to_milliseconds(last_commit.time)
    if age < DAY:
        return "active"
    return "idle" if age < 7 * DAY else "dormant"
