import json
import subprocess
import sys

import pytest
from support.logs import ClaudeLog, CodexLog
from support.mcp_client import McpClient

from backstory.core.text import estimate_tokens

LOGIN = "def check_login(user):\n    return user.session.age < LOGIN_TIMEOUT\n"


@pytest.fixture
def worked(cli, home, shop):
    shop.write("auth.py", LOGIN)
    shop.write("colours.py", "def paint(button):\n    button.colour = 'red'\n")
    shop.commit("Add the login check")
    log = ClaudeLog(home, shop.root).prompt("The login timeout is too short").write("auth.py", LOGIN)
    log.run("pytest -q", "KeyError: 'age'", ok=False).run("pip install ageing").run("pytest -q", "ok")
    log.run("ruff check .").run("make lint").run("make lint", ok=False).run("ls tests").run("pytest tests/one.py")
    log.reply("Raised it. The refresh token is not yet renewed.")
    CodexLog(home, shop.root).prompt("Paint the buttons").reply("Painted.")
    cli.text(
        "cards", "add", "--title", "Login timeout is in seconds", "--body", "Not milliseconds.", "--about", "auth.py"
    )
    shop.change("colours.py", "red", "blue")
    return log


def test_one_briefing_holds_every_part(cli, worked):
    briefing = cli.json("context", "--task", "fix the login timeout")
    text = briefing["text"]
    assert (briefing["sessions"][0], len(briefing["cards"]), briefing["code"]) == (worked.id, 1, ["auth.py:1"])
    assert "The refresh token is not yet renewed." in text
    assert set(text.partition("## Commands that passed here\n")[2].partition("\n\n")[0].split("\n")) == {
        "- pytest -q",
        "- ruff check .",
    }
    assert "Branch main; 1 file changed: colours.py\nLast commit" in text
    assert "Branch" not in cli.text("context", "--no-environment")
    assert "login" not in cli.text("context", "--detail", "abstract")


@pytest.mark.parametrize("budget", [100, 150, 250, 600])
def test_all_parts_share_the_budget(cli, worked, budget):
    assert estimate_tokens(cli.json("context", "--task", "login timeout", "--max-tokens", budget)["text"]) <= budget


def test_with_nothing_relevant_it_says_almost_nothing(cli, home, shop):
    shop.write("auth.py", LOGIN)
    assert cli.text("context", "--task", "add a Kafka consumer") == "No earlier sessions in shop.\n"
    for number in range(12):
        ClaudeLog(home, shop.root).prompt(f"Add button {number}").reply("A long account of it. " * 50)
    assert cli.json("context", "--task", "add a Kafka consumer")["tokens"] < 220
    assert cli.json("context", "--task", "carry on where we left off")["tokens"] > 1000


def test_score_puts_substantial_sessions_first(cli, home, shop):
    long = ClaudeLog(home, shop.root).prompt("Build the invoice page").run("make").run("make").reply("Built.")
    short = ClaudeLog(home, shop.root, start=long.now).prompt("A question")
    assert cli.json("context")["sessions"] == [short.id, long.id]
    assert cli.json("context", "--sort-by", "score")["sessions"] == [long.id, short.id]


def test_a_hook_s_briefing_and_fix_load_nothing_heavy(cli, worked):
    cli.text("index")
    script = """import os, sys
from backstory.recall.briefing.context import get_context
from backstory.recall.fix.fixes import known_fix
from backstory.core.home import Home
assert "Login timeout" in get_context(Home(), ".", max_tokens=600).text
assert "pip install ageing" in known_fix(Home(), "KeyError: 'age'", os.getcwd())
print(*sys.modules)"""
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert not {"numpy", "onnxruntime", "rich", "backstory.code.index.repository"} & set(loaded)


def test_an_agent_gets_all_three_over_mcp(worked, shop):
    with McpClient(cwd=shop.root) as agent:
        tools = agent.tools()
        assert len(json.dumps([tools["why"], tools["find_fix"]], separators=(",", ":"))) <= 1000
        assert "Asked: The login timeout is too short" in agent.call("why", target="check_login")
        assert "Ran: pip install ageing" in agent.call("find_fix", error="KeyError: 'age'")
        assert "auth.py:1  check_login" in agent.call("get_context", task="login timeout")
        assert "unknown_symbol" in agent.error("why", target="nothing")
        shop.change("auth.py", "<", "<=")
        assert "(stale) Login timeout" in agent.call("get_memory")
        agent.call("save_insight", title="Login timeout is in seconds", content="Not milliseconds.")
        assert "(stale)" not in agent.call("get_memory")


def test_a_failure_is_left_open_only_until_its_check_passes_in_any_form(cli, home, shop):
    log = ClaudeLog(home, shop.root).prompt("Mend it")
    log.run("cat > a.py <<'EOF'\nx = 1\nEOF\npytest -x", "1 failed", ok=False).reply("I wrote the module.")
    assert "Open: `pytest` failed" in cli.text("context")
    log.run("sed -i s/1/2/ a.py && pytest -q").reply("Mended.")
    assert "Open:" not in cli.text("context")


def test_a_rejection_is_told_once(backstory, home):
    log = ClaudeLog(home, home).prompt("Make totals faster.").edit("price.py", "add(a)", "cached(a)")
    log.reply("Totals are now cached in memory.").prompt("No, undo that. Cached totals go stale.")
    log.edit("price.py", "cached(a)", "add(a)").reply("Undone.")
    assert backstory.context(project=str(home)).text.count("go stale") == 1
