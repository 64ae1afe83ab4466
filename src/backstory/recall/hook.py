"""What an agent is told without asking: a briefing when a session starts, and a known fix when a command fails."""

import threading
import time
from contextlib import suppress
from typing import Any
from zlib import crc32

from backstory.agents.base.asking.own_runs import in_own_run
from backstory.agents.base.values import decode
from backstory.agents.base.wiring.hooks import Event
from backstory.agents.registry import hook_dialect
from backstory.core.database import EXPECTED_ERRORS
from backstory.core.home import Home
from backstory.core.quoting import quoted
from backstory.core.text import END_OF_NOTE, QUOTED_HISTORY, estimate_tokens
from backstory.history.freshness import catch_up
from backstory.history.sync import index_state

BRIEFING_TOKENS = 600
_CATCH_UP_SECONDS = 1
_READING_SECONDS = 0.4
_LOCK_SECONDS = 0.5  # the agent's own MCP server may be indexing the same few logs just now
_CLAIM_DAYS = 90


def respond(home: Home, sent: bytes, agent: str = "") -> dict[str, Any] | None:
    """The answer to the JSON that an agent sent its hook, or None if there is nothing to say.

    Most events need no answer, so what makes one is imported only then.
    """
    given = decode(sent.strip() or b"{}")
    dialect = hook_dialect(agent, given)
    event, text = dialect.read(given), ""
    if in_own_run(home, event.session):
        return None
    if event.failure:
        from backstory.recall.fix.fixes import known_fix

        text = known_fix(home, event.failure, event.folder)
    elif event.is_start and _is_our_turn(home, event, agent):
        text = _briefing(home, event)
    return dialect.answer(event, f"{quoted(text)}\n{END_OF_NOTE}") if text.startswith(QUOTED_HISTORY) else None


def _briefing(home: Home, event: Event) -> str:
    from backstory.recall.briefing.context import get_context

    # On a thread, so that a slow disk costs the briefing its newest lines and not its whole time.
    indexing = threading.Thread(target=_catch_up, args=[home], daemon=True)
    indexing.start()
    indexing.join(_CATCH_UP_SECONDS)
    tokens = BRIEFING_TOKENS - estimate_tokens(END_OF_NOTE) - 1
    seconds = 0 if indexing.is_alive() else _READING_SECONDS
    own = (event.session,) if event.session else ()
    return get_context(home, event.folder, max_tokens=tokens, own_sessions=own, seconds=seconds).text


def _catch_up(home: Home) -> None:
    """Index the latest lines. A first index or a long backlog is left to the agent's MCP server."""
    with suppress(*EXPECTED_ERRORS):  # the briefing meets the same error, and reports it
        if index_state(home).state == "ready":
            catch_up(home, _LOCK_SECONDS, skip_backlog=True)


def _is_our_turn(home: Home, event: Event, agent: str) -> bool:
    """Claim a new session's briefing, so that it gets one. Cursor and VS Code run other agents' hooks too."""
    if not (event.session and event.is_first_start):
        return True
    claims = home.writable_cache / "briefed"
    claims.mkdir(exist_ok=True)
    name = event.session.encode(errors="replace")
    suffix = f"-{event.compactions}" if event.compactions else ""
    claim = claims / f"{name.hex()[:200]}{suffix}"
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
