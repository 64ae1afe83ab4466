"""Runs in stand-ins for the agents change nothing and leave nothing. tests/hosts has the same with the real ones."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from support.cards import listed
from support.logs import CodexLog
from support.models import eventually, fixing, lesson, starts_the_daemon

RECORDED = Path(__file__).parents[1] / "fixtures/recorded"
CLAIM = {"kind": "fix", "text": "Multiply.", "quote": "total is wrong", "command": "python3 test_price.py"}


def session_in(source, cli, home, agents):
    if source in ("claude-code", "codex"):
        return fixing(home, **({"kind": CodexLog} if source == "codex" else {})).id
    shutil.copytree(RECORDED / f"{source}-tools/home", home, dirs_exist_ok=True)
    agents.answers(lesson(CLAIM))
    if source == "opencode":
        opencode(home, "UPDATE session SET directory = ?, time_created = 1000000000000", str(home))
    return cli.json("sessions")["sessions"][0]["id"]


def opencode(home, sql, *values):
    with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db", isolation_level=None)) as db:
        return db.execute(sql, values).fetchall()


def contents(home):
    files = {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and "opencode.db" not in path.name}
    return files, opencode(home, "SELECT * FROM session") if (home / ".local/share/opencode").exists() else None


def ids(cli):
    return [session["id"] for session in cli.json("sessions", "--all")["sessions"]]


@pytest.mark.parametrize("source", ["claude-code", "codex", "gemini-cli", "opencode"])
def test_a_fork_makes_a_card_and_changes_nothing(cli, home, agents, monkeypatch, source):
    session = session_in(source, cli, home, agents)
    os.utime(fixing(home).path, (time.time() - 40 * 86400,) * 2)
    before, known = contents(home), ids(cli)
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("BACKSTORY_REMOTE_PASSPHRASE", "not for a model")
    done = cli.json("distil", session)
    assert (done["candidates"][0]["route"], done["results"][0]["outcome"]) == (f"a fork in {source}", "saved")
    assert (contents(home), ids(cli)) == (before, known)
    [call] = agents.calls
    assert "<session>" not in call["prompt"] and "CLAUDECODE" not in call["env"] and call["env"]["BACKSTORY_OWN_RUN"]
    assert "BACKSTORY_REMOTE_PASSPHRASE" not in call["env"]
    if source == "codex":
        assert cli.json("daemon", "bill")["tokens"] == 1100  # without the original's


def test_a_model_that_hangs_leaves_no_process(cli, home, agents, monkeypatch):
    fixing(home)
    agents.answers(hang=True)
    monkeypatch.setenv("BACKSTORY_LEARN_TIMEOUT_SECONDS", "3")
    assert "no answer within 3 seconds" in cli.error("distil")
    assert agents.calls and eventually(lambda: not agents.running(), 2)
    assert listed(cli) == []


@pytest.mark.parametrize(("source", "worker_too"), [("gemini-cli", False), ("opencode", False), ("opencode", True)])
@starts_the_daemon
def test_a_killed_daemon_leaves_no_fork_card_or_process(
    backstory, cli, home, agents, write_settings, source, worker_too
):
    session = session_in(source, cli, home, agents)
    write_settings("[learn]\nenabled = true\nquiet_minutes = 0\ndays = 36500")
    agents.answers(hang=True)
    if source == "opencode":
        opencode(home, "UPDATE session SET time_updated = 1000000000000")
    before = contents(home)
    daemon = psutil.Process(cli.json("daemon", "start")["pid"])
    try:
        assert eventually(lambda: agents.calls)
        assert contents(home) != before and ids(cli) == [session]  # the fork is there, and is not indexed
        time.sleep(0.3)
    finally:
        for process in [*(daemon.children() if worker_too else []), daemon][::-1]:
            process.suspend()
        for process in [*(daemon.children() if worker_too else []), daemon]:
            process.kill()
    if worker_too:  # as in a power cut
        assert ids(cli) == [session]
        write_settings("")
        assert "interrupted" in cli.text("daemon", "--once")
    assert eventually(lambda: not agents.running() and not (backstory.home.cache / "own-run.json").exists())
    assert (contents(home), ids(cli), listed(cli)) == (before, [session], [])
    assert cli.json("daemon", "status")["today"]["runs"][0]["error"] == "unfinished"
