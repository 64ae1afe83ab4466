"""What a page must not hide, cut or show raw, in Chromium."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect
from support.browsing import press, serious_findings, visit
from support.cards import add
from support.logs import ClaudeLog
from support.workbench import ago, repository

from backstory.core.audit import audited
from backstory.core.home import Home

NARROW = {"width": 390, "height": 800}
# Whether the last character of an element's text lies within the element.
ENDS_INSIDE = """element => {
    const text = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).lastChild(), range = new Range();
    range.setStart(text, text.length - 1);
    range.setEnd(text, text.length);
    return range.getBoundingClientRect().right <= element.getBoundingClientRect().right + 1;
}"""


def top(locator):
    return locator.bounding_box()["y"]


def test_a_narrow_window_puts_first_what_a_wide_one_has_at_the_side(bench, open_app):
    page = open_app(viewport=NARROW)
    assert top(page.locator(".state")) < top(page.get_by_role("heading", name=re.compile("^Today's work")))

    visit(page, "/code/symbol?target=charge")
    expect(page.locator(".graph")).to_be_hidden()
    for name in ("renew_subscription", "post_json"):
        expect(page.locator(".calls").get_by_role("link", name=name)).to_be_in_viewport(ratio=1)
    assert top(page.get_by_text("Sessions that wrote it")) < top(page.locator("pre.numbered"))

    visit(page, "/usage")
    page.get_by_role("heading", name="Activity").evaluate("heading => heading.scrollIntoView()")
    expect(page.locator(".calendar a").last).to_be_in_viewport()
    visit(page, "/sessions")
    expect(page.locator(".session .agent i").first).to_be_in_viewport()


def test_a_long_dialog_fits_a_low_window_and_a_short_menu_says_why(bench, open_app, monkeypatch):
    monkeypatch.setenv("PATH", "")
    page = open_app(viewport={"width": 390, "height": 500})
    visit(page, f"/sessions/{bench.session.id}")
    page.locator("#continue summary").click()
    expect(page.locator("#continue")).to_contain_text("No other agent")
    page.locator("#more summary").click()
    press(page, "Relate to another session")
    page.locator("#relatable li").first.wait_for()
    expect(page.locator("#relate")).to_be_in_viewport(ratio=1)


def test_names_and_paths_keep_their_ends_and_source_is_not_clipped(home, open_app):
    path = "services/payments/providers/international/settlement/nightly_reconciliation.py"
    source = f"""class InternationalSettlementReconciler:
    def close_books(self):
        return {" + ".join(["self.balance"] * 20)}


def run_nightly():
    InternationalSettlementReconciler().close_books()
"""
    shop = repository(home / "shop", {path: source})
    page = open_app()
    visit(page, f"/code/symbol?project={shop}&target=close_books")
    expect(page.locator(".graph > .name")).to_have_text(re.compile(r"^….*\.close_books$"))
    expect(page.locator(".graph .small")).to_have_text(re.compile(r"^….*reconciliation\.py:7$"))
    assert page.locator("pre.numbered").evaluate("source => source.scrollWidth <= source.clientWidth")
    page.set_viewport_size(NARROW)
    shown = page.locator(".listed .path")
    assert shown.evaluate("path => path.scrollWidth > path.clientWidth") and shown.evaluate(ENDS_INSIDE)


def test_titles_and_reports_show_no_markdown_and_code_stays_as_it_is(home, cli, open_app):
    log = ClaudeLog(home, start=ago(minutes=30)).prompt("Make `list_orders` take a **cursor**")
    log.tool("Task", {"prompt": "Look"}, "## Findings\nThe **quokka** module calls `list_orders`.").reply("It does.")
    ClaudeLog(home).prompt("Read the script").run("cat run.sh", "wombat=`date` # **/*.py").reply("Read.")
    add(cli, "Page `list_orders` by cursor", "Offsets skip **rows** in `list_orders`.", "--project", "global")
    cli.text("index")
    page = open_app()
    lists = ("/", "/sessions", "/usage", "/projects/graph", "/search?q=quokka", "/cards", "/cards?q=offsets")
    for path in lists:
        visit(page, path)
        expect(page.locator("#content")).to_contain_text(re.compile("list_orders (take a|by) cursor"))
        assert not re.search(r"`|\*\*|##", page.locator("#content").inner_text()), path
    visit(page, "/search?q=wombat")
    expect(page.locator(".snippet samp")).to_contain_text("wombat=`date` # **/*.py")


def test_open_work_and_rejections_are_told_to_the_user_in_their_language(home, cli, open_app):
    rejected = ClaudeLog(home, "/srv/shop", start=ago(hours=2)).prompt("Remove duplicate customers from the import")
    rejected.edit("merge.py", "exact", "fuzzy").reply("Duplicate customers are now merged by fuzzy surname matching.")
    rejected.prompt("No, undo that. It merged two different people.").edit("merge.py", "fuzzy", "exact")
    rejected.reply("Reverted.")
    unfinished = ClaudeLog(home, "/srv/shop", start=ago(hours=1)).prompt("Add pagination to the order history")
    unfinished.tool("TodoWrite", {"todos": [{"content": "Give refunds a cursor", "status": "pending"}]}, "ok")
    unfinished.edit("orders.py", "all", "page").run("pytest", "1 failed", ok=False)
    cli.text("index")
    page = open_app(locale="zh-CN")
    visit(page, "/projects/story")
    expect(page.locator(".open-item a")).to_have_text(
        [re.compile("^中途停止"), "上次运行失败：pytest", "待办：Give refunds a cursor"]
    )
    expect(page.locator(".decision p")).to_have_text(
        [re.compile("^智能体：Duplicate customers"), "“No, undo that. It merged two different people.”"]
    )


def test_today_calls_nothing_done_or_clean_that_it_cannot_know_to_be(home, cli, open_app):
    shop = repository(home / "shop", {"orders.py": "all\n"})
    log = ClaudeLog(home, shop, start=datetime.now(UTC)).prompt("Add pagination to the order history")
    log.edit("orders.py", "all", "page").run("git commit -am 'Page the orders'", "[main 1a2b3c4] Page the orders")
    cli.text("index")
    (shop / ".git/index").write_text("spoilt")
    page = open_app()
    expect(page.locator(".goal .badge")).to_have_text("working")
    expect(page.locator(".panel", has_text="Changed repositories")).to_contain_text("git failed")
    log.reply("The history takes a cursor now.")
    expect(page.locator(".goal .badge")).to_have_text("done")
    visit(page, "/projects")
    expect(page.locator("#content .badge")).to_have_text(["git failed"])
    expect(page.locator("#content")).to_contain_text("index file")


def test_a_weak_match_is_no_tag_and_the_audits_filter_can_be_lifted(cli, open_app):
    add(cli, "Zebra crossing", "Stripes.", "--tag", "roads")
    for tool in ("search", "why"):
        with audited(Home(), tool, {"query": "zebra"}):
            pass
    page = open_app()
    visit(page, "/cards?q=zebra+quokka+numbat+dingo")
    expect(page.get_by_text("weak match")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    visit(page, "/health/audit?tool=why")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert serious_findings(page) == []
    page.get_by_role("checkbox").uncheck()
    expect(page.locator("tbody tr")).to_have_count(2)
