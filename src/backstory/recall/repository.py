"""Which repository a reader means who has no current folder of their own, as in the web app."""

import os

from backstory.cards.scope import current_project
from backstory.core.errors import BackstoryError
from backstory.core.projects import Project, identify
from backstory.history.filters import SessionFilter, project_folder
from backstory.history.sessions import list_sessions


def find_repository(wanted: str = "") -> Project | None:
    """The one asked for, else the one that this process was started in, else the one that was worked in last."""
    if wanted:
        return identify(project_folder(wanted))
    if (here := current_project()) and here.tree:
        return here
    folders = (session.cwd for session in list_sessions(SessionFilter(machine="here")).sessions if session.cwd)
    return next((project for project in map(identify, folders) if project.tree and os.path.isdir(project.tree)), None)


def working_tree(project: Project) -> str:
    if not os.path.isdir(folder := project.tree or project.root):
        raise BackstoryError("no_folder", f"{folder} is not on this machine any more.")
    return folder
