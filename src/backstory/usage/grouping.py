"""The groups that reports share: projects, and the user's own days, weeks and months."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import Literal, NamedTuple

from backstory.core.database import Database, rows
from backstory.core.paths import canonical
from backstory.core.projects import with_aliases

Span = Literal["day", "week", "month"]

SPANS: tuple[Span, ...] = ("day", "week", "month")


class Group(NamedTuple):
    key: str  # what a filter takes: a model, a source, a project's key, a session's id, a span's first day
    label: str


NO_PROJECT = Group("", "(no project)")


def day_of(time: int) -> date:
    return date.fromtimestamp(max(time, 0) // 1000)  # Windows has no local time before 1970


def span_namer(span: Span) -> Callable[[date], Group]:
    """Weeks begin on Monday."""

    @cache
    def name(day: date) -> Group:
        if span == "month":
            return Group(str(day.replace(day=1)), f"{day:%Y-%m}")
        first = str(day - timedelta(days=day.weekday() if span == "week" else 0))
        return Group(first, first)

    return name


def all_spans(span: Span, first: str, last: str) -> list[Group]:
    """Every span from one key to another, so that a chart shows the idle ones too."""
    start, name = date.fromisoformat(first), span_namer(span)
    days = range((date.fromisoformat(last) - start).days + 1)
    return list(dict.fromkeys(name(start + timedelta(days=day)) for day in days))


def session_projects(db: Database) -> dict[int, Group]:
    """By session key."""
    projects = folder_projects(db)
    return {
        session: projects.get(folder, NO_PROJECT) for session, folder in rows(db, "SELECT key, folder FROM session")
    }


def folder_projects(db: Database) -> dict[int, Group]:
    """By folder key. Projects that aliases join are one, called what it was called last."""
    sql = """SELECT key, path, project, name, root FROM folder WHERE path != '' AND NOT excluded
             ORDER BY (SELECT max(ended) FROM session WHERE session.folder = folder.key) DESC"""
    folders = rows(db, sql)
    repositories = {
        canonical(root): (project, name, root)
        for _, _, project, name, root in folders
        if project != canonical(root) or os.path.exists(f"{root}/.git")
    }
    by_key: dict[str, str] = {}
    named: dict[str, tuple[str, str]] = {}
    owners = {}
    for folder, path, project, name, root in folders:
        if project == canonical(path):  # perhaps a subfolder that was gone before it could be traced to its repository
            project, name, root = _enclosing(project, repositories) or (project, name, root)
        keys = with_aliases(db, {project, canonical(root) or project})
        owners[folder] = owner = next((by_key[key] for key in sorted(keys) if key in by_key), project)
        named.setdefault(owner, (name, root))
        by_key |= {key: owner for key in keys if key not in by_key}
    names = Counter(name for name, _ in named.values())
    groups = {key: Group(key, name if names[name] == 1 else root or key) for key, (name, root) in named.items()}
    return {folder: groups[owner] for folder, owner in owners.items()}


def _enclosing(path: str, repositories: dict[str, tuple[str, str, str]]) -> tuple[str, str, str] | None:
    while path not in repositories and path != (above := posixpath.dirname(path)):
        path = above
    return repositories.get(path)
