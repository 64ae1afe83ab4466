from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace
from support.cards import TOKEN, add, found, listed, repository

from backstory.cards import store
from backstory.cards.model import Card, Evidence, Tie
from backstory.cards.query import cards_about
from backstory.cards.save import edit_card, save_card
from backstory.cards.syncing import CARDS
from backstory.core.database import transaction, value
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.projects import identify

LESSON = (
    "The nightly import held one transaction open for an hour, so autovacuum could not clean the orders table. "
    "Committing after each batch keeps the table small and the queries fast."
)


def stored_bytes():
    return b"".join(path.read_bytes() for path in Home().data.glob("memory.db*"))


def test_a_card_comes_back_whole_by_a_short_id(cli):
    options = ("--tag", "#postgres, ops", "--tag", "OPS", "--category", "db", "--importance", 3, "--session", "s1")
    saved = cli.json("cards", "add", "--body", "-", *options, input=b"\xef\xbb\xbf# Batch imports\r\n\r\nCommit.\r\n")
    (card,) = cli.json("cards", "get", saved["cards"][0]["id"][:5].upper())["cards"]
    assert card == saved["cards"][0]
    assert (card["title"], card["body"]) == ("Batch imports", "# Batch imports\n\nCommit.")
    assert (card["tags"], card["project_name"], card["stale"]) == (["postgres", "ops"], "global", False)


def test_secrets_reach_no_field_on_disk(backstory, home):
    text = f"x {TOKEN}"
    fields = dict.fromkeys(("title", "body", "category", "session", "project", "project_name", "project_root"), text)
    card = Card(**fields, tags=(text,), about=(Tie(text, text, text),), evidence=(Evidence(text, 1, text),))
    edit_card(backstory.home, save_card(backstory.home, card).card.id, body=f"again {TOKEN}")
    assert TOKEN[4:].lower().encode() not in stored_bytes().lower()


def test_the_same_topic_from_one_session_updates_and_keeps_the_earlier_version(cli):
    first = add(cli, "Long transactions block vacuum", LESSON, "--session", "s1", "--tag", "postgres")
    second = add(cli, "Vacuum is blocked by long import transactions", LESSON + " Verified.", "--session", "s1")
    assert (second["id"], second["version"], second["tags"]) == (first["id"], 2, ["postgres"])
    versions = cli.json("cards", "get", "--versions", first["id"])["cards"]
    assert [version["title"] for version in versions] == [first["title"], second["title"]]


@pytest.mark.parametrize(
    ("one", "other"), [("Fix login timeout", "Fix upload timeout"), ("Port 80", "Port 443"), ("登录超时", "上传超时")]
)
def test_another_topic_from_one_session_is_another_card(cli, one, other):
    add(cli, one, "Raise the limit.", "--session", "s1")
    add(cli, other, "Raise the limit.", "--session", "s1")
    assert len(listed(cli)) == 2


def test_an_equal_card_supersedes_the_older(cli):
    old = add(cli, "Batch imports", LESSON)
    assert f"supersedes {old['id']}" in cli.text("cards", "add", "--title", "batch  IMPORTS", "--body", LESSON.upper())
    assert found("autovacuum") == ["batch IMPORTS"]
    assert len(listed(cli, "--all")) == 2


def test_a_near_duplicate_is_pointed_out_and_not_piled_up(cli):
    old = add(cli, "Batch imports", LESSON)
    again = ("cards", "add", "--title", "Batch the imports", "--body", LESSON.replace("fast", "quick"))
    assert old["id"] in cli.error(*again)
    assert len(listed(cli)) == 1
    assert [card["id"] for card in cli.json(*again, "--force")["similar"]] == [old["id"]]
    assert len(listed(cli)) == 2


def test_a_superseded_card_leaves_search_and_names_its_successor(cli):
    old = add(cli, "Use Redis for sessions", "Sessions live in Redis.")
    new = add(cli, "Use signed cookies for sessions", "No store is needed.", "--supersedes", old["id"][:6])
    assert found("sessions") == [new["title"]]
    assert f"superseded by {new['id']}" in cli.text("cards", "get", old["id"])


def test_paths_are_kept_from_the_root_of_the_repository(backstory, cli, home, monkeypatch):
    root = repository(home / "shop")
    (root / "api").mkdir()
    (root / "api" / "client.py").touch()
    monkeypatch.chdir(root / "api")
    card = add(cli, "Retry", "", "--about", "client.py:Client::send", "--about", root / "a.py", "--about", "web\\b.ts")
    assert card["about"] == [
        {"path": "a.py"},
        {"path": "api/client.py", "symbol": "Client::send"},
        {"path": "web/b.ts"},
    ]
    assert [tied.id for tied in cards_about(backstory.home, identify(root), ["api/client.py"])] == [card["id"]]


def test_changed_code_makes_a_card_stale_without_a_new_version(backstory, cli):
    card = save_card(backstory.home, Card(title="Retry", body="", about=(Tie("a.py", "send", "f1"),))).card
    with store.open_cards(backstory.home) as db, transaction(db):
        store.put(db, replace(card, about=(Tie("a.py", "send", "f1", "gone"),)))
    assert [(shown["stale"], shown["version"]) for shown in listed(cli)] == [(True, 1)]
    assert cli.json("cards", "edit", card.id, "--about", "a.py:send", "--body", "New")["cards"][0]["stale"]
    assert "Stale: check it against a.py:send (gone)" in cli.text("cards", "get", card.id)


def test_an_edit_changes_what_is_found(cli):
    card = add(cli, "Queue", "Uses kafka.", "--tag", "old")
    assert cli.json("cards", "edit", card["id"], "--body", "Uses pulsar.", "--tag", "")["cards"][0]["tags"] == []
    assert (found("kafka"), found("pulsar")) == ([], ["Queue"])


def test_rm_asks_and_then_leaves_no_text_behind(backstory, cli):
    server = open_memory(backstory.home)
    value(server, "SELECT count(*) FROM card")
    card, kept = add(cli, "Zanzibar", "The first quokka."), add(cli, "Kept", "Other words.")
    cli.json("cards", "edit", card["id"], "--body", "The second quokka.")
    assert "--yes" in cli.error("cards", "rm", card["id"])
    assert "No card" in cli.error("cards", "rm", card["id"], "nonesuch", "--yes")
    assert cli.json("cards", "rm", card["id"], "--yes") == {"deleted": [card["id"]]}
    assert listed(cli) == [kept]
    assert b"quokka" not in stored_bytes() and b"anzibar" not in stored_bytes()
    with closing(server):
        assert value(server, "SELECT id FROM card_deletion") == card["id"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [((), "title or a body"), (("--body", "x" * 50_001), "50,000"), (("--body", "x", "-p", "nowhere"), "No project")],
)
def test_a_bad_card_is_refused_with_its_cause(cli, options, cause):
    assert cause in cli.error("cards", "add", *options)
    assert listed(cli) == []


def test_stats_count_cards_and_reads(cli, home):
    shop = repository(home / "shop")
    card = add(cli, "One", "", "--project", shop, "--category", "billing")
    add(cli, "Two")
    cli.text("cards", "get", card["id"])
    stats = cli.json("cards", "stats")
    assert stats["projects"] == [{"name": "global", "cards": 1, "reads": 0}, {"name": "shop", "cards": 1, "reads": 1}]
    assert {"name": "billing", "cards": 1, "reads": 1} in stats["categories"]
    assert "2 cards, opened 1 time" in cli.text("cards", "stats")


def test_an_edit_from_another_folder_ties_the_card_within_its_own_project(cli, home):
    shop = repository(home / "shop")
    (shop / "price.py").write_text("total = 1\n")
    card = add(cli, "Totals", "Whole cents.", "--project", shop)
    [edited] = cli.json("cards", "edit", card["id"], "--about", shop / "price.py")["cards"]
    assert [tie["path"] for tie in edited["about"]] == ["price.py"]


def test_tags_between_commas_count_towards_the_limit(cli):
    card = add(cli, "Totals", "Whole cents.")
    assert "at most 100" in cli.error("cards", "edit", card["id"], "--tag", ",".join(map(str, range(101))))


@pytest.mark.parametrize(
    "template",
    [
        "## Goal\n{}\n\n## Background\n\n## Approach\n\n## Outcome\n\n## Lesson\n{}",
        "# Lessons learned\n\n### 1. 🎯 Goal\n{}\n### 2. Root cause\n{}",
        "**Goal:** {}\n**Lesson:** {}",
        "- **Problem**: {}\n- **Fix**: {}",
        "Goal\n----\n{}\n\nLesson\n------\n{}",
        "## Trigger\n{}\n## Cure\n{}",
        "## 一、目标\n{}\n## 二、经验教训\n{}",
        "【问题描述】{}\n解决方案：{}",
    ],
)
@pytest.mark.parametrize(
    "lessons",
    [
        [("Stop duplicate charges.", "Send an idempotency key."), ("Speed up CI.", "Cache the wheels.")],
        [("避免用户被重复扣款", "请求带上幂等键"), ("加快持续集成速度", "缓存依赖包")],
    ],
)
def test_a_template_heading_is_no_title(backstory, template, lessons):
    saved = [backstory.cards.add(body=template.format(*lesson), session="s1") for lesson in lessons]
    assert [(each.outcome, each.card.title) for each in saved] == [("saved", goal) for goal, _ in lessons]


@pytest.mark.parametrize("title", ["Lesson", "Fix", "Flaky test", "经验总结", "部署问题", ""])
def test_a_general_title_or_a_shared_goal_does_not_make_two_lessons_one(backstory, title):
    def save(lesson):
        body = f"## Goal\nShip the spring release on time.\n## Lesson\n{lesson}" if not title else lesson
        return backstory.cards.add(title=title, body=body, session="s1").outcome

    assert [save("Freeze the clock in billing specs."), save("Pin the browser image.")] == ["saved", "saved"]
    assert save("Pin the browser image, by digest.") == "updated"


def test_a_title_that_states_the_lesson_updates_its_card_whatever_the_body(backstory):
    title = "Long import transactions block autovacuum"
    first, second = (backstory.cards.add(title=title, body=body, session="s1").card for body in ("Seen once.", LESSON))
    assert (second.id, second.version) == (first.id, 2)


@pytest.mark.parametrize(
    ("deletions", "left"),
    [(["c"], "b"), (["b"], "c"), (["b", "c"], "a"), (["c", "b"], "a"), (["bc"], "a"), (["cb"], "a")],
)
def test_deleting_a_card_brings_back_the_one_that_it_replaced(backstory, deletions, left):
    ids = {}
    for name, title in zip("abc", ("Sessions in Redis", "Sessions in cookies", "Sessions in Postgres"), strict=True):
        ids[name] = backstory.cards.add(title=title, supersedes=list(ids.values())[-1:]).card.id
    restored = [card.id for names in deletions for card in backstory.cards.rm(*map(ids.get, names)).restored]
    assert [hit.id for hit in backstory.cards.search("sessions").hits] == [ids[left]]
    assert restored[-1:] == ([] if left == "c" else [ids[left]])


def test_bodies_that_repeat_their_title_are_not_alike_for_that(backstory):
    for need in ("frozen clock", "pinned image"):
        saved = backstory.cards.add(title="Flaky test", body=f"The flaky test needs a {need}.", session="s1")
        assert saved.outcome == "saved"


def test_saving_a_title_again_keeps_its_body(backstory):
    backstory.cards.add(title="Batch imports", body=LESSON, session="s1")
    assert backstory.cards.add(title="Batch imports", tags=["db"], session="s1").card.body == LESSON


def test_a_card_from_another_machine_is_active_if_its_replacement_was_deleted_here(backstory):
    old, new = (backstory.cards.add(title=title).card for title in ("Deploy on Fridays", "Release daily"))
    backstory.cards.rm(new.id)
    state = msgspec.msgpack.encode({"card": replace(old, status="superseded", successor=new.id)})
    with store.open_cards(backstory.home) as db:
        CARDS.put(db, old.id, state)
    assert [card.id for card in backstory.cards.list().cards] == [old.id]
