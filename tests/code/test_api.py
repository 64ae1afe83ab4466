"""The code methods of the Python API, and that the other doors agree with them."""

import pytest
from support.logs import ClaudeLog
from support.mcp_client import McpClient

from backstory import Backstory, BackstoryError

PAY = '''def charge(order):
    """Take the payment."""
    return order.total


def finish(order):
    return charge(order)
'''


def test_a_project_is_found_by_its_name_in_every_door(backstory, tree, cli, home):
    tree.write({"pay.py": PAY})
    ClaudeLog(home, cwd=tree.root).prompt("Charge each order once").reply("Done.")
    assert [site.name for site in backstory.code.callers("charge", project="shop").callers] == ["finish"]
    said = cli.text("code", "search", "charge", "--project", "shop")
    assert said.startswith("pay.py:1  def charge(order)")
    with McpClient() as agent:
        assert agent.call("code_search", query="charge", project="shop") == said.rstrip()
        assert "pay.py:7  finish" in agent.call("code_trace", target="charge", project="shop")
        assert "No project is called 'shoe'" in agent.error("code_search", query="charge", project="shoe")


def test_a_hit_has_its_cards_and_says_when_they_are_stale(backstory, tree, cli, monkeypatch):
    monkeypatch.chdir(tree.write({"pay.py": PAY}).root)
    cli.json(
        "cards", "add", "--title", "Charge once", "--body", "A retry must reuse its key.", "--about", "pay.py:charge"
    )
    assert [(card.title, card.stale) for card in backstory.code.search("charge").hits[0].card_details] == [
        ("Charge once", False)
    ]
    tree.write({"pay.py": PAY.replace("order.total", "order.total * 2")})
    hit = backstory.code.search("charge").hits[0]
    assert hit.cards == [f"[{hit.card_details[0].id}] (stale) Charge once"]


def test_two_homes_keep_their_own_indexes_and_settings(tree, tmp_path):
    tree.write({"pay.py": PAY, "big.py": "def large(): ...\n" + "# filler\n" * 200})
    (tmp_path / "strict").mkdir()
    (tmp_path / "strict" / "settings.toml").write_text("[code]\nmax_file_kb = 1")
    with Backstory(tmp_path / "usual") as usual, Backstory(tmp_path / "strict") as strict:
        assert usual.code.index(project=tree.root).files == 2
        assert strict.code.status(project=tree.root).state == "absent"
        assert strict.code.index(project=tree.root).files == 1
        assert [each.path for each in usual.code.symbols("large", project=tree.root)] == ["big.py"]


def test_files_and_texts_can_be_read_without_an_index(backstory, tree):
    code = backstory.code
    assert code.files(project=tree.write({"pay.py": PAY, "logo.png": "x"}).root) == ["pay.py"]
    charge, finish = code.symbols_in("pay.py", PAY)
    assert (charge.name, finish.start, finish.end) == ("charge", 6, 7)
    assert code.fingerprint("pay.py", PAY, charge) == code.fingerprint("pay.py", PAY.replace("Take", "Get"), charge)
    passages = code.passages("pay.py", PAY)
    assert [(each.name, each.start, each.end) for each in passages] == [("charge", 1, 3), ("finish", 6, 7)]
    assert "charge: Take the payment." in passages[0].summaries
    assert code.status(project=tree.root).state == "absent"


@pytest.mark.parametrize("options", [{"mode": "fuzzy"}, {"limit": -1}])
def test_a_bad_option_is_refused(backstory, tree, options):
    with pytest.raises(BackstoryError) as refusal:
        backstory.code.search("charge", project=tree.root, **options)
    assert refusal.value.code == "bad_argument"
