"""Searching a repository, and one symbol's calls beside its story."""

import os
import time

from starlette.responses import Response

from backstory.code.graph.calls import CallSite, callees
from backstory.code.graph.entries import entries
from backstory.code.serving import serve_repository
from backstory.code.status import code_status
from backstory.core.home import current_home
from backstory.core.paths import base_name
from backstory.core.projects import Project, identify
from backstory.history.choices import Choice, project_choices
from backstory.recall.projects import find_repository, working_tree
from backstory.recall.why.story import traced_lines, why
from backstory.web.pages.search import matches
from backstory.web.routing import page
from backstory.web.visit import Visit

_INDEX_PATIENCE_SECONDS = 1  # after this the page shows how far indexing is, and asks again


@page("/code")
def code(visit: Visit) -> Response:
    visit.catch_up()
    project, choices = find_repository(current_home(), visit.text("project")), project_choices(current_home())
    chosen = project.key if project else ""
    # A key stands for a project's main checkout, and only if history knows it.
    if project and (project.tree not in ("", project.root) or chosen not in (choice.value for choice in choices)):
        chosen = project.tree or project.root
        choices.insert(0, Choice(chosen, base_name(chosen)))
    return visit.render("code.html", chosen=chosen, projects=choices)


@page("/part/code")
def code_hits(visit: Visit) -> Response:
    """With no query, what the index holds."""
    project, query = find_repository(current_home(), visit.text("project")), visit.text("q")
    if not project:
        return visit.render("parts/code_hits.html", project=None)
    folder = _indexed(project)
    if not query:
        return visit.render(
            "parts/code_index.html",
            status=code_status(current_home(), folder),
            entries=entries(current_home(), folder).entries,
        )
    began = time.perf_counter()
    found = visit.api.code.search(
        query, project=folder, limit=min(visit.number("limit", 15), 100), path=visit.text("path")
    )
    return visit.render(
        "parts/code_hits.html",
        project=project,
        found=found,
        milliseconds=(time.perf_counter() - began) * 1000,
        matches=lambda text: matches(text, query),
    )


@page("/code/symbol")
def symbol(visit: Visit) -> Response:
    visit.catch_up()
    project = find_repository(current_home(), visit.text("project")) or identify(os.getcwd())
    folder = _indexed(project)
    story = why(current_home(), folder, visit.text("target"), visit.progress)
    callers: dict[tuple[str, str], CallSite] = {}
    for site in story.callers:  # one box a function; certain calls come first
        callers.setdefault((site.path, site.name), site)
    return visit.render(
        "symbol.html",
        project=project,
        root=folder,
        why=story,
        callers=list(callers.values()),
        callees=callees(current_home(), folder, f"{story.path}:{story.symbol.line}").callees if story.symbol else [],
        lines=traced_lines(folder, story),
    )


def _indexed(project: Project) -> str:
    serve_repository(current_home(), folder := working_tree(project), _INDEX_PATIENCE_SECONDS)
    return folder
