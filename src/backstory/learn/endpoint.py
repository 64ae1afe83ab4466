"""An OpenAI-compatible chat endpoint, such as Ollama's."""

import os
from typing import Any

from backstory.agents.base.asking.forks import Answer, Tokens
from backstory.agents.base.asking.http import send
from backstory.agents.base.values import dig, number, objects, text_at
from backstory.core.errors import BackstoryError


def ask_endpoint(url: str, model: str, prompt: str, schema: dict[str, Any]) -> Answer:
    """Send one prompt, and ask for an answer of this JSON schema."""
    url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    key = os.environ.get("BACKSTORY_LEARN_API_KEY", "").strip()
    authorization = f"Bearer {key}" if key else ""
    body = {"model": model, "messages": [{"role": "user", "content": prompt}]}
    shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    try:
        reply = send("POST", url, body | {"response_format": shape}, authorization)
    except BackstoryError as error:
        if error.code != "bad_request":
            raise
        reply = send("POST", url, body, authorization)  # not every provider takes a schema
    usage, choice = dig(reply, "usage"), next(iter(objects(dig(reply, "choices"))), None)
    cached = number(dig(usage, "prompt_tokens_details", "cached_tokens"))
    tokens = Tokens(number(dig(usage, "prompt_tokens")) - cached, number(dig(usage, "completion_tokens")), cached)
    return Answer(text_at(choice, "message", "content"), tokens if usage else None, model)
