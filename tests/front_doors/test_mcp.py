import json
import time
from datetime import UTC, datetime

from support.logs import ClaudeLog, CodexLog
from support.mcp_client import McpClient

from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.history.freshness import STALE_AFTER_SECONDS
from backstory.history.store import lock_path

SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


def test_the_default_tool_list_is_small_and_annotated():
    with McpClient() as client:
        tools = client.tools()
        assert "get_context" in client.greeting["instructions"][:250]
    assert {"get_context", "search", "list_sessions", "get_session"} <= tools.keys()
    assert len(tools) <= 10
    assert len(json.dumps({"tools": list(tools.values())})) <= 9000
    for tool in tools.values():
        assert tool["annotations"]["readOnlyHint"] or "destructiveHint" in tool["annotations"]
        assert "outputSchema" not in tool


def test_an_agent_picks_up_anothers_work(home):
    project = home / "shop"
    project.mkdir()
    earlier = CodexLog(home, project).prompt("Fix the price total").edit("price.py", "+", "*")
    earlier.run("pytest", f"AssertionError: total is wrong {SECRET}", ok=False).reply("It multiplies now.")
    own = CodexLog(home, project).prompt("The caller's own prompt")
    with McpClient(cwd=project) as client:
        client.wait_until_indexed()
        briefing = client.call("get_context", _meta={"threadId": own.id})
        assert "It multiplies now." in briefing and "price.py" in briefing and "own prompt" not in briefing
        assert f"[{earlier.id[:8]}] Fix the price total" in client.call("list_sessions", project="shop")
        assert "#3 tool: " in client.call("search", query="AssertionError")
        around = client.call("get_session", id=earlier.id[:8], at=3)
        assert "#3 exec_command (failed)" in around and SECRET not in around
        assert SECRET in client.call("get_session", id=earlier.id, at=3, include_raw=True)
        assert "[unknown_session]" in client.error("get_session", id="nothing-like-it")
        earlier.prompt("Now add a wombat")
        time.sleep(STALE_AFTER_SECONDS)
        client.wait_until_indexed()
        assert earlier.id[:8] in client.call("search", query="wombat")
    assert client.process.returncode == 0


def test_search_takes_a_period(home):
    old = ClaudeLog(home, start=datetime(2024, 3, 1, tzinfo=UTC)).prompt("wombat")
    new = ClaudeLog(home).prompt("wombat")
    with McpClient() as client:
        client.wait_until_indexed()
        answer = client.call("search", query="wombat", until="2024-12-31")
    assert old.id[:8] in answer and new.id[:8] not in answer


def test_long_sessions_come_in_pages_that_fit(home):
    log = ClaudeLog(home)
    for turn in range(60):
        log.prompt(f"Question {turn}").reply(f"Answer {turn}. " + "Long. " * 2000 + f"End {turn}.")
    with McpClient() as client:
        client.wait_until_indexed()
        page = client.call("get_session", id=log.id, page=2)
        assert len(page) < 19_000 and "Page 2 of 3" in page and "are cut" in page
        assert "Question 25" in page and "End 49." in page and "Question 50" not in page
        assert "Long. " * 2000 in client.call("get_session", id=log.id, at=52)
        assert "1 to 3" in client.error("get_session", id=log.id, page=4)


def test_during_a_first_index_it_answers_and_says_so(home):
    ClaudeLog(home).prompt("hello there")
    with exclusive(lock_path(Home())), McpClient() as client:
        assert "not built yet" in client.call("search", query="hello")
