"""After a move, and again after its undo, each real agent continues its last session in the right folder."""

import re
from pathlib import Path

import pytest
import zstandard

OLD, NEW = "/srv/demo/shop-api", "/srv/demo/我的 店.v3"
SOURCES = ["claude-code", "codex", "gemini-cli", "opencode", "qwen", "kimi", "copilot", "pi"]
LATEST = {"codex": ["resume", "--last"], "gemini-cli": ["--resume", "latest"]}


@pytest.fixture
def continues(box, sent):
    def check(agent, session, folder, remembered, *, by_id=False):
        tag = f"turn {len(box.model.script)}"
        prompt = box.turn(f"Where are we ({tag})?", tag, {"tools": [agent.shell('echo "AT=$(pwd)="')]}, f"After {tag}.")
        how = {"resume": session} if by_id else {"more": LATEST.get(agent.source, ["--continue"])}
        assert agent.ask(prompt, cwd=folder, **how) == session
        first, *_, last = sent(tag)
        assert all(text in first for text in remembered)
        assert f"AT={folder}=" in last
        return f"After {tag}."

    return check


@pytest.mark.parametrize("source", SOURCES)
def test_agent_continues_after_move_and_undo(box, host, product, continues, source):
    agent = host(source)
    session = agent.ask(box.turn("Look at the prices.", "first", {"tools": [agent.read(f"{OLD}/price.py")]}, "Seen."))

    before = box.snapshot()
    moved = product("project", "move", OLD, NEW, "--yes", cwd="/srv")
    product("project", "undo", moved["id"], "--yes", cwd="/srv")
    changed = [path for paths in box.changes(before).values() for path in paths]
    assert [path for path in changed if not re.search(r"backstory|\.(db|sqlite)(-wal|-shm)?$", path)] == []
    continues(agent, session, OLD, ["Seen."])

    moved = product("project", "move", OLD, NEW, "--yes", cwd="/srv")
    later = continues(agent, session, NEW, ["Seen."])
    assert [found["cwd"] for found in product("sessions", cwd="/srv")["sessions"]] == [NEW]
    product("project", "undo", moved["id"], "--yes", cwd="/srv")
    continues(agent, session, OLD, ["Seen.", later])
    assert [found["cwd"] for found in product("sessions")["sessions"]] == [OLD]


@pytest.mark.parametrize("source", SOURCES)
def test_a_move_by_hand_is_mended_after_the_agent_has_run_there(box, host, product, continues, source):
    agent = host(source)
    session = agent.ask(box.turn("Look at the prices.", "first", "Seen."))
    box.run(["mv", OLD, NEW], cwd="/srv")
    agent.ask(box.turn("Where did it all go?", "second", "Gone."), cwd=NEW)
    product("project", "move", OLD, NEW, "--yes", cwd="/srv")
    continues(agent, session, NEW, ["Seen."], by_id=True)


def test_a_move_to_another_volume_and_a_fork_there(box, host, product, continues):
    claude, elsewhere = host("claude-code"), "/home/dev/shop"  # a mount of its own
    session = claude.ask(box.turn("Look at the prices.", "first", "Seen."))
    assert product("project", "move", OLD, elsewhere, "--yes", cwd="/srv")["git"] == "clean"
    assert box.run(["git", "status", "--porcelain"], cwd=elsewhere).stdout == ""
    assert box.run(["ls", "-A", "/srv/demo"], cwd="/srv").stdout == "我的 项目.v2\n"
    continues(claude, session, elsewhere, ["Seen."])
    claude.ask(box.turn("Branch off.", "fork", "Branched."), session, fork=True, cwd=elsewhere)
    assert [found["cwd"] for found in product("sessions", cwd="/srv")["sessions"]] == [elsewhere] * 2


def test_codex_forks_stay_whole(box, host, product, continues):
    codex = host("codex")
    parent = codex.ask(box.turn("Look at the prices.", "first", "Seen."))
    fork = codex.ask(box.turn("Branch off.", "fork", "Branched."), parent, fork=True)
    moved = product("project", "move", OLD, NEW, "--yes", cwd="/srv")
    late_fork = codex.ask(box.turn("Branch again.", "fork", "Again."), parent, fork=True, cwd=NEW)
    continues(codex, fork, NEW, ["Seen.", "Branched."], by_id=True)
    product("project", "undo", moved["id"], "--yes", cwd="/srv")
    for session, remembered in ((parent, []), (fork, ["Branched."]), (late_fork, ["Again."])):
        continues(codex, session, OLD, ["Seen.", *remembered], by_id=True)


def test_a_compressed_codex_rollout_follows(box, host, product, continues):
    codex = host("codex")
    session = codex.ask(box.turn("Look at the prices.", "first", "Seen."))
    (log,) = Path("/home/dev/.codex/sessions").rglob("*.jsonl")
    log.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(log.read_bytes()))
    log.unlink()
    product("project", "move", OLD, NEW, "--yes", cwd="/srv")
    continues(codex, session, NEW, ["Seen."], by_id=True)


@pytest.mark.parametrize("source", SOURCES)
def test_a_running_agent_stops_the_move(box, host, source):
    agent, answers = host(source), []

    def meanwhile(request):
        answers.append(box.run(["backstory", "project", "move", OLD, NEW, "--yes"], cwd="/srv").stderr)
        return {"text": "Done."}

    agent.ask(box.turn("Take your time.", "main", meanwhile))
    assert "is using this project" in answers[0]
