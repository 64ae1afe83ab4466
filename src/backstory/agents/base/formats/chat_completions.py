"""Messages as OpenAI's Chat Completions API has them. Many agents log a dialect of it."""

from typing import Any

from backstory.agents.base.records import Call
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, objects, text_at


def add_assistant(transcript: Transcript, message: Json, time: int) -> list[tuple[Call, Any]]:
    """Add what the model thought, said and called. Returns each call with its arguments, for a reader to refine."""
    transcript.think(text_at(message, "reasoning_content") or text_at(message, "reasoning"), time)
    transcript.reply(text_at(message, "content"), time)
    calls = []
    for request in objects(message.get("tool_calls")):
        function = request.get("function") or request
        given = arguments(function.get("arguments"))
        calls.append((transcript.call(text_at(request, "id"), text_at(function, "name"), given, time), given))
    return calls
