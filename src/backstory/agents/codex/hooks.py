"""Codex's hook events. It sends a command's output without the status, which it has just written to its log."""

import os
import re
from contextlib import suppress

from backstory.agents.base.values import Json, text_at
from backstory.agents.base.wiring.hooks import Event, HookDialect

_LOG_END_BYTES = 1 << 20


class CodexDialect(HookDialect):
    def recognises(self, given: Json) -> bool:
        return isinstance(given.get("tool_response"), str)

    def read(self, given: Json) -> Event:
        event = super().read(given)
        if event.tool == "apply_patch":
            event.arguments = text_at(given, "tool_input", "command")
        log, call_id = text_at(given, "transcript_path"), text_at(given, "tool_use_id")
        if self.recognises(given) and _is_logged_as_failed(log, call_id):
            event.failure = given["tool_response"]
        return event


def _is_logged_as_failed(log: str, call_id: str) -> bool:
    with suppress(OSError), open(log, "rb") as file:
        file.seek(max(0, os.path.getsize(log) - _LOG_END_BYTES))
        return any(f'"{call_id}"'.encode() in line and re.search(rb'"status": ?"failed"', line) for line in file)
    return False
