"""What the commands that read history share."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from backstory.cli import options
from backstory.cli.output import aligned, print_table, styled
from backstory.core.text import one_line
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory import Session, SourceCount


def filter_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that choose sessions as its first argument, ready for `**filters`."""

    @options.project_option
    @click.option("--source", "-s", "sources", multiple=True, metavar="AGENT", help="Only this agent.")
    @click.option("--machine", metavar="NAME|here", help="Only sessions that ran on this machine.")
    @options.since_option
    @click.option("--until", metavar="WHEN", help="Up to this time; a date includes the whole day.")
    @wraps(function)
    def run(**given: Any) -> None:
        filters = {name: given.pop(name) for name in ("project", "sources", "machine", "since", "until")}
        function(filters, **given)

    return run


def print_heading(session: Session) -> None:
    click.echo(styled(session.title, bold=True))
    click.echo(styled(f"{session.id} · {session.facts()}", dim=True))


def print_sessions(sessions: list[Session], *, nested: bool = False) -> None:
    """A line for each session. If `nested`, each child follows its parent and is shown as a branch of it."""
    rows = [(s.short_id, ago(s.ended), s.source, one_line(s.project or "-", 24)) for s in sessions]
    for session, (identity, *rest) in zip(sessions, aligned(rows), strict=True):
        is_branch = nested and session.relation == "child"
        title = one_line(session.title, 70)
        if session.favourite:
            title = f"★ {title}"
        if is_branch:
            title = f"↳ {title}"
        remarks = _remarks(session, is_branch)
        suffix = styled(f" ({', '.join(remarks)})", dim=True) if remarks else ""
        click.echo(f"{styled(identity, 'cyan')}  {styled('  '.join(rest), dim=True)}  {styled(title)}{suffix}")


def _remarks(session: Session, is_branch: bool) -> list[str]:
    remarks = []
    if session.relation and not is_branch:
        remarks.append(session.relation)
    if session.children:
        remarks.append(f"+{session.children}")
    if session.hidden:
        remarks.append("hidden")
    if session.gone:
        remarks.append("archived")
    if session.machine:
        remarks.append(f"on {session.machine}")
    if session.offloaded:
        remarks.append("offloaded")
    return remarks


def print_sources(sources: list[SourceCount]) -> None:
    headings = ("Agent", "Sessions", "Children", "Messages", "Archived", "Latest")
    cells = [(s.source, s.sessions, s.children, s.messages, s.archived, ago(s.latest)) for s in sources]
    print_table(headings, cells, right=headings[1:-1])
