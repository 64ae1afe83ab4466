import click

from backstory.cli.options import UPKEEP, command
from backstory.cli.output import present, print_table, progress_bar, say, styled
from backstory.core.paths import tidy_path
from backstory.history.freshness import catch_up
from backstory.history.overview import AgentReport
from backstory.recall.upkeep.doctor import Health, check_health

SECTION = UPKEEP

_COLOURS = {"ok": "green", "info": "blue", "warning": "yellow", "error": "red"}


@command("doctor")
def doctor() -> None:
    """Check the stores and the agents' wiring. For each agent, show where Backstory looked and what it skipped."""
    with progress_bar() as progress:
        health = check_health(catch_up(0, progress), wiring=True, progress=progress)
    present(health, _print)
    if not health.ok:
        raise click.exceptions.Exit(1)


def _print(health: Health) -> None:
    reports = sorted(health.agents, key=lambda report: (-report.logs, -report.sessions))
    counts = {"Logs": [r.logs for r in reports], "Sessions": [r.sessions for r in reports]}
    left_out = {
        "Excluded": [r.excluded for r in reports],
        "Bad logs": [r.failed_logs for r in reports],
        "Bad records": [r.skipped_records for r in reports],
    }
    counts |= {heading: column for heading, column in left_out.items() if any(column)}  # the paths need the room
    cells = zip([r.label for r in reports], *counts.values(), map(_places, reports), strict=True)
    print_table(("Agent", *counts, "Looked in"), cells, right=counts)
    say()
    for finding in health.findings:
        level = styled(f"{finding.level:7}", _COLOURS[finding.level])
        told = f"{finding.message} {finding.remedy}".rstrip()
        click.echo(f"{level}  {styled(finding.subject + ':', bold=True)} {styled(told)}")


def _places(report: AgentReport) -> str:
    if not report.enabled:
        return "switched off"
    places = report.found_in or report.looked_in
    more = f" and {len(places) - 3} more" if len(places) > 3 else ""
    return ", ".join(map(tidy_path, places[:3])) + more + ("" if report.found_in else " (not there)")
