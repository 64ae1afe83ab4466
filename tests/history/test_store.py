"""The archive follows logs through whatever happens to them."""

import os
import shutil
import tempfile
from pathlib import Path

import apsw
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from support.logs import ClaudeLog, CodexLog

from backstory.agents.base import reading
from backstory.core.home import Home
from backstory.history.ingest import prepare
from backstory.history.store import history_path


def found(cli, query):
    return [hit["id"] for hit in cli.json("search", query)["hits"]]


def everything(cli):
    sessions = cli.json("sessions", "--all")["sessions"]
    return [({**s, "key": 0}, cli.json("show", s["id"], "--tools")["messages"]) for s in sessions]


def test_a_torn_last_line_waits_and_is_then_read_once(cli, home):
    log = ClaudeLog(home).prompt("alpha").prompt("omega")
    whole = log.path.read_bytes()
    log.path.write_bytes(whole[:-40])
    assert (found(cli, "alpha"), found(cli, "omega")) == ([log.id], [])
    for piece in (whole[-40:-1], b"\n"):
        log.raw(piece)
        assert cli.json("sessions")["sessions"][0]["user_messages"] == 2
    assert not any(agent["skipped_records"] for agent in cli.json("doctor")["agents"])


@given(cuts=st.lists(st.floats(0, 1), max_size=5), agent=st.sampled_from([ClaudeLog, CodexLog]))
@settings(max_examples=15)
def test_a_log_read_in_any_pieces_equals_one_read_whole(cli, monkeypatch, tmp_path, cuts, agent):
    scratch = Path(tempfile.mkdtemp(dir=tmp_path))
    monkeypatch.setattr(prepare, "CHUNK_CHARS", 600)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(scratch))
    log = agent(scratch)
    for turn in range(6):
        log.prompt(f"Task {turn} 任务").run(f"make {turn}", "output " * 40, ok=turn % 2).edit("a.py", "x", "y").reply(
            "Done."
        )
    whole = log.path.read_bytes()
    monkeypatch.setenv("BACKSTORY_HOME", str(scratch / "whole"))
    expected = everything(cli)
    monkeypatch.setenv("BACKSTORY_HOME", str(scratch / "pieces"))
    monkeypatch.setattr(reading, "PASS_BYTES", 3000)
    log.path.write_bytes(b"")
    for cut in [*sorted(cuts), 1]:
        log.raw(whole[log.path.stat().st_size : int(cut * len(whole))])
        cli.text("index")
    assert everything(cli) == expected
    assert found(cli, '"make 3"') == [log.id]


def test_a_result_finds_its_call_after_much_other_output(cli, home):
    log = ClaudeLog(home).prompt("Go").call("slow", "Bash", {"command": "make all"})
    for _ in range(4):
        log.run("cat big", "filler " * 20_000)
    cli.text("index")
    log.result("slow", "linker exploded", ok=False)
    first = cli.json("show", log.id, "--role", "tool")["messages"][0]
    assert (first["command"], first["output"], first["ok"]) == ("make all", "linker exploded", False)


def test_an_emptied_log_takes_nothing_from_the_archive(cli, home):
    log = ClaudeLog(home).prompt("precious")
    cli.text("index")
    log.path.write_bytes(b"")
    assert found(cli, "precious") == [log.id]
    log.line({"type": "mode"})
    assert found(cli, "precious") == [log.id]


def test_an_archived_then_compressed_then_resumed_codex_log_stays_one_session(cli, home):
    log = CodexLog(home).prompt("Add a cache").reply("Added.")
    before, original = everything(cli), log.path
    archived = home / ".codex/archived_sessions" / log.path.name
    archived.parent.mkdir()
    log.path.rename(archived)
    assert everything(cli) == before
    packed = archived.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(archived.read_bytes()))
    assert everything(cli) == before
    archived.unlink()
    assert everything(cli) == before
    original.write_bytes(zstandard.decompress(packed.read_bytes()))
    log.prompt("And expire it").reply("Done.")
    (session,) = cli.json("sessions", "--all")["sessions"]
    assert (session["user_messages"], session["output_tokens"], session["gone"]) == (2, 10, False)


def test_a_long_compressed_log_is_read_in_passes(cli, home, monkeypatch):
    log = CodexLog(home)
    for turn in range(40):
        log.prompt(f"Task {turn}").run("make", "output " * 50).reply("Done.")
    expected = everything(cli)
    log.path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(log.path.read_bytes()))
    log.path.unlink()
    monkeypatch.setenv("BACKSTORY_HOME", str(home / "afresh"))
    monkeypatch.setattr(reading, "PASS_BYTES", 2000)
    assert everything(cli) == expected


def test_of_two_copies_the_one_that_grows_counts(cli, home):
    log = ClaudeLog(home).prompt("first")
    copy = ClaudeLog(home, "/srv/copy", session=log.id, start=log.now).raw(log.path.read_bytes())
    cli.text("index")
    for grower, word in ((copy, "second"), (log, "third"), (copy, "fourth")):
        grower.now = max(log.now, copy.now)
        grower.prompt(word)
        assert found(cli, word) == [log.id]
    copy.path.unlink()
    assert found(cli, "fourth") == [log.id]


def test_a_session_that_its_agent_deletes_survives_a_rebuild(cli, home):
    log = ClaudeLog(home).prompt("Tune the scheduler").run("make bench", "p99 regression").reply("Tuned.")
    ClaudeLog(home).prompt("Something else")
    cli.text("index")
    log.path.unlink()
    before = everything(cli)
    cli.text("index", "--rebuild")
    assert everything(cli) == before
    assert found(cli, "scheduler") == found(cli, "regression") == [log.id]
    assert cli.json("show", log.id)["session"]["gone"]
    cli.text("export", log.id, "--output", home / "kept.md")
    assert "Tune the scheduler" in (home / "kept.md").read_text("utf-8")


def test_an_unchanged_history_reads_no_log_and_writes_nothing(cli, home, monkeypatch):
    ClaudeLog(home).prompt("hello there")
    broken = home / ".gemini/tmp/app/chats/session-1.json"
    broken.parent.mkdir(parents=True)
    broken.write_text('{"sessionId": "x", "messages": [')
    assert cli.json("index")["logs_read"] == 2
    watcher = apsw.Connection(str(history_path(Home())))
    version = watcher.pragma("data_version")
    assert cli.json("index")["logs_read"] == 0
    assert watcher.pragma("data_version") == version


def test_bad_lines_and_files_are_counted_and_shown_by_doctor(cli, home):
    log = ClaudeLog(home).prompt("before").raw(b"{not json\n\n\xff\xfe\n").line({"type": "hologram"}).prompt("after")
    broken = CodexLog(home).path
    broken.rename(broken.with_suffix(".jsonl.zst"))
    assert cli.json("sessions")["sessions"][0]["user_messages"] == 2
    report = cli.text("doctor")
    assert f"Skipped 2 records in {log.path}" in report
    assert "hologram (1)" in report
    assert f"Could not read {broken}.zst" in report


def test_doctor_says_that_claude_code_deletes_logs_and_changes_nothing(cli, home):
    ClaudeLog(home).prompt("hello there")
    assert "cleanupPeriodDays" in cli.text("doctor")
    assert not (home / ".claude/settings.json").exists()
    (home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 400}')
    assert "cleanupPeriodDays" not in cli.text("doctor")


def test_forget_leaves_no_trace_in_our_files_and_only_new_work_is_read_from_the_log(cli, home):
    log = (
        ClaudeLog(home).prompt("xyzzyplugh is private").write("qwertyzork.py", "x").run("echo frobnitzem", "frobnitzem")
    )
    ClaudeLog(home, parent=log.id).prompt("xyzzyplugh again")
    other = ClaudeLog(home).prompt("public matters")
    assert "--yes" in cli.error("forget", log.id)
    assert len(cli.json("forget", log.id[:8], "--yes")["ids"]) == 2
    log.prompt("public matters once more")
    ClaudeLog(home, parent=log.id).prompt("a late child, xyzzyplugh")
    for args in (["index"], ["index", "--rebuild"]):
        for path in filter(Path.is_file, history_path(Home()).parent.rglob("*")):
            assert not any(word in path.read_bytes() for word in (b"zzyplugh", b"wertyzork", b"robnitzem")), path
        cli.text(*args)
    assert [session["id"] for session in cli.json("sessions", "--all")["sessions"]] == [log.id, other.id]


@pytest.mark.parametrize("glob", ["/srv/Private", "/srv/private/**", "private", "/srv/priv*", "**/private/"])
def test_excluded_folders_stay_out(cli, home, write_settings, glob):
    write_settings(f"[history]\nexclude = ['{glob}']")
    secret = CodexLog(home, "/srv/private/app").prompt("classified")
    kept = ClaudeLog(home, "/srv/not-private").prompt("classified")
    assert found(cli, "classified") == [kept.id]
    secret.prompt("classified again")
    assert found(cli, "classified") == [kept.id]
    assert b"/srv/private/app" not in history_path(Home()).read_bytes()


def test_changing_the_globs_applies_to_what_is_indexed_and_loses_nothing(cli, home, write_settings):
    live, deleted = (ClaudeLog(home, "/srv/side").prompt("topic") for _ in range(2))
    main = ClaudeLog(home, "/srv/main").prompt("topic")
    cli.text("index")
    deleted.path.unlink()
    write_settings("[history]\ninclude = ['/srv/main']")
    assert found(cli, "topic") == [main.id]
    assert "No session" in cli.error("show", deleted.id)
    write_settings("")
    assert set(found(cli, "topic")) == {live.id, deleted.id, main.id}


def test_a_newer_store_is_refused_and_left_alone(cli, home):
    cli.text("index")
    copy = history_path(Home()).parent.with_name("newer")
    apsw.Connection(str(history_path(Home()))).pragma("wal_checkpoint", "truncate")
    shutil.copytree(history_path(Home()).parent, copy)
    os.environ["BACKSTORY_HOME"] = str(copy)
    apsw.Connection(str(history_path(Home()))).pragma("user_version", 99)
    assert "has format 99" in cli.error("sessions")
    assert apsw.Connection(str(history_path(Home()))).pragma("user_version") == 99


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_only_the_owner_can_read_our_files(cli, home):
    ClaudeLog(home).prompt("hello there")
    cli.text("index")
    for path in (history_path(Home()).parent, *history_path(Home()).parent.glob("*.db*")):
        assert path.stat().st_mode & 0o077 == 0, path
