"""A failure, and a kill -9, at every change that a move or an undo makes."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from support.logs import ClaudeLog
from support.projects import git, read, snapshot, work_in, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")


@pytest.fixture
def strike():
    script = Path(__file__).with_name("crashing.py")
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as runner:

        def run(step, how, *arguments):
            print(json.dumps([step, how, "project", *map(str, arguments), "--yes"]), file=runner.stdin, flush=True)
            return {"hit": True, "finished": False}[runner.stdout.readline().strip()]

        yield run


@pytest.fixture
def recover(cli):
    """Runs the command that `recover` names, if it names one, and says whether it did."""

    def run():
        commands = {found["command"] for found in cli.json("project", "recover")["moves"]} - {""}
        for command in commands:
            cli.text(*command.split()[1:])
        return bool(commands)

    return run


@pytest.mark.parametrize(
    ("how", "command"),
    [("fail", "move"), ("kill", "move"), ("kill", "undo"), ("kill", "move across volumes"), ("kill", "move, linked")],
)
def test_wholly_done_or_wholly_undone(cli, home, old, new, strike, recover, folders, how, command):
    if "volumes" in command:
        (new := home / "volume/app").parent.mkdir()
        (old / "link").symlink_to("price.py")
        git(old, "gc", "-q")  # fewer files, so fewer steps
        ClaudeLog(home, old).prompt("Fix it")
    elif "linked" in command:
        logs = ClaudeLog(home, old).prompt("Fix it").path.parent
        logs.symlink_to(logs.rename(old / ".logs"))
    else:
        git(old, "worktree", "add", "-q", home / "p/tree")
        work_in(home, old)

    def state():
        return snapshot(home), folders()

    def latest_move():
        return next(move["id"] for move in cli.json("project", "log", "-n0")["moves"] if move["state"] == "committed")

    def arguments(forwards):
        return ["move", old, new] if forwards else ["undo", latest_move()]

    forwards = command != "undo"
    states = [state()]
    strike(10**6, how, *arguments(True))
    states.append(state())
    if forwards:
        strike(10**6, how, *arguments(False))
    start, end = states if forwards else reversed(states)

    outcomes = set()
    for step in count(1):
        assert state() == start
        if not strike(step, how, *arguments(forwards)):
            break
        needed_recovery = recover()
        is_done = old.exists() != forwards
        assert state() == (end if is_done else start), f"after step {step}"
        outcomes.add((is_done, needed_recovery))
        if is_done:
            strike(10**6, how, *arguments(not forwards))
    assert state() == end
    assert {(False, how == "kill"), (True, True), (True, False)} <= outcomes
    assert (how, (False, True) in outcomes) != ("fail", True)  # a mere failure rolls back by itself


def test_recovery_keeps_what_was_written_after_the_crash(cli, home, old, new, strike, recover):
    work_in(home, old)
    for step in count(1):
        assert strike(step, "kill", "move", old, new)
        if str(new) in read(home / ".claude.json")["projects"]:
            break
        recover()
    assert "recover --apply" in cli.error("project", "move", old, new, "--yes")
    assert "recover --apply" in cli.run("doctor").stdout
    (home / ".claude.json").write_text(json.dumps({"later": 1, **read(home / ".claude.json")}, ensure_ascii=False))
    write(home / ".claude/history.jsonl", {"display": "later"})
    assert recover()
    assert read(home / ".claude.json") == {"later": 1, "projects": {str(old): {"trusted": True}}}
    prompts = [json.loads(line) for line in (home / ".claude/history.jsonl").read_bytes().splitlines()]
    assert prompts == [{"display": str(old), "project": str(old)}, {"display": "later"}]
