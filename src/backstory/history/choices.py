"""The values that a session filter can usefully take."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from backstory.core.database import column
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
    """The projects in the order of their names. Namesakes show their folders too."""
    projects = {project.key: project for project in known}.values()
    names = Counter(project.name for project in projects)
    found = [Choice(p.key, p.name if names[p.name] == 1 else f"{p.name} ({p.root})") for p in projects]
    return sorted(found, key=lambda choice: choice.label.casefold())


def source_choices(home: Home) -> list[Choice]:
    return _distinct(home, "source")


def model_choices(home: Home) -> list[Choice]:
    return _distinct(home, "model")


def _distinct(home: Home, name: str) -> list[Choice]:
    sql = f"SELECT DISTINCT {name} FROM session WHERE {name} != '' AND {NOT_EXCLUDED} ORDER BY 1"
    return [Choice(found, found) for found in column(reader(home), sql)]
