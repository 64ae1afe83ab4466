"""The repositories that sessions ran in, with their git state."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Literal

from msgspec import Struct

from backstory.core.database import rows, snapshot
from backstory.core.home import Home
from backstory.core.times import DAY, local, now, to_milliseconds
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL
from backstory.history.store import reader
from backstory.history.usage.git_state import GitState, read_git_state
from backstory.history.usage.grouping import folder_projects

_GITS_AT_ONCE = 8


class Repository(Struct):
    key: str  # as `--project` takes it
    name: str
    root: str
    sessions: int
    last_session: datetime
    git: GitState
    state: Literal["active", "idle", "dormant"] = "dormant"  # a commit within a day; within a week; neither


class Repositories(Struct):
    active: int
    idle: int
    dormant: int
    repositories: list[Repository]  # the latest session first


def list_repositories(home: Home, chosen: SessionFilter) -> Repositories:
    """One for each checkout that still exists. Its worktrees' sessions count with it."""
    db = reader(home)
    where, values = chosen.where(db)
    sql = f"""SELECT folder.key, folder.name, root, machine, sum({TOP_LEVEL}), max(ended)
              FROM session JOIN folder ON folder.key = session.folder WHERE {where} AND path != ''
              GROUP BY folder.key ORDER BY max(ended) DESC"""
    with snapshot(db):
        projects, folders = folder_projects(db), rows(db, sql, *values)
    found: dict[str, Repository] = {}
    for folder, name, root, machine, _, ended in folders:
        if root not in found and not machine and os.path.exists(f"{root}/.git"):
            found[root] = Repository(projects[folder].key, name, root, 0, local(ended), GitState())
    latest = {repository.key: repository for repository in reversed(found.values())}
    for folder, _, root, _, sessions, _ in folders:
        if repository := found.get(root) or latest.get(projects[folder].key):  # the latter: from before a move
            repository.sessions += sessions
    with ThreadPoolExecutor(_GITS_AT_ONCE) as pool:
        for repository, git in zip(found.values(), pool.map(read_git_state, found), strict=True):
            age = now() - to_milliseconds(git.last_commit.time) if git.last_commit else now()
            repository.git, repository.state = git, "active" if age < DAY else "idle" if age < 7 * DAY else "dormant"
    states = Counter(repository.state for repository in found.values())
    return Repositories(states["active"], states["idle"], states["dormant"], list(found.values()))
