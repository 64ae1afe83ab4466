"""The hook's process. An agent waits for it after every command, so it starts without click and ends at once."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import NoReturn

import msgspec

from backstory import Backstory
from backstory.core.text import printable

_DEADLINE_SECONDS = 2
_SEARCH_SECONDS = 4  # from when a prompt's search begins; it may have to load the model from a cold disk


def run_if_wired(words: Sequence[str]) -> None:
    """Run the hook and exit, if its arguments are as `setup` writes them. Any others are left to click."""
    agents = [word for word in words if not word.startswith("-")]
    variables = [word.removeprefix("--env=") for word in words if word.startswith("--env=")]
    if len(agents) <= 1 and len(agents) + len(variables) == len(words):
        run_hook("".join(agents), variables)


def run_hook(agent: str, variables: Sequence[str]) -> NoReturn:
    """Answer within the deadline, and end the process."""
    # A wait inside SQLite or on stdin cannot be interrupted. The stores are safe against an exit at any moment.
    deadline = _exit_after(_DEADLINE_SECONDS)

    def allow_search() -> None:
        deadline.cancel()
        _exit_after(_SEARCH_SECONDS)

    try:
        answer_hook(agent, variables, allow_search)
    finally:
        os._exit(0)


def _exit_after(seconds: float) -> threading.Timer:
    timer = threading.Timer(seconds, os._exit, [0])
    timer.start()
    return timer


def answer_hook(agent: str, variables: Sequence[str], before_search: Callable[[], None] | None = None) -> None:
    """Read the event from standard input and print any answer. No error reaches the agent."""
    try:
        os.environ.update(variable.partition("=")[::2] for variable in variables)
        sent = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
        answer = Backstory().hook(sent, agent=agent, before_search=before_search)
        if answer:
            sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
            sys.stdout.buffer.flush()
    except Exception as error:
        print(printable(f"Backstory's hook had nothing to add: {error}"), file=sys.stderr, flush=True)
