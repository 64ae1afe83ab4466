"""Writing a card: its form, the preview, and completion of tags and ties."""

from starlette.responses import HTMLResponse, Response

from backstory import Card
from backstory.api.cards import TYPES, CardFields
from backstory.core.errors import BackstoryError
from backstory.core.projects import identify
from backstory.core.redaction import redact
from backstory.core.translation import tr
from backstory.web.addresses import card_address
from backstory.web.markup import markdown
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_OFFERS = 8


@page("/new-card")
def new_card(visit: Visit) -> Response:
    """It starts in the project that the address names, else in the one that the app was started in."""
    project, here = visit.text("project"), visit.api.cards.current_project()
    if here and not project:
        project = identify(here).key
    return card_form(visit, Card(body="", project="" if project == "global" else project))


def card_form(visit: Visit, card: Card) -> Response:
    return visit.render("card_form.html", card=card, projects=visit.api.cards.projects())


@action("/part/card-preview")
def preview(visit: Visit) -> Response:
    """It changes nothing, but a card is too long for an address."""
    return HTMLResponse(markdown(redact(visit.given.get("body", ""))))


@page("/part/completions")
def completions(visit: Visit) -> Response:
    typed = visit.text("typed").casefold()
    is_tag = visit.choice("field", ("tags", "about")) == "tags"
    known = visit.api.cards.tags() if is_tag else _places(visit)
    word = typed.rpartition(":")[2]  # of a tie, only the symbol is still open
    offers = [each for each in known if word in each.casefold().rpartition(":")[2] and each.casefold() != typed]
    return visit.render("parts/completions.html", offers=offers[:_OFFERS] if typed else [])


def _places(visit: Visit) -> list[str]:
    """The project's files, or the symbols of one once its path and a colon are typed."""
    if not visit.text("project"):
        return []
    code = visit.api.code
    path, colon, _ = visit.text("typed").partition(":")
    try:
        project = code.repository(visit.text("project"))
        folder = (project.tree or project.root) if project else None
        if not colon:
            return code.files(project=folder)
        return list(dict.fromkeys(f"{path}:{symbol.name}" for symbol in code.outline(path, project=folder).symbols))
    except BackstoryError:  # such as a mistyped path, or a project with no folder here
        return []


@action("/do/add-card")
def add(visit: Visit) -> Done:
    saved = visit.api.cards.add(project=visit.text("project") or "global", force=visit.flag("force"), **_fields(visit))
    return _saved(saved.card)


@action("/do/edit-card")
def edit(visit: Visit) -> Done:
    [stored] = visit.api.cards.get(visit.text("id"), count_reads=False).cards
    project = None
    if visit.text("project") != stored.project:
        project = visit.text("project") or "global"
    version = visit.number("version", stored.version)
    [edited] = visit.api.cards.edit(stored.id, project=project, version=version, **_fields(visit)).cards
    return _saved(edited)


def _fields(visit: Visit) -> CardFields:
    return CardFields(
        title=visit.text("title"),
        body=visit.given.get("body", ""),
        tags=visit.text("tags").split(","),
        category=visit.text("category"),
        type=visit.choice("type", TYPES),
        importance=visit.number("importance", 5, least=0),
        about=visit.text("about").splitlines(),
    )


def _saved(card: Card) -> Done:
    return Done(f"{tr('Saved.')} {card.why_unwatched()}", go=card_address(card.id))
