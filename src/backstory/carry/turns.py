"""A session's turns as plain, masked text: what the user typed, and all that the agent then said and did."""

from collections.abc import Iterable
from typing import NamedTuple

from backstory.agents.base.carrying.writing import Exchange
from backstory.agents.base.records import Call, Entry
from backstory.core.quoting import enclosed, inert
from backstory.core.redaction import redact
from backstory.core.text import estimate_tokens, one_line, plural, well_formed

CALL_TAG, NOTE_TAG = "earlier_tool_call", "earlier_note"

_STEP_TOKENS = 2000  # for a call's input, for its result, and for a note
_SHORT_STEP_TOKENS = 100
_SHORT_PROMPT_TOKENS, _SHORT_REPLY_TOKENS = 200, 200
_OUTCOMES = {True: "ok", False: "failed", None: "unknown"}
_NO_REPLY = "[No reply was recorded.]"
# Agents take a prompt that opens so for a command or for their own text, and some leave it out on resuming.
_NOT_PLAIN = ("/", "?", "!", "<")


class Turn(NamedTuple):
    prompt: str  # unmasked; empty if the agent spoke first
    steps: list[Entry]


def turns_in(entries: Iterable[Entry]) -> list[Turn]:
    """The turns, without reasoning: that is signed by its provider, and of no use to another."""
    turns: list[Turn] = []
    for entry in entries:
        if entry.role == "user":
            turns.append(Turn(entry.text, []))
        elif entry.role != "thinking" and (turns or entry.role != "note"):
            if not turns:
                turns.append(Turn("", []))
            turns[-1].steps.append(entry)
    return turns


def size_of(exchange: Exchange) -> int:
    return estimate_tokens(exchange.prompt) + estimate_tokens(exchange.reply)


def in_full(turn: Turn, tokens: int) -> Exchange | None:
    """The turn with all its steps, if it fits."""
    prompt = _prompt(turn)
    steps = _last_steps(turn.steps, tokens - estimate_tokens(prompt), _STEP_TOKENS)
    exchange = Exchange(prompt, "\n\n".join(steps) or _NO_REPLY)
    return exchange if len(steps) == len(turn.steps) and size_of(exchange) < tokens else None


def squeezed(turn: Turn, tokens: int) -> Exchange:
    """A turn that is too long by itself: its last steps in full, and those before them shortened, as far as fits."""
    prompt = _prompt(turn, tokens // 3)
    room = tokens - estimate_tokens(prompt) - estimate_tokens(_left_out(len(turn.steps)))
    steps = _last_steps(turn.steps, room * 2 // 3, min(_STEP_TOKENS, room // 4), reply_tokens=room // 2)
    room -= sum(estimate_tokens(step) + 1 for step in steps)
    before = turn.steps[: len(turn.steps) - len(steps)]
    steps = _last_steps(before, room, _SHORT_STEP_TOKENS, reply_tokens=_SHORT_REPLY_TOKENS) + steps
    if missing := len(turn.steps) - len(steps):
        steps.insert(0, _left_out(missing))
    return Exchange(prompt, "\n\n".join(steps) or _NO_REPLY)


def in_short(turn: Turn) -> Exchange:
    """The prompt and the last reply, each cut in the middle if it is long."""
    last = [step for step in turn.steps if step.role == "assistant"][-1:]
    replies = [_text(step.text, _SHORT_REPLY_TOKENS) for step in last]
    missing = len(turn.steps) - len(replies)
    steps = [_left_out(missing), *replies] if missing else replies
    return Exchange(_prompt(turn, _SHORT_PROMPT_TOKENS), "\n\n".join(filter(None, steps)) or _NO_REPLY)


def _left_out(steps: int) -> str:
    return f"[{plural(steps, 'step')} of this turn left out.]"


def _prompt(turn: Turn, tokens: int | None = None) -> str:
    text = _text(turn.prompt, tokens) or "[No prompt was recorded.]"
    return f"Typed: {text}" if text.startswith(_NOT_PLAIN) else text


def _last_steps(steps: list[Entry], room: int, step_tokens: int, reply_tokens: int | None = None) -> list[str]:
    """As many of the last steps as fit, in order."""
    told = []
    for step in reversed(steps):
        if step.call:
            text = _call(step.text, step.call, step_tokens)
        elif step.role == "note":
            text = enclosed(NOTE_TAG, _text(step.text, step_tokens))
        else:
            text = _text(step.text, reply_tokens) or _NO_REPLY
        room -= estimate_tokens(text) + 1
        if room < 0:
            break
        told.append(text)
    return told[::-1]


def _call(given: str, call: Call, tokens: int) -> str:
    name = one_line(_text(call.name), 80).replace('"', "'")
    outcome = "no result" if call.awaiting else _OUTCOMES[call.ok]
    parts = [_text(given, tokens), f"Result:\n{_text(call.output, tokens)}" if call.output.strip() else ""]
    return enclosed(CALL_TAG, "\n".join(filter(None, parts)), f'tool="{name}" outcome="{outcome}"')


def _text(text: str, tokens: int | None = None) -> str:
    """Masked, and then cut in the middle, since errors and conclusions come at the end."""
    text = redact(inert(well_formed(text), CALL_TAG, NOTE_TAG)).strip()
    cut, kept = text, len(text)
    while tokens is not None and kept and (size := estimate_tokens(cut)) > tokens:
        kept = kept * tokens * 9 // (size * 10)
        cut = f"{text[: kept * 2 // 3]}\n[… {len(text) - kept:,} characters cut …]\n{text[len(text) - kept // 3 :]}"
    return cut.strip()
