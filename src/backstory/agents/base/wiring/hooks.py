"""What agents send to a hook, and the answer that they expect. It runs after every shell command, so it stays light."""

import os
import re

from msgspec import Struct

from backstory.agents.base.formats.command_output import from_report
from backstory.agents.base.values import Json, text_at

CHECK_EVENT = "BackstoryCheck"  # what `doctor` sends, to see that a hook's line reaches us
_PROMPT_EVENTS = ("userpromptsubmit", "beforeagent", "beforesubmitprompt")
_TOOL_EVENTS = ("pretooluse", "posttooluse", "aftertool")


class Event(Struct):
    name: str
    folder: str
    session: str
    is_start: bool  # of the session, or of what follows a compaction
    is_first_start: bool  # not a resumption, nor after compaction
    subagent: str = ""  # it shares the session's id, but not its context
    failure: str = ""  # what a failed command printed
    prompt: str = ""
    tool: str = ""  # that is about to run, or has just run
    arguments: object = None
    recurs: bool = False  # the event comes again with each prompt or command
    rebriefs: bool = False  # the agent may have dropped what it was told at the start
    log: str = ""  # where compactions are counted, if the agent has no event after one
    compaction_mark: str = ""


class HookDialect:
    """The form of events and answers that most agents follow. One that departs from it sets `Agent.hook_dialect`."""

    def recognises(self, given: Json) -> bool:
        """Whether only this dialect sends such an event. Some agents run the hooks that were set up for others."""
        return False

    def read(self, given: Json) -> Event:
        name = _first_text(given, "hook_event_name", "hookEventName")
        has_failed = name.lower() == "posttoolusefailure" and not given.get("is_interrupt")
        event = Event(
            name,
            folder=_first_text(given, "cwd") or _workspace_root(given) or os.getcwd(),
            session=_first_text(given, "session_id", "sessionId", "conversation_id"),
            is_start=name in ("SessionStart", "sessionStart", ""),
            is_first_start=_first_text(given, "source") in ("", "startup", "new"),
            subagent=text_at(given, "agent_id"),
            failure=from_report(text_at(given, "error")) if has_failed else "",
        )
        if name.lower() in _PROMPT_EVENTS:
            event.prompt = text_at(given, "prompt")
        elif name.lower() in _TOOL_EVENTS:
            event.tool, event.arguments = text_at(given, "tool_name"), given.get("tool_input")
        return event

    def answer(self, event: Event, text: str) -> Json:
        """What the hook prints to add `text` to the model's context. Some agents refuse any further key."""
        return {"hookSpecificOutput": {"hookEventName": event.name or "SessionStart", "additionalContext": text}}


class FlatDialect(HookDialect):
    """For programs that look for the text at the top of the answer, as the plugins from `pieces.script` do."""

    def answer(self, event: Event, text: str) -> Json:
        return {**super().answer(event, text), "additionalContext": text}


def _first_text(given: Json, *keys: str) -> str:
    return next((given[key] for key in keys if given.get(key) and isinstance(given[key], str)), "")


def _workspace_root(given: Json) -> str:
    match given.get("workspace_roots"):
        case [str(root), *_]:
            return re.sub(r"^/(?=[A-Za-z]:)", "", root)
    return ""
