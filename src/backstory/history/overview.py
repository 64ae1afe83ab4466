"""What the archive holds, and how reading each agent's logs went."""

import os
from collections import Counter
from datetime import datetime

import msgspec
from msgspec import Struct

from backstory.agents.base.reading import Skipped
from backstory.agents.registry import all_agents
from backstory.core.database import rows, value
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.times import local
from backstory.history.filters import SessionFilter
from backstory.history.ingest.scan import agent_roots, this_machine
from backstory.history.sessions import Session, list_sessions
from backstory.history.store import reader


class SourceCount(Struct):
    source: str
    sessions: int
    children: int
    messages: int
    archived: int  # gone at the source
    latest: datetime


class Trouble(Struct):
    path: str
    records: int  # 0: the whole log could not be read
    reason: str


class AgentReport(Struct):
    agent: str
    label: str
    enabled: bool
    looked_in: list[str]
    found_in: list[str]
    logs: int
    sessions: int
    excluded: int
    skipped_records: int
    failed_logs: int
    troubles: list[Trouble]
    unknown_types: dict[str, int]


class Overview(Struct):
    sources: list[SourceCount]
    sessions: list[Session]  # the latest few
    agents: list[AgentReport]


def overview(home: Home) -> Overview:
    latest = list_sessions(home, SessionFilter(), limit=5).sessions
    return Overview(source_counts(home), latest, agent_reports(home))


def source_counts(home: Home) -> list[SourceCount]:
    db = reader(home)
    where, values = SessionFilter(include_hidden=True).where(home)
    sql = f"""SELECT source, sum(relation != 'child'), sum(relation = 'child'), sum(prompts + replies),
                     sum(log IS NULL AND folder IN (SELECT key FROM folder WHERE machine = '')), max(ended)
              FROM session WHERE {where} GROUP BY source ORDER BY 2 DESC"""
    return [SourceCount(*counts, local(latest)) for *counts, latest in rows(db, sql, *values)]  # type: ignore[call-arg]


def count_excluded_but_stored(home: Home) -> int:
    """How many excluded sessions the archive keeps, because no log is left to read them from again."""
    sql = "SELECT count(*) FROM session JOIN folder ON folder.key = session.folder WHERE excluded"
    return int(value(reader(home), sql))


def agent_reports(home: Home) -> list[AgentReport]:
    db = reader(home)
    roots = agent_roots(home, db, this_machine(db))
    return [_report(home, name, agent.label, roots.get(agent)) for name, agent in all_agents().items()]


def _report(home: Home, agent: str, label: str, roots: list[str] | None) -> AgentReport:
    db, troubles, unknown = reader(home), [], Counter[str]()
    sql = "SELECT path, error, skipped FROM log WHERE agent = ? AND (error != '' OR skipped NOT NULL) ORDER BY key DESC"
    for path, error, saved in rows(db, sql, agent):
        skipped = msgspec.msgpack.decode(saved, type=Skipped) if saved else Skipped()
        unknown.update(skipped.unknown)
        if error or skipped.records:
            troubles.append(Trouble(path, 0 if error else skipped.records, redact(error or skipped.reason)))
    return AgentReport(
        agent,
        label,
        enabled=roots is not None,
        looked_in=roots or [],
        found_in=[root for root in roots or () if os.path.exists(root)],
        logs=value(db, "SELECT count(*) FROM log WHERE agent = ?", agent),
        sessions=value(db, "SELECT count(*) FROM session WHERE agent = ?", agent),
        excluded=value(
            db, "SELECT count(*) FROM log, json_each(passed_over) WHERE agent = ? AND value = 'excluded'", agent
        ),
        skipped_records=sum(trouble.records for trouble in troubles),
        failed_logs=sum(not trouble.records for trouble in troubles),
        troubles=troubles,
        unknown_types=dict(unknown.most_common()),
    )
