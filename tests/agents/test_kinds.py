"""Every tool call has a kind, whichever agent made it and whenever it was archived."""

import sqlite3
from contextlib import closing

import msgspec
import pytest
import zstandard
from support.agent_logs import FORMATS
from support.agent_logs.script import conversation
from support.logs import ClaudeLog

from backstory.agents.base.tools import describe
from backstory.agents.registry import tools_of
from backstory.core.database import column
from backstory.core.home import Home
from backstory.history.chunks import session_entries
from backstory.history.store import history_path, reader

FORMAT_1_FIELDS = 7  # of a call

# What readers that list no tools of their own rely on.
DOCUMENTED_NAMES = {
    "shell": """bash developershell execcommand execute executebash executecmd executecommand executepwsh localshell
        powershell runcommand runcommands runinterminal runshellcommand runterminalcmd runterminalcommand shell
        shellcommand terminal""",
    "read": "copilotreadfile fsread read readfile readfiles readmanyfiles readmultiplefiles view viewfile",
    "edit": """applieddiff applydiff developeredit developertexteditor edit editedexistingfile editfile editor
        insertcontent inserteditintofile multiedit multireplacefilecontent multireplacestringinfile notebookedit replace
        replacefilecontent replaceinfile replacestringinfile searchandreplace searchreplace strreplace strreplaceeditor
        strreplacefile texteditor""",
    "write": "codeaction create createfile developerwrite fswrite newfilecreated write writefile writetofile",
    "delete": "delete deletefile deletepath filedeleted",
    "patch": "applypatch patch",
    "plan": "todowrite todo_write update_plan write_todos settodolist update_todo_list",
}


def archived_kinds():
    with closing(Home()) as home:
        db = reader(home)
        (session,) = column(db, "SELECT key FROM session")
        return [entry.call.kind for entry in session_entries(db, session) if entry.call]


def store_as_format_1():
    with closing(Home()) as home, closing(sqlite3.connect(history_path(home))) as db, db:
        for key, work in db.execute("SELECT key, work FROM chunk_text").fetchall():
            entries = msgspec.msgpack.decode(zstandard.decompress(work))
            for *_, call in entries:
                if call:
                    del call[FORMAT_1_FIELDS:]
            packed = zstandard.compress(msgspec.msgpack.encode(entries))
            db.execute("UPDATE chunk_text SET work = ? WHERE key = ?", (packed, key))


@pytest.mark.parametrize("name", FORMATS)
def test_calls_have_the_same_kinds_when_read_and_when_archived_without_them(name, home, cli):
    FORMATS[name].write(home, conversation(cwd=FORMATS[name].cwd))
    cli.text("index")
    first = "shell" if name in ("codex", "trae-cli") else "read"  # Codex reads files in the shell
    expected = {"aider": ["edit"], "trae-editor": []}.get(name, [first, "shell", "edit"]) * 3
    assert archived_kinds() == expected
    store_as_format_1()
    assert archived_kinds() == expected


def test_the_kinds_that_only_a_name_tells(home, cli):
    log = ClaudeLog(home).prompt("Go")
    for name in ("Grep", "TodoWrite", "Task", "AskUserQuestion", "mcp__shop__bash"):
        log.tool(name, {})
    cli.text("index")
    expected = ["search", "plan", "delegate", "question", "other"]
    assert archived_kinds() == expected
    store_as_format_1()
    assert archived_kinds() == expected


def test_a_name_means_what_its_own_agent_means_by_it():
    assert describe("developer__shell", {"command": "ls"}, "", tools_of("goose")).command == "ls"
    assert describe("developer__shell", {"command": "ls"}, "", tools_of("minimax")).kind == "other"


def test_an_agent_without_a_table_gets_every_documented_name():
    for action, names in DOCUMENTED_NAMES.items():
        assert {tools_of("no-longer-installed").action(name) for name in names.split()} == {action}
