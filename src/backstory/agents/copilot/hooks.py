"""Copilot CLI's hook events. They have no names, and none follows a compaction, so those are counted in its log."""

from contextlib import suppress
from pathlib import Path

from backstory.agents.base.agent import Machine
from backstory.agents.base.formats.command_output import from_copilot
from backstory.agents.base.values import Json, decode, text_at
from backstory.agents.base.wiring.hooks import Event, FlatDialect


def copilot_home(machine: Machine) -> Path:
    return machine.folder("COPILOT_HOME", ".copilot")


class CopilotDialect(FlatDialect):
    def recognises(self, given: Json) -> bool:
        return "toolName" in given and not (given.get("hook_event_name") or given.get("hookEventName"))

    def read(self, given: Json) -> Event:
        event = super().read(given)
        if self.recognises(given):  # a tool has run
            event.tool, event.arguments = text_at(given, "toolName"), given.get("toolArgs")
            if isinstance(event.arguments, str):
                with suppress(ValueError):  # a patch is not JSON
                    event.arguments = decode(event.arguments.encode())
            event.log = f"{copilot_home(Machine.here())}/session-state/{event.session}/events.jsonl"
            event.compaction_mark = '"type":"session.compaction_complete"'
            event.is_start, event.recurs = False, True
        elif not event.name and "prompt" in given:
            event.name, event.prompt, event.is_start = "UserPromptSubmit", text_at(given, "prompt"), False
        output, status = from_copilot(text_at(given, "toolResult", "textResultForLlm"))
        if status:
            event.failure = output
        return event
