"""What `backstory` shows without a command."""

import click

from backstory import Overview
from backstory.cli.history import print_sessions, print_sources
from backstory.cli.options import api
from backstory.cli.output import present, say, styled
from backstory.core.paths import tidy_path


def welcome() -> None:
    present(api().overview(), _print_overview)


def _print_overview(overview: Overview) -> None:
    if not overview.sources:
        _say_where_we_looked(overview)
        return
    print_sources(overview.sources)
    click.echo(styled("\nLatest sessions", bold=True))
    print_sessions(overview.sessions)
    _suggest(overview.sessions[0].short_id if overview.sessions else "ID")


def _say_where_we_looked(overview: Overview) -> None:
    say("No agent logs were found. Backstory looked in:\n")
    reports = [report for report in overview.agents if report.enabled]
    width = max((len(report.label) for report in reports), default=0)
    for report in reports:
        say(f"  {report.label:{width}}  {', '.join(map(tidy_path, report.looked_in[:3]))}")
    say(f"\nIf yours are elsewhere, name the folder in {tidy_path(str(api().home.settings.path))}:\n")
    say('  [sources]\n  roots = { codex = ["/path/to/.codex"] }')


def _suggest(session_id: str) -> None:
    click.echo(styled("\nTry next", bold=True))
    suggestions = {
        'search "some words"': "find anything that was said or run",
        f"show {session_id}": "read a session",
        "context": "see what an agent would be told about the current folder",
        "setup": "give your agents this memory",
        "--help": "everything else",
    }
    width = max(map(len, suggestions))
    for words, purpose in suggestions.items():
        click.echo(f"  {styled(f'backstory {words:{width}}', 'cyan')}  {styled(purpose, dim=True)}")
