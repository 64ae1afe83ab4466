"""What an agent is told without asking: a briefing when a session starts, and a known fix when a command fails."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from zlib import crc32

from backstory.agents.base.asking.own_runs import in_own_run
from backstory.agents.base.wiring.hooks import Event
from backstory.agents.registry import hook_dialect
from backstory.core.home import Home, current_home
from backstory.core.text import END_OF_NOTE, QUOTED_HISTORY, estimate_tokens

BRIEFING_TOKENS = 600
_CATCH_UP_SECONDS = 1
_LOCK_SECONDS = 0.5  # the agent's own MCP server may be indexing the same few logs just now
_CLAIM_DAYS = 90


def respond(home: Home, given: dict[str, Any], agent: str = "", *, may_fork: bool = False) -> dict[str, Any] | None:
    """The answer to a hook's input, or None if there is nothing to say. Only a process of our own `may_fork`."""
    dialect = hook_dialect(agent, given)
    event, text = dialect.read(given), ""
    if in_own_run(home, event.session):
        return None
    if event.failure:
        from backstory.recall.fix.wording import known_fix

        text = known_fix(home, event.failure, event.folder)
    elif event.is_start and _is_our_turn(home, event, agent):
        text = _briefing(home, event, may_fork)
    return dialect.answer(event, f"{text}\n{END_OF_NOTE}") if text.startswith(QUOTED_HISTORY) else None


def _briefing(home: Home, event: Event, may_fork: bool) -> str:
    """Made while new logs are looked for, and made again if there were any."""
    wait = _start_catching_up(may_fork)
    from backstory.history.store import reader
    from backstory.recall.briefing.context import get_context

    tokens, own = BRIEFING_TOKENS - estimate_tokens(END_OF_NOTE) - 1, (event.session,) if event.session else ()
    brief = partial(get_context, event.folder, max_tokens=tokens, own_sessions=own)
    try:
        version, briefing = reader(home).pragma("data_version"), brief()
    finally:
        wait()
    return (briefing if reader(home).pragma("data_version") == version else brief()).text


def _catch_up() -> None:
    """A first index or a long backlog is left to the agent's MCP server, and so is what is not committed in time."""
    from backstory.core.database import EXPECTED_ERRORS
    from backstory.history.freshness import catch_up
    from backstory.history.sync import index_state

    with suppress(*EXPECTED_ERRORS):  # the briefing meets the same error, and reports it
        if index_state(current_home()).state == "ready":
            catch_up(current_home(), _LOCK_SECONDS, skip_backlog=True)


def _start_catching_up(may_fork: bool) -> Callable[[], object]:
    """Returns the way to wait for it. Call before any store is open."""
    if sys.platform == "linux" and may_fork:  # a child has another core, which a thread cannot use
        waiting, working = os.pipe()
        if os.fork():
            os.close(working)
            return partial(os.read, waiting, 1)
        try:
            threading.Timer(_CATCH_UP_SECONDS, os._exit, [0]).start()
            _catch_up()
        finally:
            for held in (working, 1, 2):  # so that nobody waits while its memory is given back
                os.closerange(held, held + 1)
            os._exit(0)
    indexing = threading.Thread(target=_catch_up, daemon=True)
    indexing.start()
    indexing.join(_CATCH_UP_SECONDS)
    return lambda: None


def _is_our_turn(home: Home, event: Event, agent: str) -> bool:
    """A new session is briefed once, though Cursor and VS Code run other agents' hooks beside their own."""
    if not (event.session and event.is_first_start):
        return True
    claims = home.cache / "briefed"
    claims.mkdir(exist_ok=True)
    name = event.session.encode(errors="replace")
    claim = claims / (name.hex()[:200] + f"-{event.compactions}" * bool(event.compactions))
    try:
        with claim.open("x", encoding="utf-8") as file:
            file.write(agent)
    except FileExistsError:
        return not event.recurs and claim.read_text("utf-8") == agent
    if crc32(name) % 64 == 0:  # now and then is enough
        for old in claims.iterdir():
            if time.time() - old.stat().st_mtime > _CLAIM_DAYS * 86_400:
                old.unlink(missing_ok=True)
    return True
