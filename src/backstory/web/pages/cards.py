"""Cards: browsing and editing them, their dreams, and copies of them."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace
from starlette.responses import Response

from backstory.admin.backups import back_up
from backstory.cards.model import TYPES, Card, summarise
from backstory.cards.query import card_sources, card_stats, card_versions, get_cards, list_cards
from backstory.cards.save import delete_cards
from backstory.cards.scope import EVERYWHERE, CardFilter, StaleCards, anchors, placed, project_fields, project_of
from backstory.cards.search import search_cards
from backstory.cards.validation import tidy_tags
from backstory.cards.vault.exporting import export_cards
from backstory.core.backups import list_backups
from backstory.core.errors import BackstoryError
from backstory.core.home import current_home
from backstory.core.projects import Project
from backstory.history.choices import Choice
from backstory.learn.dream_log import dismiss_contradiction, list_contradictions, list_dreams, undo_dream
from backstory.recall.projects import card_project_choices, project_named
from backstory.recall.ties.saving import edit_tied, save_tied, unwatched
from backstory.recall.ties.staleness import check_cards, confirm_cards
from backstory.web.addresses import address, card_address
from backstory.web.markup import unformatted
from backstory.web.pages.search import matches
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_PAGE = 40


@page("/cards")
def cards(visit: Visit) -> Response:
    check_cards(current_home())
    query, number, show = visit.text("q"), visit.number("page", 1), visit.choice("show", ("", "stale", "all"))
    within = (StaleCards if show == "stale" else CardFilter)(
        project=project_named(current_home(), visit.text("project")),
        tags=visit.texts("tag"),
        category=visit.text("category") or None,
        type=visit.choice("type", TYPES) if visit.text("type") else None,
    )
    if query:
        found = search_cards(current_home(), query, within, limit=_PAGE).hits
        total = len(found)
    else:
        listed = list_cards(
            current_home(), within, limit=_PAGE, offset=(number - 1) * _PAGE, include_replaced=show == "all"
        )
        found = [replace(summarise(card), snippet=unformatted(card.body)) for card in listed.cards]
        total = listed.total
    stats = card_stats(current_home())
    return visit.render(
        "cards.html",
        cards=found,
        total=total,
        page=number,
        size=_PAGE,
        stats=stats,
        matches=lambda text: matches(text, query) if query else [],
        projects=card_project_choices(current_home()),
        categories=[Choice(tally.name, tally.name) for tally in stats.categories if tally.name],
    )


@page("/cards/{id:path}")
def card(visit: Visit) -> Response:
    check_cards(current_home())
    versions = card_versions(current_home(), visit.text("id"))
    if visit.flag("edit"):
        return _form(visit, versions[-1])
    return visit.render(
        "card.html", card=versions[-1], versions=versions, sources=card_sources(current_home(), versions[-1])
    )


@page("/new-card")
def new_card(visit: Visit) -> Response:
    return _form(visit, Card(body=""))


def _form(visit: Visit, card: Card) -> Response:
    return visit.render("card_form.html", card=card, projects=card_project_choices(current_home()))


@page("/dreams")
def dreams(visit: Visit) -> Response:
    number = visit.number("page", 1)
    found = list_dreams(current_home(), limit=_PAGE + 1, offset=(number - 1) * _PAGE)
    more = len(found) > _PAGE
    return visit.render(
        "dreams.html", dreams=found[:_PAGE], page=number, more=more, clashes=list_contradictions(current_home())
    )


@page("/backups")
def backups(visit: Visit) -> Response:
    return visit.render("backups.html", backups=list_backups(current_home()))


@action("/do/add-card")
def add(visit: Visit) -> Done:
    owner = project_named(current_home(), visit.text("project")) or EVERYWHERE
    try:
        saved = save_tied(
            current_home(), placed(replace(Card(body=""), **_fields(visit, owner)), owner), force=visit.flag("force")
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
    [stored] = get_cards(current_home(), [visit.text("id")], count_reads=False)
    if stored.version != visit.number("version", stored.version):
        problem = visit.say("This card changed while you were editing it.")
        raise BackstoryError("card_changed", problem, visit.say("Copy your text, then reload the page."))
    owner = project_of(stored)
    if visit.text("project") != stored.project:
        owner = project_named(current_home(), visit.text("project")) or EVERYWHERE
    return _saved(visit, edit_tied(current_home(), stored.id, **_fields(visit, owner), **project_fields(owner)))


def _fields(visit: Visit, owner: Project) -> dict[str, Any]:
    return {
        "title": visit.text("title"),
        "body": visit.given.get("body", ""),
        "tags": tidy_tags([visit.text("tags")]),
        "category": visit.text("category"),
        "type": visit.choice("type", TYPES),
        "importance": visit.number("importance", 5, least=0),
        "about": anchors(filter(str.strip, visit.text("about").splitlines()), owner),
    }


def _saved(visit: Visit, card: Card) -> Done:
    return Done(f"{visit.say('Saved.')} {visit.say.reported(unwatched(card).strip())}", go=card_address(card.id))


@action("/do/delete-card")
def delete(visit: Visit) -> Done:
    delete_cards(current_home(), [visit.text("id")])
    return Done(visit.say("Deleted."), go=address("/cards"))


@action("/do/confirm-card")
def confirm(visit: Visit) -> Done:
    confirm_cards(current_home(), [visit.text("id")])
    return Done(visit.say("Confirmed for the code as it is now."))


@action("/do/undo-dream")
def undo(visit: Visit) -> Done:
    undo_dream(current_home(), visit.text("id"))
    return Done(visit.say("Undone. Its sources are active again."))


@action("/do/dismiss-contradiction")
def dismiss(visit: Visit) -> Done:
    dismiss_contradiction(current_home(), visit.text("one"), visit.text("other"))
    return Done(visit.say("Dismissed."))


@action("/do/back-up")
def make_backup(visit: Visit) -> Done:
    made = back_up(current_home(), "history" if visit.flag("history") else "memory", progress=visit.progress)
    return Done(visit.say("Backed up to {path}", path=made.path))


@action("/do/export-vault")
def export_vault(visit: Visit) -> Done:
    done = export_cards(current_home(), Path(visit.full_path("folder")), progress=visit.progress)
    counts = {"written": done.written, "unchanged": done.unchanged, "skipped": len(done.skipped)}
    summary = visit.say("Notes: {written} written, {unchanged} up to date, {skipped} left alone.", **counts)
    return Done("\n".join([summary, *(f"{skip.where}: {visit.say.reported(skip.why)}" for skip in done.skipped[:5])]))
