"""Tools for moving projects. An agent that is itself running in a project cannot move it."""

import json
from typing import TYPE_CHECKING

from backstory.mcp.request import api
from backstory.mcp.tool import tool

if TYPE_CHECKING:
    from backstory import Move


def _describe(move: "Move") -> str:
    return f"{move.describe_outcome()}\nState: {move.state}\n{move.describe_plan()}"


@tool("destroys")
def project_move(src: str, dst: str, dry_run: bool = False, force: bool = False, note: str = "") -> str:
    """Move a project folder (absolute paths) with every agent's sessions, so that they can still be resumed. Also mends
    a move made by hand. Show the user a dry_run first. force only allows uncommitted changes."""
    return _describe(api().project.move(src, dst, dry_run=dry_run, force=force, note=note, actor="mcp"))


@tool("destroys")
def project_archive(src: str, to: str = "", dry_run: bool = False, force: bool = False, note: str = "") -> str:
    """As project_move, into _archive/<category> beside the project. `to` is the category; by default it is chosen."""
    return _describe(api().project.archive(src, category=to, dry_run=dry_run, force=force, note=note, actor="mcp"))


@tool("destroys")
def project_undo(migration_id: str, force: bool = False) -> str:
    """Take back a move by its id, keeping any work done since."""
    return _describe(api().project.undo(migration_id, force=force, actor="mcp"))


@tool("destroys")
def project_move_batch(document: str | dict[str, object], dry_run: bool = False, force: bool = False) -> str:
    """Several moves in order. document is JSON: {"version": 1, "defaults": {"stop_on_error": true}, "operations":
    [{"src", "dst", "note"} or {"src", "archive": true, "archive_to"}]}."""
    text = document if isinstance(document, str) else json.dumps(document)
    return api().project.batch(text, dry_run=dry_run, force=force, actor="mcp").describe()


@tool("reads")
def project_list_migrations(since: str = "", limit: int = 20) -> str:
    """List project moves, newest first, with the ids that project_undo takes."""
    return api().project.log(since=since, limit=limit).describe()


@tool("reads")
def project_recover(since: str = "", include_committed: bool = False) -> str:
    """Say what failed or interrupted moves left on disk, and the command that ends each. Changes nothing."""
    return api().project.recover(since=since, include_committed=include_committed).describe()


@tool("reads")
def project_review(old_path: str, new_path: str, max_items: int = 100) -> str:
    """After a move, list the agents' logs that still name the old path: the project's own, and other projects'."""
    return api().project.review(old_path, new_path, limit=max_items).describe()
