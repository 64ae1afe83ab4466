"""Asking a model for one typed answer: within a time-out, on the bill, and leaving nothing behind."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from backstory.agents.base.asking.forks import Answer
from backstory.agents.base.asking.own_runs import in_own_run
from backstory.agents.base.asking.processes import detached
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.text import estimate_tokens, one_line, well_formed
from backstory.learn import budget
from backstory.learn.endpoint import PROMPT_TOO_LONG
from backstory.learn.routes import ENDPOINT, Route
from backstory.learn.settings import LearnSettings
from backstory.learn.worker import Reply, Request, remove_leftovers

T = TypeVar("T", bound=Struct)

_MAX_ANSWER_CHARS = 200_000
_MOST_STARTS = 20
_SHORTEST_TRANSCRIPT_TOKENS = 1000
_REPORT_SECONDS = 0.2


class Question(Struct, frozen=True):
    purpose: str
    prompt: str
    route: Route
    fork_tokens: int = 0  # about how much a fork sends besides the prompt
    model: str = ""  # the one that is expected to answer, for agents that do not say
    shortened: Callable[[int], "Question"] | None = None  # the same question with a transcript of so many tokens


def ask(home: Home, question: Question, shape: type[T], settings: LearnSettings, *, waiting: Callable[[], None]) -> T:
    """Ask a model for an answer of this shape. `waiting` is called often, and may raise to stop the run.

    If the prompt does not fit the model's window, the transcript is halved until it does.
    """
    if in_own_run(home):
        raise BackstoryError("own_run", "Backstory starts no model run from within one of its own.")
    while True:
        try:
            return _ask_once(home, question, shape, settings, waiting)
        except BackstoryError as error:
            half = estimate_tokens(question.prompt) // 2
            if error.code != PROMPT_TOO_LONG or not question.shortened or half < _SHORTEST_TRANSCRIPT_TOKENS:
                raise
            shorter = question.shortened(half)
            if len(shorter.prompt) >= len(question.prompt):
                raise
            question = shorter


def _ask_once(
    home: Home, question: Question, shape: type[T], settings: LearnSettings, waiting: Callable[[], None]
) -> T:
    route, schema = question.route, _schema(shape)
    prompt = f"{question.prompt}\n\nUse no tools to look anything up. Answer with one JSON object of this schema:\n"
    prompt += msgspec.json.encode(schema).decode()
    model = settings.model if route.agent == ENDPOINT else question.model
    entry = budget.open_entry(home, question.purpose, str(route), model, estimate_tokens(prompt) + question.fork_tokens)
    answer, error = None, "stopped"
    try:
        answer = _in_worker(home, Request(route, well_formed(prompt), schema, settings), waiting)
        parsed, error = _parse(answer.text, shape), ""
        return parsed
    except BackstoryError as failure:
        error = failure.code
        raise
    finally:
        budget.close_entry(home, entry, answer, error)


def _in_worker(home: Home, request: Request, waiting: Callable[[], None]) -> Answer:
    command = [sys.executable, "-P", "-m", "backstory.learn.worker"]  # -P: nothing is imported from the current folder
    with TemporaryFile() as output, TemporaryFile() as errors:
        # Leaving this block closes the worker's input, and then waits for it to clean up.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=errors, env=home.environment(), **detached()
        ) as worker:
            assert worker.stdin
            worker.stdin.write(msgspec.json.encode(request) + b"\n")
            worker.stdin.flush()
            try:
                while worker.poll() is None:
                    waiting()
                    with suppress(subprocess.TimeoutExpired):
                        worker.wait(_REPORT_SECONDS)
            finally:
                worker.stdin.close()
                worker.wait()
        output.seek(0)
        errors.seek(0)
        if worker.returncode:
            remove_leftovers(home)
            cause = one_line(redact(errors.read().decode(errors="replace").strip().rpartition("\n")[2]), 300)
            raise BackstoryError(
                "agent_failed",
                "The run ended early (exit {status}). {cause}",
                status=worker.returncode,
                cause=cause,
            )
        reply = msgspec.json.decode(output.read(), type=Reply)
    if reply.error:
        raise BackstoryError(*reply.error)
    assert reply.answer
    return reply.answer


def _schema(shape: type) -> dict[str, Any]:
    """A shape's JSON schema: strict, as OpenAI demands, and flat, for providers that follow no references."""
    whole = msgspec.json.schema(shape)

    def strict(part: dict[str, Any]) -> dict[str, Any]:
        part = whole["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part
        if "properties" in part:
            fields = {name: strict(field) for name, field in part["properties"].items()}
            return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        if "items" in part:
            return {"type": "array", "items": strict(part["items"])}
        return {"type": "string", "enum": part["enum"]} if "enum" in part else {"type": part["type"]}

    return strict(whole)


def _parse(text: str, shape: type[T]) -> T:
    """Find the first JSON object of this shape, which a model may wrap in fences, prose or its reasoning."""
    text, problem = text.rpartition("</think>")[2][:_MAX_ANSWER_CHARS], ""
    for start in list(re.finditer(r'\{\s*"', text))[:_MOST_STARTS]:
        try:
            found = json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
            return msgspec.convert(_tidied(found), shape)
        except (ValueError, RecursionError) as error:
            problem = problem or one_line(redact(str(error)), 120)
    if problem:
        raise BackstoryError(
            "bad_answer", "The model's answer is not the JSON that was asked for ({problem}).", problem=problem
        )
    raise BackstoryError("bad_answer", "The model's answer is not the JSON that was asked for.")


def _tidied(found: Any) -> Any:
    """Drop null values, and take off the backslash that we put before an @."""
    if isinstance(found, dict):
        return {key: _tidied(item) for key, item in found.items() if item is not None}
    if isinstance(found, list):
        return [_tidied(item) for item in found]
    return well_formed(found.replace("\\@", "@")) if isinstance(found, str) else found
