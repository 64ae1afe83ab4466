"""Picking up in one agent what was done in another."""

import subprocess
from datetime import UTC, datetime

import pytest
from support.logs import ClaudeLog, CodexLog

from backstory.core.text import estimate_tokens


def context(cli, folder, *options):
    return cli.json("context", "--project", folder, *options)["text"]


def git(folder, *args):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", *identity, *map(str, args)], cwd=folder, check=True, capture_output=True)


def test_tells_what_was_asked_done_changed_and_left_open(cli, home):
    log = CodexLog(home).prompt("Add rate limiting to the login route").edit("api/login.py", "a", "b")
    log.edit("api/never.py", "a", "b", ok=False).run("ruff check", ok=False).run("ruff check").run("pytest", ok=False)
    log.reply("Added a token bucket. The Redis backend is not yet wired in.")
    plan = [{"content": "Write the docs", "status": "pending"}, {"content": "Read the code", "status": "completed"}]
    ClaudeLog(home).prompt("Document the limiter").tool("TodoWrite", {"todos": plan})
    text = context(cli, "shop")
    for told in ("Add rate limiting", "Result: Added a token bucket", "Changed: api/login.py", "`pytest` failed"):
        assert told in text
    for told in ("Open: The Redis backend is not yet wired in.", "To do: Write the docs", "codex", "quoted history"):
        assert told in text
    for untold in ("never.py", "`ruff check` failed", "Read the code"):
        assert untold not in text


@pytest.mark.parametrize("budget", [100, 300, 1000, 4000])
def test_stays_within_its_budget(cli, home, budget):
    for number in range(25):
        ClaudeLog(home, start=datetime(2026, 5, 1 + number, tzinfo=UTC)).prompt(
            f"Translate chapter {number} " + "很长的说明。" * 200
        ).write(f"f{number}.py", "x").reply("Long answer. " * 300)
    text = context(cli, "shop", "--max-tokens", budget)
    assert min(budget, 2000) * 0.4 < estimate_tokens(text) <= budget
    assert "Translate chapter 24" in text


def test_a_task_brings_back_old_work(cli, home):
    ClaudeLog(home).prompt("Migrate invoices to the new ledger").reply("Migrated in batches of 500.")
    for number in range(30):
        ClaudeLog(home).prompt(f"Restyle button {number}").reply("Restyled.")
    assert "ledger" not in context(cli, "shop")
    text = context(cli, "shop", "--task", "the ledger migration is slow")
    assert "batches of 500" in text and "Restyle" not in text


def test_the_callers_own_session_is_left_out(cli, home, monkeypatch):
    own = ClaudeLog(home).prompt("What I am doing now")
    CodexLog(home).prompt("What came before")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", own.id)
    text = context(cli, "shop")
    assert "came before" in text and "doing now" not in text


def test_unrelated_projects_of_one_name_are_kept_apart(cli, home):
    ClaudeLog(home, home / "work/app").prompt("Company business")
    ClaudeLog(home, home / "personal/app").prompt("Hobby business")
    assert "Hobby" not in context(cli, home / "work/app")
    assert str(home / "personal/app") in cli.error("sessions", "--project", "app")


@pytest.mark.parametrize("folders", [("/srv/a/b-c", "/srv/a-b/c"), ("/srv/商店", "/srv/博客")])
def test_folders_that_share_an_agents_folder_name_are_kept_apart(cli, home, folders):
    first, second = (ClaudeLog(home, folder).prompt(f"Work number {n}") for n, folder in enumerate(folders))
    assert first.path.parent == second.path.parent
    assert [session["id"] for session in cli.json("sessions", "--project", folders[0])["sessions"]] == [first.id]


def test_subfolders_worktrees_and_clones_are_one_project(cli, home):
    repo, clone = home / "repo", home / "elsewhere/checkout"
    git(repo, "init")
    git(repo, "commit", "--allow-empty", "-m", "start")
    ClaudeLog(home, repo).prompt("Before the remote")
    cli.text("index")
    git(repo, "remote", "add", "origin", "git@example.com:acme/shop.git")
    git(repo, "worktree", "add", home / "repo.worktrees/feat/x")
    git(clone, "init")
    git(clone, "remote", "add", "origin", "https://user:token@example.com/Acme/shop")
    git(repo / "vendor/other", "init")
    inside = (repo / "src", home / "repo.worktrees/feat/x", home / "repo.worktrees/removed", clone)
    for folder in (*inside, repo / "vendor/other", home / "repo-v2"):
        CodexLog(home, folder).prompt("Some work")
    sessions = cli.json("sessions", "--project", repo)["sessions"]
    assert {session["cwd"] for session in sessions} == set(map(str, (repo, *inside)))
