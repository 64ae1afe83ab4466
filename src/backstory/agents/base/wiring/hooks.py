"""What agents send to a hook, and the answer that they expect. It runs after every shell command, so it stays light."""

import os
import re
from contextlib import suppress

from msgspec import Struct

from backstory.agents.base.formats.command_output import from_report
from backstory.agents.base.values import Json, text_at


class Event(Struct):
    name: str
    folder: str
    session: str
    is_start: bool  # of the session, or of what follows a compaction; else a tool has run
    is_first_start: bool  # not a resumption, nor after compaction
    failure: str = ""  # what a failed command printed
    recurs: bool = False  # the event comes again with each prompt or command
    compactions: int = 0  # so far, where the agent has no event after one


class HookDialect:
    """The form of events and answers that most agents follow. One that departs from it sets `Agent.hook_dialect`."""

    def recognises(self, given: Json) -> bool:
        """Whether only this dialect sends such an event. Some agents run the hooks that were set up for others."""
        return False

    def read(self, given: Json) -> Event:
        name = _first_text(given, "hook_event_name", "hookEventName")
        has_failed = name.lower() == "posttoolusefailure" and not given.get("is_interrupt")
        return Event(
            name,
            folder=_first_text(given, "cwd") or _workspace_root(given) or os.getcwd(),
            session=_first_text(given, "session_id", "sessionId", "conversation_id"),
            is_start=name in ("SessionStart", "sessionStart", ""),
            is_first_start=_first_text(given, "source") in ("", "startup", "new"),
            failure=from_report(text_at(given, "error")) if has_failed else "",
        )

    def answer(self, event: Event, text: str) -> Json:
        """What the hook prints to add `text` to the model's context. Some agents refuse any further key."""
        return {"hookSpecificOutput": {"hookEventName": event.name or "SessionStart", "additionalContext": text}}


class FlatDialect(HookDialect):
    """For programs that look for the text at the top of the answer, as the plugins from `pieces.script` do."""

    def answer(self, event: Event, text: str) -> Json:
        return {**super().answer(event, text), "additionalContext": text}


def count_in_log(log: str, mark: str) -> int:
    """How often a log holds this text; 0 if it cannot be read."""
    with suppress(OSError), open(log, "rb") as file:
        return file.read().count(mark.encode())
    return 0


def _first_text(given: Json, *keys: str) -> str:
    return next((given[key] for key in keys if given.get(key) and isinstance(given[key], str)), "")


def _workspace_root(given: Json) -> str:
    match given.get("workspace_roots"):
        case [str(root), *_]:
            return re.sub(r"^/(?=[A-Za-z]:)", "", root)
    return ""
