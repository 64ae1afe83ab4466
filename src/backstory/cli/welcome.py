"""What `backstory` shows without a command."""

import click

from backstory.cli.history import caught_up, print_sessions, print_sources
from backstory.cli.output import print_json, say, styled, wants_json
from backstory.core.home import current_home
from backstory.core.paths import tidy_path
from backstory.core.text import short_id
from backstory.history.filters import SessionFilter
from backstory.history.overview import agent_reports, source_counts
from backstory.history.sessions import list_sessions


def welcome() -> None:
    caught_up()
    sources, latest = source_counts(current_home()), list_sessions(current_home(), SessionFilter(), limit=5).sessions
    if wants_json():
        print_json({"sources": sources, "sessions": latest, "agents": agent_reports(current_home())})
    elif not sources:
        _say_where_we_looked()
    else:
        print_sources(sources)
        click.echo(styled("\nLatest sessions", bold=True))
        print_sessions(latest)
        _suggest(short_id(latest[0].id) if latest else "ID")


def _say_where_we_looked() -> None:
    say("No agent logs were found. Backstory looked in:\n")
    reports = [report for report in agent_reports(current_home()) if report.enabled]
    width = max((len(report.label) for report in reports), default=0)
    for report in reports:
        say(f"  {report.label:{width}}  {', '.join(map(tidy_path, report.looked_in[:3]))}")
    say(f"\nIf yours are elsewhere, name the folder in {tidy_path(str(current_home().settings.path))}:\n")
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
