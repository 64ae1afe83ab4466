"""After `setup`, each real agent lists our tools, calls one, and is told what it should know."""

import json
import re
from pathlib import Path

import pytest

PROJECT = "/srv/demo/shop-api"
SOURCES = ["claude-code", "codex", "gemini-cli", "opencode", "qwen", "kimi", "copilot", "pi"]
TOOL_PREFIXES = {"gemini-cli": "mcp_backstory_", "opencode": "backstory_", "kimi": "", "copilot": "backstory-"}
FLAGS = {
    "claude-code": ["--allowedTools", "mcp__backstory"],
    "codex": ["--dangerously-bypass-hook-trust"],  # stands for the approval that setup asks the user to give
}
BRIEFING, FIX = "Earlier work in shop-api", "This error was fixed before"
ON_PROMPT = "Coupons never stack with gift vouchers, says the accountant."
ON_EDIT = "Amounts are whole cents, as the accountant asked."


@pytest.fixture
def wired(box, host, product):
    """An agent that is set up, after an earlier session in which a test failed and was made to pass."""

    def wire(source):
        earlier = host("pi")
        test = earlier.shell("python3 test_price.py")
        fix = earlier.edit(f"{PROJECT}/price.py", "    return price + qty", "    return price * qty")
        steps = [{"tools": [call]} for call in (test, fix, test)]
        earlier.ask(box.turn("Order totals are wrong.", "earlier", *steps, "It now multiplies."))
        box.run(["git", "checkout", "."])
        agent = host(source)
        (done,) = product("setup", source, "--yes")["agents"]
        assert done["state"] == "changed"
        return agent

    return wire


def call_our_tool(agent, tool, **arguments):
    """Claude Code and Qwen Code look a tool up first; Codex does not wait for a server."""
    name = TOOL_PREFIXES.get(agent.source, "mcp__backstory__") + tool
    first = {
        "claude-code": {"name": "ToolSearch", "args": {"query": "backstory", "max_results": 20}},
        "qwen": {"name": "tool_search", "args": {"query": "backstory"}},
        "codex": {"name": "exec", "raw": "text(ALL_TOOLS.map((tool) => tool.name).join(' '));"},
    }.get(agent.source)
    call = agent.tool(name, arguments) if agent.source == "codex" else {"name": name, "args": arguments}
    return [{"tools": [step]} for step in (agent.shell("sleep 5"), first, call) if step]


@pytest.mark.parametrize("source", SOURCES)
def test_agent_gets_tools_and_briefing(box, wired, product, sent, source):
    agent = wired(source)
    steps = call_our_tool(agent, "search", query="multiplies")
    session = agent.ask(box.turn("Carry on.", "main", *steps, "Done."), more=FLAGS.get(source, []))

    first, *_, before_call, last = sent("main")
    assert first.count(BRIEFING) == (source != "kimi")
    assert ("It now multiplies" in first) == (source != "kimi")
    assert all(re.search(rf'[-_"]{tool}\b', before_call) for tool in ("get_context", "list_sessions", "get_session"))
    assert "Found by keyword" not in before_call
    assert "Found by keyword" in last

    agent.ask(box.turn("And then?", "resumed", "No more."), resume=session, more=FLAGS.get(source, []))
    assert "Carry on." in sent("resumed")[0]

    assert BRIEFING not in json.dumps(product("show", session))
    assert [hit["id"] for hit in product("search", '"Earlier work in"')["hits"]] == []
    assert any("starts and lists" in finding["message"] for finding in product("doctor")["findings"])


@pytest.mark.parametrize("source", [source for source in SOURCES if source != "kimi"])
def test_agent_is_told_a_known_fix(box, wired, product, sent, source):
    agent = wired(source)
    steps = [{"tools": [agent.shell(command)]} for command in ("python3 -c 'import absent'", "python3 test_price.py")]
    session = agent.ask(box.turn("Run the tests.", "main", *steps, "They fail."), more=FLAGS.get(source, []))

    _, after_unknown_error, after_known_error = sent("main")
    assert FIX not in after_unknown_error
    assert FIX in after_known_error
    assert product("search", f'"{FIX}"')["hits"] == []
    assert session in [hit["id"] for hit in product("search", '"total is wrong"')["hits"]]


@pytest.mark.parametrize("source", [source for source in SOURCES if source != "kimi"])
def test_agent_is_reminded_on_a_prompt_and_on_an_edit(box, host, product, sent, source):
    agent = host(source)
    product("setup", source, "--yes")
    product("cards", "add", "--importance", "2", "--body", ON_PROMPT)
    product("cards", "add", "--about", "price.py", "--importance", "2", "--body", ON_EDIT)
    for subject in ("Releases need a tag", "Logs rotate daily", "Icons are SVG", "CI runs at night", "Docs use mkdocs"):
        product("cards", "add", "--importance", "5", "--body", subject)  # these fill the briefing

    edit = agent.edit(f"{PROJECT}/price.py", "    return price + qty", "    return price * qty")
    steps = [{"tools": [call]} for call in (agent.read(f"{PROJECT}/price.py"), edit)]
    prompt = "Let coupons stack with gift vouchers."
    session = agent.ask(box.turn(prompt, "main", *steps, "Done."), more=FLAGS.get(source, []))

    first, *_, last = sent("main")
    assert ON_PROMPT[:30] in first
    assert ON_EDIT[:30] not in first
    assert last.count(ON_EDIT[:30]) == 1
    assert "price * qty" in Path(PROJECT, "price.py").read_text()
    assert [message["text"] for message in product("show", session)["messages"]] == [prompt, "Done."]
    assert product("search", "--in", "history", "accountant")["hits"] == []
    assert {"hook:prompt", "hook:edit"} <= {call["tool"] for call in product("audit")["calls"]}
