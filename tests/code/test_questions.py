"""References, source, outlines, maps and the impact of a diff; and that no answer is silent."""

import shutil
import subprocess

import pytest
from support.mcp_client import McpClient

from backstory.core.errors import BackstoryError
from backstory.core.text import estimate_tokens

SHOP = {
    "shop/money.py": '''
        TAX_RATE = 0.2

        class Order:
            total: int = 0

            def __init__(self):
                self.paid = False

            # Rounds half up.
            def gross(self):
                """The total with TAX_RATE."""
                return self.total * (1 + TAX_RATE)

        class Invoice:
            total: int = 0

        def send_receipt(order: Order):
            return order.gross()
    ''',
    "shop/views.py": """
        from shop import money
        from shop.money import TAX_RATE, Invoice, Order as Purchase, send_receipt

        def pay(order: Purchase, invoice: Invoice, other):
            order.total = invoice.total
            order.paid = True
            send_receipt(order)  # send_receipt is slow
            return other.total * money.TAX_RATE

        def quote(TAX_RATE):
            return TAX_RATE

        def rate():
            return TAX_RATE

        def main():
            queue("shop.money.send_receipt")
            log("the gross amount is wrong")
    """,
    "tests/test_pay.py": "from shop.views import pay\ndef test_pay():\n    pay(1, 2, 3)\ndef test_other(): ...\n",
    "jobs.yaml": "nightly:\n  task: shop.money.send_receipt\n  retry_limit: 3\n",
    "README.md": "Call `send_receipt` after paying.",
}


def uses(tree, target):
    return {
        (each["path"], each["line"], each["kind"], each["guess"]) for each in tree.json("refs", target)["references"]
    }


def git(tree, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=tree.root, check=True, capture_output=True)


def committed(tree, files):
    git(tree.write(files), "init", "-b", "main")
    git(tree, "add", ".")
    git(tree, "commit", "-m", "Start")
    return tree


def edit(tree, path, old, new):
    (tree.root / path).write_text((tree.root / path).read_text().replace(old, new))


def test_references_to_a_constant_leave_out_what_shadows_it(tree):
    assert uses(tree.write(SHOP), "TAX_RATE") == {
        ("shop/money.py", 11, "comment", True),
        ("shop/money.py", 12, "use", False),
        ("shop/views.py", 2, "import", False),
        ("shop/views.py", 8, "use", False),
        ("shop/views.py", 14, "use", False),
    }


def test_references_to_a_field_go_by_the_type_before_it(tree):
    assert uses(tree.write(SHOP), "Order.total") == {
        ("shop/money.py", 12, "use", False),
        ("shop/views.py", 5, "write", False),
        ("shop/views.py", 8, "use", True),
    }
    assert uses(tree, "paid") == {("shop/views.py", 6, "write", False)}
    assert "shop/views.py:8  return other.total * money.TAX_RATE" in tree.text("refs", "Order.total")


def test_references_to_a_type_follow_its_alias(tree):
    assert {("shop/money.py", 17, "use", False), ("shop/views.py", 4, "use", False)} < uses(tree.write(SHOP), "Order")


def test_references_to_a_name_that_is_no_symbol(tree):
    assert uses(tree.write(SHOP), "retry_limit") == {("jobs.yaml", 3, "text", True)}


@pytest.mark.parametrize("question", ["callers", "impact"])
def test_an_answer_counts_the_other_places_that_name_the_symbol(tree, question):
    mentions = tree.write(SHOP).json(question, "send_receipt")["mentions"]
    assert [(each["path"], each["line"]) for each in mentions["first"]] == [("jobs.yaml", 2), ("shop/views.py", 17)]
    assert "name it (2):\n  jobs.yaml:2  task: shop.money.send_receipt" in tree.text(question, "send_receipt")
    assert tree.json(question, "gross")["mentions"]["count"] == 0  # only a sentence has the word


def test_many_mentions_are_counted_and_masked(tree):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    tree.write({"a.py": "def run_job(): ...", "jobs.ini": f"job = run_job {token}\n" * 70})
    answer = tree.text("callers", "run_job")
    assert "(70):" in answer and "65 more" in answer and token[:12] not in answer + tree.text("show", "jobs.ini")


def test_the_impact_of_a_constant_is_that_of_its_readers(tree):
    impact = tree.write(SHOP).json("impact", "TAX_RATE")
    assert {each["name"] for each in impact["affected"]} == {"Order.gross", "pay", "rate", "send_receipt"}
    assert [each["name"] for each in impact["tests"]] == ["test_pay"]


def test_what_is_named_elsewhere_or_by_convention_is_not_unused(tree):
    tree.write(
        {
            "page.tsx": "export default function ShopPage() { return null; }",
            "tasks.py": "def _nightly(): ...\ndef _repr_html_(): ...\ndef _documented(): ...\ndef _dead(): ...",
            "deploy/cron.toml": 'run = "tasks:_nightly"',
            "notes.md": "Run `_documented` by hand.",
            "Player.cs": "class Player : MonoBehaviour { private void Update() {} }",
            "Form.cs": "partial class Form { private void Clicked() {} }",
            "a/a.go": "package a\n// old does nothing.\nfunc old() {}\n//export fromC\nfunc fromC() {}",
            "broken.py": "def _maybe(): ...\ndef (((:",
        }
    )
    assert [each["name"] for each in tree.json("unused")["unused"]] == ["old", "_dead"]


def test_show_gives_a_symbol_whole_and_says_where_it_cut(tree):
    assert tree.write(SHOP).text("show", "Order.gross").splitlines() == [
        "shop/money.py:9-12",
        "# Rounds half up.",
        "def gross(self):",
        '    """The total with TAX_RATE."""',
        "    return self.total * (1 + TAX_RATE)",
    ]
    assert tree.text("show", "Order", "-n", 2).endswith("… cut; the rest is shop/money.py:5-12\n")
    assert tree.text("show", "shop/money.py:17-99").startswith("shop/money.py:17-18\ndef send_receipt")
    assert tree.text("show", "jobs.yaml:2-2") == "jobs.yaml:2-2\ntask: shop.money.send_receipt\n"


def test_outline(tree):
    assert tree.write(SHOP).text("outline", "money.py").splitlines() == [
        "shop/money.py, 18 lines; symbols (6):",
        "1 TAX_RATE",
        "3-12 class Order",
        " 6-7 def __init__(self)",
        " 10-12 def gross(self)",
        "14-15 class Invoice",
        "17-18 def send_receipt(order: Order)",
    ]


def test_a_map_keeps_to_its_budget(tree):
    users = {f"part{n}/use.py": "from shop.money import Order\ndef go(): Order()" for n in range(60)}
    found = tree.write({**SHOP, **users}).json("map")
    assert (found["parts"][0]["path"], found["most_used"][0]["name"]) == ("shop/", "Order")
    assert [each["name"] for each in found["entries"]] == ["main"]
    for budget in (150, 400):
        text = tree.text("map", "--max-tokens", budget)
        assert estimate_tokens(text) <= budget and "of 61):" in text and "Most used" in text
    assert [part["path"] for part in tree.json("map", "shop")["parts"]] == ["shop/"]


def test_the_impact_of_a_diff(tree, cli, monkeypatch):
    monkeypatch.chdir(committed(tree, SHOP).root)
    assert tree.text("impact", "--diff") == "Nothing has changed.\n"
    cli.text("cards", "add", "--title", "Round last", "--body", "Round at the end.", "--about", "shop/money.py:gross")
    git(tree, "switch", "-c", "work")
    edit(tree, "shop/money.py", "(1 + TAX_RATE)", "(2 + TAX_RATE)")
    git(tree, "commit", "-am", "Tax")
    edit(tree, "shop/views.py", "def rate():", "def rate():\n    # Only a comment.")
    tree.write({"新 file.py": "def fresh(): ..."})
    assert [each["name"] for each in tree.json("impact", "--diff")["targets"]] == ["fresh"]
    impact = tree.json("impact", "--diff", "main")
    assert [each["name"] for each in impact["targets"]] == ["Order.gross", "fresh"]
    assert [each["name"] for each in impact["affected"]] == ["send_receipt", "pay"]
    assert [each["name"] for each in impact["tests"]] == ["test_pay"]
    assert [(card["title"], card["stale"]) for card in impact["cards"]] == [("Round last", True)]


def test_a_diff_tells_what_still_names_a_removed_symbol_and_which_tests_changed(tree):
    edit(committed(tree, SHOP), "shop/money.py", "def send_receipt", "def mail_receipt")
    edit(tree, "tests/test_pay.py", "def test_other(): ...", "def test_other(): assert 1")
    impact = tree.json("impact", "--diff")
    dangling = {(each["path"], each["line"]) for each in impact["dangling"]["first"]}
    assert dangling == {("shop/views.py", 7), ("shop/views.py", 17), ("jobs.yaml", 2)}
    assert [each["name"] for each in impact["tests"]] == ["test_other", "test_pay"]
    assert "mail_receipt, send_receipt (removed)" in tree.text("impact", "--diff")


def test_a_diff_before_the_first_commit(tree):
    git(tree.write({"a.py": "def one(): ..."}), "init")
    assert [each["name"] for each in tree.json("impact", "--diff")["targets"]] == ["one"]


def test_a_folder_of_repositories_is_searched_as_one(make_tree, cli, monkeypatch):
    api = committed(make_tree("work/api"), {**SHOP, ".gitignore": "out/", "out/a.py": "def send_receipt(): ..."})
    web = committed(make_tree("work/web"), {"pay.ts": "function pay() { rpc('send_receipt'); }"})
    monkeypatch.chdir(api.root)
    cli.text("cards", "add", "--title", "Slow mail", "--body", "Mail takes ten seconds.", "--about", "shop/money.py")
    both = make_tree("work")
    shutil.rmtree(both.root / ".git")
    hits = both.json("search", "send_receipt", "-n", 0)["hits"]
    assert hits[0]["path"] == "api/shop/money.py" and "Slow mail" in hits[0]["cards"][0]
    assert "web/pay.ts" in {hit["path"] for hit in hits} and "api/out/a.py" not in {hit["path"] for hit in hits}
    assert both.callers("send_receipt") == ["pay"] and "web/pay.ts:1" in both.text("callers", "send_receipt")
    edit(web, "pay.ts", "rpc", "call")
    assert both.json("impact", "--diff")["files"] == ["web/pay.ts"]


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        (["callers", "send_reciept"], "Did you mean send_receipt?"),
        (["refs", "sendReceipt"], "Did you mean send_receipt?"),
        (["show", "Invoice.gross"], "Did you mean shop/money.py:Order.gross?"),
        (["outline", "shop/mony.py"], "Did you mean shop/money.py?"),
        (["outline", "shop"], "is a folder"),
        (["show", "shop/money.py:90-99"], "has lines 1-18"),
        (["show", "../outside.txt:1-2"], "not among the indexed files"),
        (["callers", " "], "The target is empty"),
        (["callers", "..."], "No symbol matches"),
        (["refs", "(("], "No symbol matches"),
        (["impact"], "The target is empty"),
        (["impact", "pay", "--diff"], "only one"),
        (["impact", "--diff", "nowhere"], "has no revision"),
        (["map", "--max-tokens", "5"], "too small"),
        (["map", "nowhere"], "No indexed file"),
    ],
)
def test_a_bad_argument_gets_our_own_error(tree, cli, arguments, wanted):
    assert wanted in cli.error("code", arguments[0], "-p", committed(tree, SHOP).root, *arguments[1:])


def test_the_api_checks_its_arguments(backstory, tree):
    for depth in (0, 99):
        with pytest.raises(BackstoryError, match="depth"):
            backstory.code.impact("pay", depth=depth, project=tree.write(SHOP).root)
    with pytest.raises(BackstoryError, match="has no revision"):
        backstory.code.impact(diff="--all", project=committed(tree, SHOP).root)


def test_the_tool_answers_as_the_commands_do(tree):
    edit(committed(tree, SHOP), "shop/money.py", "0.2", "0.3")
    with McpClient(cwd=tree.root) as client:
        for action, target in [("refs", "Order.total"), ("show", "pay"), ("outline", "shop/money.py"), ("map", "")]:
            assert client.call("code_trace", action=action, target=target) == tree.text(action, target).rstrip()
        assert client.call("code_trace", action="diff") == tree.text("impact", "--diff").rstrip()
