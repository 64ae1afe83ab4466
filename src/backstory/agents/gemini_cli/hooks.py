"""Gemini CLI's hook events. Its PreCompress comes before every request, so compactions are counted in its log."""

import re

from backstory.agents.base.formats.command_output import from_report
from backstory.agents.base.formats.gemini import AFTER_SUMMARY
from backstory.agents.base.values import Json, text_at
from backstory.agents.base.wiring.hooks import Event, HookDialect


class GeminiDialect(HookDialect):
    def recognises(self, given: Json) -> bool:
        return given.get("hook_event_name") == "BeforeAgent" or bool(text_at(given, "tool_response", "llmContent"))

    def read(self, given: Json) -> Event:
        event = super().read(given)
        if event.name == "BeforeAgent":
            event.is_start = event.recurs = True
            event.log, event.compaction_mark = text_at(given, "transcript_path"), f'"text":"{AFTER_SUMMARY}"'
        report = text_at(given, "tool_response", "llmContent")
        if re.search(r"(?m)^Exit Code: [1-9]", report):
            event.failure = from_report(report)
        return event
