"""A repository's Entire checkpoints."""

import json
import os
import random
import shutil
import subprocess
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from support.agent_logs import FORMATS
from support.agent_logs.script import conversation
from support.logs import ClaudeLog
from support.projects import git, repository
from support.spoiling import JUNK, places

BRANCH = "entire/checkpoints/v1"
TOTAL = "def total(a, b):\n    return a * b\n"
AGENTS = {
    "codex": "Codex",
    "gemini-cli": "Gemini CLI",
    "copilot": "Copilot CLI",
    "cursor-transcript": "Cursor",
    "droid": "Factory AI Droid",
    "pi": "Pi",
}
TEAMMATE = "Teammate <teammate@example.com>"


class Team:
    """A repository with a branch of checkpoints, and the user's clone of it."""

    def __init__(self, home):
        self.elsewhere, self.origin, self.clone = home / "elsewhere", repository(home / "origin"), home / "shop"
        self.branch = home / "checkpoints"
        git(home, "clone", "-q", self.origin, self.clone)
        git(home, "init", "-q", "-b", BRANCH, self.branch)
        self.count = 0

    def session(self, cwd="/Users/teammate/src/store"):
        log = ClaudeLog(self.elsewhere, cwd).prompt("Add total(), because invoices need a price for each line.")
        return log.write("price.py", TOTAL).reply("Added it.")

    def checkpoint(self, session, content, *, agent="Claude Code", author=TEAMMATE, own_ref=False):
        """Publish a checkpoint, and fetch it. `content` is its log, or a list of the log's parts."""
        self.count += 1
        name = f"ab{self.count:010x}"
        folder = self.branch / ("" if own_ref else f"ab/{name[2:]}") / "0"
        folder.mkdir(parents=True, exist_ok=True)
        for number, part in enumerate(content if isinstance(content, list) else [content]):
            (folder / (f"full.jsonl.{number:03}" if number else "full.jsonl")).write_bytes(part)
        metadata = {"checkpoint_id": name, "session_id": session, "agent": agent, "files_touched": ["price.py"]}
        (folder / "metadata.json").write_text(json.dumps(metadata))
        target = f"refs/entire/checkpoints/{name[-2:]}/{name}" if own_ref else f"refs/remotes/origin/{BRANCH}"
        self.publish(f"Checkpoint: {name}", author, target)
        return name

    def publish(self, subject, author=TEAMMATE, target=f"refs/remotes/origin/{BRANCH}"):
        git(self.branch, "add", "-A")
        git(self.branch, "commit", "-qm", subject, "--author", author)
        git(self.clone, "fetch", "-q", self.branch, f"{BRANCH}:{target}")


@pytest.fixture
def team(home, monkeypatch):
    team = Team(home)
    monkeypatch.chdir(team.clone)
    return team


def sessions(cli):
    return {session["id"]: session for session in cli.json("sessions", "--all")["sessions"]}


@pytest.mark.parametrize("own_ref", [False, True])
@pytest.mark.parametrize("cwd", ["/Users/teammate/src/store", "C:\\Users\\teammate\\store"])
def test_why_names_the_teammates_conversation(cwd, own_ref, team, cli):
    log = team.session(cwd)
    team.checkpoint(log.id, log.path.read_bytes(), own_ref=own_ref)
    assert cli.json("why", "total")["sessions"] == []
    assert cli.json("import", ".", "--dry-run")["authors"] == {"Teammate": 1}
    assert sessions(cli) == {}
    assert cli.json("import", ".")["added"] == 1
    answer = cli.text("why", "total")
    assert "run by Teammate" in answer and "invoices need a price" in answer
    assert sessions(cli)[log.id]["cwd"] == str(team.clone)
    assert cli.json("import", ".")["unchanged"] == 1


def test_a_session_that_started_in_a_subfolder_is_mapped_by_its_files(team, cli):
    log = ClaudeLog(team.elsewhere, "/work/store/docs").prompt("Add total().")
    log.tool("Write", {"file_path": "/work/store/price.py", "content": TOTAL}, "Created.")
    team.checkpoint(log.id, log.path.read_bytes())
    cli.text("import", ".")
    assert sessions(cli)[log.id]["cwd"] == str(team.clone / "docs")
    assert [author["id"] for author in cli.json("why", "total")["sessions"]] == [log.id]


def test_namesakes_of_the_repositorys_files_mislead_no_mapping(team, cli):
    for name in ("README.md", "src/tax.py", "src/cart.py", ".config/tool.json"):
        (team.clone / name).parent.mkdir(exist_ok=True)
        (team.clone / name).write_text("")
    log = ClaudeLog(team.elsewhere, "/Users/teammate/store/src").prompt("Tidy up.")
    inside = ["src/tax.py", "src/cart.py", "src/README.md", "src/gone.py"]
    outside = ["/Users/teammate/.config/tool.json", "/Users/teammate/other/price.py"]
    for path in [*(f"/Users/teammate/store/{name}" for name in inside), *outside]:
        log.tool("Write", {"file_path": path, "content": "text"}, "Created.")
    team.checkpoint(log.id, log.path.read_bytes())
    cli.text("import", ".")
    messages = cli.json("show", log.id, "--role", "tool")["messages"]
    edited = [edit["path"] for message in messages for edit in message["edits"]]
    assert edited == [*(str(team.clone / name) for name in inside), *outside]


def test_they_are_never_the_users_spending_rules_or_open_work(team, cli):
    log = team.session().prompt("Never use floats for money. Next we still need to add discounts.")
    team.checkpoint(log.id, log.path.read_bytes())
    cli.text("import", ".")
    assert cli.json("costs")["total"]["output_tokens"] == 0
    assert cli.json("decisions")["decisions"] == []
    assert "floats" not in cli.text("context") and "discounts" not in cli.text("context")


def test_later_fetches_are_followed_until_told_to_stop(team, cli, monkeypatch):
    log = team.session()
    team.checkpoint(log.id, log.path.read_bytes())
    cli.text("import", ".")
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert cli.run("sessions").stderr == ""
    lines = log.prompt("Round it too.").reply("Rounded.").path.read_bytes().split(b"\n", 2)
    team.checkpoint(log.id, [b"\n".join(lines[:2]), lines[2]])
    assert sessions(cli)[log.id]["user_messages"] == 2
    cli.text("import", ".", "--stop")
    other = team.session()
    team.checkpoint(other.id, other.path.read_bytes())
    assert list(sessions(cli)) == [log.id]


def test_a_worktree_of_a_bare_clone_is_pointed_out_and_followed(team, cli, home, monkeypatch):
    git(home, "clone", "-q", "--bare", team.origin, "bare.git")
    team.clone = home / "tree"
    git(home / "bare.git", "worktree", "add", "-q", team.clone)
    monkeypatch.chdir(team.clone)
    first, second = team.session(), team.session()
    team.checkpoint(first.id, first.path.read_bytes())
    assert "`backstory import ~/tree` would bring in 1 session" in cli.text("setup", "--yes")
    cli.text("import", ".")
    team.checkpoint(second.id, second.path.read_bytes())
    assert [session["cwd"] for session in sessions(cli).values()] == [str(team.clone)] * 2


def test_a_checkout_that_is_gone_keeps_its_sessions_in_silence(team, cli, home, monkeypatch):
    log = team.session()
    team.checkpoint(log.id, log.path.read_bytes())
    cli.text("import", ".")
    monkeypatch.chdir(home)
    team.clone.rename(home / "away")
    assert cli.run("sessions").stderr == "" and list(sessions(cli)) == [log.id]


@pytest.mark.parametrize("own_log_first", [True, False])
def test_they_give_way_to_the_users_own_log(own_log_first, team, cli, home):
    log = team.session(team.clone)
    own = log.path.read_bytes()
    team.checkpoint(log.id, log.prompt("Always deploy on Fridays.").path.read_bytes().replace(b"invoices", b"REDACTED"))
    if not own_log_first:
        cli.text("import", ".")
    ClaudeLog(home, team.clone, session=log.id).raw(own)
    assert cli.json("import", ".")["left_out"] == {"your own": 1}
    session = sessions(cli)[log.id]
    assert (session["user_messages"], session["author"], session["own"]) == (1, None, True)
    assert "REDACTED" not in cli.text("show", log.id)
    assert cli.json("costs")["total"]["output_tokens"] == 10


def test_what_was_forgotten_or_withdrawn_is_not_read(team, cli):
    kept, withdrawn = team.session(), team.session()
    team.checkpoint(kept.id, kept.path.read_bytes())
    name = team.checkpoint(withdrawn.id, withdrawn.path.read_bytes())
    shutil.rmtree(team.branch / "ab" / name[2:])
    team.publish("Remove a checkpoint")
    assert cli.json("import", ".")["found"] == 1
    cli.text("forget", kept.id, "--yes")
    team.checkpoint(kept.id, kept.path.read_bytes())
    assert sessions(cli) == {}


def test_a_migrated_checkpoint_has_the_author_of_its_commit(team, cli):
    log = team.session()
    name = team.checkpoint(log.id, log.path.read_bytes(), author="Entire Migration <migration@entire.dev>")
    git(team.clone, "commit", "--allow-empty", "-qm", f"Add total\n\nEntire-Checkpoint: {name}", "--author", TEAMMATE)
    assert cli.json("import", ".")["authors"] == {"Teammate": 1}


def test_checkpoints_that_cannot_be_read_are_named(team, cli):
    assert "has no Entire checkpoints" in cli.error("import", ".")
    content = team.session().path.read_bytes()
    team.checkpoint("../../escape", content)
    team.checkpoint("one", content, agent="Jotter")
    team.checkpoint("two", b"not a log")
    report = cli.json("import", ".")
    assert (report["found"], report["added"]) == (3, 0)
    reasons = " ".join(skip["why"] for skip in report["skipped"])
    assert all(cause in reasons for cause in ("metadata.json", "Jotter", "no messages"))


@pytest.mark.parametrize(("form", "agent"), AGENTS.items())
def test_each_agents_log_goes_through_its_reader(form, agent, team, cli):
    log = FORMATS[form].write(team.elsewhere, conversation(cwd=FORMATS[form].cwd))
    team.checkpoint("session-1", log.read_bytes(), agent=agent)
    cli.text("import", ".")
    (session,) = sessions(cli).values()
    assert (session["source"], session["user_messages"], session["parent"]) == (FORMATS[form].source, 3, None)
    assert session["cwd"] == str(team.clone)


def test_opencodes_checkpoint_is_its_export_in_parts(team, cli):
    def part(role, text):
        message = {"info": {"id": role, "role": role, "time": {"created": 1_767_225_600_000}}}
        message["parts"] = [{"type": "text", "text": text}]
        return json.dumps({"info": {"id": "ses_1", "directory": "/work/store"}, "messages": [message]}).encode()

    team.checkpoint("ses_1", [part("user", "Add total()."), part("assistant", "Done.")], agent="OpenCode")
    cli.text("import", ".")
    assert [message["text"] for message in cli.json("show", "ses_1")["messages"]] == ["Add total().", "Done."]


def test_a_handoff_says_that_the_session_is_a_teammates(team, cli):
    log = team.session()
    team.checkpoint(log.id, log.path.read_bytes())
    cli.text("import", ".")
    assert f"Written by: {sessions(cli)[log.id]['author']}, not by this user" in cli.text("handoff", log.id)


SEEDS = int(os.environ.get("PYTEST_CHECKPOINT_SEEDS", "2"))
ODD_TEXT = ["..", "../..", "/", "C:", "\\\\", "~", "a\nb", "\ud800", "é" * 5000, "/a/" * 3000, "con", "a."]
ODD_FILES = [b"", b"\xff\xfe", b"null", b'{"messages": 1}', b'{"messages": []}', b'{"a":' + b"[" * 100_000]
ODD_NAMES = ["metadata.json/x", "full.jsonl/x", "full.jsonl.001", "full.jsonl.٣", "٣/full.jsonl", "a b/full.jsonl"]
ODD_PEOPLE = [b"Te\xe9m <t@example.com>", b"<>", b"\x1b[2J\r\t <t@example.com>"]


def spoilt(chance, content):
    """A JSON or JSON Lines file that is cut short, replaced, or has junk for one value wherever that stands."""
    if chance.random() < 0.25:
        return chance.choice([content[: chance.randrange(len(content))], chance.choice(ODD_FILES)])
    try:
        records = [json.loads(content)]
    except ValueError:
        records = [json.loads(line) for line in content.splitlines()]
    ways, junk = [way for way in places(records) if way], chance.choice([*JUNK, *ODD_TEXT])
    key = chance.choice(ways)[-1]
    for *above, last in reversed([way for way in ways if way[-1] == key]):
        reduce(getitem, above, records)[last] = junk
    return "\n".join(map(json.dumps, records)).encode()


def commit_of(name, files, author=b"Teammate <t@example.com>"):
    """A checkpoint as `git fast-import` reads it, which takes what no file system would."""
    subject = f"Checkpoint: {name}".encode()
    lines = [f"commit refs/heads/{BRANCH}".encode(), b"committer %b 1767225600 +0000" % author]
    lines += [b"data %d" % len(subject), subject]
    for path, content in files.items():
        lines += [f"M 644 inline {name[:2]}/{name[2:]}/0/{path}".encode(), b"data %d" % len(content), content]
    return b"\n".join([*lines, b""])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_damaged_checkpoints_cost_only_themselves(seed, team, cli):
    def files(session, agent, log):
        metadata = {"session_id": session, "agent": agent, "branch": "main", "files_touched": ["price.py"]}
        return {"metadata.json": json.dumps(metadata).encode(), "full.jsonl": log}

    chance, sound = random.Random(seed), team.session()
    agents = {"claude-code": "Claude Code", **AGENTS}
    logs = {form: FORMATS[form].write(team.elsewhere, conversation(cwd=FORMATS[form].cwd)) for form in agents}
    commits = [commit_of("ab0000000000", files(sound.id, "Claude Code", sound.path.read_bytes()))]
    commits += [commit_of(f"ef{n:010x}", {"metadata.json": odd, "full.jsonl": odd}) for n, odd in enumerate(ODD_FILES)]
    for number in range(60):
        form = chance.choice(list(agents))
        damaged = files(f"session-{number}", agents[form], logs[form].read_bytes())
        victim = chance.choice(["metadata.json", "full.jsonl", "full.jsonl"])
        damaged[victim] = spoilt(chance, damaged[victim])
        if chance.random() < 0.15:
            damaged[chance.choice(ODD_NAMES)] = chance.choice(ODD_FILES)
        commits.append(commit_of(f"cd{number:010x}", damaged, chance.choice(ODD_PEOPLE)))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=team.clone, input=b"".join(commits), check=True)

    report = cli.json("import", ".")
    assert report["added"] > 1 and report["skipped"]
    assert "invoices need a price" in cli.text("show", sound.id)
    for session in sessions(cli).values():
        assert not session["own"] and Path(session["cwd"]).is_relative_to(team.clone)
        assert ".." not in Path(session["cwd"]).parts and "\x1b" not in (session["author"] or "")
    assert cli.json("costs")["total"]["output_tokens"] == 0
    assert cli.json("import", ".")["added"] == 0
