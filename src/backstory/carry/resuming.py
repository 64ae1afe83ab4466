"""Continuing a session: in its own log if that is still there, else in a new session, else from its handoff."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from backstory.agents.base.agent import Machine
from backstory.agents.base.carrying.marks import TITLE_ENDING, Mark
from backstory.agents.base.carrying.writing import Copy, NotSafe
from backstory.agents.registry import agent_for, label_of
from backstory.carry.conversation import SMALLEST_BUDGET, Conversation, conversation_of
from backstory.carry.targets import Target, all_targets, target_named
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.text import END_OF_NOTE, one_line, plural, well_formed
from backstory.core.times import now
from backstory.history.resume import Stretch, folder_today, latest_copy, log_of, stretches_of, top_session
from backstory.history.sessions import Session
from backstory.recall.handoff import write_handoff

Restore = Callable[[Session], Session]  # brings an offloaded session's text to this machine

# The command runs as soon as it is pasted, before the user has said what they want.
_WAIT = "Read this handoff, say in a few lines where the work stands, and wait for my next message."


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


def resume(
    home: Home, session: Session, restore: Restore, *, agent: str | None = None, max_tokens: int | None = None
) -> Resumption:
    """The command that continues a session in `agent`, or else in its own. A child is continued through its parent."""
    if max_tokens is not None and max_tokens < SMALLEST_BUDGET:
        raise BackstoryError("bad_budget", f"{max_tokens} tokens are too few.", f"Allow {SMALLEST_BUDGET:,} or more.")
    session = top_session(home, session)
    if agent is not None:
        return _carry(home, session, restore, target_named(agent), max_tokens)
    if log := log_of(home, session):
        return _in_own_log(home, session, log)
    label = label_of(session.agent)
    if session.machine:
        code, why = "other_machine", f"This session ran on {session.machine}, which has its log."
    else:
        code, why = "gone_at_source", f"{label} no longer has this session here; only our copy is left."
    if not (target := all_targets().get(session.agent)):
        raise BackstoryError(code, why, _other_ways(session))
    if (copy := latest_copy(home, session)) and (log := log_of(home, copy)):
        found = _in_own_log(home, copy, log)
        found.how, found.origin = "copy", session.id
        found.notes.insert(0, f"It was brought back before, as {copy.id}.")
    else:
        found = _carry(home, session, restore, target, max_tokens)
    found.notes.insert(0, why)
    return found


def _other_ways(session: Session) -> str:
    return f"Carry it into another agent with `backstory resume {session.id} --in AGENT`, or `backstory handoff`."


def _in_own_log(home: Home, session: Session, log: str) -> Resumption:
    agent = agent_for(session.agent)
    if session.id.startswith("-") or not (arguments := agent.resume(session.id, log)):
        message = f"{agent.label} has no command that resumes this session."
        raise BackstoryError("no_resume", message, _other_ways(session))
    folder = folder_today(home, session)
    notes = _about_folder(session, folder)
    if notes and session.cwd:
        move = shlex.join(["backstory", "project", "move", redact(session.cwd), folder or "NEW_FOLDER"])
        ways = [f"`{move}`"]
        if session.agent in all_targets():
            ways.append(f"`backstory resume {session.short_id} --in {session.agent}`, which writes a copy")
        notes.append(f"If {agent.label} does not find the session there, use {', or '.join(ways)}.")
    return Resumption(session.id, session.source, folder, arguments, _shell_line(folder, arguments), notes=notes)


def _about_folder(session: Session, folder: str | None) -> list[str]:
    if not session.cwd or folder == session.cwd:
        return []
    was = redact(session.cwd)
    if folder:
        return [f"Its folder, {was}, is not here, and the project is now in {folder}. Run it there."]
    return [f"Its folder, {was}, is gone. Run it in the current folder, {os.getcwd()}, or ask again from a better one."]


def _carry(home: Home, session: Session, restore: Restore, target: Target, budget: int | None) -> Resumption:
    session, carrier, label = restore(session), target.carrier, target.agent.label
    stretches = stretches_of(home, session, restore)
    if not any(entry.role not in ("note", "thinking") for stretch in stretches for entry in stretch.entries):
        raise BackstoryError("empty_session", "This session has no messages to carry over.")
    found = folder_today(home, session)
    folder, notes = os.path.realpath(found or os.getcwd()), _about_folder(session, found)
    if not target.is_installed:
        notes.append(f"`{carrier.PROGRAM}` is not on the PATH, so its version could not be checked.")
    budget = budget or carrier.BUDGET
    try:
        version = target.known_version()
        mark = Mark(session.source, session.id, now() // 1000 * 1000)
        conversation = conversation_of(home, stretches, mark, folder, budget)
        title = one_line(redact(session.title).removesuffix(TITLE_ENDING), 70) + TITLE_ENDING
        copy = Copy(Machine.here(), folder, version, well_formed(title), mark.time, conversation.exchanges)
        written = carrier.write(copy)
    except (NotSafe, OSError) as reason:
        notes.append(f"No session was written for {label}: {reason}. It starts with the handoff as its first prompt.")
        arguments = carrier.start(_handoff_prompt(home, stretches, folder))
        command = _shell_line(folder, arguments)
        return Resumption(None, target.agent.name, folder, arguments, command, "handoff", session.id, notes=notes)
    notes.append(f"Wrote a new session for {label}, with secrets masked: {_extent(conversation, budget)}.")
    arguments = target.agent.resume(*written) or []
    command = _shell_line(folder, arguments)
    tokens = conversation.tokens
    return Resumption(written.id, target.agent.name, folder, arguments, command, "copy", session.id, tokens, notes)


def _extent(conversation: Conversation, budget: int) -> str:
    turns, size = plural(conversation.turns, "turn"), f"about {conversation.tokens:,} tokens"
    if conversation.in_full == conversation.turns:
        return f"{turns}, {size}"
    short = len(conversation.exchanges) - conversation.in_full
    return (
        f"a brief of its {turns}, with {short:,} of them shortened and the last {conversation.in_full:,} in full; "
        f"{size} of the {budget:,} that --max-tokens allows"
    )


def _handoff_prompt(home: Home, stretches: list[Stretch], folder: str) -> str:
    """The handoff of the latest session that has work of its own, between the marks that link the new one to it."""
    sessions = [stretch.session for stretch in reversed(stretches)]
    told = next((session for session in sessions if session.assistant_messages or session.tool_calls), sessions[0])
    # Agents read the file that an @path in a prompt names. A backslash stops that.
    handoff = re.sub(r"(?<![\w\\])@", r"\\@", write_handoff(home, folder, told).text)
    return f"{Mark(sessions[0].source, sessions[0].id).line()}\n{_WAIT}\n\n{handoff}\n{END_OF_NOTE}"


def _shell_line(cwd: str | None, arguments: list[str]) -> str:
    if sys.platform == "win32":
        words = ["'" + "".join(c * 2 if c in "'‘’‚‛" else c for c in word) + "'" for word in [cwd or ".", *arguments]]
        return f"Set-Location -LiteralPath {words[0]}; & {' '.join(words[1:])}"
    return (f"cd {shlex.quote(cwd)} && " if cwd else "") + shlex.join(arguments)
