import json
import os
import subprocess
import sys
import time
from contextlib import closing

import apsw
import pytest
from support.logs import ClaudeLog, CodexLog

from backstory.core.text import estimate_tokens
from backstory.history.store import history_path

ERROR = 'Traceback (most recent call last):\n  File "/srv/shop/a.py", line 3\nAssertionError: the total is wrong'


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr("backstory.recall.hook._CATCH_UP_SECONDS", 60)  # a busy machine must not decide a test


@pytest.fixture
def worked(cli, home):
    log = CodexLog(home).prompt("Order totals are wrong").run("pytest", ERROR, ok=False)
    log.edit("price.py", "a + b", "a * b").run("pytest", "1 passed").reply("It now multiplies.")
    cli.text("index")


def hook(cli, agent="claude-code", **event):
    output = cli.text("hook", agent, input=json.dumps({"cwd": "/srv/shop", **event}))
    return json.loads(output) if output else None


def told(cli, **event):
    answer = hook(cli, **{"hook_event_name": "SessionStart", **event})
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""


@pytest.mark.parametrize("source", ["startup", "compact"])
def test_briefs_within_budget_on_work_not_yet_indexed(cli, home, worked, source):
    for number in range(12):
        CodexLog(home).prompt(f"任务 {number} " + "很长的问题 " * 200).reply("long answer " * 300)
    CodexLog(home).prompt("Add coupons").run("ls").reply("Coupons work.")
    ClaudeLog(home, session="mine").prompt("My own question").reply("My own answer")
    text = told(cli, source=source, session_id="mine")
    assert "Coupons work." in text
    assert "My own" not in text
    assert 300 < estimate_tokens(text) <= 600


def test_says_nothing_without_earlier_work(cli, worked):
    assert hook(cli, hook_event_name="SessionStart", cwd="/srv/other") is None


def test_never_builds_the_first_index(backstory, cli, home):
    CodexLog(home).prompt("Order totals are wrong").reply("Fixed.")
    assert told(cli) == ""
    with closing(apsw.Connection(str(history_path(backstory.home)))) as db:
        assert db.execute("SELECT count(*) FROM session").get == 0


def test_a_long_backlog_is_not_waited_for(cli, home, worked, monkeypatch):
    monkeypatch.setattr("backstory.history.ingest.run._BACKLOG_BYTES", 10)
    CodexLog(home).prompt("Add coupons").reply("Coupons work.")
    assert "It now multiplies." in (text := told(cli))
    assert "Coupons" not in text


def test_each_agent_gets_its_own_form_and_one_briefing(cli, worked):
    assert hook(cli, "codex", hook_event_name="SessionStart").keys() == {"hookSpecificOutput"}
    assert "multiplies" in hook(cli, "copilot", sessionId="a", source="new")["additionalContext"]
    cursor = {"cwd": "", "workspace_roots": ["/srv/shop"], "conversation_id": "b", "cursor_version": "3"}
    assert "multiplies" in hook(cli, "claude-code", hook_event_name="sessionStart", **cursor)["additional_context"]
    assert hook(cli, "cursor", hook_event_name="sessionStart", **cursor) is None
    prompts = [hook(cli, "gemini-cli", hook_event_name="BeforeAgent", session_id="c") for _ in range(2)]
    assert [bool(answer) for answer in prompts] == [True, False]


def test_gemini_is_briefed_again_after_each_compression(cli, worked, tmp_path):
    log, told_again = tmp_path / "chat.jsonl", []
    for summaries in (0, 0, 1, 1, 2):
        log.write_text('{"content":[{"text":"Got it. Thanks for the additional context!"}]}\n' * summaries)
        told_again.append(bool(told(cli, hook_event_name="BeforeAgent", session_id="c", transcript_path=str(log))))
    assert told_again == [True, False, True, False, True]


def test_copilot_is_briefed_again_at_the_first_command_after_a_compaction(cli, home, worked):
    log, told_again = home / ".copilot/session-state/s/events.jsonl", []
    log.parent.mkdir(parents=True)
    for compactions in (0, 1, 1, 2):
        log.write_text('{"type":"session.compaction_complete"}\n' * compactions)
        told_again.append(bool(hook(cli, "copilot", sessionId="s", toolName="bash")))
    assert told_again == [False, True, False, True]


def test_a_log_is_read_on_from_its_last_whole_line(cli, worked, tmp_path):
    log, line = tmp_path / "chat.jsonl", '{"content":[{"text":"Got it. Thanks for the additional context!"}]}\n'
    told_again = []
    # In the last, the mark is in the part that was read before.
    for text in (" " * len(line) + "\n" + line[:30], " " * len(line) + "\n" + line, line + "\n" + line):
        log.write_bytes(text.encode())
        told_again.append(bool(told(cli, hook_event_name="BeforeAgent", session_id="c", transcript_path=str(log))))
    assert told_again == [True, True, False]


def test_a_known_fix_follows_only_a_known_failure(cli, worked):
    assert "price.py" in told(cli, hook_event_name="PostToolUseFailure", error=f"Exit code 1\n{ERROR}")
    assert told(cli, hook_event_name="PostToolUseFailure", error="KeyError: 'never seen before'") == ""
    assert told(cli, hook_event_name="AfterTool", tool_response={"llmContent": ERROR}) == ""
    assert "price.py" in told(cli, hook_event_name="AfterTool", tool_response={"llmContent": f"{ERROR}\nExit Code: 1"})


@pytest.mark.parametrize("failed", [True, False])
def test_agents_that_report_a_failure_in_their_own_ways(cli, home, worked, failed):
    log = CodexLog(home).record("event_msg", item={"id": "exec-1", "status": "failed" if failed else "completed"})
    log.record("event_msg", item={"id": "exec-2", "status": "failed"})
    codex = {"tool_response": ERROR, "tool_use_id": "exec-1", "transcript_path": str(log.path)}
    assert bool(hook(cli, "codex", hook_event_name="PostToolUse", **codex)) == failed
    copilot = {"textResultForLlm": f"{ERROR}\n<shellId: 0 completed with exit code {int(failed)}>"}
    answer = hook(cli, "copilot", toolName="bash", toolResult=copilot)
    assert "fixed before" in answer["additionalContext"] if failed else answer is None
    qwen = f"Command: pytest\nDirectory: (root)\nOutput: {ERROR}\nError: (none)\nExit Code: 1\nSignal: (none)"
    assert bool(hook(cli, "qwen", hook_event_name="PostToolUseFailure", error=qwen, is_interrupt=not failed)) == failed


def test_what_was_injected_is_not_indexed_back(cli, home, worked):
    note = told(cli, hook_event_name="PostToolUseFailure", error=ERROR)
    log = ClaudeLog(home).prompt("Run it").run("make", f"zebra failed\n{note}", ok=False)
    assert cli.json("search", '"fixed before"')["hits"] == []
    assert [hit["id"] for hit in cli.json("search", "zebra")["hits"]] == [log.id]


@pytest.mark.parametrize("given", ["{", "[]", '{"cwd": 3, "session_id": {}}', b"\xff\x00"])
def test_bad_input_never_fails_the_agent(cli, given):
    assert cli.text("hook", input=given) == ""


def test_a_damaged_store_never_fails_the_agent(backstory, cli, home, tmp_path):
    history_path(backstory.home).write_bytes(b"not a database" * 100)
    assert told(cli) == ""


@pytest.mark.parametrize("spelling", [["--env=BACKSTORY_HOME={}"], ["--env", "BACKSTORY_HOME={}"]])
def test_its_own_process_briefs_on_work_not_yet_indexed(backstory, home, worked, spelling):
    CodexLog(home).prompt("Add coupons").reply("优惠券 work.")
    patient = "import backstory.recall.hook as h, backstory.cli.hooking as p, backstory.__main__ as program\n"
    patient += "h._CATCH_UP_SECONDS = p._DEADLINE_SECONDS = 60; program.main()"
    arguments = ["hook", "copilot", *(word.format(history_path(backstory.home).parent) for word in spelling)]
    environment = os.environ | {"BACKSTORY_HOME": str(home / "elsewhere")}
    done = subprocess.run(
        [sys.executable, "-c", patient, *arguments], input=b'{"cwd": "/srv/shop"}', capture_output=True, env=environment
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "优惠券 work." in json.loads(done.stdout)["additionalContext"]


def test_a_locked_store_does_not_hold_the_agent_up(backstory):
    with closing(apsw.Connection(str(history_path(backstory.home)))) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        began = time.monotonic()
        done = subprocess.run([sys.executable, "-m", "backstory", "hook"], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    assert time.monotonic() - began < 15  # the store itself would be waited for 30 seconds
