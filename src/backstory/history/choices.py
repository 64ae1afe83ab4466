"""The values that a session filter can usefully take."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from backstory.agents.registry import all_agents
from backstory.core.database import column, value
from backstory.core.home import Home
from backstory.core.projects import Project, as_called_now, resolve
from backstory.history.filters import NOT_EXCLUDED, known_projects
from backstory.history.models import common_names
from backstory.history.store import reader


class Choice(Struct):
    value: str
    label: str


def project_choices(home: Home) -> list[Choice]:
    """Projects that an alias joins are one choice, under the new name."""
    db = reader(home)
    known = known_projects(db)
    return as_choices(as_called_now(db, project, known) for project in known)


def project_choice(home: Home, wanted: str | None) -> Choice | None:
    """The project that a path or a name stands for, or else the one that was worked in last, if there is any."""
    db = reader(home)
    latest = f"""SELECT project FROM session JOIN folder ON folder.key = session.folder
                 WHERE path != '' AND session.own AND {NOT_EXCLUDED} ORDER BY ended DESC LIMIT 1"""
    wanted = wanted or value(db, latest)
    if not wanted:
        return None
    project = resolve(wanted, known_projects(db))
    return Choice(project.key, project.name)


def as_choices(known: Iterable[Project]) -> list[Choice]:
    """The projects in the order of their names. Namesakes show their folders too."""
    projects = {project.key: project for project in known}.values()
    names = Counter(project.name for project in projects)
    found = [Choice(p.key, p.name if names[p.name] == 1 else f"{p.name} ({p.root})") for p in projects]
    return sorted(found, key=lambda choice: choice.label.casefold())


def source_choices(home: Home) -> list[Choice]:
    labels = source_labels()
    return [Choice(source, labels.get(source, source)) for source in _distinct(home, "source")]


def source_labels() -> dict[str, str]:
    """What each agent is called. A source that shares another's logs is called by its own name as well."""
    labels = {name: agent.label for name, agent in all_agents().items()}
    derived = {name: f"{agent.label} ({name})" for agent in all_agents().values() for name in agent.derived}
    return labels | derived


def model_choices(home: Home) -> list[Choice]:
    common = common_names(reader(home))
    return [Choice(name, name) for name in sorted({common.get(name, name) for name in _distinct(home, "model")})]


def _distinct(home: Home, name: str) -> list[str]:
    return column(reader(home), f"SELECT DISTINCT {name} FROM session WHERE {name} != '' AND {NOT_EXCLUDED} ORDER BY 1")
