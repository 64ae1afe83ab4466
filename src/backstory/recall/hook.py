"""What an agent is told without asking: a briefing at the start, reminders on prompts and edits, and known fixes.

Most events need no answer, so what makes one is imported only then.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from backstory.agents.base.asking.own_runs import in_own_run
from backstory.agents.base.values import decode
from backstory.agents.base.wiring.hooks import CHECK_EVENT, Event
from backstory.agents.registry import hook_dialect, tools_of
from backstory.core.database import EXPECTED_ERRORS
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.quoting import quoted
from backstory.core.settings import Section
from backstory.core.text import END_OF_NOTE, QUOTED_HISTORY, estimate_tokens
from backstory.recall.reminders.told import Told, citations_in

if TYPE_CHECKING:
    from backstory.history.filters import SessionFilter

BRIEFING_TOKENS = 600
REMINDER_TOKENS = 500
_CATCH_UP_SECONDS = 1
_READING_SECONDS = 0.4
_LOCK_SECONDS = 0.5  # the agent's own MCP server may be indexing the same few logs just now
_TURN_SECONDS = 1.5  # to wait for another hook of the same session


class HookSettings(Section, frozen=True):
    section = "hook"
    reminders: bool = True  # whether agents are reminded of decisions and cards on a prompt and on an edit


def respond(
    home: Home, sent: bytes, agent: str = "", before_search: Callable[[], None] | None = None
) -> dict[str, Any] | None:
    """The answer to the JSON that an agent sent its hook, or None if there is nothing to say."""
    began = time.monotonic()
    given = decode(sent.strip() or b"{}")
    dialect = hook_dialect(agent, given)
    event = dialect.read(given)
    if event.name == CHECK_EVENT:
        return {CHECK_EVENT: True}
    if in_own_run(home, event.session):
        return None
    told = Told(home, event.session + event.subagent)
    texts = {}
    if event.failure:
        texts["fix"] = _known_fix(home, event)
    else:
        if _is_briefing_due(event, agent, told):
            with exclusive(told.lock):  # Copilot CLI sends its first prompt meanwhile, whose reminder must wait
                texts["start"] = _briefing(home, event)
                told.add(texts["start"])
        if event.prompt and home.settings.load(HookSettings).reminders:
            texts["prompt"] = _prompt_reminder(home, event, told, before_search)
        if event.tool and home.settings.load(HookSettings).reminders:
            texts["edit"] = _edit_reminder(home, event, agent, told)
    texts = {occasion: text for occasion, text in texts.items() if text}
    if not texts:
        return None
    from backstory.core.audit import record_unasked

    for occasion, text in texts.items():
        record_unasked(home, occasion, event.folder, citations_in(text), time.monotonic() - began)
    return dialect.answer(event, quoted("\n\n".join(texts.values())) + f"\n{END_OF_NOTE}")


def _known_fix(home: Home, event: Event) -> str:
    from backstory.recall.fix.fixes import known_fix

    return known_fix(home, event.failure, event.folder)


def _is_briefing_due(event: Event, agent: str, told: Told) -> bool:
    """Whether a session has started or been compacted, and this hook is the one to brief it.

    Cursor and VS Code run other agents' hooks too, so each briefing is claimed.
    """
    if not (event.session and event.is_first_start):
        return event.is_start
    compactions = told.count_compactions(event.log, event.compaction_mark) if event.log else 0
    if not (event.is_start or compactions):
        return False
    occasion = "prompt" if event.rebriefs else str(compactions or "")
    claimant = told.claim(occasion, agent)
    return claimant is None or (claimant == agent and not event.recurs)


def _briefing(home: Home, event: Event) -> str:
    from backstory.recall.briefing.context import get_context

    tokens = BRIEFING_TOKENS - estimate_tokens(END_OF_NOTE) - 1
    seconds = _READING_SECONDS if _caught_up(home, event.folder) else 0
    text = get_context(home, event.folder, max_tokens=tokens, own_sessions=_own(event), seconds=seconds).text
    return text if text.startswith(QUOTED_HISTORY) else ""


def _prompt_reminder(home: Home, event: Event, told: Told, before_search: Callable[[], None] | None) -> str:
    from backstory.history.episodes.requests import task_in

    task = task_in(event.prompt)
    if not task:
        return ""
    if before_search:
        before_search()
    from backstory.recall.reminders.prompts import remind_of_task

    _caught_up(home, event.folder)
    tokens = REMINDER_TOKENS - estimate_tokens(f"{QUOTED_HISTORY}\n\n{END_OF_NOTE}")
    with exclusive(told.lock, wait_seconds=_TURN_SECONDS) as is_our_turn:
        if not is_our_turn:  # another hook is still answering, perhaps the same prompt
            return ""
        text = remind_of_task(home, task, event.folder, _earlier_work(event), told, tokens)
        told.add(text)
    return text


def _edit_reminder(home: Home, event: Event, agent: str, told: Told) -> str:
    tools = tools_of(agent)
    if tools.kind(event.tool) == "other":  # some agents run the hooks of others
        tools = tools_of("")
    if tools.kind(event.tool) != "edit":
        return ""
    from backstory.agents.base.tools import describe

    edits = describe(event.tool, event.arguments, event.folder, tools).edits
    if not edits:
        return ""
    from backstory.recall.reminders.edits import remind_of_edits

    with exclusive(told.lock, wait_seconds=_TURN_SECONDS):
        text = remind_of_edits(home, edits, event.folder, _earlier_work(event), told)
        told.add(text)
    return text


def _own(event: Event) -> tuple[str, ...]:
    return (event.session,) if event.session else ()


def _earlier_work(event: Event) -> "SessionFilter":
    from backstory.history.filters import SessionFilter

    return SessionFilter(project=event.folder, leave_out=_own(event))


def _caught_up(home: Home, folder: str) -> bool:
    """Index the project's latest lines, and say whether that is done. A slow disk costs the answer only those lines."""
    indexing = threading.Thread(target=_catch_up, args=[home, folder], daemon=True)
    indexing.start()
    indexing.join(_CATCH_UP_SECONDS)
    return not indexing.is_alive()


def _catch_up(home: Home, folder: str) -> None:
    """A first index or a long backlog is left to the agent's MCP server."""
    from backstory.history.freshness import catch_up
    from backstory.history.ingest.narrow_scans import changes_for_project
    from backstory.history.sync import index_state

    with suppress(*EXPECTED_ERRORS):  # the answer meets the same error, and reports it
        if index_state(home).state == "ready":
            catch_up(home, _LOCK_SECONDS, skip_backlog=True, scan=partial(changes_for_project, folder))
