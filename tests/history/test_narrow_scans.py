"""A question about one session, and a hook, look only at the logs that bear on the answer."""

import json

import pytest
from support.logs import ClaudeLog, CodexLog

from backstory import BackstoryError
from backstory.history.store import open_history, write_meta

either_agent = pytest.mark.parametrize("Log", [ClaudeLog, CodexLog])


def texts(backstory, log):
    return [message.text for message in backstory.show(log.id).messages]


def briefing(backstory, folder):
    event = {"hook_event_name": "SessionStart", "cwd": str(folder)}
    return backstory.hook(json.dumps(event).encode())["hookSpecificOutput"]["additionalContext"]


@either_agent
def test_showing_a_session_leaves_other_logs_for_later(backstory, home, Log):
    shown, other = Log(home).prompt("Add a cart"), Log(home).prompt("Add a till")
    backstory.index()
    other.reply("Added.")
    assert texts(backstory, shown) == ["Add a cart"]
    assert backstory.index().logs_read == 1


@either_agent
def test_a_new_or_grown_session_is_shown_whole(backstory, home, Log):
    grown = Log(home).prompt("Add a cart")
    backstory.index()
    grown.reply("Added.")
    assert texts(backstory, grown) == ["Add a cart", "Added."]
    assert texts(backstory, Log(home).prompt("Add a till")) == ["Add a till"]


@either_agent
def test_a_session_whose_log_was_deleted_is_shown_as_gone(backstory, home, Log):
    log = Log(home).prompt("Add a cart")
    backstory.index()
    log.path.unlink()
    assert backstory.show(log.id).session.gone


def test_a_new_subagent_is_counted_and_its_later_lines_are_shown(backstory, home):
    parent = ClaudeLog(home).prompt("Add a cart")
    backstory.index()
    child = ClaudeLog(home, parent=parent.id).prompt("Find the cart")
    assert backstory.show(parent.id).session.children == 1
    child.reply("Found.")
    assert texts(backstory, child) == ["Find the cart", "Found."]


def test_a_session_that_went_on_in_another_project_s_folder_is_shown_whole(backstory, home):
    log = ClaudeLog(home).prompt("Add a cart")
    backstory.index()
    first, log.path = log.path, log.path.parent.with_name("-srv-worktree") / log.path.name
    log.path.parent.mkdir()
    log.path.write_bytes(first.read_bytes())
    log.reply("Added.")
    assert texts(backstory, log) == ["Add a cart", "Added."]


def test_a_thread_that_went_on_in_a_later_file_is_shown_whole(backstory, home):
    log = CodexLog(home).prompt("Add a cart")
    backstory.index()
    log.path = home / f".codex/sessions/2099/01/01/rollout-2099-01-01T00-00-00-{log.id}_2.jsonl"
    log.path.parent.mkdir(parents=True)
    log.reply("Added.")
    assert texts(backstory, log) == ["Add a cart", "Added."]


def test_an_exclusion_holds_for_a_session_whose_log_is_unchanged(backstory, home, write_settings):
    log = ClaudeLog(home, "/srv/secret").prompt("Add a cart")
    backstory.index()
    write_settings('[history]\nexclude = ["/srv/secret"]')
    with pytest.raises(BackstoryError, match="No session has the id"):
        backstory.show(log.id)


def test_showing_a_session_finishes_an_interrupted_index(backstory, home):
    log = ClaudeLog(home).prompt("Add a cart")
    backstory.index()
    ClaudeLog(home).prompt("Add a till")
    db = open_history(backstory.home)
    write_meta(db, "unread", 1)
    db.close()
    backstory.show(log.id)
    assert backstory.index().logs_read == 0


@either_agent
def test_a_hook_reads_new_logs_and_its_project_s_but_leaves_other_projects(backstory, home, monkeypatch, Log):
    for limit in ("_CATCH_UP_SECONDS", "_READING_SECONDS"):
        monkeypatch.setattr(f"backstory.recall.hook.{limit}", 60)
    ours, other = Log(home, home / "shop").prompt("Add a cart page"), Log(home, "/srv/blog").prompt("Add a feed")
    backstory.index()
    ours.reply("Added.").prompt("Build the invoice page").edit("invoice.py", "a", "b").reply("Built.")
    other.reply("Added.")
    Log(home, home / "shop").prompt("Repair the checkout button").reply("Repaired.")
    told = briefing(backstory, home / "shop")
    assert "invoice.py" in told
    assert "Repair the checkout button" in told
    assert backstory.index().logs_read == 1
    assert not backstory.show(other.id).session.gone
