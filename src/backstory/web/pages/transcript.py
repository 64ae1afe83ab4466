"""One session. It opens with its outline and a page of its messages; paging.js asks for other pages as needed."""

from starlette.responses import Response

from backstory.core.translation import tr
from backstory.web.language import compact, money
from backstory.web.messages import count_matches
from backstory.web.routing import as_json, page
from backstory.web.visit import Visit

_LEAD_IN = 8  # messages above the one that was asked for
_PAGE_SIZE = 40
_SEARCHED_AT_ONCE = 200  # each is masked and rendered, and a common word is in thousands


@page("/sessions/{id:path}")
def transcript(visit: Visit) -> Response:
    details = visit.api.session.info(visit.text("id"))
    total = details.session.entries
    at = total if visit.text("at") == "end" else min(visit.number("at", 0, least=0), total)
    first = min(at - _LEAD_IN, total - _PAGE_SIZE + 1)
    found = visit.api.session.messages(visit.text("id"), first=first, limit=_PAGE_SIZE)
    return visit.render(
        "transcript.html",
        details=details,
        session=found.session,
        episodes=visit.api.outline(visit.text("id")).episodes,
        targets=[target for target in visit.api.session.resume_targets() if target.value != found.session.agent],
        at=at,
        page=found,
        size=_PAGE_SIZE,
    )


@page("/part/page")
def page_of_messages(visit: Visit) -> Response:
    first, last = visit.number("first", 1), visit.number("last", 0, least=0)
    found = visit.api.session.messages(visit.text("id"), first=first, last=last, limit=_PAGE_SIZE)
    return visit.render("parts/page.html", session=found.session, page=found)


@page("/part/message")
def message(visit: Visit) -> Response:
    """What a folded message holds."""
    found = visit.api.session.message(visit.text("id"), visit.number("number", 1))
    return visit.render("parts/message.html", session=visit.api.session.find(visit.text("id")), message=found)


@page("/part/turn-costs")
def costs(visit: Visit) -> Response:
    turns = {}
    for number, spend in visit.api.turn_costs(visit.api.session.find(visit.text("id"))).items():
        tokens = tr("{n} output tokens", n=compact(spend.output_tokens))
        turns[number] = f"{money(spend.cost_usd, spend.unpriced_tokens)} · {tokens}"
    return as_json(turns)


@page("/part/find")
def find(visit: Visit) -> Response:
    """The next messages that show a text, with how often each does, and the message to go on from, or 0."""
    name, text, first = visit.text("id"), visit.text("q"), visit.number("first", 1)
    folder, counts = visit.api.session.find(name).cwd, list[tuple[int, int]]()
    while text and first and not counts:
        candidates = visit.api.session.find_text(name, text, first=first, limit=_SEARCHED_AT_ONCE)
        first = candidates[-1].number + 1 if len(candidates) == _SEARCHED_AT_ONCE else 0
        counts = [(message.number, count_matches(message, folder, text)) for message in candidates]
        counts = [(number, count) for number, count in counts if count]
    return as_json({"counts": counts, "next": first if text else 0})
