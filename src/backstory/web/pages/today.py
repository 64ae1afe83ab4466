"""The first page, and what every page asks for while it is open."""

from datetime import date

from starlette.responses import Response

from backstory.core.home import current_home
from backstory.core.text import money
from backstory.history.digest import digest
from backstory.history.filters import SessionFilter
from backstory.history.follow_ups import follow_ups
from backstory.history.live import live_sessions
from backstory.history.overview import source_counts
from backstory.history.sessions import list_sessions
from backstory.history.sync import index_progress
from backstory.web.routing import as_json, page
from backstory.web.visit import Visit

_RECENT = 4


@page("/")
def today(visit: Visit) -> Response:
    visit.catch_up()
    everything = SessionFilter()
    return visit.render(
        "today.html",
        day=date.today(),
        today=visit.api.today(),
        week=visit.api.costs(since="7d").total,
        recent=[
            digest(current_home(), session)
            for session in list_sessions(current_home(), everything, limit=_RECENT).sessions
        ],
        sessions=list_sessions(current_home(), SessionFilter(since="today"), limit=12),
        live=live_sessions(current_home(), everything).sessions,
        follow_ups=follow_ups(current_home(), everything).follow_ups,
        sources=source_counts(current_home()),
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
    visit.catch_up()
    say, today = visit.say, visit.api.today()
    figures = f"{say('{n} session|{n} sessions', n=today.sessions)} · {say.reported(money(today.cost_usd))}"
    is_indexing = visit.index.state in ("absent", "building")
    work = (
        ("Indexing", *index_progress(current_home()))
        if is_indexing
        else next(iter(visit.shared.working.copy().values()), None)
    )
    progress = work and {"task": say.reported(work[0]), "done": work[1], "total": work[2]}
    return as_json({"today": figures, "indexing": is_indexing, "progress": progress})
