"""One session. The page holds a stretch of it; transcript.js asks for the rest as it is needed."""

from starlette.responses import Response

from backstory.core.home import current_home
from backstory.core.text import money
from backstory.core.times import now, to_milliseconds
from backstory.history.details import session_details
from backstory.history.live import LIVE_SPAN
from backstory.history.offloaded import opened
from backstory.history.sessions import Session, find_session
from backstory.history.transcripts import STRETCH_MESSAGES, find_messages, read_message, read_stretch
from backstory.usage.costs import turn_costs
from backstory.web.routing import as_json, page
from backstory.web.visit import Visit

_LEAD_IN = 8  # messages above the one that was asked for


@page("/sessions/{id:path}")
def transcript(visit: Visit) -> Response:
    visit.catch_up()
    details = session_details(current_home(), visit.text("id"))
    session = opened(current_home(), details.session)
    at = session.entries if visit.text("at") == "end" else min(visit.number("at", 0, least=0), session.entries)
    return visit.render(
        "transcript.html",
        details=details,
        session=session,
        at=at,
        stretch=read_stretch(current_home(), session, min(at - _LEAD_IN, session.entries - STRETCH_MESSAGES + 1)),
        size=STRETCH_MESSAGES,
        is_live=now() - to_milliseconds(session.ended) < LIVE_SPAN,
    )


@page("/part/stretch")
def stretch(visit: Visit) -> Response:
    if visit.flag("fresh"):
        visit.catch_up()
    session = _session(visit)
    found = read_stretch(current_home(), session, visit.number("first", 1), visit.number("last", 0, least=0))
    return visit.render("parts/stretch.html", session=session, stretch=found)


@page("/part/message")
def message(visit: Visit) -> Response:
    """What a folded message holds."""
    session = _session(visit)
    found = read_message(current_home(), session, visit.number("number", 1))
    return visit.render("parts/message.html", session=session, message=found)


@page("/part/turn-costs")
def costs(visit: Visit) -> Response:
    say, turns = visit.say, {}
    for number, spend in turn_costs(current_home(), _session(visit)).items():
        tokens = say("{n} output tokens", n=say.compact(spend.output_tokens))
        turns[number] = f"{say.reported(money(spend.cost_usd, spend.unpriced_tokens))} · {tokens}"
    return as_json(turns)


@page("/part/find")
def find(visit: Visit) -> Response:
    return as_json(find_messages(current_home(), _session(visit), visit.text("q")) if visit.text("q") else [])


def _session(visit: Visit) -> Session:
    return opened(current_home(), find_session(current_home(), visit.text("id")))
