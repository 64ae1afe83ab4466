"""The list of sessions, and what can be done to one."""

from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from backstory.core.home import current_home
from backstory.history import annotations as links
from backstory.history import annotations as marks
from backstory.history.choices import model_choices, project_choices, source_choices
from backstory.history.resume import resumption
from backstory.history.search import search_history
from backstory.history.sessions import find_session, list_sessions
from backstory.recall import export
from backstory.recall.forgetting import forget, plan_forgetting
from backstory.recall.handoff import write_handoff
from backstory.web.addresses import address
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_PAGE = 50


@page("/sessions")
def sessions(visit: Visit) -> Response:
    visit.catch_up()
    number, chosen = visit.number("page", 1), visit.sessions()
    # A child may be all that used a model, a tool or a file.
    include_all = visit.text("only") == "all" or bool(chosen.models or chosen.tool or chosen.file)
    return visit.render(
        "sessions.html",
        found=list_sessions(current_home(), chosen, limit=_PAGE, offset=(number - 1) * _PAGE, include_all=include_all),
        page=number,
        size=_PAGE,
        view=visit.choice("view", ("list", "timeline")),
        projects=project_choices(current_home()),
        sources=source_choices(current_home()),
        models=model_choices(current_home()),
    )


@page("/part/children")
def children(visit: Visit) -> Response:
    return visit.render(
        "parts/children.html", sessions=links.children(current_home(), find_session(current_home(), visit.text("id")))
    )


@page("/part/relatable")
def relatable(visit: Visit) -> Response:
    session, query = find_session(current_home(), visit.text("id")), visit.text("q")
    found = (
        search_history(query, visit.sessions(), 8)
        if query
        else list_sessions(current_home(), visit.sessions(), limit=8).sessions
    )
    return visit.render("parts/relatable.html", session=session, others=[one for one in found if one.id != session.id])


@page("/part/forgetting")
def forgetting(visit: Visit) -> Response:
    return visit.render("parts/forgetting.html", plan=plan_forgetting(current_home(), [visit.text("id")]))


@page("/export")
def download(visit: Visit) -> Response:
    format = visit.choice("format", list(export.SUFFIXES))
    masked = export.masked_page(current_home(), visit.text("id"))
    name = export.file_name(masked.session, format)
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return StreamingResponse(export.render(masked, format), headers=headers, media_type="application/octet-stream")


@action("/do/favourite")
def favourite(visit: Visit) -> Done:
    marks.favour_sessions(current_home(), visit.texts("id"), is_on := visit.flag("on"))
    return Done(visit.say("Added to favourites.") if is_on else visit.say("Removed from favourites."))


@action("/do/hide")
def hide(visit: Visit) -> Done:
    marks.hide_sessions(current_home(), visit.texts("id"), is_on := visit.flag("on"))
    return Done(visit.say("Hidden from lists, searches and agents.") if is_on else visit.say("No longer hidden."))


@action("/do/handled")
def handled(visit: Visit) -> Done:
    marks.mark_handled(current_home(), visit.texts("id"))
    return Done(visit.say("Marked as handled."))


@action("/do/rename")
def rename(visit: Visit) -> Done:
    marks.rename_session(current_home(), visit.text("id"), visit.text("name"))
    return Done(visit.say("Renamed."))


@action("/do/relate")
def relate(visit: Visit) -> Done:
    links.relate_sessions(current_home(), visit.text("id"), visit.text("other"), is_on := visit.flag("on"))
    return Done(visit.say("The sessions are now related.") if is_on else visit.say("No longer related."))


@action("/do/link")
def link(visit: Visit) -> Done:
    links.link_to_parent(current_home(), visit.text("id"), visit.text("parent"))
    return Done(visit.say("Folded under its parent."))


@action("/do/unlink")
def unlink(visit: Visit) -> Done:
    links.unlink_from_parent(current_home(), visit.text("id"))
    return Done(visit.say("It now stands on its own."))


@action("/do/resume")
def resume(visit: Visit) -> Done:
    return Done(
        visit.say("Copied. Paste it into a terminal."), copy=resumption(current_home(), visit.text("id")).command
    )


@action("/do/handoff")
def handoff(visit: Visit) -> Done:
    session = find_session(current_home(), visit.text("id"))
    return Done(
        visit.say("Copied. Paste it into another agent."),
        copy=write_handoff(current_home(), session.cwd or "", session).text,
    )


@action("/do/summarise")
def summarise(visit: Visit) -> Done:
    visit.api.summarise(visit.text("id"))
    return Done(visit.say("Summarised."))


@action("/do/forget")
def erase(visit: Visit) -> Done:
    say, gone = visit.say, forget(current_home(), [visit.text("id")], visit.progress)
    lines = [
        say("Erased {n} session.|Erased {n} sessions.", n=len(gone.ids)),
        *(say("Erased the card “{title}”.", title=card.title) for card in gone.cards),
        *(say("The card “{title}” stays.", title=card.title) for card in gone.kept_cards),
        *(say("The agent's own log is still at {path}", path=path) for path in gone.logs[:3]),
        *(say("This export is left for you to delete: {path}", path=path) for path in gone.exports),
        *(say("This backup may still hold it: {path}", path=path) for path in gone.backups),
        *(say("The fork {id} still holds a copy of the earlier messages.", id=fork) for fork in gone.forks),
    ]
    return Done("\n".join(lines), go=address("/sessions"))
