"""Repositories, how their sessions hang together, and aliases."""

from starlette.responses import Response

from backstory.core.home import current_home
from backstory.history.choices import project_choices
from backstory.history.filters import SessionFilter
from backstory.usage.repositories import list_repositories
from backstory.usage.timeline import work_graph
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_GRAPH_SESSIONS = 30


@page("/projects")
def projects(visit: Visit) -> Response:
    visit.catch_up()
    return visit.render("projects/repositories.html")


@page("/part/repositories")
def repositories(visit: Visit) -> Response:
    """Apart from the page, since it waits for git."""
    return visit.render("parts/repositories.html", found=list_repositories(current_home(), SessionFilter()))


@page("/projects/graph")
def graph(visit: Visit) -> Response:
    visit.catch_up()
    found = work_graph(current_home(), visit.sessions(), _GRAPH_SESSIONS)
    rows = {session.id: row for row, session in enumerate(reversed(found.sessions))}
    return visit.render("projects/graph.html", graph=found, rows=rows, projects=project_choices(current_home()))


@page("/projects/aliases")
def aliases(visit: Visit) -> Response:
    visit.catch_up()
    return visit.render(
        "projects/aliases.html", aliases=visit.api.project.aliases().aliases, projects=project_choices(current_home())
    )


@action("/do/add-alias")
def add_alias(visit: Visit) -> Done:
    visit.api.project.add_alias(visit.text("old"), visit.text("new"))
    return Done(visit.say("They now count as one project."))


@action("/do/remove-alias")
def remove_alias(visit: Visit) -> Done:
    visit.api.project.remove_alias(visit.text("old"), visit.text("new"))
    return Done(visit.say("They count as two projects again."))
