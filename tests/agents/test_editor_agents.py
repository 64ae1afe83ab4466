"""The traps in the stores of agents that run in an editor."""

import json

import pytest
from support.agent_logs import FORMATS
from support.agent_logs.databases import CURSOR_STORE, KEY_VALUE_TABLES
from support.agent_logs.documents import VS_CODE
from support.agent_logs.reading import passes
from support.agent_logs.script import START, conversation, dumps, save, save_rows, text

from backstory.agents.base.agent import Machine
from backstory.agents.base.folders import uri_path
from backstory.agents.registry import agent_for

CURSOR_WORKSPACE = ".config/Cursor/User/workspaceStorage/abc"


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///home/me/my%20%E9%A1%B9%E7%9B%AE", "/home/me/my 项目"),
        ("file:///c%3A/work/app", "c:\\work\\app"),
        ("file://server/share/app", "\\\\server\\share\\app"),
        ("vscode-remote://ssh-remote%2Bbox/srv/app", "/srv/app"),
        ({"scheme": "vscode-remote", "fsPath": "\\srv\\app", "path": "/srv/app"}, "/srv/app"),
        (None, ""),
    ],
)
def test_a_uri_gives_a_path(uri, path):
    assert uri_path(uri) == path


@pytest.mark.parametrize(
    ("agent", "platform", "root"),
    [
        ("cursor", "darwin", "Library/Application Support/Cursor/User"),
        ("vscode", "win32", "AppData/Roaming/Code - Insiders/User"),
        ("zed", "darwin", "Library/Application Support/Zed"),
        ("zed", "win32", "AppData/Local/Zed"),
        ("goose", "darwin", ".local/share/goose"),
        ("goose", "win32", "AppData/Roaming/Block/goose/data"),
        ("crush", "win32", "AppData/Local/crush"),
    ],
)
def test_each_platform_has_its_folders(agent, platform, root, home):
    assert home / root in agent_for(agent).roots(Machine(home, {}, platform=platform))


def cursor_rows(home, **rows):
    pairs = [(key.replace("__", ":"), value) for key, value in rows.items()]
    return save_rows(home / CURSOR_STORE, KEY_VALUE_TABLES, cursorDiskKV=pairs)


def test_cursor_follows_the_header_list_and_drops_drafts(home, said, sessions):
    cursor_rows(
        home,
        composerData__s={"fullConversationHeadersOnly": [{"bubbleId": "z", "type": 1}, {"bubbleId": "a"}]},
        bubbleId__s__a={"type": 2, "text": "Because"},
        bubbleId__s__undone={"type": 1, "text": "A typo", "createdAt": START},
        bubbleId__s__z={"rawText": "Why?"},
        composerData__inline={"conversation": [{"type": 1, "text": "Old"}]},
        composerData__draft={"text": "Not sent"},
        composerData__null=None,
    )
    assert set(sessions()) == {"s", "inline"}
    assert (said("s"), said("inline")) == ([("user", "Why?"), ("assistant", "Because")], [("user", "Old")])
    assert sessions()["s"]["input_tokens"] is None


def test_cursor_finds_folders_and_children_in_older_stores(home, sessions):
    save(home / CURSOR_WORKSPACE / "workspace.json", {"folder": "file:///srv/app"})
    tabs = {"tabs": [{"tabId": "tab", "bubbles": [{"type": "user", "text": "Oldest"}]}]}
    items = {
        "composer.composerData": {"selectedComposerIds": ["s"]},
        "workbench.panel.aichat.view.aichat.chatdata": tabs,
    }
    save_rows(home / CURSOR_WORKSPACE / "state.vscdb", KEY_VALUE_TABLES, ItemTable=items.items())
    child = {"composerData__task-t1": {"conversation": [{"type": 1, "text": "Work"}]}}
    dispatch = {"type": 2, "toolFormerData": {"name": "task_v2", "toolCallId": "t1"}}
    cursor_rows(home, composerData__s={"createdAt": START}, bubbleId__s__a=dispatch, **child)
    expected = {"s": (None, "/srv/app"), "task-t1": ("s", "/srv/app"), "tab": (None, "/srv/app")}
    for _ in range(2):  # the second time, only the child has changed
        assert {key: (found["parent"], found["cwd"]) for key, found in sessions().items()} == expected
        cursor_rows(home, **child)


def test_cursor_has_one_session_for_three_stores(home, sessions):
    for turns, name in enumerate(("cursor-transcript", "cursor-cli", "cursor-editor")):
        FORMATS[name].write(home, conversation(turns=3 - turns))
        assert [found["user_messages"] for found in sessions().values()] == [3]


def test_a_cursor_text_transcript_gets_its_folder_once_that_is_known(home, said, sessions):
    transcript = "user:\n<user_query>\nWhy?\n</user_query>\n\nassistant:\nLooking.\n[Tool call] Shell\n  command: ls\n"
    save(home / ".cursor/projects/srv-shop/agent-transcripts/s.txt", transcript + "[Tool result] Shell\n")
    assert said("s") == [("user", "Why?"), ("assistant", "Looking."), ("tool", "command: ls")]
    assert sessions()["s"]["cwd"] is None
    FORMATS["pi"].write(home, conversation())
    assert sessions()["s"]["cwd"] == "/srv/shop"


def test_vscode_replays_patches_and_leaves_out_what_was_not_typed(home, said, sessions):
    reference = {"kind": "inlineReference", "inlineReference": {"scheme": "file", "path": "/srv/a.py"}}
    edit = {"kind": "textEditGroup", "uri": {"scheme": "file", "path": "/srv/a.py"}, "edits": [[{"text": "x = 1"}]]}
    request = {"message": {"text": "Why?"}, "response": [{"value": "See "}, {"value": "draft"}], "completionTokens": 1}
    lines = [
        {"kind": 0, "v": {"requests": [request], "customTitle": "Gone", "workingDirectory": "file:///srv"}},
        {"kind": 2, "k": ["requests", 0, "response"], "i": 1, "v": [reference, {"value": "."}, edit]},
        {"kind": 1, "k": ["requests", 0, "completionTokens"], "v": 9},
        {"kind": 3, "k": ["customTitle"]},
        {"kind": 2, "k": ["requests"], "v": [{"message": {"text": "Continue"}, "confirmation": "Continue"}]},
    ]
    folder = home / VS_CODE / "globalStorage/emptyWindowChatSessions"
    save(folder / "s.jsonl", lines)
    save(folder / "s.json", {"requests": [request] * 5})
    assert said("s") == [("user", "Why?"), ("assistant", "See a.py."), ("tool", "/srv/a.py"), ("note", "Continue")]
    found = sessions()["s"]
    assert (found["title"], found["cwd"], found["output_tokens"], found["tool_calls"]) == ("Why?", "/srv", 9, 0)


def test_roo_opens_with_a_text_and_counts_cache_in_its_input(home, said, sessions, shown):
    save(home / VS_CODE / "settings.json", f'{{ // mine\n"roo-cline.customStoragePath": {dumps(str(home / "roo"))},}}')
    (home / VS_CODE / "globalStorage/rooveterinaryinc.roo-cline").mkdir(parents=True)
    diff = "<<<<<<< SEARCH\n:start_line:1\n-------\na\n=======\nb\n>>>>>>> REPLACE"
    panel = [
        {"say": "text", "text": "Fix it"},
        {"say": "api_req_started", "text": dumps({"tokensIn": 100, "cacheReads": 80, "tokensOut": 5})},
        {"ask": "tool", "text": dumps({"tool": "appliedDiff", "path": "a.py", "diff": diff})},
        {"ask": "followup", "text": dumps({"question": "More?"})},
        {"ask": "completion_result", "text": ""},
    ]
    save(home / "roo/tasks/t/ui_messages.json", panel)
    save(home / "roo/tasks/t/history_item.json", {"workspace": "/srv/a", "parentTaskId": "p", "tokensIn": 100})
    assert [message for message in said("t") if message[0] != "tool"] == [("user", "Fix it"), ("assistant", "More?")]
    assert (sessions()["t"]["input_tokens"], sessions()["t"]["parent"]) == (20, "p")
    (edit,) = shown("t", "tool")[0].edits
    assert (edit.path, edit.old, edit.new) == ("/srv/a/a.py", "a", "b")


def test_a_cline_task_is_read_from_the_api_history_alone(home, sessions):
    log = FORMATS["cline-task"].write(home, script := conversation())
    log.unlink()
    save(log.parents[2] / "state/taskHistory.json", [{"id": script.id, "tokensIn": 500, "cacheReads": 20}])
    found = sessions()[script.id]
    counts = [found[key] for key in ("user_messages", "assistant_messages", "tool_calls", "input_tokens")]
    assert (counts, found["cwd"]) == ([3, 3, 9, 500], "/srv/shop")


def test_a_cline_child_is_named_after_its_root(home, sessions):
    stored = {"agent": "subagent", "sessionId": "root", "messages": [{"role": "user", "content": [text("Work")]}]}
    save(home / ".cline/data/sessions/root/a1.messages.json", stored)
    assert sessions()["root__a1"]["parent"] == "root"


def test_zed_reads_older_threads_and_usage_by_prompt(home, said, sessions):
    reply = {"role": "assistant", "segments": [text("Looking")], "tool_uses": [{"id": "1", "name": "now", "input": {}}]}
    thread = {"messages": [{"role": "user", "segments": [text("Go on")], "is_hidden": True}, reply]}
    thread |= {"cumulative_token_usage": {}, "request_token_usage": [{"input_tokens": 4}, {"input_tokens": 3}]}
    schema = "CREATE TABLE threads (id, summary, updated_at, data_type, data, folder_paths, folder_paths_order)"
    row = ("s", "", "2026-05-01T10:00:00Z", "json", thread, "/srv/a\n/srv/b", "1,0")
    save_rows(home / ".local/share/zed/threads/threads.db", schema, threads=[row])
    assert said("s") == [("assistant", "Looking"), ("tool", "")]
    assert (sessions()["s"]["cwd"], sessions()["s"]["input_tokens"]) == ("/srv/b", 7)


def test_kiro_reads_its_older_stores(home, sessions):
    history = [[{"content": {"Prompt": {"prompt": "Why?"}}}, {"Response": {"content": "Because"}}]]
    row = ("/srv/a", {"conversation_id": "cli", "history": history})
    save_rows(
        home / ".local/share/kiro-cli/data.sqlite3", "CREATE TABLE conversations (key, value)", conversations=[row]
    )
    folder = home / ".config/Kiro/User/globalStorage/kiro.kiroagent/workspace-sessions/L3Nydi9hYg__"
    save(folder / "ide.json", {"history": [{"message": {"role": "user", "content": [text("Why?")]}}]})
    found = {key: (session["cwd"], session["first_user_text"]) for key, session in sessions().items()}
    assert found == {"cli": ("/srv/a", "Why?"), "ide": ("/srv/ab", "Why?")}


@pytest.mark.parametrize(
    ("agent", "folder"),
    [("windsurf", ".codeium/windsurf/cascade"), ("antigravity", ".gemini/antigravity/conversations")],
)
def test_encrypted_conversations_are_counted(agent, folder, home):
    for name in ("a.pb", "b.pb"):
        save(home / folder / name, "?")
    (reading,) = passes(agent, home)
    assert (reading.transcripts, reading.cursor.skipped.records) == ({}, 2)
    assert "encrypt" in reading.cursor.skipped.reason


@pytest.mark.parametrize("before", ["def total(items):\n    return sum(items)\n", None])
def test_cursor_keeps_an_edits_text_in_rows_that_its_result_names(cli, home, before):
    after, file = "def total(items):\n    return round(sum(items), 2)\n", home / "shop/cart.py"
    result = {"afterContentId": "composer.content.b"} | ({"beforeContentId": "composer.content.a"} if before else {})
    params = json.dumps({"relativeWorkspacePath": str(file)})
    edit = {"name": "edit_file_v2", "status": "completed", "params": params, "result": json.dumps(result)}
    rows = {
        "composer.content.a": before,
        "composer.content.b": after,
        "bubbleId:c1:b0": json.dumps({"type": 1, "text": "Fix the rounding"}),
        "bubbleId:c1:b1": json.dumps({"type": 2, "toolFormerData": edit}),
        "composerData:c1": json.dumps({"fullConversationHeadersOnly": [{"bubbleId": "b0"}, {"bubbleId": "b1"}]}),
    }
    save_rows(home / CURSOR_STORE, KEY_VALUE_TABLES, cursorDiskKV=rows.items())
    [edited] = cli.json("show", "c1", "--tools")["messages"][-1]["edits"]
    assert (edited["old"].strip(), edited["new"].strip()) == ((before or "").strip(), after.strip())
