"""What counts as evidence for a claim."""

import pytest
from support.logs import ClaudeLog
from support.models import ERROR

from backstory import Backstory
from backstory.core.text import QUOTED_HISTORY
from backstory.history.sessions import find_session
from backstory.history.sync import sync
from backstory.learn.evidence import Claim, Record
from backstory.learn.transcript import own_entries

FAILS, PASSES = ("pytest", ERROR, False), ("pytest", "3 passed", True)


def proof(log, kind, quote, command="", text="A claim."):
    with Backstory() as backstory:
        sync(home=backstory.home)
        record = Record(own_entries(backstory.home, find_session(backstory.home, log.id)))
    return [found.message for found in record.prove(Claim(kind, text, quote, command))]


@pytest.mark.parametrize(
    ("runs", "command", "expected"),
    [
        ([FAILS, PASSES], "pytest", [2, 3]),
        ([FAILS, ("cd api && pytest -q 2>&1 | tail -5", "3 passed", True)], "pytest", [2, 3]),
        ([("./serve", ERROR, False), ("./serve", "", True)], "./serve", [2, 3]),
        ([("./serve", ERROR, False), PASSES], "pytest", [2, 3]),
        ([("pytest | tail", f"{ERROR}\n1 failed", True), PASSES], "pytest", [2, 3]),
        ([FAILS], "pytest", []),
        ([PASSES, FAILS], "pytest", []),
        ([FAILS, PASSES, FAILS], "pytest", []),
        ([FAILS, ("pytest | tail", "1 failed, 2 passed", True)], "pytest", []),
        ([FAILS, ("echo pytest passed", "pytest passed", True)], "echo pytest passed", []),
        ([FAILS, ("pip install pytest", "ok", True)], "pip install pytest", []),
        ([FAILS, ("pip install pytest", "ok", True)], "pytest", []),
        ([FAILS, ("pytest --version", "9.0", True)], "pytest", []),
        ([FAILS, ("pytest || true", ERROR, True)], "pytest", []),
        ([FAILS, ("git commit -m 'fix tests'", "ok", True)], "git commit -m 'fix tests'", []),
        ([FAILS, ("date", "ok", True)], "date", []),
        ([FAILS, ("make build", "ok", True)], "make build", []),
        ([FAILS, PASSES], "", []),
    ],
)
def test_a_fix_needs_the_failing_command_or_the_tests_to_pass_afterwards(home, runs, command, expected):
    log = ClaudeLog(home).prompt("Mend it.")
    for run in runs:
        log.run(*run)
    assert proof(log.reply("Fixed, and all tests pass."), "fix", ERROR, command) == expected


def test_a_decision_needs_the_users_words(home):
    log = ClaudeLog(home).prompt("金额一律用整数分，不要浮点。").reply("I chose to store money as text.")
    log.run("cat notes", "We decided on Postgres")
    assert proof(log, "decision", "金额一律用整数分,不要浮点") == [1]
    assert proof(log, "decision", "金额一律…不要浮点") == [1]
    assert proof(log, "decision", "store money as text") == []
    assert proof(log, "decision", "We decided on Postgres") == []
    assert proof(log, "decision", "整数") == []


def test_a_fact_comes_from_a_tool_but_not_from_our_own_memory(home):
    log = ClaudeLog(home).prompt("Look.").run("node --version", "Node needs version 22").run(*FAILS)
    log.tool("mcp__backstory__search", {}, f"{QUOTED_HISTORY}\nDeploys go through Argo")
    assert proof(log, "fact", "Node needs version 22") == [2]
    assert proof(log, "fact", "Deploys go through Argo") == []
    assert proof(log, "fact", ERROR, text="It was fixed by multiplying.") == []
