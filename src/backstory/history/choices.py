"""The values that a session filter can usefully take."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from backstory.core.database import Database, column
from backstory.core.home import Home
from backstory.core.projects import Project
from backstory.history.filters import NOT_EXCLUDED, known_projects
from backstory.history.store import reader


class Choice(Struct):
    value: str
    label: str


def project_choices(home: Home) -> list[Choice]:
    return as_choices(known_projects(reader(home)))


def as_choices(known: Iterable[Project]) -> list[Choice]:
    """By name. Namesakes show their folders too."""
    projects = {project.key: project for project in known}.values()
    names = Counter(project.name for project in projects)
    found = [Choice(p.key, p.name if names[p.name] == 1 else f"{p.name} ({p.root})") for p in projects]
    return sorted(found, key=lambda choice: choice.label.casefold())


def source_choices(home: Home) -> list[Choice]:
    return _distinct(home, "source")


def model_choices(home: Home) -> list[Choice]:
    return _distinct(home, "model")


def _distinct(home: Home, name: str) -> list[Choice]:
    db = reader(home)
    return _distinct_in(db, db.pragma("data_version"), name)


@lru_cache(maxsize=16)
def _distinct_in(db: Database, version: int, name: str) -> list[Choice]:
    """It reads every session, so it is kept until history changes."""
    sql = f"SELECT DISTINCT {name} FROM session WHERE {name} != '' AND {NOT_EXCLUDED} ORDER BY 1"
    return [Choice(found, found) for found in column(db, sql)]
