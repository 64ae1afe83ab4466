"""When a real agent compacts its context, the model is still briefed, and history holds each turn once."""

from pathlib import Path

import pytest

BRIEFING, SUMMARY = "Earlier work in shop-api", "All that matters so far"


@pytest.fixture
def started(box, host, product):
    def start(source, **settings):
        host("pi").ask(box.turn("Order totals are wrong.", "earlier", "It now multiplies."))
        agent = host(source, **settings)
        product("setup", source, "--yes")
        return agent

    return start


def talk(product, session):
    return [message["text"] for message in product("show", session)["messages"]]


def numbers(agent, count):
    return [{"tools": [agent.shell(f"seq {start} {start + 2500}")]} for start in range(count)]


def test_claude_code(box, started, product):
    claude = started("claude-code")
    session = claude.ask(box.turn("Carry on.", "main", "Done."))
    claude.ask("/compact", resume=session)
    (log,) = Path("/home/dev/.claude/projects").rglob(f"{session}.jsonl")
    assert any("SessionStart:compact" in line and BRIEFING in line for line in log.read_text().split("\n"))
    assert talk(product, session) == ["Carry on.", "Done."]


def test_codex(box, started, product, sent):
    codex = started("codex", top="model_auto_compact_token_limit = 3000")
    box.side("CONTEXT CHECKPOINT COMPACTION", SUMMARY)
    prompt = box.turn("Count.", "main", *numbers(codex, 2), "Done.")
    session = codex.ask(prompt, more=["--dangerously-bypass-hook-trust"])
    assert SUMMARY in sent("main")[-1]
    assert sent("main")[-1].count(BRIEFING) == 1
    assert talk(product, session) == ["Count.", "Done."]


def test_copilot(box, started, product, sent):
    copilot = started("copilot")
    box.env["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = "24000"
    box.side("Please create a detailed summary of the conversation so far", SUMMARY)
    short = [{"tools": [copilot.shell("sleep 1")]}]  # it compacts in the background
    session = copilot.ask(box.turn("Count.", "main", *numbers(copilot, 3), *short * 2, "Done."))
    assert SUMMARY in sent("main")[-1]
    assert BRIEFING in sent("main")[-1]
    assert talk(product, session) == ["Count.", "Done."]
    assert BRIEFING not in str(product("show", session, "--tools"))


def test_gemini(box, started, product, sent):
    gemini = started("gemini-cli", model={"name": "gemini-2.5-pro", "compressionThreshold": 0.0001})
    box.side("distilling chat history", f"<state_snapshot>{SUMMARY}</state_snapshot>")
    session = gemini.ask(box.turn("Count.", "first", *numbers(gemini, 1), "Done."))
    for tag in ("second", "third"):
        gemini.ask(box.turn(f"The {tag} question.", tag, f"The {tag} answer."), resume=session)
    assert SUMMARY in sent("third")[-1]
    assert BRIEFING in sent("third")[-1]
    later = [f"The {tag} {part}." for tag in ("second", "third") for part in ("question", "answer")]
    assert talk(product, session) == ["Count.", "Done.", *later]
