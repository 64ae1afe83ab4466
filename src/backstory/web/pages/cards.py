"""Cards: browsing and editing them, their dreams, and copies of them."""

from msgspec.structs import replace
from starlette.responses import Response

from backstory import Card
from backstory.api.cards import TYPES, CardFields, CardFilters, Choice
from backstory.core.errors import BackstoryError
from backstory.web.addresses import address, card_address
from backstory.web.markup import unformatted
from backstory.web.pages.search import matches
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_PAGE = 40


@page("/cards")
def cards(visit: Visit) -> Response:
    query, number, show = visit.text("q"), visit.number("page", 1), visit.choice("show", ("", "stale", "all"))
    filters = CardFilters(
        project=visit.text("project"),
        tags=visit.texts("tag"),
        category=visit.text("category") or None,
        type=visit.choice("type", TYPES) if visit.text("type") else None,
        stale=show == "stale",
    )
    if query:
        found = visit.api.cards.search(query, limit=_PAGE, **filters).hits
        total = len(found)
    else:
        offset = (number - 1) * _PAGE
        listed = visit.api.cards.list(limit=_PAGE, offset=offset, include_replaced=show == "all", **filters)
        found = [replace(card.summary(), snippet=unformatted(card.body)) for card in listed.cards]
        total = listed.total
    stats = visit.api.cards.stats()
    return visit.render(
        "cards.html",
        cards=found,
        total=total,
        page=number,
        size=_PAGE,
        stats=stats,
        matches=lambda text: matches(text, query) if query else [],
        projects=visit.api.cards.projects(),
        categories=[Choice(tally.name, tally.name) for tally in stats.categories if tally.name],
    )


@page("/cards/{id:path}")
def card(visit: Visit) -> Response:
    versions = visit.api.cards.get(visit.text("id"), versions=True).cards
    latest = versions[-1]
    if visit.flag("edit"):
        return _form(visit, latest)
    return visit.render("card.html", card=latest, versions=versions, sources=visit.api.cards.sources(latest.id).cards)


@page("/new-card")
def new_card(visit: Visit) -> Response:
    return _form(visit, Card(body=""))


def _form(visit: Visit, card: Card) -> Response:
    return visit.render("card_form.html", card=card, projects=visit.api.cards.projects())


@page("/dreams")
def dreams(visit: Visit) -> Response:
    number = visit.number("page", 1)
    log = visit.api.dream_log(limit=_PAGE + 1, offset=(number - 1) * _PAGE)
    more = len(log.dreams) > _PAGE
    return visit.render("dreams.html", dreams=log.dreams[:_PAGE], page=number, more=more, clashes=log.contradictions)


@page("/backups")
def backups(visit: Visit) -> Response:
    return visit.render("backups.html", backups=visit.api.backups().backups)


@action("/do/add-card")
def add(visit: Visit) -> Done:
    try:
        saved = visit.api.cards.add(
            project=visit.text("project") or "global", force=visit.flag("force"), **_fields(visit)
        )
    except BackstoryError as error:
        if error.code != "near_duplicate":
            raise
        raise BackstoryError(
            error.code, error.message, visit.say("Edit that card, or tick the box to keep both.")
        ) from None
    return _saved(visit, saved.card)


@action("/do/edit-card")
def edit(visit: Visit) -> Done:
    [stored] = visit.api.cards.get(visit.text("id"), count_reads=False).cards
    project = None
    if visit.text("project") != stored.project:
        project = visit.text("project") or "global"
    version = visit.number("version", stored.version)
    try:
        [edited] = visit.api.cards.edit(stored.id, project=project, version=version, **_fields(visit)).cards
    except BackstoryError as error:
        if error.code != "card_changed":
            raise
        problem = visit.say("This card changed while you were editing it.")
        raise BackstoryError(error.code, problem, visit.say("Copy your text, then reload the page.")) from None
    return _saved(visit, edited)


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


def _saved(visit: Visit, card: Card) -> Done:
    return Done(f"{visit.say('Saved.')} {visit.say.reported(card.why_unwatched())}", go=card_address(card.id))


@action("/do/delete-card")
def delete(visit: Visit) -> Done:
    visit.api.cards.rm(visit.text("id"))
    return Done(visit.say("Deleted."), go=address("/cards"))


@action("/do/confirm-card")
def confirm(visit: Visit) -> Done:
    [confirmed] = visit.api.cards.confirm(visit.text("id")).cards
    if confirmed.unwatched == "not_found":
        offer = visit.say("Confirmed, but its code is gone. Say which code it is about now.")
        return Done(offer, go=card_address(confirmed.id, edit=1))
    return Done(visit.say("Confirmed for the code as it is now."))


@action("/do/undo-dream")
def undo(visit: Visit) -> Done:
    if visit.api.dream_undo(visit.text("id")).kept:
        return Done(visit.say("Undone. Its sources are active again, and the rule that you edited stays as a card."))
    return Done(visit.say("Undone. Its sources are active again."))


@action("/do/dismiss-contradiction")
def dismiss(visit: Visit) -> Done:
    visit.api.dream_dismiss(visit.text("one"), visit.text("other"))
    return Done(visit.say("Dismissed."))


@action("/do/back-up")
def make_backup(visit: Visit) -> Done:
    history = visit.flag("history")
    [made] = visit.api.backup(memory=not history, history=history).backups
    return Done(visit.say("Backed up to {path}", path=made.path))


@action("/do/export-vault")
def export_vault(visit: Visit) -> Done:
    done = visit.api.cards.export(visit.full_path("folder"))
    counts = {"written": done.written, "unchanged": done.unchanged, "skipped": len(done.skipped)}
    summary = visit.say("Notes: {written} written, {unchanged} up to date, {skipped} left alone.", **counts)
    return Done("\n".join([summary, *(f"{skip.where}: {visit.say.reported(skip.why)}" for skip in done.skipped[:5])]))
