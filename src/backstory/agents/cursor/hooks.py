"""Cursor's hook events. It also runs Claude Code's hooks, and sends them the same."""

import re

from backstory.agents.base.values import Json, text_at
from backstory.agents.base.wiring.hooks import Event, HookDialect

_CLI_VERSION = r"20\d\d\."  # a date, where the editor has a number


class CursorDialect(HookDialect):
    def recognises(self, given: Json) -> bool:
        return "cursor_version" in given

    def read(self, given: Json) -> Event:
        event = super().read(given)
        if event.name == "preToolUse":  # its answer is taken as a permission; postToolUse follows
            event.tool = ""
        elif event.name == "beforeSubmitPrompt":
            event.is_start = event.recurs = True
            # Some builds of the editor drop what sessionStart answers, and nothing tells which.
            event.rebriefs = not re.match(_CLI_VERSION, text_at(given, "cursor_version"))
        return event

    def answer(self, event: Event, text: str) -> Json:
        return {"additional_context": text}
