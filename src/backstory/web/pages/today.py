"""The first page, and what every page asks for while it is open."""

from datetime import date

from starlette.responses import Response

from backstory.core.text import money
from backstory.web.routing import as_json, page
from backstory.web.visit import Visit

_RECENT = 4


@page("/")
def today(visit: Visit) -> Response:
    return visit.render(
        "today.html",
        day=date.today(),
        today=visit.api.today(),
        week=visit.api.costs(since="7d").total,
        recent=visit.api.outlines(limit=_RECENT),
        sessions=visit.api.sessions(since="today", limit=12),
        live=visit.api.session.live().sessions,
        follow_ups=visit.api.session.follow_ups().follow_ups,
        sources=visit.api.source_counts(),
    )


@page("/part/changed")
def changed_repositories(visit: Visit) -> Response:
    """The list is loaded apart from the page, since it waits for git."""
    found = visit.api.repos(since="30d").repositories
    changed = [one for one in found if one.git.changed or one.git.untracked or one.git.unpushed]
    return visit.render("parts/changed.html", repositories=changed)


@page("/part/pulse")
def pulse(visit: Visit) -> Response:
    """Today's figures for the tab's title, and the progress of whatever is under way."""
    say, today = visit.say, visit.api.today()
    figures = f"{say('{n} session|{n} sessions', n=today.sessions)} · {say.reported(money(today.cost_usd))}"
    logs = visit.api.index_progress()
    work = ("Indexing", *logs) if logs else next(iter(visit.shared.working.copy().values()), None)
    progress = None
    if work:
        task, done, total = work
        progress = {"task": say.reported(task), "done": done, "total": total}
    return as_json({"today": figures, "indexing": logs is not None, "progress": progress})
