"""What agents send to a hook, and the answer that each expects. Runs after every shell command, so it stays light."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from backstory.agents.base.agent import Machine
from backstory.agents.base.formats.command_output import from_copilot, from_report
from backstory.agents.base.formats.gemini import AFTER_SUMMARY
from backstory.agents.base.values import text_at

_START_EVENTS = ("SessionStart", "sessionStart", "BeforeAgent")
_LOG_END_BYTES = 1 << 20


class Event(NamedTuple):
    name: str
    folder: str
    session: str
    is_start: bool  # of the session, or of what follows a compaction; else a tool has run
    is_first_start: bool  # not a resumption, nor after compaction
    recurs: bool  # the event comes again with each prompt or command
    failure: str  # what a failed command printed
    compactions: int  # so far, where the agent has no event after one


def read_event(given: dict[str, Any]) -> Event:
    def text(*keys: str) -> str:
        return next((given[key] for key in keys if given.get(key) and isinstance(given[key], str)), "")

    name, roots = text("hook_event_name", "hookEventName"), given.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    folder = text("cwd") or re.sub(r"^/(?=[A-Za-z]:)", "", root) or os.getcwd()
    session = text("session_id", "sessionId", "conversation_id")
    after_copilot_tool = not name and "toolName" in given  # Copilot CLI does not name its events
    compactions = 0
    if name == "BeforeAgent":  # Gemini CLI's PreCompress comes before every request, compressed or not
        compactions = _count(text("transcript_path"), f'"text":"{AFTER_SUMMARY}"')
    elif after_copilot_tool:
        home = Machine.here().folder("COPILOT_HOME", ".copilot")
        compactions = _count(f"{home}/session-state/{session}/events.jsonl", '"type":"session.compaction_complete"')
    return Event(
        name,
        folder,
        session,
        is_start=name in _START_EVENTS or not (name or after_copilot_tool) or compactions > 0,
        is_first_start=text("source") in ("", "startup", "new"),
        recurs=name == "BeforeAgent" or after_copilot_tool,
        failure=from_report(_failure(name, given)),
        compactions=compactions,
    )


def _failure(event: str, given: dict[str, Any]) -> str:
    if event.lower() == "posttoolusefailure":
        return "" if given.get("is_interrupt") else text_at(given, "error")
    if isinstance(output := given.get("tool_response"), str):
        return output if _is_logged_as_failed(text_at(given, "transcript_path"), text_at(given, "tool_use_id")) else ""
    if report := text_at(given, "tool_response", "llmContent"):
        return report if re.search(r"(?m)^Exit Code: [1-9]", report) else ""
    output, status = from_copilot(text_at(given, "toolResult", "textResultForLlm"))
    return output if status else ""


def _count(log: str, mark: str) -> int:
    with suppress(OSError), open(log, "rb") as file:
        return file.read().count(mark.encode())
    return 0


def _is_logged_as_failed(log: str, call: str) -> bool:
    """Codex sends a command's output without its status, which it has just written to its log."""
    with suppress(OSError), open(log, "rb") as file:
        file.seek(max(0, os.path.getsize(log) - _LOG_END_BYTES))
        return any(f'"{call}"'.encode() in line and re.search(rb'"status": ?"failed"', line) for line in file)
    return False


def answer(given: dict[str, Any], event: Event, agent: str, text: str) -> dict[str, Any]:
    """Cursor and VS Code also run hooks that were written for other agents, so `agent` alone does not decide."""
    if agent == "cursor" or "cursor_version" in given:
        return {"additional_context": text}
    usual = {"hookSpecificOutput": {"hookEventName": event.name or "SessionStart", "additionalContext": text}}
    # Codex refuses an answer with any other key.
    return {**usual, "additionalContext": text} if agent in ("copilot", "opencode", "pi") else usual
