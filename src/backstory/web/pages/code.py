"""Searching a repository, and one symbol's calls beside its story."""

import os
import time

from starlette.responses import Response

from backstory import CallSite, Choice
from backstory.core.errors import BackstoryError
from backstory.core.paths import base_name
from backstory.core.projects import Project, identify
from backstory.web.pages.search import matches
from backstory.web.routing import page
from backstory.web.visit import Visit

_INDEX_PATIENCE_SECONDS = 1  # after this the page shows how far indexing is, and asks again
_MAX_HITS = 100


@page("/code")
def code(visit: Visit) -> Response:
    project = visit.api.code.repository(visit.text("project"))
    choices = visit.api.session.choices("project")
    chosen = project.key if project else ""
    # A key stands for a project's main checkout, and only if history knows it.
    if project and (project.tree not in ("", project.root) or chosen not in (choice.value for choice in choices)):
        chosen = project.tree or project.root
        choices.insert(0, Choice(chosen, base_name(chosen)))
    return visit.render("code.html", chosen=chosen, projects=choices)


@page("/part/code")
def code_hits(visit: Visit) -> Response:
    """The hits of a query; without one, what the index holds."""
    code, query = visit.api.code, visit.text("q")
    project = code.repository(visit.text("project"))
    if not project:
        return visit.render("parts/code_hits.html", project=None)
    folder = _indexed_folder(visit, project)
    if not query:
        entries = code.entries(project=folder).entries
        return visit.render("parts/code_index.html", status=code.status(project=folder), entries=entries)
    began = time.perf_counter()
    found = code.search(query, project=folder, limit=min(visit.number("limit", 15), _MAX_HITS), path=visit.text("path"))
    return visit.render(
        "parts/code_hits.html",
        project=project,
        found=found,
        milliseconds=(time.perf_counter() - began) * 1000,
        matches=lambda text: matches(text, query),
    )


@page("/code/symbol")
def symbol(visit: Visit) -> Response:
    project = visit.api.code.repository(visit.text("project")) or identify(os.getcwd())
    folder = _indexed_folder(visit, project)
    story = visit.api.why(visit.text("target"), project=folder)
    callers: dict[tuple[str, str], CallSite] = {}
    for site in story.callers:  # one box a function; certain calls come first
        callers.setdefault((site.path, site.name), site)
    callees = []
    if story.symbol:
        callees = visit.api.code.callees(f"{story.path}:{story.symbol.line}", project=folder).callees
    return visit.render(
        "symbol.html",
        project=project,
        root=folder,
        why=story,
        callers=list(callers.values()),
        callees=callees,
        lines=visit.api.traced_lines(story, project=folder),
    )


def _indexed_folder(visit: Visit, project: Project) -> str:
    """A project's working tree, once its index can answer. A page waits less for that than an agent does."""
    folder = project.tree or project.root
    if not os.path.isdir(folder):
        raise BackstoryError("no_folder", f"{folder} is not on this machine any more.")
    visit.api.code.wait_for_index(project=folder, seconds=_INDEX_PATIENCE_SECONDS)
    return folder
