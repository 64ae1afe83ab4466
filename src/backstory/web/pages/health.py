"""Whether everything works, and the switches that mend it."""

from collections import defaultdict
from statistics import median

from starlette.responses import Response

from backstory.core.errors import BackstoryError
from backstory.core.translation import tr
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_UNTIDY_SESSIONS = 8  # of each kind


@page("/health")
def sources(visit: Visit) -> Response:
    reports = visit.api.sources()
    present = [report for report in reports if report.logs or report.sessions or not report.enabled]
    absent = [report for report in reports if report not in present]
    return visit.render("health/sources.html", status=visit.api.status(), present=present, absent=absent)


@page("/part/checks")
def checks(visit: Visit) -> Response:
    """Looking for damage reads the stores through, so it waits until it is asked for."""
    health = visit.api.doctor(wiring=False, stores=visit.flag("stores"))
    return visit.render("parts/findings.html", findings=health.findings)


@page("/health/wiring")
def wiring(visit: Visit) -> Response:
    return visit.render("health/wiring.html", agents=visit.api.setup(dry_run=True).agents)


@page("/part/wiring-checks")
def wiring_checks(visit: Visit) -> Response:
    """Apart from the page, since it starts each agent's server."""
    findings = [finding for finding in visit.api.check_wiring() if finding.level != "info"]  # the page says the rest
    return visit.render("parts/findings.html", findings=findings)


@page("/health/hygiene")
def hygiene(visit: Visit) -> Response:
    limit = visit.number("limit", _UNTIDY_SESSIONS)
    return visit.render(
        "health/hygiene.html",
        hygiene=visit.api.session.hygiene(),
        links=visit.api.session.suggestions(limit=limit),
        find=visit.api.session.find,
        limit=limit,
    )


@page("/health/audit")
def audit(visit: Visit) -> Response:
    return visit.render("health/audit.html", calls=visit.api.audit(tool=visit.text("tool") or None, limit=200).calls)


@page("/health/jobs")
def jobs(visit: Visit) -> Response:
    served, times = list(visit.shared.served), defaultdict(list)
    for request in served:
        times[request.route].append(request.milliseconds)
    timings = [(route, len(taken), median(taken), max(taken)) for route, taken in times.items()]
    return visit.render(
        "health/jobs.html",
        daemon=visit.api.daemon.status(),
        errors=[request for request in reversed(served) if request.error][:20],
        timings=sorted(timings, key=lambda timing: -timing[2]),
    )


@page("/health/settings")
def settings(visit: Visit) -> Response:
    return visit.render(
        "health/settings.html", preferences=visit.api.preferences(), file=str(visit.api.home.settings.path)
    )


@action("/do/switch-source")
def switch(visit: Visit) -> Done:
    is_on = visit.flag("on")
    visit.api.switch_source(visit.text("agent"), on=is_on)
    return Done(tr("Switched on.") if is_on else tr("Switched off. Its sessions are kept, out of sight."))


@action("/do/wire")
def wire(visit: Visit) -> Done:
    done = visit.api.setup([visit.text("agent")], remove=visit.flag("remove")).agents
    if refused := [agent.problem for agent in done if agent.state == "refused"]:
        raise BackstoryError("setup_refused", refused[0])
    return Done(" ".join([tr("Done. Restart the agent."), *(one.advice for one in done)]))


@action("/do/hide-empty")
def hide_empty(visit: Visit) -> Done:
    hidden = visit.api.session.hide(empty=True)
    return Done(tr("Hid {n} session.", "Hid {n} sessions.", n=hidden.total))


@action("/do/set")
def change_setting(visit: Visit) -> Done:
    visit.api.set_preference(visit.text("name"), visit.text("value"))
    return Done(" ".join([tr("Saved."), *visit.warnings]))
