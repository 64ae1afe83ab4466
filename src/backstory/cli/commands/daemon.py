"""Commands for the optional background process."""

import click

from backstory import Bill, DaemonStatus, JobState, Service
from backstory.cli.options import api, command, dry_run_option, group
from backstory.cli.output import present, print_table, say, warn
from backstory.core.times import ago

ui_option = click.option("--ui", is_flag=True, help="Serve the web app too.")


@group("daemon --once", runs_alone=True)
@click.option("--once", is_flag=True, help="Run every job that is due, and end.")
@click.pass_context
def daemon(ctx: click.Context, once: bool) -> None:
    """Index, embed, back up and learn in the background. Without a command: its status."""
    if ctx.invoked_subcommand:
        if once:
            raise click.UsageError("--once takes no command.")
    elif once:
        _run_once()
    else:
        ctx.invoke(status)


@command("daemon start --ui", group=daemon)
@ui_option
@click.option("--foreground", is_flag=True, help="Stay in this terminal until Ctrl-C.")
def start(ui: bool, foreground: bool) -> None:
    """Start the daemon, unless it is running."""
    if foreground:
        api().daemon.run(ui=ui)
    else:
        present(api().daemon.start(ui=ui), _print_summary)


@command("daemon stop", group=daemon)
def stop() -> None:
    """Stop the daemon, and any model run that it has started."""
    present(api().daemon.stop(), lambda done: say("Stopped." if done.stopped else "The daemon is not running."))


@command("daemon status", group=daemon)
def status() -> None:
    """Show what each job last did, and today's bill."""
    present(api().daemon.status(), _print_status)


@command("daemon bill --since 30d", group=daemon)
@click.option("--since", default="7d", show_default=True, metavar="WHEN", help="From this time.")
def bill(since: str) -> None:
    """List Backstory's own model runs, with their tokens and cost. Those that you started count too."""
    present(api().daemon.bill(since=since), _print_bill)


@command("daemon install --dry-run", group=daemon)
@ui_option
@click.option("--remove", is_flag=True, help="Stop the service and remove it.")
@dry_run_option
def install(ui: bool, remove: bool, dry_run: bool) -> None:
    """Start the daemon now and at each login, with systemd or launchd."""

    def report(service: Service) -> None:
        if dry_run:
            say(f"Would remove {service.path}" if remove else f"Would write {service.path}:\n\n{service.text}")
            say("\n".join(f"Would run: {' '.join(words)}" for words in service.commands))
        elif remove:
            say(f"Removed {service.path}" if service.done else "The service is not installed.")
        else:
            say(f"Installed and started {service.path}")

    present(api().daemon.install(ui=ui, remove=remove, dry_run=dry_run), report)


def _run_once() -> None:
    done = api().daemon.once()
    present(done, lambda _: _print_jobs(done.jobs))
    if any(job.error for job in done.jobs):
        raise click.exceptions.Exit(1)


def _print_summary(found: DaemonStatus) -> None:
    running = f"Running as process {found.pid}, started {ago(found.started)}."
    say(running if found.running else "Not running. Start it with `backstory daemon start`.")
    if found.ui:
        say(f"Web app: {found.ui}")
    if found.learning:
        say("Learning is on." + (f" Next dream: {found.next_dream:%Y-%m-%d %H:%M}." if found.next_dream else ""))
    else:
        say("Learning is off. It spends your agents' quota; to allow it, set `enabled = true` in [learn].")
    for note in found.notes:
        warn(note)


def _print_status(found: DaemonStatus) -> None:
    _print_summary(found)
    say(f"Today: {found.today}.")
    if found.jobs:
        say()
        _print_jobs(found.jobs)


def _print_jobs(jobs: list[JobState]) -> None:
    results = [f"Failed: {job.error}" if job.error else job.result or "nothing to do" for job in jobs]
    rows = [(job.name, ago(job.time) if job.time else "", result) for job, result in zip(jobs, results, strict=True)]
    print_table(("Job", "When", "Result"), rows)


def _print_bill(spent: Bill) -> None:
    rows = [
        (
            f"{run.time:%Y-%m-%d %H:%M}",
            run.purpose,
            f"~{run.tokens.total:,}" if run.estimated else f"{run.tokens.total:,}",
            "-" if run.cost_usd is None else f"${run.cost_usd:.3f}",
            run.error or "answered",
            f"{run.route} ({run.model})" if run.model else run.route,
        )
        for run in spent.runs
    ]
    if rows:
        print_table(("When", "For", "Tokens", "Cost", "Result", "By"), rows, right=("Tokens", "Cost"))
    say(f"{spent}.")
