"""Cards: browsing them, their dreams, and copies of them."""

from msgspec.structs import replace
from starlette.responses import Response

from backstory import Card
from backstory.api.cards import TYPES, CardFilters, Choice
from backstory.core.translation import tr
from backstory.web.addresses import address, card_address
from backstory.web.language import card_types, label, shown_name
from backstory.web.markup import unformatted
from backstory.web.pages.editor import card_form
from backstory.web.pages.search import matches
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit

_PAGE = 40
_FEW_HITS = 3  # with fewer good hits than this, as many weak ones are offered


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
    offset, results, weak = (number - 1) * _PAGE, None, []
    if query:
        # One more than the page holds says whether another page follows.
        results = visit.api.cards.search(query, limit=number * _PAGE + 1, **filters)
        strong = [hit for hit in results.hits if not hit.weak]
        found, total = strong[offset : offset + _PAGE], len(strong)
        if total < _FEW_HITS:
            weak = [hit for hit in results.hits if hit.weak][:_FEW_HITS]
    else:
        listed = visit.api.cards.list(limit=_PAGE, offset=offset, include_replaced=show == "all", **filters)
        found = [replace(card.summary(), snippet=unformatted(card.body)) for card in listed.cards]
        total = listed.total
    stats = visit.api.cards.stats()
    return visit.render(
        "cards.html",
        cards=found,
        results=results,
        weak=weak,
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
        return card_form(visit, latest)
    return visit.render(
        "card.html",
        card=latest,
        versions=versions,
        as_text=_as_text,
        sources=visit.api.cards.sources(latest.id).cards,
    )


def _as_text(card: Card) -> str:
    """All that a version holds, as lines to compare with another's."""
    facts = {
        tr("Project"): shown_name(card.project_name),
        tr("Type"): card_types()[card.type],
        tr("Category"): card.category,
        tr("Importance"): str(card.importance),
        tr("Tags"): ", ".join(card.tags),
        tr("Code"): ", ".join(map(str, card.about)),
        tr("Session"): card.session,
        tr("Evidence"): ", ".join(f"{proof.session} #{proof.message}" for proof in card.evidence),
        tr("Merged from"): ", ".join(card.sources),
        tr("Status"): label(card.status),
    }
    lines = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    return "\n".join([f"# {card.title}", "", card.body, "", *lines])


@page("/dreams")
def dreams(visit: Visit) -> Response:
    number = visit.number("page", 1)
    log = visit.api.dream_log(limit=_PAGE + 1, offset=(number - 1) * _PAGE)
    more = len(log.dreams) > _PAGE
    return visit.render("dreams.html", dreams=log.dreams[:_PAGE], page=number, more=more, clashes=log.contradictions)


@page("/backups")
def backups(visit: Visit) -> Response:
    return visit.render("backups.html", backups=visit.api.backups().backups)


@action("/do/restore-card")
def restore(visit: Visit) -> Done:
    version = visit.number("version", 1)
    [restored] = visit.api.cards.restore(visit.text("id"), version).cards
    return Done(tr("Restored version {n}.", n=version), go=card_address(restored.id))


@action("/do/delete-card")
def delete(visit: Visit) -> Done:
    visit.api.cards.rm(visit.text("id"))
    return Done(tr("Deleted."), go=address("/cards"))


@action("/do/confirm-card")
def confirm(visit: Visit) -> Done:
    [confirmed] = visit.api.cards.confirm(visit.text("id")).cards
    if confirmed.unwatched == "not_found":
        offer = tr("Confirmed, but its code is gone. Say which code it is about now.")
        return Done(offer, go=card_address(confirmed.id, edit=1))
    return Done(tr("Confirmed for the code as it is now."))


@action("/do/undo-dream")
def undo(visit: Visit) -> Done:
    if visit.api.dream_undo(visit.text("id")).kept:
        return Done(tr("Undone. Its sources are active again, and the rule that you edited stays as a card."))
    return Done(tr("Undone. Its sources are active again."))


@action("/do/dismiss-contradiction")
def dismiss(visit: Visit) -> Done:
    visit.api.dream_dismiss(visit.text("one"), visit.text("other"))
    return Done(tr("Dismissed."))


@action("/do/back-up")
def make_backup(visit: Visit) -> Done:
    history = visit.flag("history")
    [made] = visit.api.backup(memory=not history, history=history).backups
    return Done(tr("Backed up to {path}", path=made.path))


@action("/do/export-vault")
def export_vault(visit: Visit) -> Done:
    done = visit.api.cards.export(visit.full_path("folder"))
    counts = {"written": done.written, "unchanged": done.unchanged, "skipped": len(done.skipped)}
    summary = tr("Notes: {written:,} written, {unchanged:,} up to date, {skipped:,} left alone.", **counts)
    return Done("\n".join([summary, *(f"{skip.where}: {skip.why}" for skip in done.skipped[:5])]))
