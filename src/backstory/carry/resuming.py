"""Continuing a session in a new one: a copy if that can be written, else one that starts with the handoff."""

import os
import re
from collections.abc import Callable

from backstory.agents.base.agent import Machine
from backstory.agents.base.carrying.marks import TITLE_ENDING, Mark
from backstory.agents.base.carrying.writing import Copy, NotSafe
from backstory.agents.registry import label_of
from backstory.carry.conversation import SMALLEST_BUDGET, Conversation, conversation_of
from backstory.carry.targets import Target, all_targets
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.text import END_OF_NOTE, one_line, well_formed
from backstory.core.times import now
from backstory.core.translation import tr
from backstory.history.origins import Stretch, latest_copy, stretches_of
from backstory.history.resume import Resumption, folder_today, in_own_log, notes_on_folder, other_ways, shell_line
from backstory.history.sessions import Session
from backstory.recall.handoff import write_handoff

Restore = Callable[[Session], Session]  # brings an offloaded session's text to this machine

# The command runs as soon as it is pasted, before the user has said what they want.
_WAIT = "Read this handoff, say in a few lines where the work stands, and wait for my next message."


def bring_back(home: Home, session: Session, restore: Restore, budget: int | None) -> Resumption:
    """Continue a session whose log is not here, in a copy for its own agent. An earlier copy is used again."""
    if session.machine:
        code = "other_machine"
        why = tr("This session ran on {machine}, which has its log.", machine=session.machine)
    else:
        code = "gone_at_source"
        why = tr("{agent} no longer has this session; only our copy is left.", agent=label_of(session.agent))
    if not (target := all_targets().get(session.agent)):
        raise BackstoryError(code, why, other_ways(session))
    if (copy := latest_copy(home, session)) and (found := in_own_log(home, copy)):
        found.how, found.origin = "copy", session.id
        found.notes.insert(0, tr("It was brought back before, as {id}.", id=copy.id))
    else:
        found = carry(home, session, restore, target, budget)
    found.notes.insert(0, why)
    return found


def carry(home: Home, session: Session, restore: Restore, target: Target, budget: int | None) -> Resumption:
    """Write a copy of the session for the target, within `budget` tokens. Failing that, start it with the handoff."""
    if budget is not None and budget < SMALLEST_BUDGET:
        raise BackstoryError(
            "bad_budget",
            "{budget} tokens are too few.",
            "Allow {least:,} or more.",
            budget=budget,
            least=SMALLEST_BUDGET,
        )
    session, carrier, label = restore(session), target.carrier, target.agent.label
    stretches = stretches_of(home, session, restore)
    if not any(entry.role not in ("note", "thinking") for stretch in stretches for entry in stretch.entries):
        raise BackstoryError("empty_session", "This session has no messages to carry over.")
    found = folder_today(home, session)
    folder, notes = os.path.realpath(found or os.getcwd()), notes_on_folder(session, found)
    if not target.is_installed:
        notes.append(
            tr("`{program}` is not on the PATH, so its version could not be checked.", program=carrier.PROGRAM)
        )
    budget = budget or carrier.BUDGET
    try:
        version = target.known_version()
        mark = Mark(session.source, session.id, now() // 1000 * 1000)
        conversation = conversation_of(home, stretches, mark, folder, budget)
        title = one_line(redact(session.title), 70) + TITLE_ENDING
        copy = Copy(Machine.here(), folder, version, well_formed(title), mark.time, conversation.exchanges)
        written = carrier.write(copy)
    except (NotSafe, OSError) as reason:
        notes.append(
            tr(
                "No session was written for {label}: {reason}. It starts with the handoff as its first prompt.",
                label=label,
                reason=reason,
            )
        )
        arguments = carrier.start(_handoff_prompt(home, stretches, folder))
        command = shell_line(folder, arguments)
        return Resumption(None, target.agent.name, folder, arguments, command, "handoff", session.id, notes=notes)
    extent = _extent(conversation, budget)
    notes.append(tr("Wrote a new session for {label}, with secrets masked: {extent}.", label=label, extent=extent))
    if target.is_installed and not written.is_listed:
        notes.append(tr("{label} may not list it until you have opened it with this command.", label=label))
    arguments = target.agent.resume(written.id, written.log) or []
    command = shell_line(folder, arguments)
    tokens = conversation.tokens
    return Resumption(written.id, target.agent.name, folder, arguments, command, "copy", session.id, tokens, notes)


def _extent(conversation: Conversation, budget: int) -> str:
    turns, tokens = tr("{n} turn", "{n} turns", n=conversation.turns), conversation.tokens
    if conversation.in_full == conversation.turns:
        return tr("{turns}, about {tokens:,} tokens", turns=turns, tokens=tokens)
    return tr(
        "a brief of its {turns}, with {short:,} of them shortened and the last {whole:,} in full; "
        "about {tokens:,} tokens of the {budget:,} that --max-tokens allows",
        turns=turns,
        short=len(conversation.exchanges) - conversation.in_full,
        whole=conversation.in_full,
        tokens=tokens,
        budget=budget,
    )


def _handoff_prompt(home: Home, stretches: list[Stretch], folder: str) -> str:
    """The handoff of the latest session that has work of its own, between the marks that link the new one to it."""
    sessions = [stretch.session for stretch in reversed(stretches)]
    told = next((session for session in sessions if session.assistant_messages or session.tool_calls), sessions[0])
    # Agents read the file that an @path in a prompt names. A backslash stops that.
    handoff = re.sub(r"(?<![\w\\])@", r"\\@", write_handoff(home, folder, told).text)
    return f"{Mark(sessions[0].source, sessions[0].id).line()}\n{_WAIT}\n\n{handoff}\n{END_OF_NOTE}"
