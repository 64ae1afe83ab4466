import json
import os
import subprocess
import sys
import tomllib
import unicodedata
from hashlib import md5
from pathlib import Path

import pytest
import zstandard
from support.logs import ClaudeLog, CodexLog
from support.mcp_client import McpClient
from support.projects import AGENTS, dashed, git, pi_folder, read, repository, snapshot, sql, work_in, write

from backstory.code.index.stores import store_path
from backstory.history.store import history_path
from backstory.move.journal import move_lock

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX paths, links or programs")


def assert_agents_find(home, ids, folder):
    """What each agent looks at when it resumes."""
    cwd = str(folder)
    assert (home / ".claude/projects" / dashed(cwd) / f"{ids['claude-code']}.jsonl").exists()
    assert read(home / ".claude.json")["projects"][cwd] == {"trusted": True}
    ((rollout, listed),) = sql(
        home / ".codex/state_5.sqlite", "SELECT rollout_path, cwd FROM threads WHERE id = ?", ids["codex"]
    )
    with open(rollout, "rb") as lines:
        settings = [record["payload"]["cwd"] for record in map(json.loads, lines) if record["type"] == "turn_context"]
    assert listed == settings[-1] == cwd
    assert cwd in tomllib.loads((home / ".codex/config.toml").read_text("utf-8"))["projects"]
    chats = home / ".gemini/tmp" / read(home / ".gemini/projects.json")["projects"][os.path.normcase(cwd)]
    assert (chats / ".project_root").read_text("utf-8") == os.path.normcase(cwd)
    assert (chats / f"chats/session-{ids['gemini-cli']}.jsonl").exists()
    database = home / ".local/share/opencode/opencode.db"
    assert sql(database, "SELECT directory FROM session WHERE id = ?", ids["opencode"]) == [(cwd,)]
    records = (home / ".qwen/projects" / dashed(cwd) / f"chats/{ids['qwen']}.jsonl").read_bytes().splitlines()
    assert {json.loads(record)["cwd"] for record in records} == {cwd}
    assert [entry["path"] for entry in read(home / ".kimi/kimi.json")["work_dirs"]].count(cwd) == 1
    assert (home / ".kimi/sessions" / md5(cwd.encode()).hexdigest() / ids["kimi"]).is_dir()
    about = (home / ".copilot/session-state" / ids["copilot"] / "workspace.yaml").read_text("utf-8")
    assert f"cwd: {cwd}\n" in about.replace('"', "").replace("\\\\", "\\")
    assert json.loads((pi_folder(home, cwd) / f"2026_{ids['pi']}.jsonl").read_bytes().splitlines()[0])["cwd"] == cwd


def test_every_agent_follows_and_neighbours_do_not(cli, home, old, new, move, undo, folders):
    places = [old, old / "src/深", home / "p/app-v2", home / "backup" / old.relative_to(old.anchor)]
    ids = [work_in(home, place) for place in places]
    before = snapshot(home)
    planned = cli.json("project", "move", old, new, "--dry-run")
    assert "Add --yes" in cli.error("project", "move", old, new)
    assert snapshot(home) == before

    done = move(old, new, "--note", "rebrand")
    assert (done["state"], done["agents"]) == ("committed", planned["agents"])
    assert {change["agent"]: change["sessions"] for change in done["agents"]} == dict.fromkeys(AGENTS, 2)
    assert (new / "price.py").exists() and not old.exists()
    for sessions, place in zip(ids, [new, new / "src/深", *places[2:]], strict=True):
        assert_agents_find(home, sessions, place)
        assert {Path(folders()[session]) for session in sessions.values()} == {place}
    for path, was in before.items():
        if "rollout" in path:
            assert snapshot(home / ".codex")[path][0].startswith(was[0])
    assert f"Look at {old}" in cli.json("show", ids[0]["pi"])["messages"][0]["text"]

    back = undo(done)
    assert snapshot(home) == before
    assert {Path(folders()[session]) for session in ids[0].values()} == {old}
    log = cli.json("project", "log")["moves"]
    links = [(entry["undoes"], entry["undone_by"], entry["note"]) for entry in log]
    assert links == [
        (done["id"], "", ""),
        ("", back["id"], "rebrand"),
    ]
    assert "was undone" in cli.error("project", "undo", done["id"], "--yes")
    undo(back)
    assert_agents_find(home, ids[0], new)


def test_undo_keeps_later_work(home, old, new, move, undo, folders):
    earlier = work_in(home, old)
    done = move(old, new)
    later = work_in(home, new)
    resumed = ClaudeLog(home, new, session=earlier["claude-code"]).prompt("One more thing")
    undo(done)
    for sessions in (earlier, later):
        assert_agents_find(home, sessions, old)
    assert set(map(Path, folders().values())) == {old}
    assert b"One more" in (home / ".claude/projects" / dashed(old) / resumed.path.name).read_bytes()


def test_a_compressed_rollout_follows_and_comes_back_to_the_byte(home, old, new, move, undo):
    log = CodexLog(home, cwd=str(old)).prompt("Why?").reply("Because").path
    (packed := log.with_suffix(".jsonl.zst")).write_bytes(before := zstandard.compress(log.read_bytes()))
    log.unlink()
    moved = move(old, new)
    lines = zstandard.ZstdDecompressor().stream_reader(packed.read_bytes(), read_across_frames=True).readall()
    assert json.loads(lines.splitlines()[-1])["payload"]["cwd"] == str(new)
    undo(moved)
    assert packed.read_bytes() == before


def test_undo_does_not_cut_lines_that_a_fork_points_past(home, old, new, move, undo):
    parent = CodexLog(home, old).prompt("Start")
    done = move(old, new)
    forked_at = parent.path.read_bytes()
    CodexLog(home, home / "elsewhere", forked_from_id=parent.id).prompt("Branch off")
    undo(done)
    assert parent.path.read_bytes().startswith(forked_at)


def test_history_follows_for_good_and_a_newcomer_is_another_project(cli, home, old, new, move, folders, backstory):
    ids = work_in(home, old)
    author = CodexLog(home, old).prompt("Multiply").edit("price.py", "    return a + b", "    return a * b")
    ids["author"] = author.id
    visitor = ClaudeLog(home, home / "p").prompt("From above").write("app/notes.md", "Totals\n")
    move(old, home / "p/between")
    move(home / "p/between", new)
    newcomer = work_in(home, repository(old))
    ClaudeLog(home, new, session=ids["claude-code"]).prompt("Resumed").edit("price.py", "a * b", "b * a")
    assert_agents_find(home, ids, new)

    def check():
        assert set(folders("--project", new)) == set(ids.values())
        assert set(folders("--project", old)) == set(newcomer.values())
        assert cli.json("show", visitor.id, "--role", "tool")["messages"][0]["edits"][0]["path"] == f"{new}/notes.md"
        assert author.id in [session["id"] for session in cli.json("why", "price.py", "-p", new)["sessions"]]
        touched = "SELECT DISTINCT path FROM touch JOIN file ON file.key = file JOIN session ON session.key = session"
        assert sql(history_path(backstory.home), f"{touched} WHERE id = ?", ids["codex"]) == [(str(new / "price.py"),)]

    check()
    cli.text("index", "--rebuild")
    check()
    if sys.platform != "win32":  # which does not delete an open file
        for path in history_path(backstory.home).parent.glob("history.db*"):
            path.unlink()
        check()


def test_cards_aliases_and_the_code_index_follow(cli, home, old, new, move, undo, monkeypatch, backstory):
    monkeypatch.chdir(old)
    (card,) = cli.json("cards", "add", "--title", "Totals", "--body", "They multiply.")["cards"]
    cli.text("project", "alias", "add", home / "gone", old)
    subprocess.run([sys.executable, "-m", "backstory", "code", "index"], check=True, capture_output=True)
    index = store_path(backstory.home, old).stat().st_ino
    done = move(".", "../" + new.name)

    def cards(folder):
        listed = cli.json("cards", "list", "--project", folder)["cards"]
        return [card["id"] for card in listed]

    assert (cards(new), cards(old)) == ([card["id"]], [])
    assert cards(home / "gone") == [card["id"]]
    assert store_path(backstory.home, new).stat().st_ino == index
    undo(done)
    assert (cards(new), cards(old)) == ([], [card["id"]])


def test_a_move_by_hand_is_mended_beside_newer_sessions(cli, home, old, new, move, undo, folders):
    earlier = work_in(home, old)
    ClaudeLog(home, home / "elsewhere", parent=earlier["claude-code"]).prompt("Explore")
    old.rename(new)
    later = work_in(home, new)
    before, listed = snapshot(home), folders()
    done = move(old, new)
    assert not done["moves_folder"]
    for sessions in (earlier, later):
        assert_agents_find(home, sessions, new)
    assert set(map(Path, folders().values())) == {new, home / "elsewhere"}
    undo(done)
    assert (snapshot(home), folders()) == (before, listed)

    done = move(old, new)
    work_in(home, new)
    assert "has worked in" in cli.error("project", "undo", done["id"], "--yes")
    assert "nothing still refers" in cli.error("project", "move", home / "p/typo", new, "--yes")


@pytest.mark.parametrize("names", ["项目 商店 shop", "a-b a/b c", "项目 商店 仓库"])
def test_a_project_that_shares_a_lossy_name_is_left_alone(home, move, undo, names):
    ours, theirs, target = (home / "p" / folder for folder in names.split())
    ours.mkdir(parents=True)
    ids, other = work_in(home, ours), work_in(home, theirs)
    child = ClaudeLog(home, ours, parent=ids["claude-code"]).prompt("Explore")
    before = snapshot(home)
    done = move(ours, target)
    assert_agents_find(home, ids, target)
    assert_agents_find(home, other, theirs)
    assert list((home / ".claude/projects" / dashed(target)).rglob(child.path.name))
    again = move(target, home / "p/last")
    assert_agents_find(home, ids, home / "p/last")
    assert_agents_find(home, other, theirs)
    undo(again), undo(done)
    assert snapshot(home) == before


def test_a_new_name_that_a_subfolder_had(home, old, move):
    top, below = work_in(home, old), work_in(home, old / "web")
    move(old, home / "p/app-web")
    assert_agents_find(home, top, home / "p/app-web")
    assert_agents_find(home, below, home / "p/app-web/web")


def test_other_unicode_form_and_letter_case(home, move):
    (folder := home / "p/café").mkdir(parents=True)
    ids = work_in(home, unicodedata.normalize("NFD", str(folder)))
    move(folder, home / "p/Café")
    assert [path.name for path in (home / "p").iterdir()] == ["Café"]
    assert_agents_find(home, ids, home / "p/Café")


def test_long_names_end_in_each_agents_hash():
    from backstory.agents.claude_code.move import folder_name as claude
    from backstory.agents.qoder.move import folder_name as qoder

    path = "/" + "目录😀/" * 50  # the expected values are from the same arithmetic in JavaScript
    assert (claude(path), qoder(path)) == ("-" * 201 + "klv6vj", "-" * 201 + "o7wpey")


def test_worktrees_still_work(home, old, new, move, undo, folders):
    inside, beside = old / ".claude/worktrees/a", home / "p/app.worktrees/b"
    for tree in (inside, beside):
        git(old, "worktree", "add", "-q", tree)
    ids = [ClaudeLog(home, tree).prompt("Work").reply("Done").id for tree in (inside, beside)]
    before = snapshot(home / ".claude", old / ".git/worktrees", beside)
    done = move(old, new)
    assert folders("--project", new) == dict(zip(ids, [str(new / ".claude/worktrees/a"), str(beside)], strict=True))
    undo(done)
    assert snapshot(home / ".claude", old / ".git/worktrees", beside) == before

    move(old, new), move(beside, home / "p/b")
    assert b"prunable" not in git(new, "worktree", "list", "--porcelain")
    for tree in (new / ".claude/worktrees/a", home / "p/b"):
        assert git(tree, "status", "--porcelain") == b""


def test_an_agent_without_a_recipe_is_named(cli, home, old, new, move, folders):
    said = {"role": "user", "content": [{"type": "text", "text": "Hello there"}]}
    thread = {"id": "T-1", "env": {"initial": {"workingDirectory": str(old)}}, "messages": [said]}
    write(home / ".local/share/amp/threads/T-1.json", thread)
    before = snapshot(home / ".local")
    assert "Left alone: Amp." in cli.text("project", "move", old, new, "--yes")
    assert (snapshot(home / ".local"), folders()) == (before, {"T-1": str(new)})


def test_excluded_sessions_move_and_stay_excluded(cli, home, old, new, move, folders, write_settings):
    ids = work_in(home, old)
    write_settings('[history]\nexclude = ["app"]')
    assert "would let" in cli.error("project", "move", old, new, "--yes")
    write_settings('[history]\nexclude = ["app", "*.v2", "last"]')
    move(old, new), move(new, home / "p/last")
    assert_agents_find(home, ids, home / "p/last")
    assert folders() == {}


@posix_only
@pytest.mark.parametrize(
    ("source", "target", "code"),
    [
        ("", "~/p/new", "bad_path"),
        ("~", "/srv/new", "protected_path"),
        ("/usr", "~/p/new", "protected_path"),
        ("~/p/app", "/etc/app", "protected_path"),
        ("~/.claude", "~/p/new", "protected_path"),
        ("~/p/app", "~/.ssh/app", "protected_path"),
        ("~/p/app", "~/p/app/", "nested_paths"),
        ("~/p/app", "~/p/app/inner", "nested_paths"),
        ("~/p/none", "~/p/new", "no_source"),
        ("~/p/link", "~/p/new", "symlink"),
        ("~/p/app", "~/p/link", "destination_exists"),
        ("~/p/app", "~/q/new", "no_parent"),
    ],
)
def test_refusals_that_force_does_not_lift(cli, home, old, source, target, code):
    (home / "p/link").symlink_to(old)
    answer = cli.run("--json", "project", "move", source, target, "--force", "--dry-run")
    assert json.loads(answer.stdout)["error"]["code"] == code


def test_only_tracked_changes_need_force(cli, old, new, move):
    (old / "notes.txt").write_text("untracked")
    assert move(old, new)["git"] == "clean"
    (new / "price.py").write_text("changed")
    assert "--force" in cli.error("project", "move", new, old, "--yes")
    assert move(new, old, "--force")["git"] == "uncommitted changes"


def test_a_shell_in_the_project_is_told_where_to_go(cli, old, new, monkeypatch):
    monkeypatch.setenv("PWD", str(old))
    told = cli.run("project", "move", old, new, "--yes").stderr
    assert "Your shell is still at the old path: cd " in told
    assert str(new) in told


def test_one_move_at_a_time(cli, old, new, backstory):
    with move_lock(backstory.home):
        assert "Another move" in cli.error("project", "move", old, new, "--yes")


@pytest.mark.parametrize(("script", "refused"), [("node_modules/@google/gemini-cli/a.js", True), ("a.py", False)])
def test_refuses_while_an_agent_is_in_the_project(cli, home, old, new, script, refused):
    program = write(home / script, "print(flush=True); input()")
    with subprocess.Popen([sys.executable, program], cwd=old, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        agent.stdout.readline()
        result = cli.run("project", "move", old, new, "--force", "--dry-run")
        agent.communicate(b"\n")
    assert (f"Gemini CLI (process {agent.pid})" in result.stderr, bool(result.exit_code)) == (refused, refused)


def test_archive_chooses_a_category(cli, home, old, undo):
    write(home / "p/20240101-import/run.py", "")
    write(home / "p/idea/README.md", "")
    write(home / "p/loose/a.txt", "")
    before = snapshot(home)
    undo(cli.json("project", "archive", old, "--yes"))
    assert snapshot(home) == before
    for name, category in (
        ("app", "archived-done"),
        ("20240101-import", "historical-scripts"),
        ("idea", "empty-project"),
    ):
        assert cli.json("project", "archive", home / "p" / name, "--yes")["category"] == category
        assert (home / "p/_archive" / category / name).is_dir()
    assert "--to" in cli.error("project", "archive", home / "p/loose", "--yes")
    assert "plain folder name" in cli.error("project", "archive", home / "p/loose", "--to", "../x", "--yes")


def test_batch_is_checked_whole_and_keeps_finished_moves(cli, home, old, new):
    def batch(*operations, **more):
        text = "\ufeff" + json.dumps({"version": 1, "operations": operations, **more})
        return json.loads(cli.run("--json", "project", "batch", "-", "--yes", input=text.encode()).stdout)

    first, missing = {"src": str(old), "dst": str(new)}, {"src": "~/p/none", "dst": "~/p/x"}
    last = {"src": str(new), "archive": True}
    assert "continue_from" in batch(first, continue_from=1)["error"]["message"]
    in_gbk = json.dumps({"version": 1, "operations": [{**first, "dst": "~/p/项目"}]}, ensure_ascii=False).encode("gbk")
    assert "utf-8" in cli.error("project", "batch", "-", "--yes", input=in_gbk)
    assert "Operation 2" in batch(first, {**first, "archive": True})["error"]["message"]
    assert batch(first, {"src": "relative", "archive": True})["error"]["code"] == "bad_path"
    assert batch(first, defaults={"dry_run": True})["completed"][0]["state"] == "planned"
    result = batch(first, missing, last)
    assert (len(result["completed"]), result["failed"][0]["code"], result["skipped"]) == (1, "no_source", [last])
    assert batch(missing, last, defaults={"stop_on_error": False})["completed"][0]["category"] == "archived-done"


def test_review_tells_own_logs_from_others(cli, home, old, new, move):
    own = ClaudeLog(home, old).prompt("Hello")
    other = ClaudeLog(home, home / "q").prompt(f"Compare with\n{old}/price.py")
    ClaudeLog(home, home / "q").prompt(f"See {old}-v2 and /backup{old}")
    move(old, new)
    found = cli.json("project", "review", old, new)
    assert found["own"] == [str(home / ".claude/projects" / dashed(new) / own.path.name)]
    assert found["other"] == [str(other.path)]


def test_the_seven_tools(home, old, new):
    work_in(home, old)
    with McpClient("--tools", "projects") as client:
        assert len([name for name in client.tools() if name.startswith("project_")]) == 7
        assert "bad_path" in client.error("project_move", src="p/app", dst=str(new))
        assert "archived-done" in client.call("project_archive", src=str(old), dry_run=True)
        document = json.dumps({"version": 1, "operations": [{"src": str(old), "dst": str(new)}]})
        assert "1 planned" in client.call("project_move_batch", document=document, dry_run=True)
        assert "State: committed" in client.call("project_move", src=str(old), dst=str(new))
        assert "of its own sessions" in client.call("project_review", old_path=str(old), new_path=str(new))
        assert "Nothing to do" in client.call("project_recover", include_committed=True)
        client.call("project_undo", migration_id=client.call("project_list_migrations")[:8])
    assert old.is_dir() and not new.exists()


def test_a_plan_that_is_not_approved_changes_nothing(backstory, home, old, new):
    log, shown = ClaudeLog(home, str(old)).prompt("a").reply("b"), []

    def refuse(plan):
        shown.append((plan.state, plan.old, plan.new, plan.sessions))
        raise PermissionError

    with pytest.raises(PermissionError):
        backstory.project.move(str(old), str(new), approve=refuse)
    assert shown == [("planned", str(old), str(new), 1)]
    assert old.is_dir() and log.path.exists() and backstory.project.log().moves == []
    done = backstory.project.move(str(old), str(new), note="renamed")
    assert (done.state, done.actor) == ("committed", "api")
    assert [session.cwd for session in backstory.timeline().sessions] == [str(new)]
