"""Notes that people wrote: export leaves their bytes, and import loses no text on either side."""

import os
import shutil
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cards import repository, write_lines

from backstory import Backstory

PROPERTIES = [
    "# from the label", "zip: 01234", "alarm: 12:30", "country: NO", "release: 1.10   # newest", "done: true",
    "due: 2026-03-04T10:30", "aliases:\n  - 路由器\n  # an old name\n  - 'box'", 'link: "[[Home]]"',
    "notes: |\n  a\n  b",
    "status: draft", "type: meeting", "version: 1.2.0", "importance: high", "created: last week", "id: 2026 03/04",
    "updated: 2020-01-02", "sources:\n- https://example.com/a", 'project: "[[Website]]"', "category: [home, net]",
    "about: How the router is set up.", "evidence: strong", "session: [1, 2]", "reads: 3", "cssclasses:", "content: x",
]  # fmt: skip
BODY = "# Router\n\nLog in with password: Xk93mfPq2z  \nRestart it weekly.\n\n\n"


@pytest.fixture
def cards(backstory):
    return backstory.cards


@pytest.fixture
def vault(home):
    return home / "vault"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def read(path):
    return path.read_bytes().decode()


def change(path, old, new):
    assert old in read(path)
    write(path, read(path).replace(old, new))


def bodies(cards):
    return sorted(card.body for card in cards.list(limit=0).cards)


def keeps_lines(before, after):
    remaining = iter(after.splitlines(keepends=True))
    return all(line in remaining for line in before.splitlines(keepends=True))


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_export_adds_its_keys_and_leaves_every_other_byte(cards, vault, mark, newline):
    text = mark + "\n".join(["---", *PROPERTIES, "---", BODY]).replace("\n", newline)
    note = write(vault / "router.md", text)
    assert cards.import_(vault).added == 1
    [card] = cards.list().cards
    assert (card.title, card.type, card.status, card.project, card.about) == ("Router", "semantic", "active", "", ())
    cards.export(vault)
    added = f"backstory_id: {card.id}{newline}backstory_version: 1{newline}"
    assert read(note).replace(f"'{card.id}'", card.id).replace(added, "") == text

    cards.edit(card.id, type="procedural", body=card.body.replace("weekly", "monthly"))
    cards.export(vault)
    assert keeps_lines(text.replace("weekly", "monthly"), read(note))
    assert f"backstory_type: procedural{newline}" in read(note)
    note.rename(vault / "renamed.md")
    assert (cards.import_(vault).unchanged, cards.export(vault).unchanged) == (1, 1)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tags: [a, b]  # mine\nz: 1", "tags:\n- c  # mine\nz: 1"),
        ("Tags:\n  - a # first\n  - b\n# next\nz: 1", "# first\nTags:\n- c\n# next\nz: 1"),
        ("tags:\nz: 1", "tags:\n- c\nz: 1"),
        ("  tags: a\n  category: net\n  z: 1", "  tags:\n  - c\n  z: 1"),
        ('{"tags": "a",\n "z": 1}', '"tags": ["c"],\n "z": 1}'),
    ],
)
def test_a_changed_field_is_written_in_its_place(cards, vault, before, after):
    note = write(vault / "a.md", f"---\n{before}\n---\nText")
    cards.import_(vault)
    cards.edit(cards.list().cards[0].id, tags=["c"], category="")
    assert cards.export(vault).written == 1
    assert after in read(note)
    assert cards.import_(vault).unchanged == 1


def test_a_secret_in_a_note_is_never_written_over(cards, vault):
    note = write(vault / "router.md", BODY)
    cards.import_(vault)
    [card] = cards.list().cards
    cards.edit(card.id, body=card.body.replace("Log in", "Sign in"))
    assert "secret" in cards.export(vault).skipped[0].why
    assert read(note) == BODY


@pytest.mark.parametrize("front", ["", "---\nid: 1\n---\n"])
@pytest.mark.parametrize("has_projects", [False, True])
def test_two_notes_are_two_cards(cards, home, front, has_projects):
    def import_both():
        for name in ("shop", "blog"):
            cards.import_(home / name / "docs", project=str(home / name) if has_projects else None)

    shop, blog = (
        write(repository(home / name) / "docs/deploy.md", f"{front}Push the {name} to main and wait.")
        for name in ("shop", "blog")
    )
    import_both()
    cards.export(blog.parent)
    change(shop, "main", "trunk")
    change(blog, "wait", "look")
    import_both()
    assert bodies(cards) == ["Push the blog to main and look.", "Push the shop to trunk and wait."]


def test_a_vault_that_moves_keeps_its_cards(cards, home, vault):
    write(vault / "a.md", "Rotate the logs every night at two.")
    cards.import_(vault)
    moved = Path(shutil.move(vault, home / "drive/vault"))
    change(moved / "a.md", "two", "three")
    assert (cards.import_(moved).updated, len(bodies(cards))) == (1, 1)


@pytest.mark.parametrize("alone", [False, True])
def test_a_copy_of_a_note_does_not_replace_its_card(cards, vault, alone):
    cards.add(title="Queue", body="Uses kafka.")
    cards.export(vault)
    [note] = vault.rglob("*.md")
    copy = write(vault / "A copy.md", read(note).replace("kafka", "a new idea"))
    if alone:
        with pytest.raises(Exception, match="repeats the id"):
            cards.import_(copy)
    else:
        assert [skip.where for skip in cards.import_(vault).skipped] == [copy.name]
    assert bodies(cards) == ["Uses kafka."]


@pytest.mark.parametrize("is_moved", [False, True])
def test_changes_on_both_sides_are_both_kept(cards, home, vault, is_moved):
    card = cards.add(title="Queue", body="Uses kafka.").card
    cards.export(vault)
    if is_moved:
        vault = vault.rename(home / "moved")
    [note] = vault.rglob("*.md")
    cards.edit(card.id, body="Uses pulsar.")
    change(note, "tags: []", "tags: [mq]")
    cards.import_(vault)
    assert [(now.body, now.tags) for now in cards.list().cards] == [("Uses pulsar.", ("mq",))]

    change(note, "kafka", "nats")
    assert "conflict" in cards.import_(vault).skipped[0].why
    assert cards.get(card.id).cards[0].body == "Uses pulsar."
    assert (cards.import_(vault).added, bodies(cards)) == (0, ["Uses nats.", "Uses pulsar."])


def test_an_old_copy_put_back_changes_nothing_but_a_reverted_edit_does(cards, vault):
    note = write(vault / "a.md", "- [ ] renew")
    for box in ("[ ]", "[x]", "[ ]", "[x]"):
        write(note, f"- {box} renew")
        cards.import_(vault)
        assert bodies(cards) == [f"- {box} renew"]
    os.utime(write(note, "- [ ] renew"), (1e9, 1e9))
    assert (cards.import_(vault).outdated, bodies(cards)) == (1, ["- [x] renew"])


@pytest.mark.parametrize("age", [{"updated": "2020-01-01"}, {"updated": "2020-01-01", "version": 1}])
def test_an_older_line_does_not_replace_a_newer_card(cards, home, age):
    card = cards.add(title="Queue", body="Uses pulsar.").card
    old = write_lines(home / "old.jsonl", [{"id": card.id, "title": "Queue", "body": "Uses kafka.", **age}])
    assert [cards.import_(old).outdated for _ in range(2)] == [1, 1]
    assert bodies(cards) == ["Uses pulsar."]


STEPS = st.lists(st.sampled_from(["import", "export", "edit note", "edit card", "tag card", "rename"]), max_size=10)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PROPERTIES), unique=True, max_size=8), st.sampled_from(["\n", "\r\n"]), STEPS)
def test_no_order_of_edits_imports_and_exports_loses_a_line(home, properties, newline, steps):
    folder, numbers = Path(tempfile.mkdtemp(dir=home)), count()
    front = ["---", *properties, "---"] if properties else []
    text = "\n".join([*front, BODY]).replace("\n", newline)
    note, written = write(folder / "vault/router.md", text), []
    with closing(Backstory(folder / "home")) as backstory:
        cards = backstory.cards
        cards.import_(note.parent)
        cards.export(note.parent)
        [card] = cards.list().cards
        for step in [*steps, "import", "export"]:
            line = f"Line {next(numbers)}."
            if step == "import":
                cards.import_(note.parent)
            elif step == "export":
                cards.export(note.parent)
            elif step == "rename":
                note = note.rename(note.with_name(f"{line}md"))
            elif step == "tag card":
                cards.edit(card.id, tags=[line], type="episodic")
            elif step == "edit note":
                change(note, "Restart it", f"{line}{newline}Restart it")
                written.append(line)
            else:
                cards.edit(card.id, body=cards.get(card.id).cards[0].body.replace("Restart it", f"{line}\nRestart it"))
                written.append(line)
        assert all(line in "".join(bodies(cards)) for line in written)
        assert keeps_lines(text, read(note))
        again = cards.import_(note.parent)
        assert (again.added, again.updated, again.outdated, cards.export(note.parent).written) == (0, 0, 0, 0)
