import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cards import TOKEN, add, found, listed, repository, write_lines

from backstory.cards.model import Card, Evidence, Tie
from backstory.cards.save import save_card
from backstory.cards.validation import checked
from backstory.cards.vault import notes, rendering

DEVICE = "con-" if sys.platform == "win32" else "con"  # Windows allows no folder of that name


@pytest.fixture
def vault(home):
    return home / "vault"


def note_of(vault, card):
    return next(vault.rglob(f"*({card['id']}).md"))


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_a_vault_reads_back_whole_on_another_machine(backstory, cli, home, vault, monkeypatch):
    shop = repository(home / "shop", "git@example.com:acme/shop.git")
    old = add(
        cli, 'No: "yes" / [x]?', "---\nid: other\n---\n    code", "-p", shop, "--tag", "on,007", "--about", "a.py:f"
    )
    new = add(
        cli,
        "连接池耗尽",
        "正文",
        "-p",
        repository(home / DEVICE),
        "--supersedes",
        old["id"],
        "--type",
        "episodic",
    )
    proof = (Evidence("s1", 4, "tests pass"),)
    save_card(
        backstory.home,
        Card(body="Rule", about=(Tie("b.py", "g", "f1", "gone"),), evidence=proof, sources=(new["id"],)),
    )
    before, versions = listed(cli, "--all"), cli.json("cards", "get", "--versions", old["id"])
    assert cli.json("cards", "export", vault)["written"] == 3
    assert f"[[连接池耗尽 ({new['id']})]]" in note_of(vault, old).read_text("utf-8")
    assert cli.json("cards", "import", vault)["unchanged"] == cli.json("cards", "export", vault)["unchanged"] == 3

    monkeypatch.setenv("BACKSTORY_HOME", str(home / "elsewhere"))
    assert cli.json("cards", "import", vault)["added"] == 3
    assert sorted(listed(cli, "--all"), key=str) == sorted(before, key=str)
    assert cli.json("cards", "get", "--versions", old["id"]) == versions


@given(title=st.text(min_size=1, max_size=40).filter(lambda text: text.strip("\0").strip()), body=st.text(max_size=80))
def test_any_text_survives_a_note(home, title, body):
    card = checked(checked(Card(title=title, body=body or "x", tags=(title,))))
    path = home / rendering.new_path(card).name
    path.write_text(rendering.new_note(card, str), "utf-8", newline="\n")
    read = checked(notes.read_note(path, home).card)
    assert (read.id, read.title, read.body, read.tags) == (card.id, card.title, card.body, card.tags)


def test_edits_by_hand_are_imported_and_never_overwritten(cli, vault):
    card = add(cli, "Queue", "Uses kafka.")
    cli.json("cards", "export", vault)
    note = note_of(vault, card).rename(vault / "My queue note.md")
    edit(note, "kafka", "pulsar")
    edit(note, "tags: []", "Tags: no, 007\naliases: [mq]")
    note.write_bytes(b"\xef\xbb\xbf" + note.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert [skip["where"] for skip in cli.json("cards", "export", vault)["skipped"]] == [note.name]

    assert cli.json("cards", "import", vault)["updated"] == 1
    assert [(now["body"], now["tags"], now["version"]) for now in listed(cli)] == [("Uses pulsar.", ["no", "007"], 2)]
    assert cli.json("cards", "export", vault)["written"] == 1
    assert list(vault.rglob("*.md")) == [note]
    assert b"Tags: no, 007\r\naliases: [mq]\r\n" in note.read_bytes()


def test_an_old_vault_does_not_undo_newer_changes(cli, vault):
    card = add(cli, "Queue", "Uses kafka.")
    cli.json("cards", "export", vault)
    cli.json("cards", "edit", card["id"], "--body", "Uses pulsar.")
    assert cli.json("cards", "import", vault)["outdated"] == 1
    assert found("pulsar") == ["Queue"]
    cli.json("cards", "export", vault)
    assert "pulsar" in note_of(vault, card).read_text("utf-8")


def test_the_note_of_a_deleted_card_is_pointed_out(cli, vault):
    card = add(cli, "Queue")
    cli.json("cards", "export", vault)
    cli.json("cards", "rm", card["id"], "--yes")
    assert "deleted" in cli.json("cards", "export", vault)["skipped"][0]["why"]


def test_new_notes_become_cards_once_and_bad_ones_are_reported(cli, vault):
    files = {
        "Plain.md": f"Key {TOKEN}",
        "sub/dated.MD": "---\ncreated: 2026/3/4\nimportance: '2'\nproject: Global\n---\n# Heading\ntext",
        ".trash/gone.md": "Deleted in Obsidian",
        "a-copy.md": "---\nid: same\n---\none",
        "b-copy.md": "---\nid: same\n---\ntwo",
        "colon.md": "---\ntitle: a: b\n---\n",
        "open.md": "---\ntitle: a\nbody",
        "deep.md": "---\ntags: " + "[" * 100_000 + "\n---\n",
        "aliases.md": "---\na0: &a0 x\n"
        + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20))
        + "---\ntext",
        "path.md": "---\nid: ../../up\n---\ntext",
    }
    for name, text in files.items():
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / name).write_text(text)
    (vault / "gbk.md").write_bytes("中文".encode("gbk"))
    skipped = {skip["where"] for skip in cli.json("cards", "import", vault)["skipped"]}
    assert skipped == {"colon.md", "open.md", "deep.md", "aliases.md", "gbk.md"}
    assert cli.json("cards", "import", vault)["unchanged"] == 5
    cards = {card["title"]: card for card in listed(cli)}
    assert cards["Plain"]["body"] == "Key [REDACTED]"
    assert (cards["Heading"]["created"][:10], cards["Heading"]["importance"]) == ("2026-03-04", 2)


def test_json_lines_keep_ids_and_report_bad_lines(cli, home):
    shop = repository(home / "shop")
    add(cli, "Known", "", "--project", shop)
    good = [{"id": 7, "Title": "Seven", "content": "b", "tags": "a, b", "project": "Shop"}, {"body": "No id", "x": 1}]
    lines = [*map(json.dumps, good), "", "{broken", "[1]", '{"title": "t", "importance": 9}', '{"tags": [{}]}']
    path = home / "cards.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode())
    result = cli.json("cards", "import", path)
    assert (result["added"], [skip["where"] for skip in result["skipped"]]) == (2, [f"line {n}" for n in range(4, 8)])
    assert cli.json("cards", "import", path)["unchanged"] == 2
    (card,) = cli.json("cards", "get", 7)["cards"]
    assert (card["title"], card["tags"], card["project_root"]) == ("Seven", ["a", "b"], str(shop))


def test_what_the_cli_prints_can_be_imported(cli, home, monkeypatch):
    add(cli, "One", "Body", "--about", "a.py:f", "--project", repository(home / "shop"))
    before = listed(cli)
    monkeypatch.setenv("BACKSTORY_HOME", str(home / "elsewhere"))
    cli.json("cards", "import", write_lines(home / "cards.jsonl", before))
    assert listed(cli) == before


def test_a_file_with_no_card_is_an_error(cli, home):
    (home / "cards.csv").write_text("title,body\na,b\n")
    assert "line 1: It is not a JSON object" in cli.error("cards", "import", home / "cards.csv")
    assert "does not exist" in cli.error("cards", "import", home / "nothing")
