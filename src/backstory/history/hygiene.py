"""What is untidy among the sessions that are not hidden."""

import os
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from backstory.core.database import EXPECTED_ERRORS, explain, rows
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.translation import tr
from backstory.history.dispatch import suggest_parents
from backstory.history.family import IS_CHILD, PARENT_KEY
from backstory.history.filters import SessionFilter
from backstory.history.sessions import OWN_LOG
from backstory.history.store import reader

_EMPTY_BYTES = 1024

Kind = Literal["empty", "suggestions", "orphans", "gone"]


class Untidiness(Finding, kw_only=True):
    kind: Kind
    sessions: list[str]  # each as `source:id`


class Hygiene(Struct):
    score: int  # 0 to 100
    findings: list[Untidiness]


class _Check(Struct):
    kind: Kind
    find: Callable[[Home, SessionFilter], list[str]]
    level: Literal["info", "warning"]
    penalty: int  # for each session
    subject: str
    describe: Callable[[int], str]  # from the number of sessions
    remedy: str


def check_hygiene(home: Home, filters: SessionFilter) -> Hygiene:
    score, findings = 100, []
    filters.where(home)  # a bad filter is the caller's error, not a failed check
    for check in _CHECKS:
        try:
            found = check.find(home, filters)
        except EXPECTED_ERRORS as failure:
            error = explain(failure)
            findings.append(
                Untidiness("error", check.subject, error.message, error.remedy, kind=check.kind, sessions=[])
            )
            continue
        if found:
            score -= check.penalty * len(found)
            message = check.describe(len(found))
            findings.append(
                Untidiness(check.level, check.subject, message, check.remedy, kind=check.kind, sessions=found)
            )
    return Hygiene(max(score, 0), findings)


def empty_sessions(home: Home, filters: SessionFilter) -> list[str]:
    """The sessions with no messages, except those with a large log, which more likely could not be read."""
    return [
        name
        for name, path in _select(home, filters, "prompts + replies + calls = 0", OWN_LOG)
        if not (path and os.path.exists(path) and os.path.getsize(path) >= _EMPTY_BYTES)
    ]


def _pending(home: Home, filters: SessionFilter) -> list[str]:
    suggestions = suggest_parents(home, filters, 0).suggestions
    return [f"{found.session.source}:{found.session.id}" for found in suggestions]


def _orphans(home: Home, filters: SessionFilter) -> list[str]:
    return [name for name, _ in _select(home, filters, f"{IS_CHILD} AND {PARENT_KEY} IS NULL")]


def _gone(home: Home, filters: SessionFilter) -> list[str]:
    is_gone = "log IS NULL AND folder IN (SELECT key FROM folder WHERE machine = '')"
    return [name for name, _ in _select(home, filters, is_gone)]


def _select(home: Home, filters: SessionFilter, condition: str, detail: str = "NULL") -> list[tuple[str, str | None]]:
    where, values = filters.where(home)
    sql = f"SELECT source || ':' || id, {detail} FROM session WHERE {condition} AND {where} ORDER BY ended DESC"
    return rows(reader(home), sql, *values)


_CHECKS = (
    _Check(
        "empty",
        empty_sessions,
        "warning",
        2,
        "Empty",
        lambda n: tr("{n} session with no messages.", "{n} sessions with no messages.", n=n),
        "Run `backstory session hide --empty`.",
    ),
    _Check(
        "suggestions",
        _pending,
        "info",
        1,
        "Links",
        lambda n: tr("{n} session with a suggested parent.", "{n} sessions with a suggested parent.", n=n),
        "Run `backstory session suggestions`.",
    ),
    _Check(
        "orphans",
        _orphans,
        "warning",
        5,
        "Orphans",
        lambda n: tr("{n} session whose parent cannot be found.", "{n} sessions whose parent cannot be found.", n=n),
        "`backstory session unlink ID` lists one on its own.",
    ),
    # Keeping these is what the archive is for, so they cost no points.
    _Check(
        "gone",
        _gone,
        "info",
        0,
        "Archived",
        lambda n: tr("{n} session whose log is gone.", "{n} sessions whose log is gone.", n=n),
        "Only Backstory has them: keep backups off this disk.",
    ),
)
