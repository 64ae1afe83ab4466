"""Whether everything works, and the switches that mend it."""

from collections import defaultdict
from statistics import median

from starlette.responses import Response

from backstory.core.audit import recent_calls
from backstory.core.errors import BackstoryError
from backstory.core.folders import settings_file
from backstory.history.filters import SessionFilter
from backstory.history.order.hygiene import check_hygiene, empty_sessions
from backstory.history.order.marks import hide_sessions
from backstory.history.order.suggestions import suggest_parents
from backstory.history.overview import agent_reports
from backstory.history.sessions import find_session
from backstory.learn.daemon_status import daemon_status
from backstory.recall.upkeep.doctor import check_health
from backstory.recall.upkeep.preferences import get_preferences, set_preference, switch_source
from backstory.recall.upkeep.status import get_status
from backstory.setup.check import check_wiring
from backstory.setup.plan import set_up
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit


@page("/health")
def sources(visit: Visit) -> Response:
    visit.catch_up()
    reports = agent_reports()
    present = [report for report in reports if report.logs or report.sessions or not report.enabled]
    absent = [report for report in reports if report not in present]
    return visit.render("health/sources.html", status=get_status(), present=present, absent=absent)


@page("/part/checks")
def checks(visit: Visit) -> Response:
    """Apart from the page, since it reads the stores through."""
    return visit.render("parts/findings.html", findings=check_health().findings)


@page("/health/wiring")
def wiring(visit: Visit) -> Response:
    return visit.render("health/wiring.html", agents=set_up(dry_run=True))


@page("/part/wiring-checks")
def wiring_checks(visit: Visit) -> Response:
    """Apart from the page, since it starts each agent's server."""
    return visit.render("parts/findings.html", findings=list(check_wiring()))


@page("/health/hygiene")
def hygiene(visit: Visit) -> Response:
    visit.catch_up()
    everything = SessionFilter()
    return visit.render(
        "health/hygiene.html",
        hygiene=check_hygiene(everything),
        links=suggest_parents(everything),
        title_of=lambda name: find_session(name).title,
    )


@page("/health/audit")
def audit(visit: Visit) -> Response:
    return visit.render("health/audit.html", calls=recent_calls(limit=200, tool=visit.text("tool") or None))


@page("/health/jobs")
def jobs(visit: Visit) -> Response:
    served, times = list(visit.shared.served), defaultdict(list)
    for request in served:
        times[request.route].append(request.milliseconds)
    timings = [(route, len(taken), median(taken), max(taken)) for route, taken in times.items()]
    return visit.render(
        "health/jobs.html",
        daemon=daemon_status(),
        errors=[request for request in reversed(served) if request.error][:20],
        timings=sorted(timings, key=lambda timing: -timing[2]),
    )


@page("/health/settings")
def settings(visit: Visit) -> Response:
    return visit.render("health/settings.html", preferences=get_preferences(), file=str(settings_file()))


@action("/do/switch-source")
def switch(visit: Visit) -> Done:
    switch_source(visit.text("agent"), is_on := visit.flag("on"))
    return Done(visit.say("Switched on.") if is_on else visit.say("Switched off. Its sessions are kept, out of sight."))


@action("/do/wire")
def wire(visit: Visit) -> Done:
    done = set_up([visit.text("agent")], remove=visit.flag("remove"))
    if refused := [agent.problem for agent in done if agent.state == "refused"]:
        raise BackstoryError("setup_refused", refused[0])
    return Done(" ".join([visit.say("Done. Restart the agent."), *(visit.say.reported(one.advice) for one in done)]))


@action("/do/hide-empty")
def hide_empty(visit: Visit) -> Done:
    hidden = hide_sessions(empty_sessions(SessionFilter()))
    return Done(visit.say("Hid {n} session.|Hid {n} sessions.", n=hidden.total))


@action("/do/set")
def change_setting(visit: Visit) -> Done:
    set_preference(visit.text("name"), visit.text("value"))
    return Done(visit.say("Saved."))
