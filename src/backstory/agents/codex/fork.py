"""An unsaved fork in a read-only sandbox. It keeps the original's prompt and tools, so the cache can apply."""

import os
import re
from contextlib import suppress

from backstory.agents.base.asking.forks import Answer, Origin, Run, Tokens, json_objects, last_event
from backstory.agents.base.values import Json, decode, dig, number, text_at

PROGRAM = "codex"

# Plugins, apps and the notify program all act outside the sandbox.
_SETTINGS = ('sandbox_mode="read-only"', 'approval_policy="never"', "notify=[]")
_FEATURES = ("-c", "features.plugins=false", "-c", "features.apps=false")
_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens")
_TAIL_BYTES = 4 << 20


def can_fork(origin: Origin) -> bool:
    return f"{os.sep}archived_sessions{os.sep}" not in origin.log


def ask(run: Run) -> Answer:
    listed = run.call("mcp", "list", "--json", *_FEATURES, folder=run.project, prompt=False)
    if listed.code:
        raise run.failure(listed)
    servers = [f"mcp_servers.{text_at(server, 'name')}.enabled=false" for server in json_objects(listed.output)]
    finished = run.call(
        "exec",
        *(("fork", run.origin.id) if run.origin else ()),
        # Without --ignore-rules, a command that the user once allowed runs outside the sandbox.
        *("--ephemeral", "--json", "--skip-git-repo-check", "--ignore-rules", "--disable", "hooks", *_FEATURES),
        *(word for setting in (*_SETTINGS, *servers) for word in ("-c", setting)),
        *("--output-schema", run.file("schema.json", run.schema), "-"),
        folder=run.project,
    )
    events = json_objects(finished.output)
    replies = [text_at(event, "item", "text") for event in events if dig(event, "item", "type") == "agent_message"]
    if finished.code or not replies:
        raise run.failure(finished, text_at(last_event(events, "turn.failed"), "error", "message"))
    total, before = dig(last_event(events, "turn.completed"), "usage"), _spent_before(run.origin)
    sent, output, cached = (max(0, number(dig(total, name)) - number(before.get(name))) for name in _TOKENS)
    return Answer(replies[-1], Tokens(max(0, sent - cached), output, cached))


def _spent_before(origin: Origin | None) -> Json:
    """The original's token totals, from which a fork's start."""
    if origin:
        with suppress(OSError, ValueError), open(origin.log, "rb") as log:
            log.seek(max(0, os.fstat(log.fileno()).st_size - _TAIL_BYTES))
            if totals := re.findall(rb'"total_token_usage": ?(\{[^{}]*\})', log.read()):
                return dict(decode(totals[-1]))
    return {}
