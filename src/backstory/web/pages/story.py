"""A project's story: its episodes over time, its decisions, and what an agent would be told."""

from typing import Literal

from starlette.responses import Response

from backstory import Story
from backstory.core.quoting import quoted
from backstory.core.translation import ENGLISH, tr, translating
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_PAGE_SIZE = 15  # sessions
_KINDS: tuple[Literal["rule", "rejected", "decided", "limit"], ...] = ("rule", "rejected", "decided", "limit")


@page("/projects/story")
def story(visit: Visit) -> Response:
    number, filters = visit.number("page", 1), visit.filters()
    choices = visit.api.session.choices("project")
    chosen = visit.api.session.project(visit.text("project") or None)
    filters["project"], filters["projects"] = chosen.value if chosen else None, ()
    found = visit.api.story(limit=_PAGE_SIZE, offset=(number - 1) * _PAGE_SIZE, **filters) if chosen else Story(0, [])
    return visit.render(
        "projects/story.html", project=chosen, projects=choices, story=found, page=number, size=_PAGE_SIZE
    )


@page("/part/decisions")
def decisions(visit: Visit) -> Response:
    """They are loaded apart from the page, since every session of the project is read for them once."""
    project = visit.text("project")
    standing = visit.api.decisions(project=project, limit=0).decisions
    groups = {kind: [decision for decision in standing if decision.kind == kind] for kind in _KINDS}
    dismissed = visit.api.decisions(project=project, dismissed=True, limit=0).decisions
    sessions = {one.id: one for one in visit.api.sessions(project=project, limit=0).sessions}
    return visit.render("parts/decisions.html", project=project, groups=groups, dismissed=dismissed, sessions=sessions)


@page("/part/briefing")
def briefing(visit: Visit) -> Response:
    """What the `get_context` tool answers. The session that started the app is not the one that asks."""
    with translating(ENGLISH):
        told = visit.api.context(visit.text("task"), project=visit.text("project"), own_sessions=())
    return visit.render("parts/briefing.html", text=quoted(told.text), tokens=told.tokens)


@action("/do/dismiss-decision")
def dismiss_decision(visit: Visit) -> Done:
    is_on = visit.flag("on")
    visit.api.dismiss_decision(visit.text("id"), project=visit.text("project"), undo=not is_on)
    return Done(tr("Agents are no longer told this.") if is_on else tr("Agents are told this again."))


@action("/do/keep-decision")
def keep_decision(visit: Visit) -> Done:
    saved = visit.api.keep_decision(visit.text("id"), project=visit.text("project"))
    return Done(tr("Kept as the card “{title}”.", title=saved.card.title))
