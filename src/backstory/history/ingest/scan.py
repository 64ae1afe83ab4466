"""Which logs have changed. Runs before every read, so it only lists folders and stats files."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backstory.agents.base.agent import Agent, Log, Machine, may_exist, noting_unreadable
from backstory.agents.registry import enabled_agents, extra_roots
from backstory.core.database import Database, column, rows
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
    remembered, extra = rows(db, "SELECT agent, path FROM root"), extra_roots(home, machine)
    found = {}
    for agent in enabled_agents(home):
        roots = [*agent.roots(machine), *(path for name, path in remembered if name == agent.name)]
        found[agent] = list(dict.fromkeys(map(str, [*roots, *extra.get(agent.name, ())])))
    return found


def find_changes(home: Home, db: Database) -> Changes:
    """Compare the logs on disk with those that were read."""
    machine = this_machine(db)
    changes = Changes([], [], [], machine, [])
    remembered = set(rows(db, "SELECT agent, path FROM root"))
    for agent, roots in agent_roots(home, db, machine).items():
        stamps = dict(rows(db, "SELECT path, stamp FROM log WHERE agent = ?", agent.name))
        with noting_unreadable() as unreadable:
            present = {os.path.realpath(root): root for root in reversed(roots) if may_exist(root)}
            logs = {log.path: log for root in present.values() for log in agent.logs(root, machine)}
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


def stored_path(path: str) -> str:
    """A log's path as the archive holds it. SQLite takes only valid Unicode, and a file's name need not be."""
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()
