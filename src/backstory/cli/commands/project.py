"""Moving and archiving projects."""

import os
import shlex
import sys
from functools import partial
from typing import BinaryIO

import click

from backstory import BatchResult, Move
from backstory.cli.options import api, command, dry_run_option, group, limit_option, since_option, yes_option
from backstory.cli.output import confirm, present, say, wants_json, warn
from backstory.core.paths import Moved, typed_path
from backstory.core.text import printable

force_option = click.option("--force", is_flag=True, help="Go on although git shows uncommitted changes.")
note_option = click.option("--note", default="", help="Keep this remark in the log of moves.")


@group("project move ~/work/shop ~/work/store")
def project() -> None:
    """Move or archive a project, with every agent's history of it."""


def _typed(path: str) -> str:
    """Make a path absolute, since in a shell it may be relative."""
    return typed_path(path) if path else ""


def _show_first(text: str) -> None:
    click.echo(printable(text), err=wants_json())


def _approve(yes: bool, plan: Move) -> None:
    _show_first(plan.describe_plan())
    confirm("Go ahead?", yes)


def _report(move: Move) -> None:
    if move.state == "planned":
        _show_first(move.describe_plan())
    present(move, lambda move: say(move.describe_outcome()))
    # Some agents go by the shell's old name for its folder.
    moved, shell_folder = Moved(move.old, move.new), os.environ.get("PWD", "")
    if move.state != "planned" and move.moves_folder and moved.holds(shell_folder):
        warn(f"Your shell is still at the old path: cd {shlex.quote(moved.follow(shell_folder))}")


@command("project move ~/work/shop ~/work/store", group=project)
@click.argument("source", metavar="OLD")
@click.argument("destination", metavar="NEW")
@force_option
@note_option
@dry_run_option
@yes_option
def move(source: str, destination: str, force: bool, note: str, dry_run: bool, yes: bool) -> None:
    """Move a folder, so that each agent can still resume its sessions.

    If you have already moved it by hand, the same command mends the rest.
    """
    old, new, approve = _typed(source), _typed(destination), partial(_approve, yes)
    _report(api().project.move(old, new, dry_run=dry_run, force=force, note=note, actor="cli", approve=approve))


@command("project archive ~/work/shop --to archived-done", group=project)
@click.argument("source", metavar="FOLDER")
@click.option("--to", "category", default="", metavar="CATEGORY", help="By default it is chosen from the contents.")
@force_option
@note_option
@dry_run_option
@yes_option
def archive(source: str, category: str, force: bool, note: str, dry_run: bool, yes: bool) -> None:
    """Move a project into _archive/CATEGORY beside it."""
    done = api().project.archive(
        _typed(source),
        category=category,
        dry_run=dry_run,
        force=force,
        note=note,
        actor="cli",
        approve=partial(_approve, yes),
    )
    _report(done)


@command("project undo 3f9a01c2", group=project)
@click.argument("move_id", metavar="ID")
@force_option
@dry_run_option
@yes_option
def undo(move_id: str, force: bool, dry_run: bool, yes: bool) -> None:
    """Take a move back, keeping any work done since."""
    _report(api().project.undo(move_id, dry_run=dry_run, force=force, actor="cli", approve=partial(_approve, yes)))


@command("project batch moves.json --dry-run", group=project)
@click.argument("file", type=click.File("rb"))
@force_option
@dry_run_option
@yes_option
def batch(file: BinaryIO, force: bool, dry_run: bool, yes: bool) -> None:
    """Run several moves from a JSON file, in order.

    \b
    {"version": 1, "operations": [{"src": "~/a", "dst": "~/b"}, {"src": "~/c", "archive": true}]}
    """

    def approve(plan: BatchResult) -> None:
        _show_first(plan.describe())
        confirm("Go ahead?", yes)

    result = api().project.batch(
        file.read(), dry_run=dry_run, force=force, actor="cli", approve=None if yes else approve
    )
    present(result, lambda result: say(result.describe()))
    if result.failed:
        raise click.exceptions.Exit(1)


@command("project log --since 30d", group=project)
@since_option
@limit_option(20)
def log(since: str | None, limit: int) -> None:
    """List moves, newest first."""
    present(api().project.log(since=since, limit=limit), lambda moves: say(moves.describe()))


@command("project recover", group=project)
@since_option
@click.option("--include-committed", is_flag=True, help="Also look at moves that succeeded.")
@click.option("--apply", is_flag=True, help="Finish or roll back a move that was cut short.")
def recover(since: str | None, include_committed: bool, apply: bool) -> None:
    """Say what a failed or interrupted move left, and what to do. Only --apply changes anything."""
    recovery = api().project.recover(since=since, include_committed=include_committed, apply=apply)
    present(recovery, lambda recovery: say(recovery.describe()))
    if apply and any(found.command for found in recovery.moves):
        raise click.exceptions.Exit(1)


@command("project review ~/work/shop ~/work/store", group=project)
@click.argument("old")
@click.argument("new")
@limit_option(100)
def review(old: str, new: str, limit: int) -> None:
    """List the agents' logs that still name the old path."""
    found = api().project.review(_typed(old), _typed(new), limit=limit or sys.maxsize)
    present(found, lambda found: say(found.describe()))


@command("project alias add ~/work/shop ~/work/store", group=project)
@click.argument("action", type=click.Choice(["add", "remove", "list"]), default="list")
@click.argument("old", default="")
@click.argument("new", default="")
def alias(action: str, old: str, new: str) -> None:
    """Treat two projects as one, in Backstory only. Each is a path or a name."""
    if action == "add":
        aliases = api().project.add_alias(old, new)
    elif action == "remove":
        aliases = api().project.remove_alias(old, new)
    else:
        aliases = api().project.aliases()
    present(aliases, lambda aliases: say(aliases.describe()))
