"""Moving and archiving a project, and taking that back. The plan is always shown first."""

from collections.abc import Callable

from starlette.responses import Response

from backstory import Move
from backstory.api.project import CATEGORIES
from backstory.core.errors import BackstoryError
from backstory.core.redaction import redact
from backstory.core.translation import tr
from backstory.web.addresses import address
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit


@page("/projects/moves")
def moves(visit: Visit) -> Response:
    plan = refusal = None
    try:
        if visit.text("source") or visit.text("undo"):
            plan = _move(visit, dry_run=True)
    except BackstoryError as error:  # shown beside the form, where it can be put right
        refusal = redact(str(error))
    return visit.render(
        "projects/moves.html",
        plan=plan,
        refusal=refusal,
        moves=visit.api.project.log(limit=50).moves,
        findings=visit.api.project.problems(),
        categories=CATEGORIES,
        folders=visit.api.project.folders(),
    )


@action("/do/move")
def move(visit: Visit) -> Done:
    def approve(plan: Move) -> None:
        if plan.new != visit.text("shown"):  # an archive's category follows the folder's contents
            raise BackstoryError("plan_changed", "The plan has changed. Reload the page to see it.")

    done = _move(visit, approve=approve)
    return Done(tr("Done: {old} → {new}", old=done.old, new=done.new), go=address("/projects/moves"))


def _move(visit: Visit, *, dry_run: bool = False, approve: Callable[[Move], None] | None = None) -> Move:
    """Make the move, the archiving or the undo that the form describes."""
    project, force = visit.api.project, visit.flag("force")
    if visit.text("undo"):
        return project.undo(visit.text("undo"), dry_run=dry_run, force=force, actor="web", approve=approve)
    archiving = visit.choice("do", ("move", "archive")) == "archive"
    source = visit.full_path("source")
    if archiving:
        category = visit.text("category")
        return project.archive(source, category=category, dry_run=dry_run, force=force, actor="web", approve=approve)
    destination = visit.full_path("destination")
    return project.move(source, destination, dry_run=dry_run, force=force, actor="web", approve=approve)
