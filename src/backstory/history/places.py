"""Which sessions and logs belong to a folder on this machine: what a move of that folder needs to know."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from backstory.core.database import rows, value
from backstory.core.home import Home
from backstory.core.moves import SessionName
from backstory.core.paths import is_within
from backstory.history.store import reader


class SessionPlace(NamedTuple):
    agent: str
    id: str
    folder: str
    log: str | None


def sessions_in(home: Home, top: str) -> list[SessionPlace]:
    """The sessions that ran in a folder or below it."""
    db = reader(home)
    folders = [key for key, path in rows(db, "SELECT key, path FROM folder WHERE machine = ''") if is_within(path, top)]
    sql = """SELECT session.agent, id, folder.path, log.path FROM session JOIN folder ON folder.key = session.folder
             LEFT JOIN log ON log.key = session.log WHERE session.folder = ?"""
    return [SessionPlace(*session) for key in folders for session in rows(db, sql, key)]


def sessions_editing(home: Home, top: str) -> set[SessionName]:
    """The sessions that edited a file below a folder, wherever they ran."""
    db, name = reader(home), os.path.basename(top)
    likely = rows(db, "SELECT key, path FROM file WHERE instr(lower(path), lower(?))", name if name.isascii() else "")
    sql = """SELECT DISTINCT agent, id FROM touch JOIN session ON session.key = touch.session
             JOIN folder ON folder.key = session.folder WHERE file = ? AND edited AND machine = ''"""
    return {session for key, path in likely if is_within(path, top) for session in rows(db, sql, key)}


def offspring(home: Home, sessions: set[SessionName]) -> set[SessionName]:
    """The children and forks of these sessions, wherever they were started."""
    related = rows(reader(home), "SELECT agent, id, parent FROM session WHERE parent != ''")
    return {(agent, session) for agent, session, parent in related if (agent, parent) in sessions}


def any_archived(home: Home, sessions: Iterable[SessionName]) -> bool:
    db = reader(home)
    return any(value(db, "SELECT 1 FROM session WHERE agent = ? AND id = ?", *name) for name in sessions)


def folders_by_log(home: Home) -> dict[str, list[str]]:
    """The path of every indexed log, in order, with the folders that its sessions ran in."""
    sql = """SELECT log.path, json_group_array(DISTINCT folder.path) FROM log LEFT JOIN session ON session.log = log.key
             LEFT JOIN folder ON folder.key = session.folder GROUP BY log.path ORDER BY log.path"""
    return {log: [folder for folder in json.loads(folders) if folder] for log, folders in rows(reader(home), sql)}
