"""The list of sessions, and what can be done to one."""

from typing import get_args
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from backstory import Format, SessionHit
from backstory.core.text import short_id
from backstory.core.translation import ENGLISH, tr, translating
from backstory.web.addresses import address, reference
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_PAGE = 50
_RELATABLE = 8


@page("/sessions")
def sessions(visit: Visit) -> Response:
    number, filters = visit.number("page", 1), visit.filters()
    filters["text"], filters["spent"] = visit.text("q"), visit.flag("spent")
    # A child may be all that spent, or that used a model, a tool or a file.
    is_about_use = filters["spent"] or filters["models"] or filters["tool"] or filters["file"]
    include_all = visit.text("only") == "all" or bool(is_about_use)
    spending = visit.api.costs("session", **filters).rows if filters["spent"] else []
    return visit.render(
        "sessions.html",
        found=visit.api.sessions(limit=_PAGE, offset=(number - 1) * _PAGE, include_all=include_all, **filters),
        spending={row.key: row.spend for row in spending},
        page=number,
        size=_PAGE,
        view=visit.choice("view", ("list", "timeline")),
        projects=visit.api.session.choices("project"),
        sources=visit.api.session.choices("source"),
        models=visit.api.session.choices("model"),
    )


@page("/part/children")
def children(visit: Visit) -> Response:
    return visit.render("parts/children.html", sessions=visit.api.session.info(visit.text("id")).children)


@page("/part/relatable")
def relatable(visit: Visit) -> Response:
    session, query = visit.api.session.find(visit.text("id")), visit.text("q")
    if query:
        hits = visit.api.search(query, store="history", mode="keyword", limit=_RELATABLE).hits
        found = [visit.api.session.find(reference(hit)) for hit in hits if isinstance(hit, SessionHit)]
    else:
        found = visit.api.sessions(limit=_RELATABLE).sessions
    return visit.render("parts/relatable.html", session=session, others=[one for one in found if one.id != session.id])


@page("/part/forgetting")
def forgetting(visit: Visit) -> Response:
    plan = visit.api.plan_forget(visit.text("id"))
    forks = visit.api.session.info(visit.text("id")).forks
    return visit.render("parts/forgetting.html", plan=plan, copies=[fork for fork in forks if fork not in plan.forks])


@page("/export")
def download(visit: Visit) -> Response:
    document = visit.api.document(visit.text("id"), format=visit.choice("format", get_args(Format)))
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(document.name)}"}
    return StreamingResponse(document.pieces, headers=headers, media_type="application/octet-stream")


@action("/do/favourite")
def favourite(visit: Visit) -> Done:
    is_on = visit.flag("on")
    visit.api.session.favourite(*visit.texts("id"), undo=not is_on)
    return Done(tr("Added to favourites.") if is_on else tr("Removed from favourites."))


@action("/do/hide")
def hide(visit: Visit) -> Done:
    is_on = visit.flag("on")
    visit.api.session.hide(*visit.texts("id"), undo=not is_on)
    return Done(tr("Hidden from lists, searches and agents.") if is_on else tr("No longer hidden."))


@action("/do/handled")
def handled(visit: Visit) -> Done:
    visit.api.session.handled(*visit.texts("id"))
    return Done(tr("Marked as handled."))


@action("/do/rename")
def rename(visit: Visit) -> Done:
    visit.api.session.rename(visit.text("id"), visit.text("name"))
    return Done(tr("Renamed."))


@action("/do/relate")
def relate(visit: Visit) -> Done:
    is_on = visit.flag("on")
    visit.api.session.relate(visit.text("id"), visit.text("other"), undo=not is_on)
    return Done(tr("The sessions are now related.") if is_on else tr("No longer related."))


@action("/do/link")
def link(visit: Visit) -> Done:
    visit.api.session.link(visit.text("id"), visit.text("parent"))
    return Done(tr("Folded under its parent."))


@action("/do/unlink")
def unlink(visit: Visit) -> Done:
    visit.api.session.unlink(visit.text("id"))
    return Done(tr("It now stands on its own."))


@action("/do/resume")
def resume(visit: Visit) -> Done:
    found = visit.api.resume(visit.text("id"), agent=visit.text("agent") or None)
    return Done("\n".join([tr("Copied. Paste it into a terminal."), *found.notes]), copy=found.command)


@action("/do/handoff")
def handoff(visit: Visit) -> Done:
    with translating(ENGLISH):  # as an agent is always told
        brief = visit.api.handoff(visit.text("id")).text
    return Done(tr("Copied. Paste it into another agent."), copy=brief)


@action("/do/summarise")
def summarise(visit: Visit) -> Done:
    visit.api.summarise(visit.text("id"))
    return Done(tr("Summarised."))


@action("/do/forget")
def erase(visit: Visit) -> Done:
    gone = visit.api.forget(visit.text("id"))
    lines = [
        tr("Erased {n} session.", "Erased {n} sessions.", n=len(gone.ids)),
        *(tr("Erased the card “{title}”.", title=card.title) for card in gone.cards),
        *(tr("The card “{title}” stays.", title=card.title) for card in gone.kept_cards),
        *(tr("The agent's own log is still at {path}", path=path) for path in gone.logs[:3]),
        *(tr("This export is left for you to delete: {path}", path=path) for path in gone.exports),
        *(tr("This backup may still hold it: {path}", path=path) for path in gone.backups),
        *(
            tr("The fork {id} stays, without the messages that it had copied.", id=short_id(fork))
            for fork in gone.forks
        ),
    ]
    return Done("\n".join(lines), go=address("/sessions"))
