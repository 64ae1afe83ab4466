"""Which logs have changed. Runs before every read, so it only lists folders and stats files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backstory.agents.base.agent import Agent, Log, Machine, may_exist, noting_unreadable
from backstory.agents.registry import enabled_agents, extra_roots
from backstory.core.database import Database, as_json, column, rows
from backstory.core.home import Home


class Unreadable(NamedTuple):
    agent: str
    folder: str
    reason: str


class Changes(NamedTuple):
    logs: list[tuple[str, Log]]  # with their agent's name, newest first
    gone: list[tuple[str, str]]  # agent and path
    new_roots: list[tuple[str, str]]
    machine: Machine
    unreadable: list[Unreadable]


def this_machine(db: Database) -> Machine:
    ours = "FROM folder WHERE path != '' AND machine = ''"
    folders = column(db, f"SELECT path {ours} UNION SELECT root {ours} AND root != ''")
    with suppress(FileNotFoundError):
        folders.insert(0, os.getcwd())
    return Machine.here(list(dict.fromkeys(folders)))


def agent_roots(home: Home, db: Database, machine: Machine) -> dict[Agent, list[str]]:
    """Every folder to look in, whether or not it exists."""
    extra = extra_roots(home, machine)
    return {agent: roots_of(agent, db, machine, extra) for agent in enabled_agents(home)}


def roots_of(agent: Agent, db: Database, machine: Machine, extra: dict[str, list[Path]]) -> list[str]:
    """An agent's usual folders, those that its variables have ever named, and its `extra` ones."""
    remembered = column(db, "SELECT path FROM root WHERE agent = ?", agent.name)
    return list(dict.fromkeys(map(str, [*agent.roots(machine), *remembered, *extra.get(agent.name, ())])))


def find_changes(home: Home, db: Database, ignored_sessions: frozenset[str] = frozenset()) -> Changes:
    """Compare the logs on disk with those that were read. If any sessions are ignored, no log counts as gone."""
    machine = this_machine(db)._replace(ignored_sessions=ignored_sessions)
    changes = Changes([], [], [], machine, [])
    remembered = set(rows(db, "SELECT agent, path FROM root"))
    for agent, roots in agent_roots(home, db, machine).items():
        with noting_unreadable() as unreadable:
            present = {os.path.realpath(root): root for root in reversed(roots) if may_exist(root)}
            logs = {log.path: log for root in present.values() for log in agent.logs(root, machine)}
            stamps = stamps_of(db, agent.name, map(stored_path, logs) if ignored_sessions else None)
            for path, log in logs.items():
                if stamps.pop(stored_path(path), None) != log.stamp:
                    changes.logs.append((agent.name, log))
            changes.gone.extend((agent.name, path) for path in stamps if not may_exist(path))
        changes.unreadable.extend(
            Unreadable(agent.name, stored_path(folder), reason)
            for folder, reason in sorted(unreadable.items())
            if unreadable.keys().isdisjoint(map(str, Path(folder).parents))
        )
        if present:
            named = set(agent.roots(machine)) - set(agent.roots(machine._replace(environment={})))
            found = {(agent.name, str(root)) for root in named if str(root) in present.values()}
            changes.new_roots.extend(found - remembered)
    changes.logs.sort(key=lambda change: -change[1].modified)
    return changes


def stamps_of(db: Database, agent: str, paths: Iterable[str] | None) -> dict[str, str]:
    """The stamps with which these logs of an agent were read, or with None all of its logs, by path."""
    sql = "SELECT path, stamp FROM log WHERE agent = ?"
    if paths is None:
        return dict(rows(db, sql, agent))
    return dict(rows(db, f"{sql} AND path IN (SELECT value FROM json_each(?))", agent, as_json(list(paths))))


def stored_path(path: str) -> str:
    """A log's path as the archive holds it. SQLite takes only valid Unicode, and a file's name need not be."""
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()
