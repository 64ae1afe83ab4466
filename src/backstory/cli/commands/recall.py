"""Commands that join history, cards and code."""

import os
import sys
from typing import Any, get_args

import click

from backstory.agents.registry import sessions_in_environment
from backstory.cli.history import caught_up, filter_options
from backstory.cli.options import command, limit_option, project_option
from backstory.cli.output import present, progress_bar, say, styled
from backstory.core.home import current_home
from backstory.core.text import short_id
from backstory.history.filters import Filters, SessionFilter, project_folder
from backstory.history.sessions import find_session
from backstory.recall.briefing.context import DEFAULT_TOKENS, get_context
from backstory.recall.fix.fixes import MAX_ERROR_CHARS, find_fix
from backstory.recall.fix.wording import fixes_in_words
from backstory.recall.handoff import Style, write_handoff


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
def context(project: str | None, **options: Any) -> None:
    """Print the briefing that an agent gets for this project."""
    caught_up()
    with progress_bar() as progress:
        own = sessions_in_environment()
        briefing = get_context(project_folder(current_home(), project), own_sessions=own, progress=progress, **options)
    present(briefing, lambda briefing: say(briefing.text))


@command("why src/billing.py:120")
@click.argument("target")
@project_option
def why(target: str, project: str | None) -> None:
    """Show which sessions and commits wrote some code, and why.

    TARGET is a name, Class.method, a file, PATH:LINE for the symbol there, or PATH:FIRST-LAST for just those lines.
    """
    from backstory.recall.why.story import why
    from backstory.recall.why.wording import why_in_words

    caught_up()
    with progress_bar() as progress:
        answer = why(current_home(), project_folder(current_home(), project), target, progress)

    def show(_: object) -> None:
        say(why_in_words(answer))
        for first in answer.sessions[:1]:
            click.echo(styled(f"\nOpen one: backstory show {short_id(first.id)} --at {first.message}", dim=True))

    present(answer, show)


@command("""fix "ModuleNotFoundError: No module named 'yaml'\"""")
@click.argument("error", nargs=-1)
@filter_options
@limit_option(3)
def fix(filters: Filters, error: tuple[str, ...], limit: int) -> None:
    """Show how an error was fixed before.

    Paste the error, or pipe a command's output in: `make 2>&1 | backstory fix`. Paths, line numbers and addresses may
    differ from last time.
    """
    text = " ".join(error)
    if text == "-" or not (text or sys.stdin.isatty()):
        text = sys.stdin.buffer.read(4 * MAX_ERROR_CHARS + 1).decode("utf-8-sig", "replace")
    caught_up()
    found = find_fix(
        current_home(),
        text,
        os.getcwd(),
        chosen=SessionFilter.of(filters),
        limit=limit,
        own_sessions=sessions_in_environment(),
    )
    present(found, lambda found: say(fixes_in_words(found)))


@command("handoff 7b0fd96a > brief.md")
@click.argument("session_id", metavar="[ID]", required=False)
@project_option
@click.option("--format", "-f", type=click.Choice(get_args(Style), False), default="markdown", show_default=True)
def handoff(session_id: str | None, project: str | None, format: Style) -> None:
    """Write a brief for carrying on in another agent. Without an id: this project's latest sessions."""
    caught_up()
    session = find_session(current_home(), session_id) if session_id else None
    present(
        write_handoff(current_home(), project_folder(current_home(), project), session, format),
        lambda brief: say(brief.text),
    )
