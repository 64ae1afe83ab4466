"""Project names, as cards and history know them together."""

import os

from backstory.cards import scope
from backstory.cards.scope import current_project
from backstory.cards.store import open_cards
from backstory.core.home import Home
from backstory.core.paths import typed_project_path
from backstory.core.projects import Project, identify, is_typed_path
from backstory.history.choices import Choice, as_choices
from backstory.history.filters import SessionFilter, known_projects, project_folder
from backstory.history.sessions import list_sessions
from backstory.history.store import reader


def projects_in_history(home: Home) -> list[Project]:
    return known_projects(reader(home))


def project_named(home: Home, wanted: str | None) -> Project | None:
    """What `--project` means for cards: `global`, a path, or a name that either store knows."""
    return scope.find_project(home, wanted, projects_in_history(home)) if wanted and wanted.strip() else None


def folder_named(home: Home, wanted: str | None) -> str:
    """The folder to work from: a path as it was given, a named project's checkout, or else the current one."""
    if wanted and is_typed_path(wanted):
        return typed_project_path(wanted)
    return project_folder(home, wanted)


def all_projects(home: Home) -> list[Project]:
    """The projects that have sessions or cards, and the current one."""
    with open_cards(home) as db:
        return scope.known_projects(db, projects_in_history(home))


def card_project_choices(home: Home) -> list[Choice]:
    """The projects that a card can belong to."""
    return as_choices(all_projects(home))


def find_repository(home: Home, wanted: str = "") -> Project | None:
    """The repository that was asked for, else the current folder's, else the one that was worked in last."""
    if wanted:
        return identify(project_folder(home, wanted))
    here = current_project()
    if here and here.tree:
        return here
    folders = (session.cwd for session in list_sessions(home, SessionFilter(machine="here")).sessions if session.cwd)
    return next((project for project in map(identify, folders) if project.tree and os.path.isdir(project.tree)), None)
