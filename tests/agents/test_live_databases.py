"""Databases that their owners have open, and that hold many sessions."""

from contextlib import closing

import apsw
import pytest
from support.agent_logs import FORMATS
from support.agent_logs.reading import passes, read_again
from support.agent_logs.script import conversation

MESSAGES = {
    "cursor-editor": ("cursorDiskKV", "value"),
    "crush": ("messages", "parts"),
    "devin": ("message_nodes", "chat_message"),
    "hermes": ("messages", "content"),
    "openclaw-database": ("transcript_events", "event_json"),
    "warp": ("agent_tasks", "task"),
    "goose": ("messages", "content_json"),
    "opencode": ("part", "data"),
    "kiro-database": ("conversations_v2", "value"),
    "zed-uncompressed": ("threads", "data"),
}
ROW_A_MESSAGE = ["cursor-editor", "crush", "devin", "goose", "hermes", "openclaw-database", "opencode"]


def many_sessions(name, home):
    scripts = [conversation(number, turns=2) for number in range(1, 31)]
    for script in scripts:
        log = FORMATS[name].write(home, script)
    *_, last = passes(FORMATS[name].agent, home)
    return scripts, log, last


@pytest.mark.parametrize("name", MESSAGES)
def test_only_the_session_that_changed_is_read(name, home):
    scripts, _, last = many_sessions(name, home)
    last = read_again(last)
    assert last.transcripts == {}
    script = conversation(3, turns=3)
    script.turns[0].time += 10**9
    FORMATS[name].write(home, script)
    reread = read_again(last).transcripts
    assert scripts[2].id in reread
    assert len(reread) <= 4  # and those that have just stopped counting as active


@pytest.mark.parametrize("name", ROW_A_MESSAGE)
def test_a_row_that_changes_under_an_unchanged_session_is_seen(name, home):
    scripts, log, last = many_sessions(name, home)
    table, column = MESSAGES[name]
    with closing(apsw.Connection(str(log))) as db:
        streamed = f"{column} = replace({column}, 'Answer 30x1', 'A longer answer')"
        streamed += ", time_updated = time_updated + 1" * (name == "opencode")
        db.execute(f"UPDATE {table} SET {streamed} WHERE {column} LIKE '%Answer 30x1%'")
        db.execute(f"UPDATE {table} SET rowid = 10000 WHERE {column} LIKE '%Answer 1x1%'")  # as when it is replaced
        db.execute(f"INSERT INTO {table} (rowid) VALUES (20000)")  # and much else was written after it
    reread = read_again(last).transcripts
    assert scripts[0].id in reread
    assert reread[scripts[-1].id].entries[-1].text.startswith("A longer answer")


@pytest.mark.parametrize("name", MESSAGES)
def test_the_owner_goes_on_writing_and_its_unmerged_rows_are_read(name, home, sessions):
    log = FORMATS[name].write(home, conversation(1))
    with closing(apsw.Connection(str(log))) as owner:
        owner.pragma("journal_mode", "wal")
        owner.execute(f"SELECT count(*) FROM {MESSAGES[name][0]}").fetchall()
        sessions()
        before = log.read_bytes()
        FORMATS[name].write(home, conversation(2))
        owner.execute("BEGIN IMMEDIATE")
        assert len(sessions()) == 2
        owner.execute("COMMIT")
        assert log.read_bytes() == before
        assert owner.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall() == [(0, 0, 0)]


def test_a_locked_database_is_tried_again_later(home, sessions, monkeypatch):
    monkeypatch.setattr("backstory.agents.base.sqlite._BUSY_MILLISECONDS", 1)
    log = FORMATS["cursor-editor"].write(home, conversation(1))
    sessions()
    FORMATS["cursor-editor"].write(home, conversation(2))
    with closing(apsw.Connection(str(log))) as owner:
        owner.execute("BEGIN EXCLUSIVE")
        assert [session["gone"] for session in sessions().values()] == [False]
    assert len(sessions()) == 2
