"""Commands that search, list and read sessions."""

from __future__ import annotations

import sys
from collections.abc import Sized
from typing import TYPE_CHECKING, Literal

import click

from backstory.cli.history import filter_options, print_heading, print_sessions
from backstory.cli.options import api, command, limit_option, yes_option
from backstory.cli.output import confirm, present, say, say_how_many, styled, wants_json, warn
from backstory.core.embedding import MODES, Mode
from backstory.core.errors import BackstoryError
from backstory.core.text import plural, short_id
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory import (
        Filters,
        ForgottenWithCards,
        Format,
        NamedCard,
        Outline,
        Page,
        Results,
        SessionList,
        Synced,
    )
    from backstory.core.matching import Span

_ROLES = ("user", "assistant", "thinking", "tool", "note")
_FORMATS = ("markdown", "json", "html")


@command('search "connection refused" --project . --since 30d')
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--in", "store", type=click.Choice(["history", "cards"], case_sensitive=False), help="Search only this store."
)
@click.option("--tag", "-t", "tags", multiple=True, help="Only cards with this tag; repeat for all of several.")
@click.option(
    "--mode", type=click.Choice(MODES, case_sensitive=False), default="auto", help="By words, meaning or both."
)
@filter_options
@limit_option(10)
def search(
    filters: Filters,
    query: tuple[str, ...],
    store: Literal["history", "cards"] | None,
    tags: tuple[str, ...],
    mode: Mode,
    limit: int,
) -> None:
    """Search cards, and sessions' prompts, replies and tool output.

    Type words, a "quoted phrase", an identifier, a path, an error, a session id or a whole question.
    """
    present(api().search(" ".join(query), store=store, tags=tags, mode=mode, limit=limit, **filters), _print_search)


def _print_search(results: Results) -> None:
    from backstory import SessionHit  # loads the search, which the other commands here do not need

    hints: dict[str, str] = {}
    for hit in results.hits:
        if not isinstance(hit, SessionHit):
            _print_hit(hit.id, hit.title, ["card", hit.project_name, ago(hit.updated), *hit.marks], styled(hit.snippet))
            hints.setdefault("card", f"Open a card: backstory cards get {hit.id}")
            continue
        place = styled(f"#{hit.message} {hit.role}: ", dim=True) if hit.message else ""
        facts = [hit.source, hit.project, ago(hit.time), hit.remarks()]
        _print_hit(short_id(hit.id), hit.title, facts, place + _highlighted(hit.snippet, hit.highlights))
        if hit.message:
            hints.setdefault("session", f"Open one: backstory show {short_id(hit.id)} --at {hit.message}")
    if not results.hits:
        say("No matches.")
    for hint in hints.values():
        click.echo(styled(hint, dim=True))
    for note in results.notes:
        click.echo(styled(note, dim=True), err=True)


def _print_hit(identity: str, title: str, facts: list[str | None], text: str) -> None:
    about = " · ".join(filter(None, facts))
    click.echo(f"{styled(identity, 'cyan')}  {styled(title, bold=True)}  {styled(about, dim=True)}\n  {text}\n")


def _highlighted(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [styled(text[position:start]), styled(text[start:end], "yellow", bold=True)]
        position = end
    return "".join([*pieces, styled(text[position:])])


@command("sessions --project . --since 7d")
@filter_options
@limit_option(20)
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many.")
@click.option("--all", "include_all", is_flag=True, help="Children, empty sessions and probes too.")
@click.option("--children", "unfold", is_flag=True, help="Unfold each session's children below it.")
@click.option("--favourites", "only", flag_value="favourites", help="Only starred sessions.")
@click.option("--hidden", "only", flag_value="hidden", help="Only hidden sessions.")
def sessions(
    filters: Filters,
    limit: int,
    offset: int,
    include_all: bool,
    unfold: bool,
    only: Literal["favourites", "hidden"] | None,
) -> None:
    """List sessions, newest first."""
    filters["only"] = only
    found = api().sessions(limit=limit, offset=offset, include_all=include_all, children=unfold, **filters)
    remaining = max(found.total - offset, 0)
    listed = min(limit, remaining) if limit else remaining  # without the children that were unfolded
    present(found, lambda found: _print_sessions(found, listed, nested=unfold, only=only))


def _print_sessions(found: SessionList, listed: int, *, nested: bool, only: str | None) -> None:
    print_sessions(found.sessions, nested=nested)
    if not found.total and only:
        say("None. See `backstory session --help`.")
    elif not found.total:
        say("No sessions. `backstory doctor` shows where Backstory looked.")
    say_how_many(listed, found.total)


_TOOL_CHARS = 1600
_COLOURS = {"user": "green", "assistant": "blue", "tool": "magenta"}


@command("show 7b0fd96a --tools --at 42")
@click.argument("session_id", metavar="ID")
@click.option("--tools", is_flag=True, help="Tool calls, thinking and notes too.")
@click.option("--role", "roles", multiple=True, type=click.Choice(_ROLES), help="Only messages of this role.")
@click.option("--at", type=int, metavar="N", help="Start just before message N, as `search` numbers it.")
@click.option("--page", type=int, metavar="N", help="One page of 50 messages.")
@click.option("--full", is_flag=True, help="Do not shorten long tool input and output.")
@click.option("--raw", is_flag=True, help="Do not mask secrets.")
@click.option("--outline", is_flag=True, help="List its pieces of work, in place of its messages.")
def show(
    session_id: str,
    tools: bool,
    roles: tuple[str, ...],
    at: int | None,
    page: int | None,
    full: bool,
    raw: bool,
    outline: bool,
) -> None:
    """Read a session. The id may be shortened."""
    if outline:
        present(api().outline(session_id), _print_outline)
        return
    found = api().show(session_id, tools=tools, roles=roles, page=page, at=at, raw=raw)
    present(found, lambda found: _print_show(found, full, at))


def _print_outline(found: Outline) -> None:
    print_heading(found.session)
    say(f"\n{found.describe()}")


def _print_show(found: Page, full: bool, at: int | None) -> None:
    print_heading(found.session)
    for message in found.messages:
        time = styled(f"  {message.time:%H:%M}", dim=True) if message.time else ""
        click.echo(f"\n{styled(message.label(), _COLOURS.get(message.role), bold=True)}{time}")
        is_whole = full or message.is_talk or message.number == at
        say(message.body(None if is_whole else _TOOL_CHARS))
    if found.page and found.pages > 1:
        click.echo(styled(f"\nPage {found.page} of {found.pages}", dim=True))


@command("export 7b0fd96a --output retry-bug.html")
@click.argument("session_id", metavar="ID")
@click.option(
    "--format", "-f", type=click.Choice(_FORMATS, case_sensitive=False), help="By default as the file's suffix says."
)
@click.option(
    "--output", "-o", metavar="PATH", help="A file, a folder, or - for stdout. By default the exports folder."
)
@click.option("--tools/--no-tools", default=True, help="With tool calls, thinking and notes (the default), or without.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export(session_id: str, format: Format | None, output: str | None, tools: bool, force: bool) -> None:
    """Save a session as Markdown, JSON or HTML, with secrets masked."""
    if output == "-":
        document = api().document(session_id, format="json" if wants_json() else format or "markdown", tools=tools)
        sys.stdout.buffer.writelines(document.pieces)
    else:
        exported = api().export(session_id, format=format, output=output, tools=tools, force=force)
        present(exported, lambda exported: say(exported.path))


_MOST_LISTED = 8


@command("forget 7b0fd96a")
@click.argument("session_ids", metavar="ID...", nargs=-1, required=True)
@yes_option
def forget(session_ids: tuple[str, ...], yes: bool) -> None:
    """Erase sessions, their children and distilled cards for good."""
    plan = api().plan_forget(*session_ids)
    lines = [f'Session {session.short_id} "{session.title}"' for session in plan.sessions[:_MOST_LISTED]]
    if len(plan.sessions) > _MOST_LISTED:
        lines.append(f"and {plural(len(plan.sessions) - _MOST_LISTED, 'more session')}")
    lines += [f"Session {session_id}, which is excluded" for session_id in plan.excluded]
    lines += [f'Card {card.id} "{card.title}", which a model wrote' for card in plan.cards]
    lines += map(_stays, plan.kept_cards)
    lines += _what_stays(plan.logs, plan.backups, [fork.id for fork in plan.forks])
    confirm("\n".join([*lines, f"Erase {_counted([*plan.sessions, *plan.excluded], plan.cards)} for good?"]), yes)
    present(api().forget(*session_ids), _print_forget)


def _counted(sessions: Sized, cards: Sized) -> str:
    return plural(len(sessions), "session") + (f" and {plural(len(cards), 'card')}" if cards else "")


def _stays(card: NamedCard) -> str:
    return f'The card "{card.title}" stays, since it was saved on purpose or edited: `backstory cards rm {card.id}`'


def _print_forget(forgotten: ForgottenWithCards) -> None:
    say(f"Erased {_counted(forgotten.ids, forgotten.cards)}.")
    for card in forgotten.kept_cards:
        say(_stays(card))
    for export in forgotten.exports:
        say(f"This export was changed or is locked, and is left for you to delete: {export}")
    for line in _what_stays(forgotten.logs, forgotten.backups, forgotten.forks):
        say(line)


def _what_stays(logs: list[str], backups: list[str], forks: list[str]) -> list[str]:
    lines = [f"The agent's own log is still at {log}" for log in logs]
    lines += [f"This backup may still hold it: {backup}" for backup in backups]
    lines += [f"The fork {fork} stays, without the turns that it copied." for fork in forks]
    if logs:
        lines.append("If you resume the session, the new work is kept.")
    return lines


@command("resume --in codex --run")
@click.argument("session_id", metavar="[ID]", required=False)
@click.option("--in", "agent", metavar="AGENT", help="Copy the conversation into a new session of this agent.")
@click.option("--project", help="Without an ID, take this project's latest session, not the current one's.")
@click.option("--max-tokens", type=int, help="The most that a copy may hold. The default depends on the agent.")
@click.option("--run", is_flag=True, help="Start the agent instead of printing the command.")
def resume(session_id: str | None, agent: str | None, project: str | None, max_tokens: int | None, run: bool) -> None:
    """Continue a session, in its own agent or in another.

    Without an ID, it is this project's latest session. One that its agent has deleted, or that ran on another machine,
    is written anew from the archive.
    """
    found = api().resume(session_id, agent=agent, project=project, max_tokens=max_tokens)
    for note in found.notes:
        warn(note)
    if not run:
        present(found, lambda found: say(found.command))
        return
    import subprocess  # slow to import, and no other command here needs it

    from backstory.core.programs import command_line

    program, *arguments = found.arguments
    line = command_line(program, arguments)
    if not line:
        raise BackstoryError("no_program", f"`{program}` is not on the PATH.", f"Install it, then run: {found.command}")
    raise click.exceptions.Exit(subprocess.call(line, cwd=found.cwd))


@command("index --rebuild")
@click.option("--rebuild", is_flag=True, help="Read every log again. Sessions whose logs are gone are kept.")
def index(rebuild: bool) -> None:
    """Index new and changed logs. Every other command does this by itself."""
    present(api().index(rebuild=rebuild), _print_index)


def _print_index(synced: Synced) -> None:
    say(f"Read {plural(synced.logs_read, 'log')} in {synced.seconds:.1f} s." if synced.logs_read else "Up to date.")
