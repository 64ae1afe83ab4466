"""A forgotten session takes with it what a model made from it, and nothing that someone wrote."""

import re
from pathlib import Path

import pytest
from support.cards import add, found, listed
from support.machines import Machine
from support.models import ERROR, FIX, fixing, lesson
from support.servers import needs_extra

from backstory.history.forget import forget_sessions

QUOKKA = {**FIX, "text": "The quokka totals must multiply by the quantity."}


@pytest.fixture
def distilled(cli, home, endpoint):
    log, endpoint.answer = fixing(home), lesson(QUOKKA, title="Quokka totals")
    return log.id, cli.json("distil")["results"][0]["card"]["id"]


def other_card(cli, title):
    return add(cli, title, "Keep them in whole cents.", "--project", "shop", "--force")["id"]


def dream(cli, endpoint, **verdict):
    endpoint.answer = lambda prompt: {"contradictions": [], "sources": re.findall(r'note id="(\w+)"', prompt)} | verdict
    return cli.json("dream", "--affinity", 0)["dreams"][0]["id"]


def holding(tmp_path, text):
    files = (path for path in (tmp_path / "backstory").rglob("*") if path.is_file())
    return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]


def test_its_card_and_the_rules_made_from_that_go_from_every_file(cli, endpoint, distilled, tmp_path):
    (session, card), first = distilled, other_card(cli, "Prices")
    rule = dream(cli, endpoint, title="Quokka money", body="Multiply, as the quokka does.")
    second = other_card(cli, "Refunds")
    wider = dream(cli, endpoint, title="All quokka money", body="Always.")
    backup = Path(cli.json("backup")["backups"][0]["path"])
    made = backup.stat().st_mtime_ns
    assert backup.name in holding(tmp_path, "quokka")

    question = cli.error("forget", session)
    assert all(text in question for text in (card, rule, wider, "Quokka money", "1 session and 3 cards"))
    assert found("quokka")
    done = cli.json("forget", session, "--yes")
    assert ([one["id"] for one in done["cards"]], done["kept_cards"], done["backups"]) == ([card, rule, wider], [], [])
    assert holding(tmp_path, "quokka") == holding(tmp_path, ERROR) == []
    assert {one["id"] for one in listed(cli)} == {first, second}
    assert backup.stat().st_mtime_ns == made


def test_what_was_saved_on_purpose_or_rewritten_stays_and_is_named(cli, endpoint, distilled, tmp_path):
    session, card = distilled
    saved = add(cli, "Round half up", "Always.", "--project", "shop", "--session", session)["id"]
    dream(cli, endpoint, contradictions=[{"cards": [card, saved], "explanation": "The quokka rounds down."}])
    for body in ("My first words.", "My own words."):
        cli.text("cards", "edit", card, "--title", "Totals", "--body", body)
    said = cli.text("forget", session, "--yes")
    assert f"cards rm {card}" in said and f"cards rm {saved}" in said
    assert {one["body"] for one in listed(cli)} == {"My own words.", "Always."}
    assert "My first words." in cli.text("cards", "get", card, "--versions")
    assert holding(tmp_path, "quokka") == holding(tmp_path, ERROR) == []


def test_a_rule_goes_even_if_its_source_was_deleted_but_not_once_rewritten(cli, endpoint, distilled):
    session, card = distilled
    other_card(cli, "Prices")
    rule = dream(cli, endpoint, title="Quokka money", body="Multiply.")
    cli.text("cards", "rm", card, "--yes")
    assert "1 session and 1 card" in cli.error("forget", session)
    cli.text("cards", "edit", rule, "--body", "Multiply, then round.")
    assert [one["id"] for one in cli.json("forget", session, "--yes")["kept_cards"]] == [rule]


def test_neither_an_interruption_nor_a_restore_leaves_the_card(backstory, cli, home, distilled, tmp_path):
    elsewhere = cli.json("backup", "--to", home / "disk")["backups"][0]["path"]
    forget_sessions(backstory.home, [distilled[0]])  # as far as an interrupted `forget` may get
    assert listed(cli) == []
    cli.text("restore", elsewhere, "--yes")
    assert listed(cli) == holding(tmp_path, "quokka") == []


def test_a_session_forgotten_while_the_model_thinks_gets_no_card(backstory, cli, home, endpoint):
    log = fixing(home)
    endpoint.answer = lambda _: forget_sessions(backstory.home, [log.id]) and lesson()
    assert "failed" in cli.error("distil")
    assert listed(cli) == []


def test_a_distilled_card_never_replaces_one_that_a_person_wrote(cli, home, endpoint, distilled):
    session, card = distilled
    [written] = listed(cli)
    cli.text("forget", session, "--yes")
    fixing(home)
    cli.text("index")
    own = add(cli, written["title"], written["body"], "--project", "shop", "--category", "fix")["id"]
    assert cli.json("distil")["results"][0]["outcome"] == "known"
    assert [one["id"] for one in listed(cli)] == [own] != [card]


@pytest.mark.parametrize("has_arrived", [True, False])
def test_a_card_distilled_on_another_machine_goes_there_too(cli, tmp_path, monkeypatch, has_arrived):
    needs_extra("remote", "obstore", "cryptography")
    monkeypatch.setattr("backstory.remote.keys.SCRYPT_COST", 1 << 4)
    laptop, desktop = (Machine(tmp_path.resolve(), name, tmp_path / "storage", cli, monkeypatch) for name in "ab")
    log = fixing(desktop.home)
    desktop.push()
    laptop.pull()
    title = desktop("distil")["results"][0]["card"]["title"].encode()
    backup = Path(desktop("backup")["backups"][0]["path"])
    assert title in backup.read_bytes()
    if has_arrived:
        desktop.push()
        laptop.pull()
    assert len(laptop("forget", log.id, "--yes")["cards"]) == has_arrived
    for machine in (laptop, desktop, laptop):
        machine.pull()
        machine.push()
    assert laptop.cards() == desktop.cards() == {}
    assert title not in backup.read_bytes()
