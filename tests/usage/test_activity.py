import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from support.logs import ClaudeLog, CodexLog

from backstory.usage.today import environment_lines

MAY = datetime(2026, 5, 4, 10, tzinfo=UTC)


def counts(cli, *args):
    return {row["label"]: list(row["activity"].values()) for row in cli.json("stats", *args)["rows"]}


def just_now():
    """A log's first lines must be neither yesterday's nor stale."""
    moment = datetime.now(UTC)
    return max(moment - timedelta(minutes=2), moment.replace(hour=0, minute=0, second=0))


def test_messages_count_on_the_day_they_were_written(cli, home):
    log = ClaudeLog(home, start=MAY).prompt("one").run("ls").reply("done")
    log.now += timedelta(days=1)
    log.prompt("two").run("ls").run("pwd").reply("done")
    ClaudeLog(home, parent=log.id, start=MAY).prompt("look").reply("seen")
    CodexLog(home, "/srv/blog", start=MAY).prompt("three").reply("done")
    assert counts(cli) == {"claude-code": [1, 3, 3, 3], "codex": [1, 1, 1, 0]}
    assert counts(cli, "--by", "day") == {"2026-05-04": [2, 3, 3, 1], "2026-05-05": [1, 1, 1, 2]}
    assert counts(cli, "--by", "project", "--since", "2026-05-05") == {"shop": [1, 1, 1, 2]}
    assert cli.json("stats")["logs"] == {"indexed": 3, "waiting": 0, "failed": 0}
    assert cli.json("tools", "--since", "2026-05-05")["calls"] == 2


def test_a_forks_copies_do_not_count(cli, home):
    first = ClaudeLog(home, start=MAY).prompt("one").edit("a.py", "x", "y").reply("done")
    fork = ClaudeLog(home, start=MAY + timedelta(hours=1))
    fork.raw(first.path.read_text().replace(first.id, fork.id))
    first.prompt("on").reply("on")
    fork.prompt("two").edit("b.py", "x", "y").reply("done")
    assert counts(cli) == {"claude-code": [2, 3, 3, 2]}
    assert cli.json("tools")["calls"] == 2
    assert [(file["path"], file["edits"]) for file in cli.json("files")["files"]] == [
        ("/srv/shop/a.py", 1),
        ("/srv/shop/b.py", 1),
    ]
    assert {"source": first.id, "target": fork.id, "kind": "fork", "files": []} in cli.json("timeline", "--graph")[
        "edges"
    ]


def test_tools_and_files(cli, home):
    log = ClaudeLog(home, start=MAY).prompt("go").run("make", ok=False).run("make").edit("a.py", "x", "y")
    log.edit("never.py", "x", "y", ok=False).tool("Read", {"file_path": "/srv/shop/b.py"}).run("ls")
    CodexLog(home, start=MAY + timedelta(days=1)).prompt("go").edit("a.py", "y", "z")
    assert cli.json("tools")["rows"][0] == {"key": "Bash", "label": "Bash", "calls": 3, "failed": 1}
    assert cli.json("tools", "--by", "session", "-n", "1")["rows"][0]["key"] == log.id
    assert cli.json("tools", "--by", "project")["rows"] == [
        {"key": "/srv/shop", "label": "shop", "calls": 7, "failed": 2}
    ]
    assert cli.json("files", "-n", "1") == {
        "total": 2,
        "files": [{"path": "/srv/shop/a.py", "edits": 2, "reads": 0, "sessions": 2}],
    }
    assert cli.json("files", "--since", "2026-05-05")["files"][0]["edits"] == 1
    cli.text("session", "hide", log.id)
    assert cli.json("tools")["calls"] == cli.json("files")["total"] == 1


def test_the_work_graph_joins_sessions(cli, home):
    logs = [
        ClaudeLog(home, start=MAY + timedelta(hours=n)).prompt(f"task {n}").edit("a.py", "x", "y") for n in range(3)
    ]
    child = ClaudeLog(home, parent=logs[0].id, start=MAY + timedelta(minutes=1)).prompt("look").reply("seen")
    cli.text("session", "relate", logs[2].id, logs[0].id)
    one, two, three = (log.id for log in logs)
    assert [s["id"] for s in cli.json("timeline", "-n", "2")["sessions"]] == [two, three]
    edges = {(e["source"], e["target"], e["kind"], *e["files"]) for e in cli.json("timeline", "--graph")["edges"]}
    assert edges == {
        (one, child.id, "child"),
        (one, three, "related"),
        (one, two, "files", "a.py"),
        (two, three, "files", "a.py"),
    }
    assert f"edits after {one[:8]}: a.py" in cli.text("timeline", "--graph")


def test_live_sessions_and_the_status_line(cli, home, write_settings, backstory):
    assert cli.text("status", "--line") == "0 sessions · $0.00\n"
    assert environment_lines(backstory.home, "/srv/shop") == []
    old = ClaudeLog(home, start=datetime.now(UTC) - timedelta(days=2)).prompt("long job").reply("dispatching")
    ClaudeLog(home, parent=old.id, start=just_now()).prompt("look").run("ls")
    waiting = CodexLog(home, start=just_now()).prompt("other job").reply("done", input=0, output=200_000)
    ClaudeLog(home, start=MAY).prompt("over").reply("done")
    live = {
        one["session"]["id"]: (one["working"], one["live_children"]) for one in cli.json("session", "live")["sessions"]
    }
    assert live == {old.id: (True, 1), waiting.id: (False, 0)}
    write_settings("[costs]\ndaily_budget = 1")
    assert cli.text("status", "--line") == "1 session · 2 live · $2.00 · over budget\n"
    lines = environment_lines(backstory.home, "/srv/shop", own_sessions=(waiting.id,))
    assert [line.split(":")[0] for line in lines] == [
        "Alert",
        "Today, in all projects",
        "Live here",
        "Tools here today",
    ]
    assert "long job" in lines[2] and environment_lines(backstory.home, "/srv/shop", brief=True) == lines[:2]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def test_repositories_with_their_git_state(cli, home):
    for name in ("shop", "new"):
        git(home, "init", "-b", "main", name)
    shop = home / "shop"
    (shop / "a.txt").write_text("one")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "First")
    git(home, "clone", "shop", "clone")
    git(home / "clone", "commit", "--allow-empty", "-m", "Second")
    (shop / "a.txt").write_text("two")
    (shop / "新 file.txt").write_text("three")
    (home / "broken").mkdir()
    (home / "broken/.git").write_text("gitdir: nowhere")
    for folder in (shop, shop, home / "clone", home / "new", home / "broken", "/srv/none"):
        ClaudeLog(home, folder).prompt("go").reply("done")
    index = (shop / ".git/index").stat().st_mtime_ns
    report = cli.json("repos")
    found = {one["name"]: one for one in report["repositories"]}
    assert (report["active"], report["dormant"], found["shop"]["sessions"]) == (2, 2, 2)
    assert [found["shop"]["git"][name] for name in ("branch", "changed", "untracked", "unpushed")] == [
        "main",
        1,
        1,
        None,
    ]
    assert (found["clone"]["git"]["unpushed"], found["clone"]["git"]["last_commit"]["subject"]) == (1, "Second")
    assert found["new"]["git"]["last_commit"] is None and found["broken"]["git"]["error"]
    assert (shop / ".git/index").stat().st_mtime_ns == index
    assert "~/shop" in cli.text("repos") and len(cli.text("repos", "--csv").splitlines()) == 5


@pytest.mark.parametrize("report", ["costs", "stats", "tools", "files", "timeline", "repos"])
def test_every_report_copes_with_nothing_and_with_hostile_text(cli, home, report):
    assert cli.text(report).startswith("No ") and len(cli.text(report, "--csv").splitlines()) == 1
    log = ClaudeLog(home, "/srv/\x1b]0;x\x07shop", model="evil\x1b[2J").prompt("\x1b[31mred")
    log.tool("Bad\x1b[2J", {}).edit("\x1b[2J.py", "a", "b").reply("done")
    for shown in (cli.text(report), cli.text(report, "--csv")):
        assert "\x1b" not in shown and "\x07" not in shown
    assert "No agent is called" in cli.error(report, "--source", "nobody")
