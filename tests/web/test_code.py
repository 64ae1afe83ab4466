"""The Code pages, in Chromium, on a repository that no session has worked in."""

from playwright.sync_api import expect
from support.browsing import press, serious_findings, visit
from support.cards import add
from support.workbench import SHOP, repository

KEY = (
    "-----BEGIN RSA PRIVATE KEY-----\n"
    + "MIIEowIBAAKCAQEAq7BFUpkGp3XQmQa1xHb2Kd9ZrT4uVwYc\n" * 3
    + "-----END RSA PRIVATE KEY-----"
)
CART = """class Cart {
    Cart() {}
    Cart(int size) {}
    int add(int one) { return 1; }
    int add(int one, int two) { return 2; }
    static void fill() { new Cart().add(1); new Cart(2).add(1, 2); }
}
"""
FILES = SHOP | {
    "Cart.java": CART,
    "shop/limits.toml": "retries = 3\n",
    **{f"taxes/zone_{n}.py": f"def levy(price):\n    return price * {n}\n" for n in range(20)},
    "tests/test_keys.py": f'KEY = """{KEY}"""\n\n\ndef test_signs():\n    assert KEY\n',
}


def test_code_can_be_read_followed_and_weighed(home, cli, open_app):
    shop = repository(home / "code/storefront", FILES)
    ties = ("--about", "shop/limits.toml:retries", "--about", "tests")
    card = add(cli, "Three retries", "More trip the breaker.", "--project", shop, *ties)
    page = open_app()
    page.goto("./code")
    page.get_by_text("Another folder").click()
    page.get_by_label("The path of a repository").fill("~/code/storefront")
    with page.expect_navigation():
        press(page, "Open")
    page.get_by_role("searchbox").fill("levy price")
    expect(page.locator("#content li")).to_have_count(15)
    page.get_by_role("link", name="More code").click()
    expect(page.locator("#content li").nth(19)).to_be_visible()

    page.get_by_role("searchbox").fill("back_off")
    page.get_by_role("link", name="back_off", exact=True).click()
    expect(page.locator(".panel", has_text="References")).to_contain_text("shop/payments.py:1")
    gateway = shop / "shop/gateway.py"
    gateway.write_text("# One more line.\n" * 4 + gateway.read_text().replace("**body", "**body, 'key': key"))
    page.reload()
    expect(page.locator("h1")).to_have_text("back_off")
    assert serious_findings(page) == []
    page.locator(".outline-list").get_by_text("post_json").click()
    expect(page.locator("h1")).to_have_text("post_json")

    visit(page, f"/code?project={shop}")
    page.get_by_role("radio", name="Current change").check()
    expect(page.locator(".panel", has_text="What it can affect")).to_contain_text("renew_subscription")
    expect(page.locator(".panel", has_text="Tests that reach it")).to_contain_text("test_charges_once")

    visit(page, f"/code/symbol?project={shop}&target=Cart.java:fill")
    drawn = page.locator(".graph a .name").all_text_contents()
    assert sorted(drawn) == ["Cart", "Cart.add"]
    visit(page, f"/code/symbol?project={shop}&target=Cart.java:5")
    (shop / "Cart.java").write_text("\n" + CART)
    page.reload()
    expect(page.locator("pre.numbered")).to_contain_text("return 2")

    visit(page, f"/code/symbol?project={shop}&target=tests/test_keys.py")
    expect(page.locator("[data-line='8']")).to_contain_text("def test_signs")
    assert "MIIEow" not in page.content()
    for tie, shown in (("shop/limits.toml:retries", "retries = 3"), ("tests", "tests/test_payments.py")):
        page.goto(f"./cards/{card['id']}")
        page.get_by_role("link", name=tie, exact=True).click()
        expect(page.locator("#content")).to_contain_text(shown)
