"""Commands that look after an installation."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.shell_completion import get_completion_class

from backstory.cli.history import print_sources
from backstory.cli.options import api, command, dry_run_option, limit_option, since_option, yes_option
from backstory.cli.output import confirm, present, print_table, say, styled, wants_json, warn
from backstory.core.embedding import model_name
from backstory.core.paths import base_name, tidy_path
from backstory.core.text import megabytes, one_line, plural
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory import (
        AgentReport,
        AgentSetup,
        Audit,
        AuditedCall,
        Backups,
        Embedded,
        Health,
        Repair,
        Restored,
        Setup,
        Status,
    )

_MODEL_QUESTION = "Download the embedding model (220 MB), to search by meaning too?"
_DISTIL_QUESTION = "May the daemon spend your agents' quota on distilling finished sessions into cards?"
_COLOURS = {"ok": "green", "info": "blue", "warning": "yellow", "error": "red"}


@command("setup --dry-run")
@click.argument("agents", metavar="[AGENT]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Take our entries out again.")
@click.option("--model/--no-model", default=None, help="Download the embedding model, without being asked.")
@click.option("--distil/--no-distil", default=None, help="Let the daemon spend your quota, without being asked.")
@dry_run_option
@yes_option
def setup(
    agents: tuple[str, ...], remove: bool, model: bool | None, distil: bool | None, dry_run: bool, yes: bool
) -> None:
    """Give your agents Backstory's tools and a briefing hook.

    Shows each change, asks, and keeps a backup. --yes accepts those changes only: it neither downloads the model nor
    allows distilling.
    """
    outcome = api().setup(agents, remove=remove, dry_run=True)
    if any(agent.changes for agent in outcome.agents):
        if dry_run or not yes:
            _print_changes(outcome.agents)
        if not dry_run:
            confirm("Make these changes?", yes)
    if not dry_run:
        ask = _ask if sys.stdin.isatty() and not yes else None
        outcome = api().setup(agents, remove=remove, model=model, distil=distil, ask=ask)
    present(outcome, lambda outcome: _print_setup(outcome, remove))
    if any(agent.state == "refused" for agent in outcome.agents):
        raise click.exceptions.Exit(1)


def _ask(offer: str) -> bool:
    if offer == "model":
        return click.confirm(_MODEL_QUESTION, default=True, err=True)
    return click.confirm(_DISTIL_QUESTION, default=False, err=True)


def _print_changes(agents: list[AgentSetup]) -> None:
    for agent in agents:
        for change in agent.changes:
            click.echo(styled(f"{agent.label}: {tidy_path(change.path)}", bold=True), err=wants_json())
            for line in [*change.diff.split("\n"), ""]:
                colour = {"+": "green", "-": "red"}.get(line[:1])
                click.echo(styled(line, colour, dim=not colour), err=wants_json())


def _print_setup(outcome: Setup, remove: bool) -> None:
    states = {
        "unchanged": "nothing of ours is there." if remove else "already set up.",
        "planned": "would be removed from {}." if remove else "would be set up in {}.",
        "changed": "removed from {}." if remove else "set up in {}.",
    }
    for agent in outcome.agents:
        if agent.problem:
            warn(f"{agent.label}: {agent.problem}")
            continue
        files = " and ".join(tidy_path(change.path) for change in agent.changes)
        say(f"{agent.label}: {states[agent.state].format(files)}")
        if agent.advice:
            say(f"  {agent.advice}")
    if any(agent.state == "changed" for agent in outcome.agents):
        say("\nRestart any agent that is running.")
    if any(change.backup for agent in outcome.agents for change in agent.changes):
        say(f"Copies of the files as they were are in {tidy_path(outcome.backup_folder)}.")
    if not outcome.agents:
        say("Found no agent to set up. Any MCP client can start the server as `backstory mcp`.")
    if outcome.distil:
        say("Distilling is allowed. It runs while `backstory daemon` does.")
    if not remove and not model_name(api().home):
        say("Search is by keyword until you run `backstory embed`.")
    for importable in outcome.importable:
        say(importable.describe())


@command("status --line")
@click.option("--line", is_flag=True, help="Only today's sessions and spending, on one line for a prompt or menu bar.")
def status(line: bool) -> None:
    """Show what Backstory holds and where."""
    if line:
        present(api().status_line(), lambda today: say(today.line))
    else:
        present(api().status(), _print_status)


def _print_status(found: Status) -> None:
    if found.sources:
        print_sources(found.sources)
        say()
    say(f"Index     {found.index.state}, {megabytes(found.history_bytes)}")
    say(f"Meaning   {found.vectors}")
    say(f"Data      {tidy_path(found.data_folder)}")
    say(f"Caches    {tidy_path(found.cache_folder)}")
    say(f"Settings  {tidy_path(found.settings_file)}")


@command("doctor --repair")
@click.option("--repair", is_flag=True, help="Rebuild damaged or lost stores, and say what could not be saved.")
def doctor(repair: bool) -> None:
    """Check the stores and the agents' wiring. Show which agents were found, where, and what was skipped."""
    health = api().doctor(repair=repair)
    present(health, _print_doctor)
    if not health.ok:
        raise click.exceptions.Exit(1)


def _print_doctor(health: Health) -> None:
    found = [report for report in health.agents if report.logs or report.sessions]
    reports = sorted(found, key=lambda report: (-report.logs, -report.sessions))
    counts = {"Logs": [r.logs for r in reports], "Sessions": [r.sessions for r in reports]}
    left_out = {
        "Excluded": [r.excluded for r in reports],
        "Bad logs": [r.failed_logs for r in reports],
        "Bad records": [r.skipped_records for r in reports],
    }
    counts |= {heading: column for heading, column in left_out.items() if any(column)}  # the paths need the room
    cells = zip([r.label for r in reports], *counts.values(), map(_places, reports), strict=True)
    if reports:
        print_table(("Agent", *counts, "Looked in"), cells, right=counts)
        say()
    absent = [report for report in health.agents if report not in found]
    if labels := [report.label for report in absent if report.enabled]:
        say(f"No logs found: {', '.join(labels)}. --json says where each was looked for.")
    if labels := [report.label for report in absent if not report.enabled]:
        say(f"Switched off: {', '.join(labels)}.")
    if absent:
        say()
    for repair in health.repairs:
        _print_repair(repair)
    for finding in health.findings:
        level = styled(f"{finding.level:7}", _COLOURS[finding.level])
        told = f"{finding.message} {finding.remedy}".rstrip()
        click.echo(f"{level}  {styled(finding.subject + ':', bold=True)} {styled(told)}")


def _print_repair(repair: Repair) -> None:
    say(f"Repaired {repair.store}.")
    for step in repair.done:
        say(f"  {step}")
    for loss in repair.lost:
        what = f"{loss.kind.title()} {loss.id or '(unknown)'}"
        if loss.kind == "rows":
            what = f"Rows of {loss.id or repair.store}"
        title = f" ({one_line(loss.title, 60)})" if loss.title else ""
        say(f"  {what}{title}: {loss.detail}")
    if not repair.lost:
        say("  Nothing is lost.")
    if repair.set_aside:
        say(f"  The file as it was is {tidy_path(repair.set_aside)}.")
    say()


def _places(report: AgentReport) -> str:
    if not report.enabled:
        return "switched off"
    places = report.found_in or report.looked_in
    more = f" and {len(places) - 3} more" if len(places) > 3 else ""
    return ", ".join(map(tidy_path, places[:3])) + more + ("" if report.found_in else " (not there)")


@command("embed")
@click.option("--rebuild", is_flag=True, help="Embed all cards, history and code again.")
def embed(rebuild: bool) -> None:
    """Make cards, history and this repository searchable by meaning.

    The first run downloads the model (220 MB). You can stop it at any time: the next run carries on.
    """
    present(api().embed(rebuild=rebuild), _print_embed)


def _print_embed(done: Embedded) -> None:
    counts = [plural(done.cards, "card"), f"{plural(done.passages, 'passage')} of history"]
    if done.code is not None:
        counts.append(plural(done.code, "source file"))
    say(f"Embedded {', '.join(counts)} with {done.model}.")


@command("backup --history --to /mnt/disk/backstory")
@click.option("--history", "with_history", is_flag=True, help="Back up the archive of sessions too.")
@click.option("--to", type=click.Path(file_okay=False, path_type=Path), help="The folder to write to.")
@click.option("--list", "only_list", is_flag=True, help="List the backups, and make none.")
def backup(with_history: bool, to: Path | None, only_list: bool) -> None:
    """Back up cards and all else that you wrote. It is safe while agents are running."""
    present(api().backups() if only_list else api().backup(history=with_history, to=to), _print_backups)


def _print_backups(found: Backups) -> None:
    if found.backups:
        rows = [(ago(made.time), megabytes(made.size), made.path) for made in found.backups]
        print_table(("Made", "Size", "File"), rows, right=("Size",))
    else:
        say("No backups yet. Make one with `backstory backup`.")


@command("restore memory-2027-01-31-090000-000-daily.db")
@click.argument("file", required=False)
@yes_option
def restore(file: str | None, yes: bool) -> None:
    """Put a backup back, first setting aside what it replaces.

    FILE is a path, or a name from `backup --list`. Without it, the newest backup of memory.db is restored.
    """
    source = api().find_backup(file)
    confirm(f"Replace {source.store}.db with {source.path}?", yes)
    present(api().restore(source.path), _print_restore)


def _print_restore(done: Restored) -> None:
    say(f"Restored {done.store}.db from {Path(done.source).name}.")
    if done.from_copies:
        say(f"Brought back {plural(done.from_copies, 'later session')} from second copies.")
    if done.set_aside:
        say(f"What it replaced is in {done.set_aside}.")


@command("audit --tool get_memory --since 7d")
@click.option("--tool", help="Only calls of this tool.")
@since_option
@limit_option(30)
def audit(tool: str | None, since: str | None, limit: int) -> None:
    """List what agents asked over MCP, and were told unasked."""
    present(api().audit(tool=tool, since=since, limit=limit), _print_audit)


def _print_audit(found: Audit) -> None:
    def outcome(call: AuditedCall) -> object:
        return call.error or ("" if call.hits is None else call.hits)

    if calls := found.calls:
        rows = [(ago(c.time), base_name(c.folder), c.tool, outcome(c), round(c.milliseconds), c.query) for c in calls]
        print_table(("When", "Folder", "Tool", "Hits", "ms", "Query"), rows, right=("Hits", "ms"))
    else:
        say("No MCP calls are recorded.")


@command("completion fish > ~/.config/fish/completions/backstory.fish")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a shell completion script.

    For bash or zsh, add to its start-up file: eval "$(backstory completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "backstory", "_BACKSTORY_COMPLETE").source()
    present({"script": script}, lambda _: click.echo(script))
