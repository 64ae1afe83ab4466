"""What is untidy among the sessions that are not hidden."""

import os
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from backstory.core.database import EXPECTED_ERRORS, explain, rows
from backstory.core.errors import Finding
from backstory.core.home import Home, current_home
from backstory.core.text import plural
from backstory.history.dispatch import suggest_parents
from backstory.history.family import IS_CHILD, PARENT_KEY
from backstory.history.filters import SessionFilter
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
    find: Callable[[SessionFilter], list[str]]
    level: Literal["info", "warning"]
    penalty: int  # for each session
    subject: str
    what: str
    remedy: str


def check_hygiene(home: Home, chosen: SessionFilter) -> Hygiene:
    score, findings = 100, []
    chosen.where(home)  # a bad filter is the caller's error, not a failed check
    for check in _CHECKS:
        try:
            found = check.find(chosen)
        except EXPECTED_ERRORS as failure:
            error = explain(failure)
            findings.append(
                Untidiness("error", check.subject, error.message, error.remedy, kind=check.kind, sessions=[])
            )
            continue
        if found:
            score -= check.penalty * len(found)
            message = f"{plural(len(found), 'session')} {check.what}."
            findings.append(
                Untidiness(check.level, check.subject, message, check.remedy, kind=check.kind, sessions=found)
            )
    return Hygiene(max(score, 0), findings)


def empty_sessions(chosen: SessionFilter) -> list[str]:
    """A larger log with no messages is more likely one that could not be read."""
    own_log = """SELECT path FROM log WHERE log.key = session.log
                 AND (SELECT count(*) FROM session AS held WHERE held.log = log.key) = 1"""
    return [
        name
        for name, path in _select(current_home(), chosen, "prompts + replies + calls = 0", f"({own_log})")
        if not (path and os.path.exists(path) and os.path.getsize(path) >= _EMPTY_BYTES)
    ]


def _pending(chosen: SessionFilter) -> list[str]:
    return [
        f"{found.session.source}:{found.session.id}" for found in suggest_parents(current_home(), chosen, 0).suggestions
    ]


def _orphans(chosen: SessionFilter) -> list[str]:
    return [name for name, _ in _select(current_home(), chosen, f"{IS_CHILD} AND {PARENT_KEY} IS NULL")]


def _gone(chosen: SessionFilter) -> list[str]:
    return [
        name
        for name, _ in _select(
            current_home(), chosen, "log IS NULL AND folder IN (SELECT key FROM folder WHERE machine = '')"
        )
    ]


def _select(home: Home, chosen: SessionFilter, condition: str, detail: str = "NULL") -> list[tuple[str, str | None]]:
    where, values = chosen.where(home)
    sql = f"SELECT source || ':' || id, {detail} FROM session WHERE {condition} AND {where} ORDER BY ended DESC"
    return rows(reader(home), sql, *values)


_CHECKS = (
    _Check("empty", empty_sessions, "warning", 2, "Empty", "with no messages", "Run `backstory session hide --empty`."),
    _Check(
        "suggestions", _pending, "info", 1, "Links", "with a suggested parent", "Run `backstory session suggestions`."
    ),
    _Check(
        "orphans",
        _orphans,
        "warning",
        5,
        "Orphans",
        "whose parent cannot be found",
        "`backstory session unlink ID` lists one on its own.",
    ),
    # Keeping these is what the archive is for, so they cost no points.
    _Check(
        "gone", _gone, "info", 0, "Archived", "whose log is gone", "Ours is the only copy: `backstory backup --help`."
    ),
)
