"""Cards through the Python API, where the rules that every door shares are kept."""

import pytest
from support.cards import add, repository
from support.mcp_client import McpClient

from backstory import Backstory, BackstoryError

TITLE = "ValueError: totals must round half up"


@pytest.fixture
def shop(home, monkeypatch):
    folder = repository(home / "shop")
    (folder / "src").mkdir()
    (folder / "src/price.py").write_text("def total(a, b):\n    return a + b\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize(
    "shown",
    [
        lambda api, card: api.cards.list().cards,
        lambda api, card: api.cards.list(stale=True).cards,
        lambda api, card: api.cards.get(card.id).cards,
        lambda api, card: api.cards.search("totals").hits,
        lambda api, card: api.cards.edit(card.id, importance=3).cards,
        lambda api, card: api.cards.add(title=f"{TITLE} too", force=True).similar,
        lambda api, card: api.why("src/price.py").cards,
        lambda api, card: api.fix(TITLE).cards,
    ],
)
def test_a_card_is_stale_in_the_first_answer_after_its_code_changes(backstory, shop, shown):
    card = backstory.cards.add(title=TITLE, about=["src/price.py:total"]).card
    assert not card.stale
    (shop / "src/price.py").write_text("def total(a, b):\n    return a * b\n")
    assert [(each.id, each.stale) for each in shown(backstory, card)] == [(card.id, True)]


def test_every_door_saves_a_short_card_and_ties_a_global_one_alike(backstory, cli, shop, monkeypatch):
    monkeypatch.chdir(shop / "src")
    add(cli, "", "用UTC", "--project", "global", "--about", "price.py")
    backstory.cards.add(body="No eval", project="global", about=["price.py"])
    with McpClient(cwd=shop / "src") as agent:
        agent.call("save_insight", content="Be up", wing="global", about=["price.py"])
    saved = {card.title: [tie.path for tie in card.about] for card in backstory.cards.list().cards}
    assert saved == {title: ["src/price.py"] for title in ("用UTC", "No eval", "Be up")}


def test_an_unknown_type_is_refused(backstory):
    with pytest.raises(BackstoryError, match="type is one of"):
        backstory.cards.add(title="Retry", type="rumour")
    assert backstory.cards.list().total == 0


def test_an_edit_of_an_outdated_version_changes_nothing(backstory):
    card = backstory.cards.add(title="Retry", body="Once.").card
    backstory.cards.edit(card.id, body="Twice.", version=card.version)
    with pytest.raises(BackstoryError, match="changed while"):
        backstory.cards.edit(card.id, body="Never.", version=card.version)
    assert [state.body for state in backstory.cards.get(card.id, versions=True).cards] == ["Once.", "Twice."]


def test_two_homes_keep_their_own_cards(backstory, tmp_path):
    with Backstory(tmp_path / "other") as other:
        backstory.cards.add(title="Mine")
        other.cards.add(title="Theirs")
        assert [card.title for card in other.cards.list().cards] == ["Theirs"]
    assert [card.title for card in backstory.cards.list().cards] == ["Mine"]
