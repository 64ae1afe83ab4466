"""What Claude Code's and Codex's logs mean, and where they are looked for."""

import json
import shutil

import pytest
from support.logs import ClaudeLog, CodexLog


def said(cli, log):
    return [(message["role"], message["text"]) for message in cli.json("show", log.id)["messages"]]


def tokens(cli):
    return {s["id"]: (s["input_tokens"], s["output_tokens"]) for s in cli.json("sessions", "--all")["sessions"]}


def test_claude_text_that_no_person_typed_is_not_the_users(cli, home):
    log = ClaudeLog(home).prompt("Caveat: local commands follow", isMeta=True)
    log.prompt("<command-message>init</command-message><command-name>/init</command-name>")
    log.prompt("<system-reminder>be brief</system-reminder>\nRename the module")
    log.prompt("[Request interrupted by user]").prompt("Summary of earlier work", isCompactSummary=True)
    log.prompt("<task-notification>done</task-notification>").run("ls", "a.py")
    log.record("attachment", attachment={"type": "queued_command", "prompt": "and its tests"})
    assert said(cli, log) == [("user", "Rename the module"), ("user", "and its tests")]
    assert "/init" in cli.text("show", log.id, "--tools")


def test_codex_text_that_no_person_typed_is_not_the_users(cli, home):
    log = CodexLog(home).message("developer", "You are an agent")
    log.prompt("# AGENTS.md instructions for /srv", "<environment_context></environment_context>", "Add a cache")
    log.prompt("<user_shell_command>ls</user_shell_command>")
    log.prompt("# Context from my IDE setup:\n## Active file: a.py\n## My request for Codex:\nExplain it")
    assert said(cli, log) == [("user", "Add a cache"), ("user", "Explain it")]


def test_a_streamed_reply_counts_once_at_its_fullest_even_across_syncs(cli, home):
    log = ClaudeLog(home).prompt("Go").reply("One.", response="msg_1", output=9)
    cli.text("index")
    log.reply("Two.", response="msg_1", output=9).reply("Three.", response="msg_1", output=159)
    assert tokens(cli) == {log.id: (10, 159)}
    assert said(cli, log)[1:] == [("assistant", "One.\n\nTwo.\n\nThree.")]


@pytest.mark.parametrize("copy_first", [False, True])
def test_a_response_in_two_files_counts_once(cli, home, tmp_path, copy_first):
    origin = ClaudeLog(home).prompt("Go").reply("Done.", output=7)
    fork = ClaudeLog(home, start=origin.now).raw(origin.path.read_bytes()).prompt("More").reply("Yes.", output=3)
    later = origin if copy_first else fork
    shutil.move(later.path, tmp_path / "aside")
    cli.text("index")
    shutil.move(tmp_path / "aside", later.path)
    assert tokens(cli) == {origin.id: (10, 7), fork.id: (10, 3)}
    cli.text("forget", origin.id, "--yes")
    assert tokens(cli) == {fork.id: (10, 3)}  # the copied turn is forgotten too


def test_a_repeated_codex_token_event_adds_nothing(cli, home):
    log = CodexLog(home).prompt("Go").reply("Done.", input=100, output=20, cache_read=900)
    cli.text("index")
    log.count_tokens()
    assert tokens(cli) == {log.id: (100, 20)}


def test_a_codex_fork_is_not_charged_for_the_turns_it_replays_even_if_the_parent_is_gone(cli, home):
    parent_id, fork_id = "019e5615-1000-7000-8000-000000000000", "019e5615-3000-7000-8000-000000000000"
    fork = CodexLog(home, session=fork_id, forked_from_id=parent_id).record("session_meta", id=parent_id)
    for turn, output in (("019e5615-2000-7000-8000-000000000000", 500), ("019e5615-4000-7000-8000-000000000000", 5)):
        fork.record("turn_context", turn_id=turn, model="gpt-5").message("user", "Go").reply("Done.", output=output)
    assert tokens(cli) == {fork_id: (10, 5)}


def test_a_reverted_codex_thread_is_one_session_across_its_files(cli, home):
    log = CodexLog(home).prompt("First").reply("One.")
    cli.text("index")
    kept = log.path.read_bytes()
    log.path = log.path.with_name(f"rollout-2026-05-23T11-00-00-{log.id}_019e5615-4000-7000-8000-000000000000.jsonl")
    log.raw(kept).prompt("Second").reply("Two.")
    assert [text for _, text in said(cli, log)] == ["First", "One.", "Second", "Two."]
    assert tokens(cli) == {log.id: (20, 10)}


def test_codex_logs_from_before_the_envelope(cli, home):
    log = CodexLog(home)
    log.path.write_text(json.dumps({"id": log.id, "timestamp": "2025-08-01T10:00:00Z"}) + "\n")
    log.line({"record_type": "state"})
    for role, text in (
        ("user", "<environment_context><cwd>/srv/old</cwd></environment_context>"),
        ("user", "Hi there"),
    ):
        log.line({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
    (session,) = cli.json("sessions")["sessions"]
    assert (session["id"], session["cwd"], session["first_user_text"]) == (log.id, "/srv/old", "Hi there")


def test_sidechains_of_claude_1_become_children(cli, home):
    log = ClaudeLog(home).prompt("Look into it")
    log.prompt("Search the code", isSidechain=True, uuid="u1", parentUuid=None)
    log.prompt("Search again", isSidechain=True, uuid="u2", parentUuid="u1")
    child, parent = sorted(cli.json("sessions", "--all")["sessions"], key=lambda session: not session["parent"])
    assert (child["parent"], child["user_messages"], parent["user_messages"]) == (log.id, 2, 1)


def test_titles_by_precedence(cli, home):
    log = (
        ClaudeLog(home)
        .line({"type": "summary", "summary": "Of another file", "leafUuid": "elsewhere"})
        .prompt("Fix it")
    )
    assert cli.json("sessions")["sessions"][0]["title"] == "Fix it"
    log.line({"type": "custom-title", "customTitle": "Mine"}).line({"type": "ai-title", "aiTitle": "Generated"})
    assert cli.json("sessions")["sessions"][0]["title"] == "Mine"


def test_derived_sources(cli, home):
    ClaudeLog(home, model="MiniMax-M2").prompt("a task").reply("ok")
    ClaudeLog(home, "/Users/dev/LobsterAI/project", model="MiniMax-M2").prompt("a task").reply("ok")
    ClaudeLog(home, "/srv/my-lobsterai-notes").prompt("about minimax").reply("ok")
    assert sorted(s["source"] for s in cli.json("sessions")["sessions"]) == ["claude-code", "lobsterai", "minimax"]
    assert cli.json("sessions", "--source", "MiniMax")["total"] == 1


def test_an_agents_own_variable_is_honoured_and_remembered(cli, home, tmp_path, monkeypatch):
    log = CodexLog(tmp_path / "elsewhere").prompt("First")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere/.codex"))
    assert cli.json("sessions")["total"] == 1
    monkeypatch.delenv("CODEX_HOME")  # as for a server that Codex starts
    log.prompt("Second")
    assert len(said(cli, log)) == 2


def test_extra_roots_and_switching_an_agent_off(cli, home, tmp_path, write_settings):
    CodexLog(tmp_path / "backup").prompt("From the backup")
    ClaudeLog(home).prompt("From Claude")
    write_settings(f"[sources]\ndisabled = ['claude-code']\nroots.codex = ['{tmp_path / 'backup/.codex'}']")
    assert [session["title"] for session in cli.json("sessions")["sessions"]] == ["From the backup"]
