"""Repositories, how their sessions hang together, and aliases."""

from starlette.responses import Response

from backstory.core.translation import tr
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_GRAPH_SESSIONS = 30


@page("/projects")
def projects(visit: Visit) -> Response:
    visit.api.index_progress()  # the list comes later, but the page must say now if the index is incomplete
    return visit.render("projects/repositories.html")


@page("/part/repositories")
def repositories(visit: Visit) -> Response:
    """The list is loaded apart from the page, since it waits for git."""
    return visit.render("parts/repositories.html", found=visit.api.repos(**visit.filters()))


@page("/projects/graph")
def graph(visit: Visit) -> Response:
    found = visit.api.timeline_graph(limit=_GRAPH_SESSIONS, **visit.filters())
    rows = {session.id: row for row, session in enumerate(reversed(found.sessions))}
    return visit.render("projects/graph.html", graph=found, rows=rows, projects=visit.api.session.choices("project"))


@page("/projects/aliases")
def aliases(visit: Visit) -> Response:
    return visit.render(
        "projects/aliases.html",
        aliases=visit.api.project.aliases().aliases,
        projects=visit.api.session.choices("project"),
    )


@action("/do/add-alias")
def add_alias(visit: Visit) -> Done:
    visit.api.project.add_alias(visit.text("old"), visit.text("new"))
    return Done(tr("They now count as one project."))


@action("/do/remove-alias")
def remove_alias(visit: Visit) -> Done:
    visit.api.project.remove_alias(visit.text("old"), visit.text("new"))
    return Done(tr("They count as two projects again."))
