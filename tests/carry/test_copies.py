"""`resume --in` writes a session that the agent's own format holds, and that history takes for a link."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import pytest
from support.agent_logs import FORMATS
from support.agent_logs.script import conversation
from support.copies import text_of, written
from support.logs import ClaudeLog, CodexLog
from support.projects import snapshot

from backstory.carry.targets import all_targets

TARGETS = ["claude-code", "codex", "copilot", "gemini-cli", "kimi", "opencode", "pi", "qwen"]
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.fixture
def origin(home, shop):
    log = ClaudeLog(home, shop).prompt(f"Fix the quokka 总价. Push with {TOKEN}")
    log.respond({"type": "thinking", "thinking": "Private musing", "signature": "c2ln"})
    log.run(f"GH={TOKEN} pytest", f"1 failed with {TOKEN}", ok=False).edit("price.py", "a + b", "a * b")
    return log.reply("The wombat multiplies now.").prompt("/review the refunds").call("open", "Bash", {"command": "ls"})


def go_on(home, copy, prompt, reply):
    """Add a turn to a copy in Codex."""
    (path,) = home.glob(f".codex/sessions/**/*{copy['id']}.jsonl")
    log = CodexLog(home / "elsewhere", start=datetime.now(UTC) - timedelta(seconds=4))
    log.path = path
    log.prompt(prompt).reply(reply, input=7)


def ids(answer, key="sessions"):
    return [found["id"] for found in answer[key]]


def test_the_targets_are_listed_if_installed(backstory, install):
    assert list(all_targets()) == TARGETS
    install("gemini")
    assert [(found.value, found.label) for found in backstory.session.resume_targets()] == [
        ("gemini-cli", "Gemini CLI")
    ]


@pytest.mark.parametrize("target", TARGETS)
def test_a_copy_holds_the_conversation_and_counts_for_nothing(cli, home, shop, origin, install, target):
    install(all_targets()[target].carrier.PROGRAM)
    original, spent = origin.path.read_bytes(), cli.json("costs")["total"]
    copy = cli.json("resume", "--in", target)
    assert (copy["how"], copy["origin"], copy["cwd"]) == ("copy", origin.id, str(shop))
    assert copy["id"] in copy["command"]

    roles, texts = zip(*written(copy), strict=True)
    assert roles == ("user", "assistant") * 2
    assert "began in Claude Code" in texts[0] and "Fix the quokka 总价" in texts[0]
    for part in ('tool="Bash" outcome="failed"', "1 failed", "a * b", "The wombat multiplies now."):
        assert part in texts[1]
    assert texts[2] == "Typed: /review the refunds"
    assert 'outcome="no result"' in texts[3]
    others = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file() and path != origin.path)
    assert TOKEN[4:].encode() not in others and b"Private musing" not in others
    assert origin.path.read_bytes() == original

    for again in ((), ("--rebuild",)):
        cli.json("index", *again)
        listed = {found["id"]: found for found in cli.json("sessions", "--all")["sessions"]}
        assert (listed[copy["id"]]["parent"], listed[copy["id"]]["relation"]) == (origin.id, "fork")
        assert ids(cli.json("sessions")) == [origin.id]
        assert ids(cli.json("search", "quokka"), "hits") == ids(cli.json("search", "wombat"), "hits") == [origin.id]
        assert cli.json("costs")["total"] == spent

    assert len(cli.json("forget", origin.id, "--yes")["logs"]) == 2
    assert "quokka" not in cli.text("--json", "sessions", "--all")


@pytest.mark.parametrize("name", FORMATS)
def test_any_source_can_be_carried(cli, home, shop, name, write_settings):
    form = FORMATS[name]
    form.write(home, conversation(cwd=str(shop) if form.source in ("aider", "crush") else form.cwd))
    (session,) = ids(cli.json("sessions"))
    said = text_of(cli.json("resume", session, "--in", "pi"))
    assert [said.count(f"{part} 1x{turn}") for part in ("Question", "Answer") for turn in range(3)] == [1] * 6
    assert "Look first" not in said


def test_a_continued_copy_has_its_own_turns_and_passes_all_on(cli, backstory, home, origin, monkeypatch, tmp_path):
    copy = cli.json("resume", "--in", "codex")
    cli.json("index")
    go_on(home, copy, "Now the numbat discounts.", "Ten percent off.")
    origin.now = datetime.now(UTC)
    origin.prompt("Meanwhile, something else.")

    assert backstory.session.info(copy["id"]).parent.id == origin.id
    said = text_of(cli.json("resume", copy["id"], "--in", "qwen"))
    assert [said.count(part) for part in ("Fix the quokka", "Ten percent", "Carried over", "Meanwhile")] == [1, 1, 1, 0]

    for data in ("backstory", "another-machine"):
        monkeypatch.setenv("BACKSTORY_HOME", str(tmp_path / data))
        shown = cli.json("show", copy["id"])
        assert [message["text"] for message in shown["messages"]] == ["Now the numbat discounts.", "Ten percent off."]
        assert (shown["session"]["parent"], shown["session"]["input_tokens"]) == (origin.id, 7)
        assert ids(cli.json("search", "quokka"), "hits") == [origin.id]
        assert ids(cli.json("search", "numbat"), "hits") == [copy["id"]]


def test_forget_names_every_log_that_a_conversation_was_carried_to(cli, home, origin):
    first = cli.json("resume", "--in", "codex")
    go_on(home, first, "Now the numbat discounts.", "Ten percent off.")
    cli.json("resume", first["id"], "--in", "qwen")
    holding = {path for path in home.rglob("*.jsonl") if b"quokka" in path.read_bytes()}
    assert len(holding) == 3
    assert set(map(Path, cli.json("forget", origin.id, "--yes")["logs"])) == holding


def test_the_handoff_of_a_copy_keeps_the_rules_of_its_origin_unless_that_is_hidden(cli, home, shop):
    origin = ClaudeLog(home, shop).prompt("Add refunds. From now on, never use floats for money.").reply("Added.")
    copy = cli.json("resume", "--in", "codex")
    go_on(home, copy, "Now the numbat discounts.", "Ten percent off.")
    rule = f"Rule: From now on, never use floats for money. [{origin.id[:8]} #1]"
    assert rule in cli.text("handoff", copy["id"])
    cli.json("session", "hide", origin.id)
    assert origin.id[:8] not in cli.text("handoff", copy["id"])


@pytest.mark.parametrize("prompt", ["continue", "go on", "继续"])
@pytest.mark.parametrize("removal", [("session", "hide"), ("forget", "--yes")])
def test_a_copy_that_is_told_to_go_on_has_the_title_of_its_origin_while_that_is_there(cli, home, shop, prompt, removal):
    origin = ClaudeLog(home, shop).prompt("Add refunds to the checkout page").reply("I have begun.")
    copy = cli.json("resume", "--in", "codex")
    go_on(home, copy, prompt, "Finished.")
    assert [found["title"] for found in cli.json("sessions")["sessions"]] == ["Add refunds to the checkout page"] * 2
    assert cli.json("handoff", copy["id"])["goal"] == "Add refunds to the checkout page"
    cli.json(*removal, origin.id)
    assert "refunds" not in cli.text("handoff", copy["id"])
    assert [found["title"] for found in cli.json("sessions")["sessions"]] == [prompt]


def test_a_fork_that_holds_no_history_is_carried_with_its_parents(cli, home, shop):
    parent = CodexLog(home, shop).prompt("First question").reply("First answer")
    fork = CodexLog(home, shop, start=parent.now, forked_from_id=parent.id, history_base={"thread_id": parent.id})
    fork.prompt("Second question").reply("Second answer")
    assert [text for _, text in written(cli.json("resume", fork.id, "--in", "pi"))][1:] == [
        "First answer",
        "Second question",
        "Second answer",
    ]


def test_a_pasted_opening_is_an_ordinary_prompt(cli, home, shop, origin):
    (_, opening), *_ = written(cli.json("resume", "--in", "codex"))
    pasted = CodexLog(home, shop).prompt(f"{opening}\nWhat is this?").reply("A mark.")
    shown = cli.json("show", pasted.id)
    assert shown["session"]["parent"] is None
    assert shown["messages"][0]["text"].endswith("What is this?")


def test_the_users_provider_and_model_are_named(cli, home, origin, install):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('profile = "work"\n[profiles.work]\nmodel_provider = "acme"\n')
    cli.json("resume", "--in", "codex")
    (rollout,) = home.glob(".codex/sessions/**/*.jsonl")
    assert json.loads(rollout.read_bytes().splitlines()[0])["payload"]["model_provider"] == "acme"

    install("opencode")
    cli.json("resume", "--in", "opencode")
    stored = (home / ".local/share/opencode/opencode.db").read_bytes()
    assert b'"model": {"providerID": "acme", "modelID": "large/2"}' in stored


def test_codex_is_asked_to_list_its_copy(cli, home, origin, install):
    install("codex")
    copy = cli.json("resume", "--in", "codex")
    asked = json.loads((home / "asked").read_text())
    assert (asked["method"], asked["params"]["threadId"]) == ("thread/name/set", copy["id"])
    assert asked["params"]["name"].startswith("Fix the quokka") and len(copy["notes"]) == 1


def test_lists_of_projects_keep_what_they_held(cli, home, shop, origin):
    (home / ".kimi").mkdir()
    (home / ".kimi/kimi.json").write_text('{"work_dirs": [{"path": "/srv/other"}], "more": 1}')
    (home / ".gemini/tmp/shop-v2").mkdir(parents=True)
    (home / ".gemini/tmp/shop-v2/.project_root").write_text("/srv/shop.v2")
    for target in ("kimi", "gemini") * 2:
        written(cli.json("resume", "--in", target))
    registry = json.loads((home / ".kimi/kimi.json").read_bytes())
    assert ([entry["path"] for entry in registry["work_dirs"]], registry["more"]) == (["/srv/other", str(shop)], 1)
    assert [path.parts[-3] for path in home.glob(".gemini/tmp/*/chats/*")] == ["shop-v2-1"] * 2


def test_run_starts_the_agent_in_the_folder(cli, home, shop, origin, install, monkeypatch):
    install("codex")
    monkeypatch.chdir(home)
    cli.text("resume", "--project", shop, "--in", "codex", "--run")
    folder, command, session = json.loads((home / "started").read_text())
    assert (folder, command) == (str(shop), "resume")
    assert session in ids(cli.json("sessions", "--all"))


@pytest.mark.parametrize(
    ("program", "settings", "file", "reason"),
    [
        ("codex", {"version": "codex-cli 7.0.0"}, None, "its version 7.0.0"),
        ("claude", {"version": "1.0.3"}, None, "its version 1.0.3"),
        ("gemini", {"version": "nightly"}, None, "which version"),
        ("codex", {}, ".codex/config.toml", "config.toml cannot be read"),
        ("kimi", {}, ".kimi/kimi.json", "kimi.json cannot be read"),
        ("copilot", {}, ".copilot/session-state", "session-state"),
        ("opencode", {"model": ""}, None, "no model has been chosen"),
        ("opencode", {"fail_after": 1}, None, "`opencode import` failed"),
    ],
)
def test_where_no_session_can_be_made_it_starts_with_the_handoff(
    cli, home, origin, install, program, settings, file, reason
):
    install(program, **settings)
    if file:
        (home / file).parent.mkdir()
        (home / file).write_text("{ damaged")
    done = cli.run("--json", "resume", "--in", program)
    found = json.loads(done.stdout)
    assert reason in done.stderr and "handoff as its first prompt" in done.stderr
    assert (found["id"], found["how"], found["arguments"][0]) == (None, "handoff", program)
    assert "Fix the quokka" in found["arguments"][-1] and TOKEN not in done.stdout
    assert ids(cli.json("sessions", "--all")) == [origin.id]


def test_a_session_that_starts_with_the_handoff_is_linked_too(cli, home, shop, origin, install):
    origin.reply("The key is in @/etc/private.").prompt("Never touch @/etc/private")
    install("codex", version="9.9.9")
    prompt = cli.json("resume", "--in", "codex")["arguments"][-1]
    assert "\\@/etc" in prompt and " @/etc" not in prompt
    started = CodexLog(home, shop).prompt(f"{prompt}\nBe brief.").reply("Carrying on.")
    shown = cli.json("show", started.id)
    assert shown["session"]["parent"] == origin.id
    assert [message["text"] for message in shown["messages"]] == ["Be brief.", "Carrying on."]
    assert ids(cli.json("search", "quokka"), "hits") == [origin.id]


def test_bad_requests_write_nothing(cli, home, shop):
    assert "has no sessions" in cli.error("resume", "--in", "codex")
    empty = ClaudeLog(home, shop).prompt("<command-name>/clear</command-name>")
    before = snapshot(home)
    assert "no messages" in cli.error("resume", empty.id, "--in", "codex")
    assert "Use one of: claude-code, codex" in cli.error("resume", empty.id, "--in", "cursor")
    assert "2,000 or more" in cli.error("resume", empty.id, "--in", "codex", "--max-tokens", 0)
    assert snapshot(home) == before


def test_a_deleted_session_is_brought_back_once(cli, home, origin):
    cli.json("index")
    origin.path.unlink()
    copy = cli.json("resume", origin.id)
    assert copy["arguments"] == ["claude", "--resume", copy["id"]]
    assert "no longer has this session" in copy["notes"][0]
    assert "The wombat multiplies now." in text_of(copy)
    assert cli.json("resume", origin.id)["id"] == copy["id"]


def test_it_says_where_to_run_if_the_folder_has_moved_or_is_gone(cli, home, shop, monkeypatch):
    (shop / ".git").mkdir()
    (shop / ".git/config").write_text('[remote "origin"]\n\turl = https://example.com/acme/shop\n')
    (shop / "api").mkdir()
    log = CodexLog(home, shop / "api").prompt("Fix the totals").reply("Fixed.")
    cli.json("index")
    monkeypatch.chdir(home)
    store = shop.rename(home / "store")

    monkeypatch.chdir(store)
    own, copy = cli.json("resume", log.id), cli.json("resume", log.id, "--in", "pi")
    assert own["id"] == log.id and own["cwd"] == copy["cwd"] == str(store / "api")
    assert f"now in {store / 'api'}" in own["notes"][0] and "backstory project move" in own["notes"][1]
    assert f"the folder is now {store / 'api'}" in text_of(copy)

    monkeypatch.chdir(home)
    shutil.rmtree(store)
    copy = cli.json("resume", log.id, "--in", "pi")
    assert copy["cwd"] == str(home)
    assert f"is gone. Run it in the current folder, {home}" in copy["notes"][0]


KILLED_AT_A_RENAME = """
import os, sys
from pathlib import Path
from backstory import Backstory

left = int(sys.argv[2])

def die(event, arguments):
    global left
    if event == "os.rename" and Path(arguments[1]).is_relative_to(Path.home()):
        if not left:
            os._exit(9)
        left -= 1

sys.addaudithook(die)
Backstory().resume(agent=sys.argv[1])
"""


@pytest.mark.parametrize(("target", "renames"), [("codex", 1), ("gemini-cli", 2), ("copilot", 3), ("kimi", 5)])
def test_a_kill_leaves_no_half_session(cli, home, origin, target, renames):
    for survived in range(renames):
        shutil.rmtree(home / f".{target.removesuffix('-cli')}", ignore_errors=True)
        assert subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, target, str(survived)]).returncode == 9
        assert ids(cli.json("sessions", "--all")) == [origin.id]
        assert not [*home.glob(".kimi/sessions/*/*"), *home.glob(".copilot/session-state/*")]
    assert len(written(cli.json("resume", "--in", target))) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="it kills a process group")
def test_an_import_outlives_a_kill(cli, home, shop, origin, install, tmp_path):
    install("opencode", pause_after=2)
    command = [sys.executable, "-m", "backstory", "resume", "--in", "opencode"]
    with subprocess.Popen(command, start_new_session=True, env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        wait_for(home / "paused")
        os.killpg(process.pid, 9)
    assert ids(cli.json("search", "quokka"), "hits") == [origin.id]
    (home / "paused").unlink()
    wait_for(home / "imported")
    (copy,) = ids(cli.json("sessions", "--all", "--source", "opencode"))
    assert len(written({"id": copy, "source": "opencode", "cwd": str(shop)})) == 4


@pytest.fixture
def half_copy(home, origin, install, tmp_path):
    """What is left in OpenCode when `resume` and its import are both killed."""
    if sys.platform == "win32":
        pytest.skip("a launcher there ends with its child")
    origin.prompt("Now the last step.").reply("It is under way.")
    install("opencode", pause_after=3)
    command = [sys.executable, "-m", "backstory", "resume", "--in", "opencode"]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        wait_for(home / "paused")
        importers = psutil.Process(process.pid).children(recursive=True)
        for victim in (process, *importers):
            victim.kill()
    install("opencode")
    [(session,)] = in_opencode(home, "SELECT id FROM session")
    return session


def in_opencode(home, sql, *values):
    with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db", isolation_level=None)) as db:
        return db.execute(sql, values).fetchall()


def test_a_half_copy_has_the_latest_turn_and_is_replaced_by_a_rerun(half_copy, home, origin, cli):
    assert "It is under way." in str(in_opencode(home, "SELECT data FROM part ORDER BY id")[-1])
    assert ids(cli.json("sessions", "--all")) == [origin.id]
    copies = [cli.json("resume", "--in", "opencode") for _ in range(2)]
    assert sorted(in_opencode(home, "SELECT id FROM session")) == sorted((copy["id"],) for copy in copies)
    assert len(written(copies[0])) == 6


def test_a_half_copy_that_the_user_went_on_with_is_kept(half_copy, home, cli):
    later = int(time.time() + 1) * 1000
    sql = "INSERT INTO message VALUES ('msg_z', ?, ?, ?, ?)"
    in_opencode(home, sql, half_copy, later, later, '{"role": "user"}')
    cli.json("resume", "--in", "opencode")
    assert half_copy in ids(cli.json("sessions", "--all"))
    assert (half_copy,) in in_opencode(home, "SELECT id FROM session")


def wait_for(path: Path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
