import re
from datetime import UTC, datetime

import pytest
from support.cards import TOKEN, found, listed, write_lines
from support.embeddings import embedding_endpoint

from backstory.cards.save import edit_card
from backstory.core.times import DAY, now, to_milliseconds
from backstory.learn import dream as dreaming
from backstory.learn import groups as pool
from backstory.learn.settings import LearnSettings

CARDS = [
    ("a", "shop", "Payment calls hang without a timeout", "ReadTimeout from stripe. Outgoing calls need a timeout."),
    ("b", "shop", "Shipping calls hang without a timeout", "ECONNRESET from DHL. Outgoing calls need a timeout."),
    ("c", "blog", "Feed calls hang without a timeout", "Outgoing calls need a timeout."),
    ("d", "shop", "Prices are whole cents", "Floats lose money."),
]
RULE = {"contradictions": [], "title": "Bound every call", "body": f"Always. {TOKEN}", "sources": ["a", "b"]}


@pytest.fixture(autouse=True)
def cards(cli, tmp_path):
    lines = [
        {"id": id, "project": project, "title": title, "body": body, "tags": ["http"] * (id != "d")}
        for id, project, title, body in CARDS
    ]
    cli.text("cards", "import", write_lines(tmp_path / "cards.jsonl", lines))


def groups(cli, *options):
    return [[card["id"] for card in group["cards"]] for group in cli.json("dream", "--dry-run", *options)["groups"]]


def active(cli):
    return {card["id"] for card in listed(cli)}


def test_groups_stay_within_a_project(cli, monkeypatch):
    cli.text(
        "cards",
        "add",
        "--project",
        "global",
        "--title",
        CARDS[0][2],
        "--body",
        "Calls need a timeout.",
        "--tag",
        "http",
    )
    assert groups(cli) == groups(cli, "--project", "shop") == [["a", "b"]]
    assert groups(cli, "--project", "blog") == []
    assert groups(cli, "--affinity", 0) == [["a", "b", "d"]]
    with embedding_endpoint(monkeypatch):
        assert groups(cli) == [["a", "b"]]


def test_no_group_has_more_than_five(cli, tmp_path):
    many = [{"project": "ops", "title": f"Disk {n} filled with logs", "body": "Rotate the logs."} for n in range(12)]
    cli.text("cards", "import", write_lines(tmp_path / "many.jsonl", many))
    assert sorted(map(len, groups(cli, "--project", "ops"))) == [2, 5, 5]


def test_a_dream_merges_cites_and_can_be_undone(cli, endpoint, monkeypatch):
    endpoint.answer = RULE
    [dreamt] = cli.json("dream")["dreams"]
    [rule] = cli.json("cards", "get", dreamt["id"])["cards"]
    assert (rule["sources"], rule["project"], rule["body"]) == (["a", "b"], "shop", "Always. [REDACTED]")
    assert active(cli) == {rule["id"], "c", "d"}
    assert found("ECONNRESET") == [CARDS[1][2]]
    stats = cli.json("cards", "stats")
    assert (stats["dream_rounds"], stats["consolidated"], stats["pool"]) == (1, 2, 3)
    assert "wrote: Bound every call" in cli.text("dream", "log")

    cli.text("dream", "undo", rule["id"][:6])
    assert (active(cli), groups(cli)) == (set("abcd"), [])
    assert "no merged cards" in cli.error("dream", "undo", rule["id"])
    monkeypatch.setattr(pool, "now", lambda: now() + 31 * DAY)
    assert groups(cli) == [["a", "b"]]


def test_a_contradiction_is_shown_and_not_merged(cli, endpoint, monkeypatch):
    endpoint.answer = {**RULE, "contradictions": [{"cards": ["a", "b"], "explanation": "5 s or 50 s?"}]}
    assert "Contradiction: 5 s or 50 s?" in cli.text("dream")
    assert active(cli) == set("abcd")
    monkeypatch.setattr(pool, "now", lambda: now() + 31 * DAY)
    assert groups(cli) == []
    cli.text("dream", "dismiss", "b", "a")
    assert (cli.json("dream", "log")["contradictions"], groups(cli)) == ([], [["a", "b"]])
    cli.text("dream")
    assert cli.json("dream", "log")["contradictions"] == []


def test_editing_a_card_settles_its_contradiction(cli, endpoint):
    endpoint.answer = {"contradictions": [{"cards": ["a", "b"], "explanation": "They differ."}]}
    assert len(cli.json("dream")["contradictions"]) == 1
    cli.text("cards", "edit", "a", "--body", "Settled.")
    assert cli.json("dream", "log")["contradictions"] == []


def test_a_bad_answer_merges_nothing_and_is_tried_a_few_times(backstory, cli, endpoint, monkeypatch):
    monkeypatch.setenv("BACKSTORY_LEARN_ATTEMPTS", "2")
    endpoint.answer = {**RULE, "sources": ["a", "d"]}
    assert "does not cite" in cli.error("dream")

    def edit_meanwhile(prompt):
        edit_card(backstory.home, re.findall(r'id="(\w+)"', prompt)[0], importance=1)
        return RULE

    endpoint.answer = edit_meanwhile
    assert "changed while" in cli.error("dream")
    assert (active(cli), groups(cli)) == (set("abcd"), [])


def test_missed_nights_are_made_up_once(backstory, endpoint, monkeypatch):
    endpoint.answer = {"contradictions": []}

    def is_due(day, hour):
        monkeypatch.setattr(dreaming, "now", lambda: to_milliseconds(datetime(2027, 3, day, hour, 1, tzinfo=UTC)))
        return dreaming.is_dream_due(backstory.home, backstory.home.settings.load(LearnSettings)) and bool(
            dreaming.dream(backstory.home, scheduled=True)
        )

    times = [(1, 3), (1, 23), (2, 2), (5, 9), (5, 10), (6, 3)]
    assert [is_due(*time) for time in times] == [True, False, False, True, False, True]
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("edit", [("--body", "Five seconds, always."), ("--tag", "mine")])
def test_undoing_a_dream_keeps_a_rule_that_was_edited(cli, endpoint, edit):
    endpoint.answer = RULE
    rule = cli.json("dream")["dreams"][0]["id"]
    [edited] = cli.json("cards", "edit", rule, *edit)["cards"]
    assert "stays as a card" in cli.text("dream", "undo", rule)
    assert (active(cli), cli.json("cards", "get", rule)["cards"]) == ({*"abcd", rule}, [edited])
    assert "no merged cards" in cli.error("dream", "undo", rule)


def test_deleting_a_rule_and_then_its_replacement_brings_the_sources_back(cli, endpoint):
    endpoint.answer = RULE
    rule = cli.json("dream")["dreams"][0]["id"]
    mine = cli.json("cards", "add", "--title", "Use deadlines", "--supersedes", rule)["cards"][0]["id"]
    cli.text("cards", "rm", rule, "--yes")
    assert active(cli) == {mine, "c", "d"}
    assert "Active again: [a]" in cli.text("cards", "rm", mine, "--yes")
    assert active(cli) == set("abcd")
