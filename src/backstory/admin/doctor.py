"""Checks of everything that Backstory relies on. Unless asked to repair, it only indexes."""

import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from backstory.admin.repair.checks import STORES, check_stores, damaged_stores
from backstory.admin.repair.run import Repair, repair_stores
from backstory.admin.wiring_check import check_wiring
from backstory.admin.wsl import offer_other_side
from backstory.agents.base.abilities import health_check_of
from backstory.agents.registry import agent_for, plugin_failures
from backstory.core.backups import damaged_files, store_path
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.paths import tidy_path
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr
from backstory.history.exclusions import idle_globs
from backstory.history.freshness import catch_up
from backstory.history.ingest.scan import find_changes
from backstory.history.overview import AgentReport, agent_reports, count_excluded_but_stored
from backstory.history.store import reader
from backstory.history.sync import IndexState, index_state
from backstory.move.recovery import check_moves

_TROUBLES_NAMED = 3
_SECRET_SETTINGS = (("remote", "passphrase"), ("remote", "secret_access_key"), ("team", "token"))


class Health(Struct):
    ok: bool  # no finding is an error
    findings: list[Finding]
    agents: list[AgentReport]
    repairs: list[Repair] = []


def check_health(
    home: Home, *, wiring: bool, stores: bool = True, repair: bool = False, progress: Progress = silent
) -> Health:
    """Run the checks, after any repair. `wiring` runs each agent's server and hook, and `stores` reads every page."""
    repairs = repair_stores(home, progress) if repair else []
    damaged = damaged_stores(home, progress) if stores else {}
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
            yield Finding(
                "warning",
                tr("Reader {plugin}", plugin=plugin),
                tr("Could not be loaded: {reason}", reason=reason),
                tr("Upgrade or uninstall it."),
            )

    findings: list[Finding] = []
    checks: list[Callable[[], Iterable[Finding]]] = [partial(check_stores, home, damaged)] if stores else []
    checks.append(partial(_check_folder, home))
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
        yield Finding("warning", tr("Data folder"), tr("It is read-only, so nothing new is indexed or saved."))
    if sys.platform != "win32" and home.data.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        yield Finding(
            "warning",
            tr("Data folder"),
            tr("Other users can write to it."),
            tr("Run: chmod 700 {data}", data=home.data),
        )
    has_secret = any(home.settings.is_set(section, key) for section, key in _SECRET_SETTINGS)
    if sys.platform != "win32" and has_secret and home.settings.path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        remedy = tr("Run: chmod 600 {path}", path=home.settings.path)
        yield Finding("warning", tr("Settings"), tr("The file holds a secret, and other users can read it."), remedy)
    for path in damaged_files(home):
        message = tr("{path} is a damaged store that was set aside.", path=tidy_path(str(path)))
        yield Finding("info", tr("Data folder"), message, tr("Delete it when you miss nothing."))


def _check_index(home: Home, caught_up: IndexState) -> Iterator[Finding]:
    if caught_up.state == "failed" and not home.is_read_only:
        yield Finding("error", tr("Index"), caught_up.note)
    index = index_state(home)
    if index.state != "ready":
        yield Finding("warning", tr("Index"), index.note, tr("Run `backstory index`."))
    for agent, folder, reason in find_changes(home, reader(home)).unreadable:
        remedy = tr("Its sessions are kept as they were. Make it readable to index what is new there.")
        yield Finding(
            "warning",
            agent_for(agent).label,
            tr("Could not read {folder}: {reason}.", folder=folder, reason=reason),
            remedy,
        )
    if kept := count_excluded_but_stored(home):
        message = tr(
            "{n} excluded session that no log could bring back: hidden, but still stored.",
            "{n} excluded sessions that no log could bring back: hidden, but still stored.",
            n=kept,
        )
        yield Finding("info", tr("Index"), message, tr("`backstory forget` erases them."))
    for sentence in idle_globs(home, reader(home)):
        yield Finding("warning", tr("Settings"), sentence, tr("Check its spelling, and that its variables are set."))


def _agent_findings(report: AgentReport) -> Iterator[Finding]:
    for trouble in report.troubles[:_TROUBLES_NAMED]:
        if trouble.records:
            message = tr(
                "Skipped {n} record in {path}: {reason}",
                "Skipped {n} records in {path}: {reason}",
                n=trouble.records,
                path=trouble.path,
                reason=trouble.reason,
            )
        else:
            message = tr("Could not read {path}: {reason}", path=trouble.path, reason=trouble.reason)
        yield Finding("warning", report.label, message)
    if (more := len(report.troubles) - _TROUBLES_NAMED) > 0:
        remedy = tr("`backstory doctor --json` lists them all.")
        yield Finding(
            "warning", report.label, tr("{n} more log had trouble.", "{n} more logs had trouble.", n=more), remedy
        )
    if report.unknown_types:
        types = ", ".join(f"{kind} ({count:,})" for kind, count in list(report.unknown_types.items())[:8])
        remedy = tr("If sessions look incomplete, upgrade Backstory and run `backstory index --rebuild`.")
        yield Finding(
            "info", report.label, tr("Record types that Backstory does not know: {types}.", types=types), remedy
        )
    if report.found_in and (health := health_check_of(agent_for(report.agent))):
        for root in report.found_in:
            yield from health.check(root)
