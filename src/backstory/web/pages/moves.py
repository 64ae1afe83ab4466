"""Moving and archiving a project, and taking that back. The plan is always shown first."""

from starlette.responses import Response

from backstory.core.errors import BackstoryError
from backstory.core.home import current_home
from backstory.move.archive import plan_archive
from backstory.move.execute import run
from backstory.move.journal import list_moves
from backstory.move.plan import plan_move
from backstory.move.records import Plan
from backstory.move.recovery import check_moves
from backstory.move.undo import plan_undo
from backstory.recall.projects import projects_in_history
from backstory.web.addresses import address
from backstory.web.routing import Done, action, page
from backstory.web.visit import Visit


@page("/projects/moves")
def moves(visit: Visit) -> Response:
    visit.catch_up()
    plan = refusal = None
    try:
        plan = _plan(visit).move if visit.text("source") or visit.text("undo") else None
    except BackstoryError as error:  # shown beside the form, where it can be put right
        refusal = error
    return visit.render(
        "projects/moves.html",
        plan=plan,
        refusal=refusal,
        moves=list_moves(current_home(), limit=50).moves,
        findings=list(check_moves()),
        folders=sorted({project.root for project in projects_in_history(current_home())}),
    )


@action("/do/move")
def move(visit: Visit) -> Done:
    visit.catch_up()
    plan = _plan(visit)
    if plan.move.new != visit.text("shown"):  # an archive's category follows the folder's contents
        raise BackstoryError("plan_changed", visit.say("The plan has changed. Reload the page to see it."))
    done = run(current_home(), plan, actor="web", progress=visit.progress)
    return Done(visit.say("Done: {old} → {new}", old=done.old, new=done.new), go=address("/projects/moves"))


def _plan(visit: Visit) -> Plan:
    force = visit.flag("force")
    if visit.text("undo"):
        return plan_undo(visit.text("undo"), force=force)
    if visit.choice("do", ("move", "archive")) == "archive":
        return plan_archive(visit.full_path("source"), force=force)
    return plan_move(visit.full_path("source"), visit.full_path("destination"), force=force)
