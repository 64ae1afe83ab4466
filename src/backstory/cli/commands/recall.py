"""Commands that join history, cards and code."""

import sys
from typing import TYPE_CHECKING, Any

import click

from backstory.api.recall import DEFAULT_TOKENS
from backstory.cli.history import filter_options
from backstory.cli.options import api, command, limit_option, project_option
from backstory.cli.output import present, say, styled

if TYPE_CHECKING:
    from backstory import Filters, Why

_MOST_PIPED_BYTES = 4_000_001  # in any script, more than the longest error that is accepted


@command('context --task "fix the login timeout" --max-tokens 1500')
@click.option("--task", default="", help="Give what bears on this.")
@click.option("--max-tokens", type=int, default=DEFAULT_TOKENS, show_default=True, help="The budget.")
@click.option(
    "--detail",
    type=click.Choice(["abstract", "overview", "full"]),
    default="full",
    help="abstract: today's cost and alerts only. overview: at most 2,000 tokens.",
)
@click.option(
    "--sort-by", type=click.Choice(["recency", "score"]), default="recency", help="score: substantial sessions first."
)
@click.option(
    "--environment/--no-environment",
    "include_environment",
    default=True,
    help="Add the checkout's state, live sessions and today's cost; on by default.",
)
@project_option
def context(**given: Any) -> None:
    """Print the briefing that an agent gets for this project."""
    present(api().context(**given), lambda briefing: say(briefing.text))


@command("why src/billing.py:120")
@click.argument("target")
@project_option
def why(target: str, project: str | None) -> None:
    """Show which sessions and commits wrote some code, and why.

    TARGET is a name, Class.method, a file, PATH:LINE for the symbol there, or PATH:FIRST-LAST for just those lines.
    """
    present(api().why(target, project=project), _show_why)


def _show_why(answer: "Why") -> None:
    say(answer.describe())
    if answer.sessions:
        first = answer.sessions[0]
        click.echo(styled(f"\nOpen one: backstory show {first.short_id} --at {first.message}", dim=True))


@command("""fix "ModuleNotFoundError: No module named 'yaml'\"""")
@click.argument("error", nargs=-1)
@filter_options
@limit_option(3)
def fix(filters: "Filters", error: tuple[str, ...], limit: int) -> None:
    """Show how an error was fixed before.

    Paste the error, or pipe a command's output in: `make 2>&1 | backstory fix`. Paths, line numbers and addresses may
    differ from last time.
    """
    text = " ".join(error)
    if text == "-" or not (text or sys.stdin.isatty()):
        text = sys.stdin.buffer.read(_MOST_PIPED_BYTES).decode("utf-8-sig", "replace")
    present(api().fix(text, limit=limit, **filters), lambda found: say(found.describe()))


@command("handoff 7b0fd96a > brief.md")
@click.argument("id", metavar="[ID]", required=False)
@project_option
@click.option("--format", "-f", type=click.Choice(["markdown", "plain"], False), default="markdown", show_default=True)
def handoff(**given: Any) -> None:
    """Write a brief for carrying on in another agent. Without an id: this project's latest sessions."""
    present(api().handoff(**given), lambda brief: say(brief.text))
