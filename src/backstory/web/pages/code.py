"""Searching a repository, the impact of its current change, and one symbol's calls beside its story."""

import os
import time
from collections.abc import Iterable
from typing import TypeVar

from starlette.responses import RedirectResponse, Response

from backstory import Callee, CallSite, Choice, Location
from backstory.core.errors import BackstoryError
from backstory.core.paths import base_name
from backstory.core.projects import Project, identify
from backstory.web.addresses import symbol_address
from backstory.web.pages.search import matches
from backstory.web.routing import page
from backstory.web.visit import Visit

_INDEX_PATIENCE_SECONDS = 1  # after this the page shows how far indexing is, and asks again
_HITS, _MAX_HITS = 15, 960
_NOT_FOUND = ("unknown_symbol", "unknown_file")

Call = TypeVar("Call", CallSite, Callee)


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
    began, limit = time.perf_counter(), min(visit.number("limit", _HITS), _MAX_HITS)
    found = code.search(query, project=folder, limit=limit, path=visit.text("path"))
    may_have_more = len(found.hits) == limit < _MAX_HITS
    return visit.render(
        "parts/code_hits.html",
        project=project,
        found=found,
        next_limit=max(2 * limit, _HITS) if may_have_more else 0,
        milliseconds=(time.perf_counter() - began) * 1000,
        matches=lambda text: matches(text, query),
    )


@page("/part/change")
def change(visit: Visit) -> Response:
    """What the work since a revision can affect; by default, the work that is not committed."""
    project = visit.api.code.repository(visit.text("project"))
    if not project:
        return visit.render("parts/code_hits.html", project=None)
    folder = _indexed_folder(visit, project)
    impact = visit.api.code.impact(diff=visit.text("base") or "HEAD", project=folder)
    return visit.render("parts/change.html", root=folder, impact=impact)


@page("/part/references")
def references(visit: Visit) -> Response:
    folder = visit.text("project")
    found = visit.api.code.refs(visit.text("target"), project=folder)
    return visit.render("parts/references.html", root=folder, references=found.references)


@page("/code/symbol")
def symbol(visit: Visit) -> Response:
    """A symbol, a file, some of its lines, or a folder."""
    project = visit.api.code.repository(visit.text("project")) or identify(os.getcwd())
    folder, target = _indexed_folder(visit, project), visit.text("target")
    path, _, place = target.partition(":")
    if target and os.path.isdir(os.path.join(folder, path)):
        inside = f"{path.rstrip('/')}/".removeprefix("./")
        files = [file for file in visit.api.code.files(project=folder) if file.startswith(inside)]
        return visit.render("folder.html", project=project, root=folder, folder=path, files=files)
    lasting = _lasting_address(visit, folder, path, place)
    if lasting:
        return RedirectResponse(lasting, 303)
    overloads = _symbols(visit, folder, target) if place else []
    if overloads and visit.text("overload"):
        chosen = overloads[min(visit.number("overload", 1), len(overloads)) - 1]
        target = f"{chosen.path}:{chosen.line}"
    try:
        return _story(visit, project, target)
    except BackstoryError as error:
        if not place or error.code not in _NOT_FOUND:
            raise
    # A card can be tied to a key in a file of settings, and a bookmarked symbol can be renamed.
    return _story(visit, project, path, missing="" if visit.text("line") else place)


def _lasting_address(visit: Visit, folder: str, path: str, place: str) -> str:
    """For an address that holds a line, one that names the same symbol however the lines move. Else empty."""
    line = int(place) if place.isdecimal() and len(place) < 10 else visit.number("line", 0, least=0)
    if not (place and line):
        return ""
    candidates = _symbols(visit, folder, f"{path}:{place}") or _symbols(visit, folder, f"{path}:{line}")
    if not candidates:
        return ""
    meant = min(candidates, key=lambda each: (not each.start <= line <= each.end, abs(each.line - line)))
    overloads = _symbols(visit, folder, f"{meant.path}:{meant.name}")
    if meant not in overloads:
        return ""
    number = overloads.index(meant) + 1 if len(overloads) > 1 else None
    return symbol_address(folder, meant.path, meant.name, overload=number)


def _symbols(visit: Visit, folder: str, target: str) -> list[Location]:
    try:
        return visit.api.code.symbols(target, project=folder)
    except BackstoryError as error:
        if error.code not in _NOT_FOUND:
            raise
        return []


def _story(visit: Visit, project: Project, target: str, missing: str = "") -> Response:
    """`missing` is the name that was asked for, if the whole file is shown in its place."""
    code, folder = visit.api.code, project.tree or project.root
    story = visit.api.why(target, project=folder)
    exact = f"{story.path}:{story.symbol.line}" if story.symbol else ""
    try:
        outline = code.outline(story.path, project=folder).symbols
    except BackstoryError as error:
        if error.code not in _NOT_FOUND:  # a file that the index leaves out has a story too
            raise
        outline = []
    return visit.render(
        "symbol.html",
        project=project,
        root=folder,
        why=story,
        exact=exact,
        missing=missing,
        outline=outline,
        callers=_one_for_each_name(story.callers),
        callees=_callees(visit, folder, exact) if exact else [],
        lines=visit.api.traced_lines(story, project=folder),
    )


def _callees(visit: Visit, folder: str, target: str) -> list[Callee]:
    """Making an object calls both its class and a constructor. The class stands for the two."""
    callees = _one_for_each_name(visit.api.code.callees(target, project=folder).callees)
    drawn = {(callee.path, callee.name) for callee in callees}

    def repeats_its_class(callee: Callee) -> bool:
        if (callee.path, callee.name.rpartition(".")[0]) not in drawn:
            return False
        return any(each.kind == "constructor" for each in _symbols(visit, folder, f"{callee.path}:{callee.line}"))

    return [callee for callee in callees if not repeats_its_class(callee)]


def _one_for_each_name(calls: Iterable[Call]) -> list[Call]:
    """A function is drawn once, however many calls or overloads it has. Certain calls come first, and are kept."""
    first: dict[tuple[str, str], Call] = {}
    for call in calls:
        first.setdefault((call.path, call.name), call)
    return list(first.values())


def _indexed_folder(visit: Visit, project: Project) -> str:
    """A project's working tree, once its index can answer. A page waits less for that than an agent does."""
    folder = project.tree or project.root
    if not os.path.isdir(folder):
        raise BackstoryError("no_folder", "{folder} is not on this machine any more.", folder=folder)
    visit.api.code.wait_for_index(project=folder, seconds=_INDEX_PATIENCE_SECONDS)
    return folder
