"""`backstory session`: keeping sessions in order."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from backstory.cli.history import filter_options, print_heading, print_sessions
from backstory.cli.options import api, command, group, limit_option
from backstory.cli.output import present, say, say_how_many, styled, warn
from backstory.core.paths import typed_path
from backstory.core.text import one_line, plural

if TYPE_CHECKING:
    from backstory import Details, Filters, FollowUps, Hygiene, Live, Session, SessionList, Suggestions

_IDS_NAMED = 5
id_argument = click.argument("session_id", metavar="ID")
ids_argument = click.argument("session_ids", metavar="ID...", nargs=-1, required=True)
undo_option = click.option("--undo", is_flag=True, help="Take it back.")


@group('session rename 7b0fd96a "Retry bug"')
def session() -> None:
    """Hide, rename, star and link sessions, or see which need you."""


@command("session info 7b0fd96a", group=session)
@id_argument
def info(session_id: str) -> None:
    """Show a session's cost, quality and links."""
    present(api().session.info(session_id), _print_details)


@command("session live", group=session)
@filter_options
def live(filters: Filters) -> None:
    """List the sessions that are going on now."""
    present(api().session.live(**filters), _print_live)


@command("session hide 7b0fd96a", group=session)
@click.argument("session_ids", metavar="ID...", nargs=-1)
@click.option("--empty", is_flag=True, help="All the empty sessions that `hygiene` finds.")
@undo_option
def hide(session_ids: tuple[str, ...], empty: bool, undo: bool) -> None:
    """Keep sessions out of lists, searches and agents' reads. Their children go too."""
    if not session_ids and not empty:
        raise click.UsageError("Give the sessions' ids, or --empty.")
    changed = api().session.hide(*session_ids, empty=empty, undo=undo)
    _tell(changed, "Unhid" if undo else "Hid")
    for found in changed.sessions:
        if undo and found.hidden:
            warn(f"{found.short_id} stays hidden along with its parent, {found.parent}.")


@command("session favourite 7b0fd96a", group=session)
@ids_argument
@undo_option
def favourite(session_ids: tuple[str, ...], undo: bool) -> None:
    """Star sessions. `sessions --favourites` lists them."""
    _tell(api().session.favourite(*session_ids, undo=undo), "Unstarred" if undo else "Starred")


@command('session rename 7b0fd96a "Retry bug"', group=session)
@id_argument
@click.argument("name")
def rename(session_id: str, name: str) -> None:
    """Name a session. An empty name brings back its own title."""
    present(api().session.rename(session_id, name), _print_one)


@command("session relate 7b0fd96a 41c9e0d2", group=session)
@id_argument
@click.argument("other_id", metavar="OTHER")
@undo_option
def relate(session_id: str, other_id: str, undo: bool) -> None:
    """Note that two sessions belong together."""
    present(api().session.relate(session_id, other_id, undo=undo), lambda found: say(f"Related to {found.total}."))


@command("session link 41c9e0d2 7b0fd96a", group=session)
@click.argument("child")
@click.argument("parent")
def link(child: str, parent: str) -> None:
    """Fold a session under a parent. This confirms a suggestion."""
    present(api().session.link(child, parent), _print_one)


@command("session unlink 41c9e0d2", group=session)
@id_argument
def unlink(session_id: str) -> None:
    """Make a session stand on its own. This dismisses a suggestion."""
    present(api().session.unlink(session_id), _print_one)


@command("session suggestions --since 7d", group=session)
@filter_options
@limit_option(20)
def suggestions(filters: Filters, limit: int) -> None:
    """List sessions that another agent seems to have dispatched."""
    present(api().session.suggestions(limit=limit, **filters), _print_suggestions)


@command("session follow-ups", group=session, name="follow-ups")
@filter_options
def list_follow_ups(filters: Filters) -> None:
    """List the last three days' sessions that put something off."""
    present(api().session.follow_ups(**filters), _print_follow_ups)


@command("session handled 7b0fd96a", group=session)
@ids_argument
@undo_option
def handled(session_ids: tuple[str, ...], undo: bool) -> None:
    """Take sessions off the list of follow-ups."""
    _tell(api().session.handled(*session_ids, undo=undo), "Reopened" if undo else "Handled")


@command("session hygiene", group=session)
@filter_options
def hygiene(filters: Filters) -> None:
    """Find empty sessions, orphans and pending suggestions."""
    present(api().session.hygiene(**filters), _print_hygiene)


@command("session link-logs .", group=session, name="link-logs")
@click.argument("folder", default=".")
def link_logs(folder: str) -> None:
    """Link a project's raw logs into its folder. They go in conversation_log, which git ignores."""
    present(api().session.link_logs(typed_path(folder)), lambda linked: say(linked.summary()))


def _tell(changed: SessionList, verb: str) -> None:
    present(changed, lambda changed: say(f"{verb} {plural(changed.total, 'session')}."))


def _print_one(found: Session) -> None:
    print_sessions([found])


def _named(found: Session) -> str:
    return f"{styled(found.short_id, 'cyan')}  {styled(one_line(found.title, 70))}"


def _print_details(details: Details) -> None:
    found = details.session
    print_heading(found)
    cost = found.describe_cost() or "none is recorded"
    facts = [f"Cost: {cost}", f"Quality: {found.quality}", f"Score: {details.score}"]
    if details.outcomes:
        facts.append("Work: " + ", ".join(f"{count} {outcome}" for outcome, count in details.outcomes.items()))
    if found.favourite:
        facts.append("favourite")
    if found.hidden:
        facts.append("hidden")
    say(" · ".join(facts))
    parents = [details.parent] if details.parent else []
    kin = {"Parent": parents, "Children": details.children, "Forks": details.forks, "Related": details.related}
    for heading, sessions in kin.items():
        if sessions:
            click.echo(styled(f"\n{heading}", bold=True))
            print_sessions(sessions)


def _print_live(found: Live) -> None:
    for one in found.sessions:
        state = styled("working", "green") if one.working else styled("waiting", "yellow")
        about = ", ".join(filter(None, (one.session.source, one.session.project)))
        click.echo(f"{state}  {_named(one.session)}  {styled(one_line(about, 60), dim=True)}")
    if not found.sessions:
        say(f"No live sessions. {found.note}")


def _print_suggestions(found: Suggestions) -> None:
    for suggestion in found.suggestions:
        click.echo(_named(suggestion.session))
        for parent in suggestion.parents:
            likelihood = styled("perhaps from" if suggestion.ambiguous else "likely from", dim=True)
            click.echo(f"  {likelihood} {_named(parent.session)}  {styled(f'{parent.score:.2f}', dim=True)}")
    say_how_many(len(found.suggestions), found.total)
    advice = "\nConfirm with `backstory session link ID PARENT`; dismiss with `backstory session unlink ID`."
    say(advice if found.total else "No suggestions.")


def _print_follow_ups(found: FollowUps) -> None:
    for one in found.follow_ups:
        click.echo(f"{_named(one.session)}\n  {styled(f'#{one.message} {one.snippet}', dim=True)}")
    say("\nWhen one is done: backstory session handled ID" if found.follow_ups else "No follow-ups.")


def _print_hygiene(found: Hygiene) -> None:
    click.echo(styled(f"Hygiene score: {found.score}", bold=True))
    for finding in found.findings:
        colour = {"warning": "yellow", "error": "red"}.get(finding.level, "blue")
        click.echo(f"\n{styled(finding.level, colour)}  {styled(f'{finding.message} {finding.remedy}')}")
        for name in finding.sessions[:_IDS_NAMED]:
            click.echo(styled(f"  {one_line(name, 100)}", dim=True))
        if len(finding.sessions) > _IDS_NAMED:
            click.echo(styled("  and more, which --json lists", dim=True))
