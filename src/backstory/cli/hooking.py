"""The hook's process. An agent waits for it after every command, so it starts without click and ends at once."""

import os
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

import msgspec

from backstory.agents.base.values import decode
from backstory.core.home import current_home
from backstory.core.text import printable

_DEADLINE_SECONDS = 2


def run_if_wired(words: Sequence[str]) -> None:
    """Takes the arguments as `setup` writes them. For any others it returns, and click reads them."""
    agents = [word for word in words if not word.startswith("-")]
    variables = [word.removeprefix("--env=") for word in words if word.startswith("--env=")]
    if len(agents) <= 1 and len(agents) + len(variables) == len(words):
        run_hook("".join(agents), variables)


def run_hook(agent: str, variables: Sequence[str]) -> NoReturn:
    # A wait inside SQLite or on stdin cannot be interrupted. The stores are safe against an exit at any moment.
    threading.Timer(_DEADLINE_SECONDS, os._exit, [0]).start()
    try:
        answer_hook(agent, variables, may_fork=True)
    finally:
        os._exit(0)


def answer_hook(agent: str, variables: Sequence[str], *, may_fork: bool = False) -> None:
    try:
        from backstory.recall.hook import respond

        os.environ.update(variable.partition("=")[::2] for variable in variables)
        event = b"" if sys.stdin.isatty() else sys.stdin.buffer.read().strip()
        if answer := respond(current_home(), decode(event or b"{}"), agent, may_fork=may_fork):
            sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
            sys.stdout.buffer.flush()
    except Exception as error:
        print(printable(f"Backstory's hook had nothing to add: {error}"), file=sys.stderr, flush=True)
