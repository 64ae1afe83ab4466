"""The data exports of ChatGPT and Claude.ai."""

import json
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.exports import ChatGPTChat, ClaudeChat, listed, write_zip
from support.spoiling import EXAMPLES, spoil

from backstory.core.backups import copies_folder
from backstory.importing import export_files


@pytest.fixture(params=[ChatGPTChat, ClaudeChat])
def chat(request):
    def make(id="bread-1", topic="rye"):
        return request.param(id).prompt(f"How wet is {topic} dough? 面团").reply(f"For {topic}, about 80%.")

    return make


@pytest.fixture
def load(home, cli):
    def load(*chats, options=()):
        return cli.json("import", write_zip(home / "export.zip", {"conversations.json": listed(*chats)}), *options)

    return load


def counts(report):
    return [report[name] for name in ("found", "added", "updated", "unchanged")]


def said(cli, session):
    return [(message["role"], message["text"]) for message in cli.json("show", session, "--tools")["messages"]]


def test_an_export_is_found_and_adds_nothing_twice(chat, load, cli):
    assert counts(load(chat(), options=["--dry-run"])) == [1, 1, 0, 0]
    assert cli.json("sessions", "--all")["sessions"] == []
    assert counts(load(chat())) == [1, 1, 0, 0]
    assert counts(load(chat())) == [1, 0, 0, 1]
    (session,) = cli.json("sessions", "--source", chat().source)["sessions"]
    assert (session["title"], session["source"], session["cost_usd"]) == ("Sourdough", chat().source, None)
    assert [hit["id"] for hit in cli.json("search", "面团")["hits"]] == ["bread-1"]
    assert "handoff" in cli.error("resume", "bread-1")


def test_a_later_export_adds_its_new_branches_and_an_earlier_one_takes_nothing(chat, load, cli):
    load(chat())
    later = chat()
    fork = later.last
    later.prompt("And spelt?").reply("Less.")
    first_branch = later.last
    later.prompt("And einkorn?", after=fork).reply("Much less.").prompt("Why spelt?", after=first_branch)
    assert counts(load(later, chat("bread-2", "wheat"))) == [2, 1, 1, 0]
    assert counts(load(chat())) == [1, 0, 0, 1]
    assert said(cli, "bread-1")[2:] == [
        ("user", "And spelt?"),
        ("assistant", "Less."),
        ("note", "Another branch of the conversation goes on from message 2."),
        ("user", "And einkorn?"),
        ("assistant", "Much less."),
        ("note", "Another branch of the conversation goes on from message 4."),
        ("user", "Why spelt?"),
    ]


def test_imported_sessions_are_archived_and_stay_forgotten(chat, load, cli, home, backstory):
    chats = chat(), chat("bread-2", "wheat")
    load(*chats)
    assert len(list(copies_folder(backstory.home).glob("*.session"))) == 2
    (home / "export.zip").unlink()
    cli.text("index", "--rebuild")
    assert [hit["id"] for hit in cli.json("search", "wheat")["hits"]] == ["bread-2"]
    cli.text("forget", "bread-2", "--yes")
    assert load(*chats)["left_out"] == {"forgotten": 1}
    assert cli.json("search", "wheat")["hits"] == []


def test_the_report_says_when_the_settings_keep_chats_out(chat, load, write_settings):
    write_settings('[history]\ninclude = ["~/work/**"]')
    assert load(chat())["left_out"] == {"excluded": 1}


def test_chatgpts_tools_thoughts_and_hidden_messages(load, cli):
    chat = ChatGPTChat("sum").add("system", {"content_type": "text", "parts": ["You are helpful."]})
    chat.add("user", {"content_type": "user_editable_context", "user_profile": "A baker"})
    chat.add("user", {"content_type": "multimodal_text", "parts": [{"content_type": "image_asset_pointer"}, "Add up"]})
    chat.add("assistant", {"content_type": "thoughts", "thoughts": [{"summary": "Sum", "content": "Use Python."}]})
    chat.add("assistant", {"content_type": "code", "text": "print(40 + 2)"}, recipient="python")
    chat.add("tool", {"content_type": "execution_output", "text": "forty-two"})
    load(chat.reply("It is 42.\ue200cite\ue202turn0search1\ue201 Cut \ud83d"))
    talk = [message for message in said(cli, "sum") if message[0] in ("user", "assistant", "note")]
    assert talk == [("user", "[image]\nAdd up"), ("assistant", "It is 42. Cut \ufffd")]
    assert [hit["id"] for hit in cli.json("search", "forty-two")["hits"]] == ["sum"]


def test_claudes_attachments_tools_and_earliest_form(load, cli):
    chat = ClaudeChat("new")
    attachment = {"file_name": "oven.txt", "extracted_content": "Steam for ten minutes."}
    chat.add("human", [{"type": "text", "text": "Read this"}], attachments=[attachment])
    use = {"type": "tool_use", "name": "web_search", "input": {"query": "steam"}}
    result = {"type": "tool_result", "name": "web_search", "content": [{"type": "text", "text": "A crackling crust"}]}
    chat.add("assistant", [use, result, {"type": "token_budget"}, {"type": "text", "text": "It helps."}])
    old = ClaudeChat("old")
    old.record["chat_messages"] = [{"sender": "human", "text": "Flour?"}, {"sender": "assistant", "text": "Rye."}]
    load(chat, old)
    assert said(cli, "new")[:2] == [("user", "Read this\n[attached: oven.txt]"), ("note", "Steam for ten minutes.")]
    assert [hit["id"] for hit in cli.json("search", "crackling")["hits"]] == ["new"]
    assert said(cli, "old") == [("user", "Flour?"), ("assistant", "Rye.")]


@pytest.mark.parametrize("form", ["folder", "folder in a folder", "zip", "zips", "zip in a zip"])
def test_a_split_export_is_one(form, chat, home, cli):
    parts = {"conversations-000.json": listed(chat()), "conversations-001.json": listed(chat("bread-2", "wheat"))}
    given = home / "export"
    folder = given / "2026" if form == "folder in a folder" else given
    folder.mkdir(parents=True)
    if form == "zips":
        for name, content in parts.items():
            write_zip((folder / name).with_suffix(".zip"), {"conversations.json": content})
    elif "zip" in form:
        files = {f"export/{name}": content for name, content in parts.items()}
        given = write_zip(home / "a.zip", files | {"__MACOSX/._conversations.json": "\0", "user.json": "{}"})
        if form == "zip in a zip":
            given = write_zip(home / "b.zip", {"Activity/Conversations__1.zip": given.read_bytes()})
    else:
        for name, content in (parts | {"shared_conversations.json": "[1]"}).items():
            (folder / name).write_text(content)
    assert counts(cli.json("import", given)) == [2, 2, 0, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(encoding, chat, home, cli):
    path = home / "my chats.JSON"
    path.write_text("\n" + listed(chat(), indent=2, ensure_ascii=False) + "\n\n", encoding, newline="\r\n")
    cli.text("import", path)
    assert said(cli, "bread-1")[0] == ("user", "How wet is rye dough? 面团")


def test_a_bad_conversation_is_named_and_the_rest_imported(chat, home, cli):
    path = home / "conversations.json"
    path.write_text(json.dumps([7, chat().record, chat("").record, type(chat())("blank").record]))
    report = cli.json("import", path)
    assert (counts(report), report["left_out"]) == ([4, 1, 0, 0], {"empty": 1})
    assert [skip["where"].split(" of ")[0] for skip in report["skipped"]] == ["conversation 1", "conversation 3"]


def test_a_damaged_or_unknown_file_imports_nothing(chat, home, cli):
    whole = listed(chat(), chat("bread-2", "wheat"))
    split = write_zip(home / "a.zip", {"conversations-000.json": whole, "conversations-001.json": whole[:-40]})
    cases = {
        "cut short in conversation 2": split.read_bytes(),
        "zip is incomplete": split.read_bytes()[:-30],
        "is not a data export of": write_zip(home / "b.zip", {"photo.png": "x"}).read_bytes(),
        "after conversation 2": whole[:-1].encode(),
        "conversation 2 is not valid JSON": whole.replace('"bread-2"', "bread-2" + " " * 20).encode(),
        "not UTF-8": whole.encode().replace(b"wheat", b"bl\xe9"),
        "ends in a comma": whole[:-1].encode() + b",]",
        "is empty": b"\n",
        "holds no conversations": b"[]",
        "not a data export": b'[{"name": "shop"}]',
        "nothing that can be imported": b'{"role": "user", "content": "A line of some log"}\n',
    }
    for message, content in cases.items():
        (home / "given").write_bytes(content)
        assert message in cli.error("import", home / "given")
    assert cli.json("sessions", "--all")["sessions"] == cli.json("cards", "list")["cards"] == []


def test_a_list_is_read_alike_wherever_the_reads_end(home, monkeypatch):
    chance = random.Random(21)
    values = ['a "]}, \\ 面\U0001f35e' * 3, -1.5e10, True, None, [], {"k": [False]}]
    for size in range(1, 40):
        items = [{"v": chance.choices(values, k=4)} for _ in range(chance.randrange(6))]
        (home / "list").write_text(json.dumps(items, indent=chance.choice([None, 2])))
        monkeypatch.setattr(export_files, "_READ_CHARS", size)
        (part,) = export_files.open_parts([home / "list"], None)
        assert [json.loads(item) for item, _ in export_files.items_in(part)] == items


def test_memory_does_not_grow_with_the_export(home):
    (home / "list").write_text(json.dumps([{"text": "crumb " * 10_000}] * 500))
    (part,) = export_files.open_parts([home / "list"], None)
    tracemalloc.start()
    count = sum(1 for _ in export_files.items_in(part))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500 and peak < part.size / 4


@settings(max_examples=EXAMPLES)
@given(kind=st.sampled_from([ChatGPTChat, ClaudeChat]), data=st.data())
def test_a_wrong_value_inside_a_message_does_not_cost_its_conversation(backstory, home, kind, data):
    record, way = spoil(kind("odd").prompt("Is it ripe?").reply("Not yet.").prompt("When?").record, data)
    (home / "conversations.json").write_text(json.dumps([record, kind("sound").prompt("Hello").record]))
    report = backstory.import_(home / "conversations.json", dry_run=True)
    assert report.found == report.added + len(report.skipped) + sum(report.left_out.values()) == 2
    assert report.added >= (2 if len(way) > 1 else 1)
