"""An OpenAI-compatible chat endpoint. Ollama is asked through its own API, since only that can set the window."""

import math
import re
from typing import Any
from urllib.error import HTTPError

from backstory.agents.base.asking.forks import Answer, Tokens
from backstory.agents.base.values import Json, decode, dig, number, objects, text_at
from backstory.core.errors import BackstoryError
from backstory.core.http import REQUEST_ERRORS, ModelServer, describe_failure
from backstory.core.text import estimate_tokens
from backstory.core.translation import tr_later

PROMPT_TOO_LONG = "prompt_too_long"

# How OpenAI, vLLM, llama.cpp, LM Studio and Ollama word that refusal.
_SPEAKS_OF_LENGTH = re.compile(r"context[ _](length|window|size)|prompt is too long|maximum.{0,20}tokens", re.I)
_SMALLER_WINDOW = "Give the model a larger window, or lower `transcript_tokens` in [learn]."
_PATIENCE_SECONDS = 120
_GREETING_SECONDS = 5
_ANSWER_TOKENS = 2048
_WINDOW_STEP = 8192  # Ollama loads a model again for each new size


def ask_endpoint(url: str, model: str, prompt: str, schema: dict[str, Any]) -> Answer:
    """Send one prompt, and ask for an answer of this JSON schema. A prompt that is not read whole is an error."""
    server = ModelServer(url, "BACKSTORY_LEARN_API_KEY")
    chat = {"model": model, "messages": [{"role": "user", "content": prompt}]}
    estimated = estimate_tokens(prompt)
    answer = _ask_ollama(server, chat, schema, estimated) if _is_ollama(server) else _ask_openai(server, chat, schema)
    read = answer.tokens.input + answer.tokens.cache_read if answer.tokens else 0
    if _was_cut(estimated, read):
        message = tr_later("The model read only {read:,} tokens of the prompt, so its answer was not used.", read=read)
        raise BackstoryError(PROMPT_TOO_LONG, message, _SMALLER_WINDOW)
    return answer


def _was_cut(estimated: int, read: int) -> bool:
    """Whether a server dropped part of a prompt without saying so, as Ollama does behind a proxy.

    The estimate errs high, by up to twice for Chinese, so a smaller gap counts only at a usual window's edge.
    """
    if read < 1000:
        return False  # no window is this small, and some servers do not count
    is_at_edge = abs(read - 2 ** round(math.log2(read))) <= 8
    return read < estimated * (0.9 if is_at_edge else 0.4)


def _ask_openai(server: ModelServer, chat: Json, schema: dict[str, Any]) -> Answer:
    path = f"{server.base_path}/chat/completions"
    shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    try:
        reply = _post(server, path, chat | {"response_format": shape})
    except BackstoryError as error:
        if error.code != "bad_request":
            raise
        reply = _post(server, path, chat)  # not every provider takes a schema
    usage, choice = dig(reply, "usage"), next(iter(objects(dig(reply, "choices"))), None)
    cached = number(dig(usage, "prompt_tokens_details", "cached_tokens"))
    tokens = Tokens(number(dig(usage, "prompt_tokens")) - cached, number(dig(usage, "completion_tokens")), cached)
    return Answer(text_at(choice, "message", "content"), tokens if usage else None, chat["model"])


def _is_ollama(server: ModelServer) -> bool:
    if not server.base_path.endswith("/v1"):
        return False
    try:
        greeting = server.request(_ollama_path(server, "version"), seconds=_GREETING_SECONDS)
        return list(decode(greeting)) == ["version"]
    except HTTPError as error:
        error.close()
        return False
    except (*REQUEST_ERRORS, TypeError):
        return False


def _ask_ollama(server: ModelServer, chat: Json, schema: dict[str, Any], prompt_tokens: int) -> Answer:
    """Ask with a window that holds the prompt. By default Ollama reads 4,096 tokens and drops the rest."""
    needed = prompt_tokens * 1.25 + _ANSWER_TOKENS  # paths and digits take more tokens than estimated
    options = {"num_ctx": math.ceil(needed / _WINDOW_STEP) * _WINDOW_STEP}
    body = chat | {"format": schema, "options": options, "stream": False, "truncate": False, "shift": False}
    reply = _post(server, _ollama_path(server, "chat"), body)
    tokens = Tokens(number(dig(reply, "prompt_eval_count")), number(dig(reply, "eval_count")))
    return Answer(text_at(reply, "message", "content"), tokens, chat["model"])


def _ollama_path(server: ModelServer, route: str) -> str:
    return f"{server.base_path.removesuffix('/v1')}/api/{route}"


def _post(server: ModelServer, path: str, body: Json) -> Any:
    try:
        return decode(server.request(path, body, patience=_PATIENCE_SECONDS))
    except REQUEST_ERRORS as error:
        message = describe_failure(server.address(path), error)
        is_refusal = isinstance(error, HTTPError) and error.code in (400, 413, 422)
        if is_refusal and _SPEAKS_OF_LENGTH.search(message):
            raise BackstoryError(PROMPT_TOO_LONG, message, _SMALLER_WINDOW) from None
        raise BackstoryError("bad_request" if is_refusal else "server_failed", message) from None
