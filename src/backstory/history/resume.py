"""The command that continues a session in its own agent."""

import os
import shlex
import sys

from msgspec import Struct

from backstory.agents.registry import agent_for
from backstory.core.database import value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.history.sessions import find_session
from backstory.history.store import reader


class Resumption(Struct):
    id: str
    source: str
    cwd: str | None
    arguments: list[str]
    command: str  # for a POSIX shell, or PowerShell on Windows


def resumption(home: Home, session_id: str) -> Resumption:
    """The command that continues a session. A child is continued through its parent."""
    session = find_session(home, session_id)
    for _ in range(20):  # logs could name each other
        if session.relation == "child" and session.parent and not session.linked_by_hand:
            session = find_session(home, session.parent)
    agent = agent_for(session.agent)
    log = value(
        reader(home), "SELECT path FROM log JOIN session ON session.log = log.key WHERE session.key = ?", session.key
    )
    remedy = f"Carry it into any agent with `backstory handoff {session.id}`."
    if session.machine:
        raise BackstoryError("other_machine", f"This session ran on {session.machine}, which has its log.", remedy)
    if not log:
        raise BackstoryError(
            "gone_at_source", f"{agent.label} no longer has this session here; only our copy is left.", remedy
        )
    if session.id.startswith("-") or not (arguments := agent.resume(session.id, log)):
        raise BackstoryError("no_resume", f"{agent.label} has no command that resumes this session.", remedy)
    cwd = session.cwd if session.cwd and os.path.isdir(session.cwd) else None
    return Resumption(session.id, session.source, cwd, arguments, _shell_line(cwd, arguments))


def _shell_line(cwd: str | None, arguments: list[str]) -> str:
    if sys.platform == "win32":
        words = ["'" + "".join(c * 2 if c in "'‘’‚‛" else c for c in word) + "'" for word in [cwd or ".", *arguments]]
        return f"Set-Location -LiteralPath {words[0]}; & {' '.join(words[1:])}"
    return (f"cd {shlex.quote(cwd)} && " if cwd else "") + shlex.join(arguments)
