"""Tools for moving projects. An agent that is itself running in a project cannot move it."""

from typing import TYPE_CHECKING

from backstory.core.home import current_home
from backstory.mcp.request import caught_up
from backstory.mcp.tool import tool

if TYPE_CHECKING:
    from backstory.move.records import Plan


def _carry_out(plan: "Plan", dry_run: bool, note: str = "") -> str:
    from backstory.move.execute import run
    from backstory.move.wording import outcome_in_words, plan_in_words

    move = plan.move if dry_run else run(current_home(), plan, actor="mcp", note=note)
    return f"{outcome_in_words(move)}\nState: {move.state}\n{plan_in_words(move)}"


@tool("destroys")
def project_move(src: str, dst: str, dry_run: bool = False, force: bool = False, note: str = "") -> str:
    """Move a project folder (absolute paths) with every agent's sessions, so that they can still be resumed. Also mends
    a move made by hand. Show the user a dry_run first. force only allows uncommitted changes."""
    from backstory.move.plan import plan_move

    return caught_up() + _carry_out(plan_move(src, dst, force=force), dry_run, note)


@tool("destroys")
def project_archive(src: str, to: str = "", dry_run: bool = False, force: bool = False, note: str = "") -> str:
    """As project_move, into _archive/<category> beside the project. `to` is the category; by default it is chosen."""
    from backstory.move.archive import plan_archive

    return caught_up() + _carry_out(plan_archive(src, to, force=force), dry_run, note)


@tool("destroys")
def project_undo(migration_id: str, force: bool = False) -> str:
    """Take back a move by its id, keeping any work done since."""
    from backstory.move.undo import plan_undo

    return caught_up() + _carry_out(plan_undo(migration_id, force=force), dry_run=False)


@tool("destroys")
def project_move_batch(document: str | dict[str, object], dry_run: bool = False, force: bool = False) -> str:
    """Several moves in order. document is JSON: {"version": 1, "defaults": {"stop_on_error": true}, "operations":
    [{"src", "dst", "note"} or {"src", "archive": true, "archive_to"}]}."""
    import json

    from backstory.move.batches import read_batch, run_batch
    from backstory.move.wording import batch_in_words

    batch = read_batch((document if isinstance(document, str) else json.dumps(document)).encode())
    return caught_up() + batch_in_words(run_batch(current_home(), batch, dry_run=dry_run, force=force, actor="mcp"))


@tool("reads")
def project_list_migrations(since: str = "", limit: int = 20) -> str:
    """List project moves, newest first, with the ids that project_undo takes."""
    from backstory.move.journal import list_moves
    from backstory.move.wording import log_in_words

    return log_in_words(list_moves(current_home(), since=since, limit=max(0, limit)))


@tool("reads")
def project_recover(since: str = "", include_committed: bool = False) -> str:
    """Say what failed or interrupted moves left on disk, and the command that ends each. Changes nothing."""
    from backstory.move.recovery import diagnose
    from backstory.move.wording import recovery_in_words

    return recovery_in_words(diagnose(current_home(), since=since, include_committed=include_committed))


@tool("reads")
def project_review(old_path: str, new_path: str, max_items: int = 100) -> str:
    """After a move, list the agents' logs that still name the old path: the project's own, and other projects'."""
    from backstory.move.review import review
    from backstory.move.wording import review_in_words

    return caught_up() + review_in_words(review(current_home(), old_path, new_path, max_items=max_items))
