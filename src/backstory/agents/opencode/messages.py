"""OpenCode's messages and parts, which its three generations of storage hold in nearly the same JSON."""

import re

from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, milliseconds, number, text_of

_IGNORED_PARTS = ("step-start", "step-finish", "patch", "snapshot", "file", "agent", "subtask", "retry", "compaction")
_REASONING_APART_SINCE = (1, 3, 16)


def describe_session(transcript: Transcript, session: Json) -> None:
    """Fill in the head from `session`, which has a database row's names."""
    head, title = transcript.head, text_of(session.get("title"))
    head.cwd, head.created = text_of(session.get("directory")), milliseconds(session.get("time_created"))
    head.title = "" if title.startswith(("New session - ", "Child session - ")) else title
    if parent := text_of(session.get("parent_id")):
        head.parent, head.relation = parent, "child"
    elif origin := text_of(session.get("fork_session_id")):
        head.parent, head.relation = origin, "fork"


def add_message(reading: Reading, transcript: Transcript, message: Json, parts: list[Json], version: str) -> None:
    times = message.get("time") or {}
    time = milliseconds(times.get("created"))
    typed = []
    for part in parts:
        with reading.record():
            kind, text = part.get("type"), text_of(part.get("text"))
            if kind == "tool":
                _tool(transcript, part, time)
            elif kind == "reasoning":
                transcript.think(text, time)
            elif kind != "text":
                if kind not in _IGNORED_PARTS:
                    reading.unknown(f"part/{kind}")
            elif message.get("role") == "user":
                if not (part.get("synthetic") or part.get("ignored")):
                    typed.append(text)
            elif message.get("summary") is True:
                transcript.note(text, time)
            else:
                transcript.reply(text, time, text_of(message.get("id")))
    transcript.prompt("\n".join(typed), time)
    if message.get("role") == "assistant":
        steps = [part for part in parts if part.get("type") == "step-finish" and part.get("tokens")]
        for place, step in enumerate(steps if len(steps) > 1 or not message.get("tokens") else [message]):
            # A fork copies messages under new ids, but with their times and counts.
            when = f"{time}-{times.get('completed')}" if time else message.get("id")
            _spend(transcript, f"{when}:{place}", step, _model(message), time, version)


def _model(message: Json) -> str:
    model = message.get("model")
    if isinstance(model, dict):
        model = model.get("id") or model.get("modelID")
    return text_of(message.get("modelID") or model)


def _tool(transcript: Transcript, part: Json, time: int) -> None:
    state = part.get("state") or {}
    status, exit_code = state.get("status"), (state.get("metadata") or {}).get("exit")
    name = text_of(part.get("tool") or part.get("name"))
    ok = None
    if status in ("completed", "error"):
        ok = status == "completed" and not exit_code and name != "invalid"
    output = state.get("output") or state.get("error") or text_of(state.get("content"))
    transcript.completed(name, state.get("input"), output, ok, time)


def _spend(transcript: Transcript, when: str, step: Json, model: str, time: int, version: str) -> None:
    tokens = step["tokens"]
    cache = tokens.get("cache") or {}
    fresh, output, reasoning = (number(tokens.get(name)) for name in ("input", "output", "reasoning"))
    read, written = number(cache.get("read")), number(cache.get("write"))
    if total := number(tokens.get("total")):
        apart = fresh + output + reasoning + read + written == total
    else:
        release = tuple(map(int, re.findall(r"\d{1,9}", version)))
        apart = not release or release >= _REASONING_APART_SINCE
    transcript.spend(
        f"{when}:{model}:{fresh}:{output}:{read}:{written}",
        time,
        model,
        input=fresh,
        output=output + reasoning if apart else output,
        cache_read=read,
        cache_write=written,
        reported_cost=step.get("cost") or None,
    )
