"""Messages as the model sees them, which both generations of Kimi log in places."""

from typing import Any

from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, objects, text_at, text_of


def add_part(transcript: Transcript, part: Any, time: int, response: str) -> None:
    transcript.think(text_at(part, "think"), time)
    transcript.reply(text_of(part), time, response)


def add_model_message(transcript: Transcript, message: Json, time: int) -> None:
    """Add a message with the role `assistant` or `tool`."""
    content = message.get("content")
    if message.get("role") == "tool":
        output = text_of(content)
        failed = message.get("isError") or output.startswith("<system>ERROR")
        transcript.result(text_of(message.get("tool_call_id") or message.get("toolCallId")), output, not failed, time)
        return
    response = f"#{transcript.length}"
    for part in content if isinstance(content, list) else [content]:
        add_part(transcript, part, time, response)
    for call in objects(message.get("tool_calls") or message.get("toolCalls")):
        function = call.get("function") or call
        transcript.call(text_at(call, "id"), text_at(function, "name"), arguments(function.get("arguments")), time)
