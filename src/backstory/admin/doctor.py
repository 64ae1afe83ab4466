"""Checks of everything that Backstory relies on. It changes nothing."""

import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from backstory.admin.wiring_check import check_wiring
from backstory.agents.base.abilities import health_check_of
from backstory.agents.registry import agent_for, plugin_failures
from backstory.core.database import EXPECTED_ERRORS, column, explain, value
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.text import plural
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
    checks.append(check_moves)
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
