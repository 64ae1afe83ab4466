"""Checks of everything that Backstory relies on. It changes nothing.

Proving the wiring: the server is started with the very command that each agent has.
"""

import asyncio
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from backstory.admin.setup import installed_agents, read_config
from backstory.agents.base.abilities import health_check_of
from backstory.agents.base.wiring.pieces import Launcher, Server
from backstory.agents.registry import agent_for, plugin_failures
from backstory.core.database import EXPECTED_ERRORS, column, explain, value
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.paths import tidy_path
from backstory.core.progress import Progress, silent
from backstory.core.text import one_line, plural
from backstory.history.overview import AgentReport, agent_reports, count_excluded_but_stored
from backstory.history.store import reader
from backstory.history.sync import IndexState, index_state
from backstory.move.recovery import check_moves

_TROUBLES_NAMED = 3


class Health(Struct):
    ok: bool  # no finding is an error
    findings: list[Finding]
    agents: list[AgentReport]


def check_health(home: Home, index: IndexState, *, wiring: bool, progress: Progress = silent) -> Health:
    """Run every check. `index` is how catching up ended; `wiring` starts each agent's server, which takes seconds."""
    agents: list[AgentReport] = []

    def check_agents() -> Iterator[Finding]:
        agents.extend(agent_reports(home))
        for report in agents:
            yield from _agent_findings(report)
        for plugin, reason in plugin_failures().items():
            yield Finding("warning", f"Reader {plugin}", f"Could not be loaded: {reason}", "Upgrade or uninstall it.")

    findings: list[Finding] = []
    checks: list[Callable[[], Iterable[Finding]]] = [
        partial(_check_stores, home, progress),
        partial(_check_index, home, index),
        check_agents,
    ]
    if wiring:
        checks.append(partial(check_wiring, home))
    checks.append(partial(check_moves, home))
    for check in checks:
        try:
            findings += check()
        except EXPECTED_ERRORS as failure:
            error = explain(failure)
            findings.append(Finding("error", "Backstory", error.message, error.remedy))
    distinct = list({(finding.subject, finding.message): finding for finding in findings}.values())
    return Health(all(finding.level != "error" for finding in distinct), distinct, agents)


def _check_stores(home: Home, progress: Progress) -> Iterator[Finding]:
    stores = {"main": "history.db", "memory": "memory.db"}
    for number, (schema, name) in enumerate(stores.items()):
        problems = _quick_check(home, schema, partial(progress, f"Checking {name}", number, len(stores)))
        if problems == ["ok"]:
            version = value(reader(home), f"PRAGMA {schema}.user_version")
            yield Finding("ok", name, f"Intact, format {version}.")
        else:
            yield Finding("error", name, f"Damaged: {'; '.join(problems)}", "Restore it with `backstory restore`.")
    if sys.platform != "win32" and home.data.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        yield Finding("warning", "Data folder", "Other users can write to it.", f"Run: chmod 700 {home.data}")


def _quick_check(home: Home, schema: str, tick: Callable[[], object]) -> list[str]:
    """SQLite's verdict on a store. It reads every page, so `tick` is called meanwhile."""
    db = reader(home)
    db.set_progress_handler(lambda: bool(tick()), 10_000)
    try:
        return column(db, f"PRAGMA {schema}.quick_check(3)")
    finally:
        db.set_progress_handler(None)


def _check_index(home: Home, caught_up: IndexState) -> Iterator[Finding]:
    if caught_up.state == "failed":
        yield Finding("error", "Index", caught_up.note)
    index = index_state(home)
    if index.state != "ready":
        yield Finding("warning", "Index", index.note, "Run `backstory index`.")
    if kept := count_excluded_but_stored(home):
        message = f"{plural(kept, 'excluded session')} with no log left: hidden, but still stored."
        yield Finding("info", "Index", message, "Lift the exclusion and `backstory forget` them to erase them.")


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
