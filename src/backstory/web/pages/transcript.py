"""One session. The page holds some of its messages; transcript.js asks for the rest as it is needed."""

from starlette.responses import Response

from backstory.core.text import money
from backstory.web.routing import as_json, page
from backstory.web.visit import Visit

_LEAD_IN = 8  # messages above the one that was asked for
_MESSAGES_AT_ONCE = 40


@page("/sessions/{id:path}")
def transcript(visit: Visit) -> Response:
    details = visit.api.session.info(visit.text("id"))
    total = details.session.entries
    at = total if visit.text("at") == "end" else min(visit.number("at", 0, least=0), total)
    first = min(at - _LEAD_IN, total - _MESSAGES_AT_ONCE + 1)
    found = visit.api.session.messages(visit.text("id"), first=first, limit=_MESSAGES_AT_ONCE)
    return visit.render(
        "transcript.html",
        details=details,
        session=found.session,
        at=at,
        stretch=found,
        size=_MESSAGES_AT_ONCE,
        is_live=details.is_live,
    )


@page("/part/stretch")
def stretch(visit: Visit) -> Response:
    first, last = visit.number("first", 1), visit.number("last", 0, least=0)
    found = visit.api.session.messages(visit.text("id"), first=first, last=last, limit=_MESSAGES_AT_ONCE)
    return visit.render("parts/stretch.html", session=found.session, stretch=found)


@page("/part/message")
def message(visit: Visit) -> Response:
    """What a folded message holds."""
    found = visit.api.session.message(visit.text("id"), visit.number("number", 1))
    return visit.render("parts/message.html", session=visit.api.session.find(visit.text("id")), message=found)


@page("/part/turn-costs")
def costs(visit: Visit) -> Response:
    say, turns = visit.say, {}
    for number, spend in visit.api.turn_costs(visit.api.session.find(visit.text("id"))).items():
        tokens = say("{n} output tokens", n=say.compact(spend.output_tokens))
        turns[number] = f"{say.reported(money(spend.cost_usd, spend.unpriced_tokens))} · {tokens}"
    return as_json(turns)


@page("/part/find")
def find(visit: Visit) -> Response:
    text = visit.text("q")
    return as_json(visit.api.session.find_text(visit.text("id"), text) if text else [])
