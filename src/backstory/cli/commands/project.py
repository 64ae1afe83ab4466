import os
import shlex
import sys
from collections.abc import Callable
from typing import BinaryIO

import click

from backstory.cli.history import caught_up
from backstory.cli.options import command, dry_run_option, group, limit_option, since_option, yes_option
from backstory.cli.output import confirm, present, progress_bar, say, wants_json, warn
from backstory.core.aliases import Aliases, add_alias, list_aliases, remove_alias
from backstory.core.home import current_home
from backstory.core.paths import Moved, typed_path
from backstory.core.text import printable
from backstory.history.filters import known_projects
from backstory.history.store import reader
from backstory.move import wording
from backstory.move.archive import plan_archive
from backstory.move.batches import read_batch, run_batch
from backstory.move.execute import run
from backstory.move.journal import list_moves
from backstory.move.plan import plan_move
from backstory.move.records import Plan
from backstory.move.recovery import diagnose, settle
from backstory.move.review import review as review_logs
from backstory.move.undo import plan_undo

force_option = click.option("--force", is_flag=True, help="Go on although git shows uncommitted changes.")
note_option = click.option("--note", default="", help="Keep this remark in the log of moves.")


@group("project move ~/work/shop ~/work/store")
def project() -> None:
    """Move or archive a project, with every agent's history of it."""


def _typed(path: str) -> str:
    """In a shell, a path may be relative."""
    return path and typed_path(path)


def _show_first(text: str) -> None:
    click.echo(printable(text), err=wants_json())


def _ask_and_run(make_plan: Callable[[], Plan], dry_run: bool, yes: bool, note: str = "") -> None:
    caught_up()
    move = (plan := make_plan()).move
    moved, shell_folder = Moved(move.old, move.new), os.environ.get("PWD", "")
    _show_first(wording.plan_in_words(move))
    if not dry_run:
        confirm("Go ahead?", yes)
        with progress_bar() as progress:
            move = run(current_home(), plan, actor="cli", note=note, progress=progress)
    present(move, lambda move: say(wording.outcome_in_words(move)))
    if not dry_run and move.moves_folder and moved.holds(shell_folder):  # some agents go by the shell's old name for it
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
    _ask_and_run(lambda: plan_move(_typed(source), _typed(destination), force=force), dry_run, yes, note)


@command("project archive ~/work/shop --to archived-done", group=project)
@click.argument("source", metavar="FOLDER")
@click.option("--to", "category", default="", metavar="CATEGORY", help="By default it is chosen from the contents.")
@force_option
@note_option
@dry_run_option
@yes_option
def archive(source: str, category: str, force: bool, note: str, dry_run: bool, yes: bool) -> None:
    """Move a project into _archive/CATEGORY beside it."""
    _ask_and_run(lambda: plan_archive(_typed(source), category, force=force), dry_run, yes, note)


@command("project undo 3f9a01c2", group=project)
@click.argument("move_id", metavar="ID")
@force_option
@dry_run_option
@yes_option
def undo(move_id: str, force: bool, dry_run: bool, yes: bool) -> None:
    """Take a move back, keeping any work done since."""
    _ask_and_run(lambda: plan_undo(move_id, force=force), dry_run, yes)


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
    wanted = read_batch(file.read())
    caught_up()
    if not (dry_run or wanted.defaults.dry_run or yes):
        _show_first(wording.batch_in_words(run_batch(current_home(), wanted, dry_run=True, force=force)))
        confirm("Go ahead?", yes)
    with progress_bar() as progress:
        result = run_batch(current_home(), wanted, dry_run=dry_run, force=force, actor="cli", progress=progress)
    present(result, lambda result: say(wording.batch_in_words(result)))
    if result.failed:
        raise click.exceptions.Exit(1)


@command("project log --since 30d", group=project)
@since_option
@limit_option(20)
def log(since: str | None, limit: int) -> None:
    """List moves, newest first."""
    present(list_moves(current_home(), since=since, limit=limit), lambda moves: say(wording.log_in_words(moves)))


@command("project recover", group=project)
@since_option
@click.option("--include-committed", is_flag=True, help="Also look at moves that succeeded.")
@click.option("--apply", is_flag=True, help="Finish or roll back a move that was cut short.")
def recover(since: str | None, include_committed: bool, apply: bool) -> None:
    """Say what a failed or interrupted move left, and what to do. Only --apply changes anything."""
    recovery = (
        settle(current_home()) if apply else diagnose(current_home(), since=since, include_committed=include_committed)
    )
    present(recovery, lambda recovery: say(wording.recovery_in_words(recovery)))
    if apply and any(found.command for found in recovery.moves):
        raise click.exceptions.Exit(1)


@command("project review ~/work/shop ~/work/store", group=project)
@click.argument("old")
@click.argument("new")
@limit_option(100)
def review(old: str, new: str, limit: int) -> None:
    """List the agents' logs that still name the old path."""
    caught_up()
    with progress_bar() as progress:
        found = review_logs(current_home(), _typed(old), _typed(new), max_items=limit or sys.maxsize, progress=progress)
    present(found, lambda found: say(wording.review_in_words(found)))


@command("project alias add ~/work/shop ~/work/store", group=project)
@click.argument("action", type=click.Choice(["add", "remove", "list"]), default="list")
@click.argument("old", default="")
@click.argument("new", default="")
def alias(action: str, old: str, new: str) -> None:
    """Treat two projects as one, in Backstory only. Each is a path or a name."""
    if action == "list":
        aliases = list_aliases(current_home())
    else:
        caught_up()
        aliases = (add_alias if action == "add" else remove_alias)(old, new, known_projects(reader(current_home())))
    present(aliases, _print_aliases)


def _print_aliases(aliases: Aliases) -> None:
    say("\n".join(f"{alias.old} = {alias.new}" for alias in aliases.aliases) or "No aliases.")
