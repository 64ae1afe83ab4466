"""The command that continues a session in its own agent, and the folder to run it in."""

import os
import shlex
import sys
from typing import Literal

from msgspec import Struct

from backstory.agents.base.abilities import carrier_of
from backstory.agents.registry import agent_for
from backstory.core.database import rows, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.projects import identify, with_aliases
from backstory.core.redaction import redact
from backstory.core.translation import tr, tr_later
from backstory.history.filters import SessionFilter, known_projects
from backstory.history.sessions import Session, find_session, list_sessions
from backstory.history.store import reader

MOST_ANCESTORS = 20  # logs could name each other


class Resumption(Struct):
    id: str | None  # of the session that the command continues; None if it starts one from a handoff
    source: str
    cwd: str | None
    arguments: list[str]
    command: str  # for a POSIX shell, or PowerShell on Windows
    how: Literal["own", "copy", "handoff"] = "own"
    origin: str | None = None  # the session that was carried over
    tokens: int | None = None  # about how many were carried
    notes: list[str] = []  # what the user should know before running it


def latest_session(home: Home, folder: str) -> Session:
    """The user's latest session in the project at this folder."""
    if sessions := list_sessions(home, SessionFilter(project=folder), limit=1).sessions:
        return sessions[0]
    message = tr_later("{name} has no sessions.", name=identify(folder).name or folder)
    raise BackstoryError("no_sessions", message, "Run this in the project's folder, or give a session's id.")


def top_session(home: Home, session: Session) -> Session:
    """The session itself or, for a child, the one that the user was in."""
    for _ in range(MOST_ANCESTORS):
        if session.relation == "child" and session.parent and not session.linked_by_hand:
            session = find_session(home, session.parent)
    return session


def in_own_log(home: Home, session: Session) -> Resumption | None:
    """The command that continues a session in its own agent. None if its log is not on this machine."""
    sql = "SELECT path FROM log JOIN session ON session.log = log.key WHERE session.key = ?"
    if session.machine or not (log := value(reader(home), sql, session.key)):
        return None
    agent = agent_for(session.agent)
    if session.id.startswith("-") or not (arguments := agent.resume(session.id, log)):
        message = tr_later("{agent} has no command that resumes this session.", agent=agent.label)
        raise BackstoryError("no_resume", message, other_ways(session))
    folder = folder_today(home, session)
    notes = notes_on_folder(session, folder)
    if notes:
        move = shlex.join(["backstory", "project", "move", redact(session.cwd or ""), folder or "NEW_FOLDER"])
        ways = f"`{move}`"
        if carrier_of(agent):
            copying = f"backstory resume {session.short_id} --in {agent.name}"
            ways = tr("{first}, or `{command}`, which writes a copy", first=ways, command=copying)
        notes.append(tr("If {agent} does not find the session there, use {ways}.", agent=agent.label, ways=ways))
    return Resumption(session.id, session.source, folder, arguments, shell_line(folder, arguments), notes=notes)


def other_ways(session: Session) -> str:
    return tr(
        "Carry it into another agent with `backstory resume {id} --in AGENT`, or `backstory handoff`.", id=session.id
    )


def folder_today(home: Home, session: Session) -> str | None:
    """The folder that it ran in or, if that is not here, the same place in another checkout of its project."""
    if not session.cwd or (not session.machine and os.path.isdir(session.cwd)):
        return session.cwd
    db = reader(home)
    sql = "SELECT project, root FROM folder JOIN session ON session.folder = folder.key WHERE session.key = ?"
    [(project, root)] = rows(db, sql, session.key)
    keys = with_aliases(db, [project])
    known = (other.root for other in known_projects(db) if other.keys & keys)
    for place in (session.cwd, os.getcwd(), root, *known):
        if os.path.isdir(place) and (found := identify(place)).keys & keys:
            if place == session.cwd:
                return place
            top = found.tree or found.root
            same_place = os.path.normpath(os.path.join(top, relative(session.cwd, root) or ""))
            return same_place if os.path.isdir(same_place) else top
    return None


def notes_on_folder(session: Session, folder: str | None) -> list[str]:
    if not session.cwd or folder == session.cwd:
        return []
    was = redact(session.cwd)
    if folder:
        return [
            tr(
                "Its folder, {was}, is not here, and the project is now in {folder}. Run it there.",
                was=was,
                folder=folder,
            )
        ]
    return [
        tr(
            "Its folder, {was}, is gone. Run it in the current folder, {here}, or ask again from a better one.",
            was=was,
            here=os.getcwd(),
        )
    ]


def shell_line(cwd: str | None, arguments: list[str]) -> str:
    if sys.platform == "win32":
        words = ["'" + "".join(c * 2 if c in "'‘’‚‛" else c for c in word) + "'" for word in [cwd or ".", *arguments]]
        return f"Set-Location -LiteralPath {words[0]}; & {' '.join(words[1:])}"
    return (f"cd {shlex.quote(cwd)} && " if cwd else "") + shlex.join(arguments)
