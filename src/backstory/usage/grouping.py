"""The groups that reports share: sources, projects, sessions and spans of time."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache
from typing import Literal, NamedTuple, TypeVar

from backstory.core.home import Home
from backstory.core.paths import canonical
from backstory.core.projects import Project, as_called_now, with_aliases
from backstory.core.spans import Span, day_of, first_day, span_label
from backstory.history.sessions import session_titles
from backstory.history.store import reader
from backstory.history.totals import Folder, project_folders, session_folders, session_sources

Item = TypeVar("Item")
Key = TypeVar("Key")


class Group(NamedTuple):
    key: str  # what a filter takes: a model, a source, a project's key, a session's id, a span's first day
    label: str


NO_PROJECT = Group("", "(no project)")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def span_grouper(span: Span) -> Callable[[int], Group]:
    """A function from a time to the span that holds it."""

    @cache
    def group_of(day: date) -> Group:
        first = first_day(span, day)
        return Group(str(first), span_label(span, first))

    return lambda time: group_of(day_of(time))


def session_groups(home: Home, by: Literal["source", "project", "session"]) -> dict[int, Group]:
    """The group of every session, by its key."""
    if by == "source":
        return {session: Group(source, source) for session, source in session_sources(home).items()}
    if by == "project":
        projects = folder_projects(home)
        return {session: projects.get(folder, NO_PROJECT) for session, folder in session_folders(home).items()}
    return {session: Group(*named) for session, named in session_titles(reader(home)).items()}


def folder_projects(home: Home) -> dict[int, Group]:
    """The project of every folder, by its key. Projects that aliases join are one, under the new name."""
    db, folders = reader(home), project_folders(home)
    repositories = {
        canonical(folder.root): folder
        for folder in folders
        if folder.project != canonical(folder.root) or os.path.exists(f"{folder.root}/.git")
    }
    owner_of_key: dict[str, str] = {}
    owner_of_folder: dict[int, str] = {}
    known = [Project(folder.project, folder.name, folder.root) for folder in folders]
    latest: dict[str, Project] = {}
    for folder in folders:
        traced = _traced(folder, repositories)
        keys = with_aliases(db, {traced.project, canonical(traced.root) or traced.project})
        owner = next((owner_of_key[key] for key in sorted(keys) if key in owner_of_key), traced.project)
        owner_of_folder[folder.key] = owner
        if owner not in latest:
            latest[owner] = as_called_now(db, Project(traced.project, traced.name, traced.root), known)
        for key in keys:
            owner_of_key.setdefault(key, owner)
    names = Counter(project.name for project in latest.values())
    groups = {}
    for owner, project in latest.items():
        is_unique = names[project.name] == 1
        groups[owner] = Group(owner, project.name if is_unique else project.root or owner)
    return {folder: groups[owner] for folder, owner in owner_of_folder.items()}


def _traced(folder: Folder, repositories: dict[str, Folder]) -> Folder:
    """The repository around a subfolder that was gone before it could be traced to one; otherwise the folder itself."""
    if folder.project != canonical(folder.path):
        return folder
    path = folder.project
    while path not in repositories and path != posixpath.dirname(path):
        path = posixpath.dirname(path)
    return repositories.get(path, folder)
