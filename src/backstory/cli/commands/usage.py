"""Reports on spending and activity."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, get_args

import click
from msgspec.structs import astuple

from backstory import (
    Activity,
    ActivityGrouping,
    CostGrouping,
    Costs,
    FileActivity,
    FileRow,
    Filters,
    Session,
    Spend,
    Stats,
    ToolGrouping,
    ToolUse,
)
from backstory.cli.history import filter_options
from backstory.cli.options import api, command, limit_option
from backstory.cli.output import say, say_how_many, styled, warn
from backstory.cli.reports import compact, csv_option, print_chart, print_trend, report
from backstory.core.paths import tidy_path
from backstory.core.text import money, one_line, plural, short_id
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory import Repositories, Repository, WorkGraph


@command("costs --by day --since 30d")
@click.option("--by", type=click.Choice(get_args(CostGrouping), False), default="model", show_default=True)
@filter_options
@limit_option(0)
@click.option("--advice", is_flag=True, help="Say what stands out instead; by default in the last 7 days.")
@csv_option
def costs(filters: Filters, by: CostGrouping, limit: int, advice: bool, as_csv: bool) -> None:
    """Show tokens and what they cost at API prices."""
    if advice:
        _advise(filters, as_csv)
        return
    found = api().costs(by, limit=limit, **filters)
    rows = ((row.key, row.label, *astuple(row.spend)) for row in found.rows)
    report(found, _print_costs, as_csv, (by, "label", *Spend.__struct_fields__), rows)


def _advise(filters: Filters, as_csv: bool) -> None:
    from backstory import Suggestion

    advice = api().advice(**filters)
    rows = map(astuple, advice.suggestions)
    report(advice, lambda advice: say(advice.describe()), as_csv, Suggestion.__struct_fields__, rows)


def _print_costs(found: Costs) -> None:
    if not found.rows:
        say("No usage is recorded for that.")
        return
    print_chart(
        (found.by.title(), "Sessions", "Input", "Output", "Cache read", "Cache write", "Cost"),
        [_spend_cells(_row_label(found.by, row.key, row.label), row.spend) for row in found.rows],
        [row.spend.cost_usd or 0 for row in found.rows],
        _spend_cells("Total", found.total),
        spare=("Sessions", "Cache write", "Cache read"),
    )
    print_trend(found.by, {row.key: row.spend.cost_usd or 0 for row in found.rows})
    say_how_many(len(found.rows), found.groups)
    if lines := found.describe_unpriced():
        say("\n" + "\n".join(lines))
    if found.price_unknown.tokens:
        warn(f"Add prices under [costs.prices] in {tidy_path(str(api().home.settings.path))}.")


def _row_label(by: str, key: str, label: str) -> str:
    return f"{short_id(key)}  {label[:50]}" if by == "session" else label


def _spend_cells(label: str, spend: Spend) -> tuple[str | int, ...]:
    tokens = (spend.input_tokens, spend.output_tokens, spend.cache_read_tokens, spend.cache_write_tokens)
    return label, spend.sessions, *map(compact, tokens), money(spend.cost_usd, spend.unpriced_tokens)


@command("stats --by week --project .")
@click.option("--by", type=click.Choice(get_args(ActivityGrouping), False), default="source", show_default=True)
@filter_options
@csv_option
def stats(filters: Filters, by: ActivityGrouping, as_csv: bool) -> None:
    """Count sessions, messages and tool calls."""
    found = api().stats(by, **filters)
    rows = ((row.key, row.label, *astuple(row.activity)) for row in found.rows)
    report(found, _print_stats, as_csv, (by, "label", *Activity.__struct_fields__), rows)


def _print_stats(found: Stats) -> None:
    if not found.rows:
        say("No activity is recorded for that.")
        return
    messages = {row.key: row.activity.messages for row in found.rows}
    print_chart(
        (found.by.title(), "Sessions", "Prompts", "Replies", "Tool calls"),
        [(row.label, *astuple(row.activity)) for row in found.rows],
        list(messages.values()),
        ("Total", *astuple(found.total)),
    )
    print_trend(found.by, messages)
    if missing := found.logs.waiting + found.logs.failed:
        say(f"\n{plural(missing, 'log')} could not be counted. `backstory doctor` says why.")


@command("tools --project . --since 7d")
@click.option("--by", type=click.Choice(get_args(ToolGrouping), False), default="tool", show_default=True)
@filter_options
@limit_option(50)
@csv_option
def tools(filters: Filters, by: ToolGrouping, limit: int, as_csv: bool) -> None:
    """Count the agents' tool calls, and how many failed."""
    found = api().tools(by, limit=limit, **filters)
    report(found, _print_tools, as_csv, (by, "label", "calls", "failed"), map(astuple, found.rows))


def _print_tools(found: ToolUse) -> None:
    if not found.rows:
        say("No tool calls are recorded for that.")
        return
    print_chart(
        (found.by.title(), "Calls", "Failed"),
        [(_row_label(found.by, row.key, row.label), row.calls, row.failed) for row in found.rows],
        [row.calls for row in found.rows],
        ("Total", found.calls, found.failed),
    )
    say_how_many(len(found.rows), found.groups)


@command("files --project . --since 7d")
@filter_options
@limit_option(50)
@csv_option
def files(filters: Filters, limit: int, as_csv: bool) -> None:
    """List the files that agents edited and read most."""
    found = api().files(limit=limit, **filters)
    report(found, _print_files, as_csv, FileRow.__struct_fields__, map(astuple, found.files))


def _print_files(found: FileActivity) -> None:
    if not found.files:
        say("No file was read or edited, as far as the logs tell.")
        return
    print_chart(("File", "Edits", "Reads", "Sessions"), list(map(astuple, found.files)), [f.edits for f in found.files])
    say_how_many(len(found.files), found.total)


_TIMELINE_COLUMNS = (
    "started",
    "ended",
    "id",
    "source",
    "project",
    "title",
    "user_messages",
    "assistant_messages",
    "cost_usd",
)
_JOINS = {"child": "child of", "fork": "fork of", "related": "related to", "files": "edits after"}
_FILES_NAMED = 3


@command("timeline --project . --since 14d")
@filter_options
@limit_option(200)
@click.option("--graph", is_flag=True, help="Add children, and what joins sessions: links, and files that both edited.")
@csv_option
def timeline(filters: Filters, limit: int, graph: bool, as_csv: bool) -> None:
    """Show sessions day by day, oldest first."""
    if graph:
        joined = api().timeline_graph(limit=limit, **filters)
        edges = ((edge.source, edge.target, edge.kind, "\n".join(edge.files)) for edge in joined.edges)
        report(joined, _print_graph, as_csv, ("source", "target", "kind", "files"), edges)
    else:
        found = api().timeline(limit=limit, **filters)
        rows = map(attrgetter(*_TIMELINE_COLUMNS), found.sessions)
        report(found, lambda found: _print_timeline(found.sessions, found.total, {}), as_csv, _TIMELINE_COLUMNS, rows)


def _print_graph(graph: WorkGraph) -> None:
    joins = defaultdict(list)
    for edge in graph.edges:
        join = f"{_JOINS[edge.kind]} {short_id(edge.source)}"
        if edge.files:
            join += ": " + ", ".join(edge.files[:_FILES_NAMED])
        if len(edge.files) > _FILES_NAMED:
            join += ", …"
        joins[edge.target].append(join)
    _print_timeline(graph.sessions, graph.total, joins)


def _print_timeline(sessions: list[Session], total: int, joins: Mapping[str, list[str]]) -> None:
    lines = []
    for day, of_day in groupby(sessions, lambda session: session.started.date()):
        lines.append(styled(f"{day:%a %Y-%m-%d}", bold=True))
        for session in of_day:
            facts = (session.source, session.project, f"{session.minutes:,.0f} min", session.describe_cost())
            about = styled(one_line(", ".join(filter(None, facts)), 80), dim=True)
            title = styled(one_line(session.title, 60))
            lines.append(f"  {session.started:%H:%M}  {styled(short_id(session.id), 'cyan')}  {title}  {about}")
            lines += [styled(f"         ↳ {one_line(join, 140)}", dim=True) for join in joins.get(session.id, ())]
    if lines:
        click.echo("\n".join(lines))
        say_how_many(sum(session.relation != "child" for session in sessions), total)
    else:
        say("No sessions.")


_REPOSITORY_COLUMNS = (
    "root",
    "state",
    "sessions",
    "branch",
    "changed",
    "untracked",
    "unpushed",
    "last_commit",
    "error",
)


@command("repos --since 30d")
@filter_options
@csv_option
def repos(filters: Filters, as_csv: bool) -> None:
    """List the repositories worked in, with their git state."""
    found = api().repos(**filters)
    report(found, _print_repos, as_csv, _REPOSITORY_COLUMNS, map(_repository_csv, found.repositories))


def _repository_csv(repository: Repository) -> tuple[object, ...]:
    git = repository.git
    committed = git.last_commit.time if git.last_commit else None
    state = (git.branch, git.changed, git.untracked, git.unpushed, committed, git.error)
    return repository.root, repository.state, repository.sessions, *state


def _print_repos(found: Repositories) -> None:
    if not found.repositories:
        say("No session ran in a repository that is still here.")
        return
    headings = ("Repository", "Sessions", "Branch", "Changed", "Untracked", "Unpushed", "Last commit")
    print_chart(headings, list(map(_repository_cells, found.repositories)))
    say(f"\n{found.active} active (a commit within a day), {found.idle} idle (a week), {found.dormant} dormant.")
    for repository in found.repositories:
        if repository.git.error:
            warn(f"{repository.root}: {repository.git.error}")


def _repository_cells(repository: Repository) -> tuple[str | int, ...]:
    git = repository.git
    if git.error:
        return repository.root, repository.sessions, "?", "?", "?", "?", "?"
    counts = (git.changed, git.untracked, "-" if git.unpushed is None else git.unpushed)
    last = ago(git.last_commit.time) if git.last_commit else "none"
    return repository.root, repository.sessions, one_line(git.branch or "(detached)", 24), *counts, last
