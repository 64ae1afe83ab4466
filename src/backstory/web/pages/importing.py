"""Importing an export, another tool's memories or cards. A dry run is always shown first."""

from starlette.responses import Response

from backstory import ImportReport
from backstory.core.translation import tr
from backstory.web.addresses import address
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit


@page("/health/import")
def importing(visit: Visit) -> Response:
    return visit.render("health/import.html", projects=visit.api.cards.projects())


@page("/part/importable")
def importable(visit: Visit) -> Response:
    return visit.render("parts/importable.html", found=visit.api.importable())


@page("/part/import-plan")
def plan(visit: Visit) -> Response:
    """Apart from the page, since it reads the whole export."""
    return visit.render("parts/import_plan.html", report=_import(visit, dry_run=True))


@action("/do/import")
def run(visit: Visit) -> Done:
    report = _import(visit, dry_run=False)
    counts = {"added": report.added, "updated": report.updated, "skipped": len(report.skipped)}
    summary = tr("Imported: {added:,} added, {updated:,} updated, {skipped:,} skipped.", **counts)
    return Done(summary, go=address("/cards" if report.kind == "cards" else "/sessions"))


def _import(visit: Visit, *, dry_run: bool) -> ImportReport:
    return visit.api.import_(visit.full_path("path"), project=visit.text("project") or None, dry_run=dry_run)
