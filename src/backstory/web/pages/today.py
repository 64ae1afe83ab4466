"""The first page, and what every page asks for while it is open."""

from datetime import date, timedelta
from zlib import crc32

from starlette.responses import Response

from backstory import Live, Today
from backstory.core.translation import tr
from backstory.web.language import ago, money
from backstory.web.routing import as_json, page
from backstory.web.visit import Visit

_MOST_SESSIONS = 30  # of today and yesterday
_LATEST_SESSIONS = 4  # after two days without work


@page("/")
def today(visit: Visit) -> Response:
    day, figures, live = date.today(), visit.api.today(), visit.api.session.live()
    recent = visit.api.story(since="yesterday", limit=_MOST_SESSIONS)
    return visit.render(
        "today.html",
        day=day,
        yesterday=day - timedelta(days=1),
        today=figures,
        week=visit.api.costs(since="7d").total,
        recent=recent,
        is_cut=recent.sessions > _MOST_SESSIONS,
        earlier=[] if recent.episodes else visit.api.story(limit=_LATEST_SESSIONS).episodes,
        live=live.sessions,
        working={one.session.key for one in live.sessions if one.working},
        follow_ups=visit.api.session.follow_ups().follow_ups,
        sources=visit.api.source_counts(),
        stamp=_stamp(figures, live),
    )


def _stamp(today: Today, live: Live) -> str:
    """A text that changes when the page would."""
    sessions = [(one.session.id, one.session.entries, one.working, ago(one.session.ended)) for one in live.sessions]
    return str(crc32(repr((date.today(), today, sessions)).encode()))


@page("/part/changed")
def changed_repositories(visit: Visit) -> Response:
    """The list is loaded apart from the page, since it waits for git."""
    found = visit.api.repos(since="30d").repositories
    changed = [one for one in found if one.git.changed or one.git.untracked or one.git.unpushed or one.git.error]
    return visit.render("parts/changed.html", repositories=changed)


@page("/part/pulse")
def pulse(visit: Visit) -> Response:
    """Today's figures for the tab's title, the stamp of its page, and the progress of whatever is under way."""
    today = visit.api.today()
    cost = money(today.cost_usd, today.unpriced_tokens)
    figures = f"{tr('{n} session', '{n} sessions', n=today.sessions)} · {cost}"
    logs = visit.api.index_progress()
    work = (tr("Indexing"), *logs) if logs else visit.shared.slow_work()
    progress = None
    if work:
        task, done, total = work
        progress = {"task": task, "done": done, "total": total}
    stamp = _stamp(today, visit.api.session.live())
    return as_json({"today": figures, "stamp": stamp, "indexing": logs is not None, "progress": progress})
