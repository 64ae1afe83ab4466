"""Whatever a log says about the price of a response is paid for."""

import pytest
from support.logs import ClaudeLog, CodexLog

ADVICE = {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 100_000, "output_tokens": 4000}


def respond(log, response, **usage):
    message = {"id": response, "model": log.model, "content": [{"type": "text", "text": "Done."}]}
    log.record("assistant", message=message | {"usage": {"input_tokens": 100_000, "output_tokens": 10_000} | usage})


@pytest.mark.parametrize(
    ("model", "usage", "dollars"),
    [
        ("claude-opus-4-6", {"speed": "standard", "service_tier": "priority"}, 0.75),
        ("claude-opus-4-6", {"speed": "fast"}, 4.5),
        ("claude-opus-5", {"speed": "fast"}, 1.5),
        ("claude-opus-5", {"service_tier": "batch"}, 0.375),
        ("claude-opus-4-6", {"server_tool_use": {"web_search_requests": 3}}, 0.78),
        ("claude-sonnet-4-6", {"iterations": [{"type": "message", "input_tokens": 100_000}, ADVICE]}, 0.45 + 0.6),
        ("claude-sonnet-4-6", {"speed": "unheard of"}, None),
    ],
)
def test_a_claude_response_is_priced_as_logged_and_once(model, usage, dollars, home, cli):
    log = ClaudeLog(home, model=model).prompt("Plan it")
    for _ in range(2):  # each block of a response repeats its usage
        respond(log, "msg_1", **usage)
    (session,) = cli.json("sessions")["sessions"]
    assert (session["cost_usd"], session["model"]) == (pytest.approx(dollars), model)


def test_codex_pays_the_tier_in_force_and_for_searches(home, cli):
    log = CodexLog(home, model="gpt-5.3-codex")
    log.prompt("Look it up")
    for tier in ("priority", None):
        log.record("event_msg", type="thread_settings_applied", thread_settings={"service_tier": tier})
        for action in ("search", "open_page"):
            log.record("response_item", type="web_search_call", action={"type": action})
        log.reply("Found it.", input=100_000, output=0)
    assert cli.json("costs")["total"]["cost_usd"] == pytest.approx(0.35 + 0.175 + 0.02)
