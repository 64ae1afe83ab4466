"""Qwen Code's hook events."""

from backstory.agents.base.values import Json, text_at
from backstory.agents.base.wiring.hooks import Event, HookDialect


class QwenDialect(HookDialect):
    def read(self, given: Json) -> Event:
        event = super().read(given)
        # UserPromptSubmit also comes with each tool's result. Only this field is what a person typed.
        event.prompt = text_at(given, "submitted_prompt")
        return event
