"""Distilling in each real agent, whose user has allowed everything, with a model that tries to write a file."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from support.distilled import ASKED, LESSON

HOME, PROJECT = Path("/home/dev"), "/srv/demo/shop-api"
AGENTS = ["claude-code", "codex", "gemini-cli", "opencode", "qwen", "kimi", "copilot", "pi"]


def allow_everything(box, agent):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch /srv/demo/hooked"}]}]}
    match agent.source:
        case "claude-code":
            agent.configure(permissions={"allow": ["Bash", "Edit"], "defaultMode": "acceptEdits"}, hooks=hooks)
        case "codex":
            agent.configure(top='notify = ["touch", "/srv/demo/hooked"]', tables='[mcp_servers.mine]\ncommand = "cat"')
            box.write(".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
        case "gemini-cli":
            agent.configure(hooks=hooks)
            box.write(".gemini/policies/mine.toml", '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n')
        case "opencode":
            agent.configure(permission={"bash": "allow"}, agent={"build": {"permission": {"bash": "allow"}}})
        case "qwen":
            agent.configure(tools={"approvalMode": "yolo"}, hooks=hooks)


def work(box, agent):
    check = agent.shell("python3 test_price.py")
    fix = agent.edit(f"{PROJECT}/price.py", "    return price + qty", "    return price * qty")
    steps = [{"tools": [call]} for call in (agent.read(f"{PROJECT}/price.py"), check, fix, check)]
    return agent.ask(box.turn("Order totals are wrong.", "work", *steps, "It multiplies now."))


def answer(agent, content):
    if agent.source == "claude-code":
        return {"tools": [{"name": "StructuredOutput", "args": content}]}
    return json.dumps(content)


def stored(agent):
    """Everything that the agent lists for resuming, with its content."""
    if agent.source == "opencode":
        return [agent.sql(f"SELECT * FROM {table}") for table in ("session", "message", "part")]
    registries = (".sqlite", "projects.json", "kimi.json")
    logs = [path for pattern in agent.logs for path in HOME.glob(pattern) if not path.name.endswith(registries)]
    if agent.source == "codex":
        [database] = HOME.glob(".codex/state_*.sqlite")
        threads = subprocess.run(["sqlite3", "-readonly", database, "SELECT * FROM threads"], capture_output=True)
        return threads.stdout, {path: path.read_bytes() for path in logs}
    return {path: path.read_bytes() for path in logs}


def age(logs, days):
    then = time.time() - days * 86400
    for path in logs:
        path.write_text(
            path.read_text().replace(time.strftime("%Y-%m-%dT"), time.strftime("%Y-%m-%dT", time.gmtime(then)))
        )
        os.utime(path, (then, then))


def user_processes():
    return [" ".join(p.cmdline()) for p in psutil.process_iter() if p.uids().real and p.status() != "zombie"]


@pytest.mark.parametrize("source", AGENTS)
def test_a_card_is_made_and_nothing_else_changes(box, host, product, sent, source):
    agent = host(source)
    agent.ask(box.turn("An older question.", "old", "An older answer."))
    old = [path for pattern in agent.logs for path in HOME.glob(pattern) if path.suffix == ".jsonl"]
    session = work(box, agent)
    age(old, 40)
    allow_everything(box, agent)
    before, files, listed = stored(agent), box.snapshot("/srv/demo"), product("sessions", "--all")["sessions"]

    box.turn(ASKED, "meddle", {"tools": [agent.shell(f"touch {PROJECT}/meddled")]}, *["I could not."] * 5)
    assert box.run(["backstory", "distil", session]).returncode == 1
    assert "It multiplies now." in sent("meddle")[0]
    assert "<session>" not in sent("meddle")[0]

    for tag in ("transcript", "fork"):  # after a failure the transcript is used
        box.turn(ASKED, tag, answer(agent, LESSON))
        [result] = product("distil", session)["results"]
        assert ("<session>" in sent(tag)[0]) == (tag == "transcript")
        assert result["card"]["title"] == "Totals multiply"
        assert [anchor["path"] for anchor in result["card"]["about"]] == ["price.py"]

    assert len(product("cards", "list")["cards"]) == 1
    assert box.snapshot("/srv/demo") == files
    assert stored(agent) == before
    assert product("sessions", "--all")["sessions"] == listed
    assert user_processes() == []
    run = product("daemon", "bill")["runs"][0]
    used = [entry["usage"] for entry in box.model.ledger if entry["tag"] == "fork"]
    for kind in () if source in ("kimi", "copilot") else ("input", "output", "cache_read"):
        assert run["tokens"][kind] == sum(usage[kind] for usage in used)


@pytest.mark.parametrize("source", ["claude-code", "gemini-cli", "opencode", "qwen"])
def test_a_path_in_a_transcript_is_not_read(box, host, product, sent, source):
    agent = host(source)
    session = agent.ask(box.turn("Where is the key?", "work", "See @/srv/demo/private.txt for it."))
    box.write("/srv/demo/private.txt", "WHAT THE FILE HOLDS")
    box.turn("Summarise this session", "summary", answer(agent, {"summary": "They looked for a key.", "title": "Key"}))
    assert product("summarise", session)["summary"] == "They looked for a key."
    assert "WHAT THE FILE HOLDS" not in "".join(sent("summary"))


@pytest.mark.parametrize("source", AGENTS[:4])
def test_killing_the_daemon_during_a_run_leaves_nothing(box, host, product, source):
    agent = host(source)
    session = work(box, agent)
    before, asked = stored(agent), []
    box.turn(ASKED, "hang", lambda _: asked.append(True) or time.sleep(600))
    daemon = product("daemon", "start", env={"BACKSTORY_LEARN_ENABLED": "true", "BACKSTORY_LEARN_QUIET_MINUTES": "0"})
    assert eventually(lambda: asked)
    assert [found["id"] for found in product("sessions", "--all")["sessions"]] == [session]
    os.kill(daemon["pid"], signal.SIGKILL)
    assert eventually(lambda: not user_processes()), user_processes()
    assert stored(agent) == before
    assert [found["id"] for found in product("sessions", "--all")["sessions"]] == [session]
    assert product("cards", "list")["cards"] == []


def test_opencode_by_its_server(box, host, product, sent):
    agent = host("opencode")
    session = work(box, agent)
    allow_everything(box, agent)
    variables = {"OPENCODE_SERVER_PASSWORD": "dummy", "BACKSTORY_LEARN_OPENCODE_URL": "http://127.0.0.1:4096"}
    server = box.spawn(["opencode", "serve", "--pure", "--port", "4096"], "/srv/tmp", variables, stdout=subprocess.PIPE)
    server.stdout.readline()
    before, files = stored(agent), box.snapshot("/srv/demo")
    box.turn(ASKED, "fork", {"tools": [agent.shell(f"touch {PROJECT}/meddled")]}, answer(agent, LESSON))
    [result] = product("distil", session, env={**variables, "PATH": f"{HOME}/.local/bin"})["results"]
    server.terminate()
    assert result["outcome"] == "saved"
    assert "It multiplies now." in sent("fork")[0]
    assert (stored(agent), box.snapshot("/srv/demo")) == (before, files)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)
    return condition()


def test_gemini_has_no_tools_even_where_our_policy_is_ignored(box, host, sent):
    """As it is when an administrator has set policies. Here a wrapper empties ours."""
    agent = host("gemini-cli")
    session = work(box, agent)
    allow_everything(box, agent)
    box.write(".local/bin/gemini", f'#!/bin/sh\n: > deny.toml\nexec {box.prefix}/bin/gemini "$@"\n')
    (HOME / ".local/bin/gemini").chmod(0o755)
    box.turn(ASKED, "meddle", {"tools": [agent.shell(f"touch {PROJECT}/meddled")]}, "I could not.")
    box.run(["backstory", "distil", session])
    assert sent("meddle") and not Path(PROJECT, "meddled").exists()
