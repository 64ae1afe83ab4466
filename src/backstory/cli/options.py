"""What commands have in common, so that they read as one program."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from backstory import Backstory
from backstory.cli.output import command_progress, warn

F = TypeVar("F", bound=Callable[..., Any])


def api() -> Backstory:
    """The running command's Backstory. It reports to stderr, and is closed when the command ends."""
    context = click.get_current_context()
    if "api" not in context.meta:
        context.meta["api"] = context.find_root().with_resource(Backstory(progress=command_progress(), warn=warn))
    opened: Backstory = context.meta["api"]
    return opened


def _remember_json(ctx: click.Context, _: click.Parameter, given: bool) -> None:
    if given:
        ctx.meta["json"] = True


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember_json, help="Print one JSON object."
)
project_option = click.option("--project", "-p", metavar="PATH|NAME", help="Only this project.")
since_option = click.option("--since", metavar="WHEN", help="From this time: 2027-01-31, 7d, 12h, today.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would be done, and change nothing.")


def limit_option(default: int) -> Callable[[F], F]:
    return click.option(
        "--limit", "-n", type=click.IntRange(0), default=default, show_default=True, help="At most this many; 0: all."
    )


def command(
    example: str, *, group: click.Group | None = None, name: str | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """A command (of `group`, if given) with `--json` and an example in its help."""

    def make(function: Callable[..., None]) -> click.Command:
        made = json_option(click.command(name, epilog=_epilog(example))(function))
        if group:
            group.add_command(made)
        return made

    return make


def group(example: str, *, runs_alone: bool = False) -> Callable[[Callable[..., None]], click.Group]:
    """As `command`, for a group of them."""

    def make(function: Callable[..., None]) -> click.Group:
        return json_option(click.group(invoke_without_command=runs_alone, epilog=_epilog(example))(function))

    return make


def _epilog(example: str) -> str:
    return f"\b\nExample: backstory {example}"  # click does not rewrap a paragraph that starts so
