"""Checks of everything that Backstory relies on. Unless asked to repair, it only indexes.

Proving the wiring: the server is started with the very command that each agent has.
"""

import asyncio
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from backstory.admin.repair.checks import STORES, check_stores, damaged_stores
from backstory.admin.repair.run import Repair, repair_stores
from backstory.admin.setup import installed_agents, read_config
from backstory.admin.wsl import offer_other_side
from backstory.agents.base.abilities import health_check_of
from backstory.agents.base.wiring.pieces import Launcher, Server
from backstory.agents.registry import agent_for, plugin_failures
from backstory.core.backups import damaged_files, store_path
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.paths import tidy_path
from backstory.core.progress import Progress, silent
from backstory.core.text import one_line, plural
from backstory.history.exclusions import idle_globs
from backstory.history.freshness import catch_up
from backstory.history.ingest.scan import find_changes
from backstory.history.overview import AgentReport, agent_reports, count_excluded_but_stored
from backstory.history.store import reader
from backstory.history.sync import IndexState, index_state
from backstory.move.recovery import check_moves

_TROUBLES_NAMED = 3


class Health(Struct):
    ok: bool  # no finding is an error
    findings: list[Finding]
    agents: list[AgentReport]
    repairs: list[Repair] = []


def check_health(home: Home, *, wiring: bool, repair: bool = False, progress: Progress = silent) -> Health:
    """Run every check, after any repair. `wiring` starts each agent's server, which takes seconds."""
    repairs = repair_stores(home, progress) if repair else []
    damaged = damaged_stores(home, progress)
    # Writing to a damaged store could spoil more of it.
    is_usable = damaged.keys().isdisjoint(store_path(home, store) for store in STORES)
    index = catch_up(home, 0, progress) if is_usable else None
    agents: list[AgentReport] = []

    def check_agents() -> Iterator[Finding]:
        agents.extend(agent_reports(home))
        for report in agents:
            yield from _agent_findings(report)
        yield from offer_other_side(home)
        for plugin, reason in plugin_failures().items():
            yield Finding("warning", f"Reader {plugin}", f"Could not be loaded: {reason}", "Upgrade or uninstall it.")

    findings: list[Finding] = []
    checks: list[Callable[[], Iterable[Finding]]] = [
        partial(check_stores, home, damaged),
        partial(_check_folder, home),
    ]
    if index:
        checks += [partial(_check_index, home, index), check_agents, partial(check_moves, home)]
    if wiring:
        checks.append(partial(check_wiring, home))
    for check in checks:
        try:
            findings += check()
        except EXPECTED_ERRORS as failure:
            error = explain(failure)
            findings.append(Finding("error", "Backstory", error.message, error.remedy))
    distinct = list({(finding.subject, finding.message): finding for finding in findings}.values())
    return Health(all(finding.level != "error" for finding in distinct), distinct, agents, repairs)


def _check_folder(home: Home) -> Iterator[Finding]:
    if home.is_read_only:
        yield Finding("warning", "Data folder", "It is read-only, so nothing new is indexed or saved.")
    if sys.platform != "win32" and home.data.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        yield Finding("warning", "Data folder", "Other users can write to it.", f"Run: chmod 700 {home.data}")
    for path in damaged_files(home):
        message = f"{tidy_path(str(path))} is a damaged store that was set aside."
        yield Finding("info", "Data folder", message, "Delete it when you miss nothing.")


def _check_index(home: Home, caught_up: IndexState) -> Iterator[Finding]:
    if caught_up.state == "failed" and not home.is_read_only:
        yield Finding("error", "Index", caught_up.note)
    index = index_state(home)
    if index.state != "ready":
        yield Finding("warning", "Index", index.note, "Run `backstory index`.")
    for agent, folder, reason in find_changes(home, reader(home)).unreadable:
        remedy = "Its sessions are kept as they were. Make it readable to index what is new there."
        yield Finding("warning", agent_for(agent).label, f"Could not read {folder}: {reason}.", remedy)
    if kept := count_excluded_but_stored(home):
        message = f"{plural(kept, 'excluded session')} that no log could bring back: hidden, but still stored."
        yield Finding("info", "Index", message, "`backstory forget` erases them.")
    for sentence in idle_globs(home, reader(home)):
        yield Finding("warning", "Settings", sentence, "Check its spelling, and that its variables are set.")


def _agent_findings(report: AgentReport) -> Iterator[Finding]:
    for trouble in report.troubles[:_TROUBLES_NAMED]:
        what = f"Skipped {plural(trouble.records, 'record')} in" if trouble.records else "Could not read"
        yield Finding("warning", report.label, f"{what} {trouble.path}: {trouble.reason}")
    if (more := len(report.troubles) - _TROUBLES_NAMED) > 0:
        yield Finding("warning", report.label, f"{plural(more, 'more log')} had trouble.", "--json lists them all.")
    if report.unknown_types:
        types = ", ".join(f"{kind} ({count:,})" for kind, count in list(report.unknown_types.items())[:8])
        remedy = "If sessions look incomplete, upgrade Backstory and run `backstory index --rebuild`."
        yield Finding("info", report.label, f"Record types that Backstory does not know: {types}.", remedy)
    if report.found_in and (health := health_check_of(agent_for(report.agent))):
        for root in report.found_in:
            yield from health.check(root)


_PATIENCE_SECONDS = 30  # after which several agents give up on a server
_MEND = "Run `backstory setup`."


def check_wiring(home: Home) -> Iterator[Finding]:
    """For each installed agent, whether it has our entries and whether its server answers."""
    tried: dict[str, tuple[list[str], str]] = {}
    for agent, wiring in installed_agents(home):
        try:
            texts = [(piece, read_config(piece.path)) for piece in wiring.pieces]
            absent = [piece for piece, text in texts if piece.remove(text) == text]
            servers = [found for piece, text in texts if isinstance(piece, Server) and (found := piece.started(text))]
        except (ValueError, OSError) as error:
            yield Finding("warning", agent.label, f"Its configuration cannot be read: {error}.", _MEND)
            continue
        if not servers:
            yield Finding("info", agent.label, "It is installed, but does not use Backstory.", _MEND)
        elif absent:
            yield Finding("warning", agent.label, f"Our entry is missing from {tidy_path(str(absent[0].path))}.", _MEND)
        for server in servers:
            if repr(server) not in tried:
                tried[repr(server)] = _try(server)
            tools, failure = tried[repr(server)]
            if "get_context" in tools:
                yield Finding("ok", agent.label, f"Its Backstory server starts and lists {plural(len(tools), 'tool')}.")
            else:
                yield Finding("error", agent.label, f"`{' '.join(server.program)}` does not serve: {failure}.", _MEND)


def _try(server: Launcher) -> tuple[list[str], str]:
    """The tools that it lists, or why it does not."""
    try:
        return asyncio.run(asyncio.wait_for(_list_tools(server), _PATIENCE_SECONDS)), "it lists none of our tools"
    except Exception as error:  # the SDK wraps whatever happened in groups
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return [], one_line(str(error), 200) or "it did not answer"


async def _list_tools(server: Launcher) -> list[str]:
    from mcp import Client, StdioServerParameters, stdio_client

    # The SDK passes on as little of the environment as the strictest agent does.
    parameters = StdioServerParameters(command=server.program[0], args=server.program[1:], env=server.environment)
    with open(os.devnull, "w") as ignored:
        async with Client(stdio_client(parameters, errlog=ignored)) as client:
            return [tool.name for tool in (await client.list_tools()).tools]
