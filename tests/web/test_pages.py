"""Every page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect
from support.browsing import press, serious_findings, visit
from support.cards import TOKEN, add
from support.embeddings import embedding_endpoint
from support.logs import ClaudeLog

from backstory.core.audit import audited
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.history.store import lock_path

# Each page, with something that it shows when there is work to show, and when there is none.
PAGES = {
    "/": ("waiting for you", "No sessions yet"),
    "/search?q=charge&explain=1": ("Code in storefront", "No matches"),
    "/sessions": ("1 child", "No sessions yet"),
    "/sessions?view=timeline": ("12:00", "No sessions yet"),
    "/cards": ("1 stale", "No cards yet"),
    "/new-card": ("storefront", "Body, in Markdown"),
    "/dreams": ("No dreams yet", "No dreams yet"),
    "/backups": ("Export to a vault", "Export to a vault"),
    "/code": ("POST /checkout", "No repository to search"),
    "/code?view=change": ("order_total", "No repository to search"),
    "/health/import": ("Nothing new to import", "Nothing new to import"),
    "/usage": ("claude-opus-4-5", "No usage in this period"),
    "/projects": ("1 changed", "No repositories yet"),
    "/projects/story?task=": ("# Earlier work in storefront", "No sessions yet"),
    "/projects/graph": ("Edited the same files", "No session fits"),
    "/projects/aliases": ("Join two projects", "None yet"),
    "/projects/moves": ("Past moves", "None yet"),
    "/health": ("Look for damage", "No agent's logs have been found"),
    "/health?stores=1": ("Intact", "Intact"),
    "/health/wiring": ("not connected", "No agent to connect"),
    "/health/hygiene": ("Hygiene score", "All tidy"),
    "/health/audit": ("double charge", "No agent has called"),
    "/health/jobs": ("GET /sessions", "not running"),
    "/health/settings": ("Daily budget", "Daily budget"),
}
# Texts that are cut to next to nothing.
SQUEEZED = """() => [...document.querySelectorAll("main .cut")]
    .filter(one => one.offsetParent && one.clientWidth < 48 && one.scrollWidth > 96).map(one => one.textContent)"""
HOSTILE = (
    '<script>window.ran=1</script><img src="http://127.0.0.1:1/a" onerror="window.ran=1">"\'></textarea> zebra\n\n'
    "![chart](http://127.0.0.1:1/b.png) [go](javascript:window.ran=1) [act](/do/hide) <iframe src=/></iframe>\n\n"
    f'```"><b>\n</code></pre><script>window.ran=1</script>\n```\n\n| a |\n|:-:|\n| {TOKEN} |'
)


@pytest.mark.parametrize(
    "options",
    [{}, {"color_scheme": "dark", "locale": "zh-CN", "viewport": {"width": 390, "height": 800}}],
    ids=["light, English, wide", "dark, Chinese, narrow"],
)
def test_every_page_is_sound(bench, open_app, options):
    with audited(Home(), "search", {"query": "double charge"}):
        pass
    page, findings = open_app(**options), []
    shown = {path: texts[0] for path, texts in PAGES.items()} | {
        f"/sessions/{bench.session.id}?at=6": "except TimeoutError",
        f"/cards/{bench.stale.id}": "It still holds",
        "/code?q=charge": bench.proven.title,
        "/code/symbol?target=charge": "Send an idempotency key with each charge",
        "/projects/moves?source=~/code/tile-server&destination=~/code/tiles": "Go ahead",
    }
    for path, text in shown.items():
        visit(page, path)
        expect(page.locator("main")).to_contain_text(re.compile("[一-鿿]") if options else text)
        assert page.locator("[data-problem]").all_inner_texts() == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert page.evaluate(SQUEEZED) == [], path
        findings += serious_findings(page)
    page.keyboard.press("Control+k")
    assert findings + serious_findings(page) == []


def test_every_page_helps_when_there_is_nothing(open_app):
    page = open_app()
    for path, (_, text) in PAGES.items():
        page.goto(f".{path}")
        expect(page.locator("main")).to_contain_text(text)


def test_no_page_keeps_any_english_for_the_next_reader(start_app):
    app, words = start_app(), set()
    for path in PAGES:
        app.request(path)
        page = app.request(path, accept_language="zh").text
        # Commands, paths and the tables of agents and routes are not wording.
        text = re.sub(r"<(code|bdi|tbody)\b.*?</\1>|<[^>]*>|&\w+;", " ", page, flags=re.DOTALL)
        words |= set(re.findall(r"\b[a-z]{3,}\b", text))
    assert words <= {"charge", "cron", "git", "token"}


def test_a_first_index_shows_progress_and_then_the_sessions(home, open_app):
    ClaudeLog(home).prompt("Mend the totals").reply("Done.")
    with exclusive(lock_path(Home())):  # as when another process is indexing
        page = open_app()
        page.goto("./sessions")
        expect(page.locator("#progress")).to_contain_text("Indexing")
    expect(page.locator(".session a")).to_have_text("Mend the totals")
    expect(page.locator("#progress")).to_be_hidden()


def test_text_from_logs_and_cards_is_inert_and_masked(home, cli, open_app):
    log = ClaudeLog(home, '/srv/<img src=x onerror="window.ran=1">').prompt(HOSTILE).reply(HOSTILE)
    log.tool("<script>window.ran=1</script>", {"text": HOSTILE}, HOSTILE).edit("<b>.html", HOSTILE, f"x{HOSTILE}")
    card = add(cli, "<script>window.ran=1</script>", HOSTILE, "--tag", '"><img src=x>')["id"]
    cli.text("index")
    page, session = open_app(), f"/sessions/{log.id}"
    paths = ["/", "/sessions", f"{session}?at=3", f"{session}?at=4", "/search?q=zebra", "/cards", f"/cards/{card}"]
    for path in [*paths, f"/cards/{card}?edit=1", "/usage?by=project", "/projects/graph", "/projects/story?task="]:
        visit(page, path)
        expect(page.locator(".step.current pre").first if "at=" in path else page.locator("main")).to_be_visible()
        assert "&lt;" in page.inner_html("main") and TOKEN not in page.content(), path
        assert page.locator("main :is(script, img, iframe, [href^=javascript], a[href*='/do/'])").count() == 0, path
        assert page.evaluate("window.ran") is None


def test_searching_as_you_type_leads_to_the_very_message(bench, open_app):
    page = open_app()
    page.keyboard.press("/")
    page.wait_for_url("**/search")
    page.get_by_role("searchbox").press_sequentially("cannot tell")
    expect(page.locator("#content mark").first).to_have_text(re.compile("cannot"))
    page.get_by_label("Explain scores").check()
    expect(page.locator("#content")).to_contain_text(re.compile(r"keyword · [\d.]+ ms.*= words .* passage", re.S))
    page.reload()
    page.get_by_role("searchbox").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#m5.current")).to_be_in_viewport()
    assert page.evaluate("[...CSS.highlights.get('found')].map(String)") == ["cannot", "tell"]

    visit(page, "/search?q=idempotency&in=code")
    page.locator("#content [data-row]", has_text="idempotency_key").first.click()
    page.locator(".graph a", has_text="charge").click()
    expect(page.locator("h1")).to_have_text("charge")
    callers, callees = {"checkout", "renew_subscription"}, {"post_json", "back_off"}
    assert callers | callees < set(page.locator(".graph a .name").all_text_contents())
    page.get_by_role("link", name="Customers are charged twice").first.click()
    expect(page.locator("#m6 .added").first).to_contain_text("attempts=3")


def test_a_search_by_meaning_says_so(home, cli, start_app, monkeypatch):
    ClaudeLog(home).prompt("Mend the order totals").reply("They multiply now.")
    with embedding_endpoint(monkeypatch):
        cli.text("embed")
        shown = start_app().request("/search?q=order+totals&explain=1").text
    assert "hybrid ·" in shown and re.search(r"= (words [\d.]+ \+ )?passage [\d.]+ \+ meaning", shown)


def test_a_weak_hit_among_cards_is_marked(cli, start_app):
    add(cli, "Zebra crossing", "Stripes.")
    app = start_app()
    marked = ["weak match" in app.request(f"/cards?q={query}").text for query in ("zebra", "zebra+quokka+numbat+dingo")]
    assert marked == [False, True]


def test_the_palette_keys_theme_and_language(bench, open_app):
    page = open_app()
    expect(page).to_have_title(re.compile(r"^\d+ sessions? · \$[\d.]+ · Today"))
    page.keyboard.press("Control+k")
    page.keyboard.type("whole cents")
    expect(page.locator("[role=option][aria-selected=true]")).to_contain_text("Totals are whole cents")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/cards/{bench.stale.id}")
    page.keyboard.press("Control+k")
    page.keyboard.type("light and dark")
    page.keyboard.press("Enter")
    page.keyboard.type("gs")
    page.wait_for_url("**/sessions")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.keyboard.type("jjk")
    expect(page.locator("[data-row]").first).to_be_focused()
    page.keyboard.press("Control+k")
    page.keyboard.type("move and")
    page.keyboard.press("Enter")
    page.wait_for_url("**/projects/moves")
    press(page, "中文")
    expect(page.locator("h1")).to_have_text("移动与归档")
    visit(page, "/usage")
    advice = page.locator(".finding > :last-child").all_inner_texts()
    assert advice and all(re.search("[一-鿿]", line) for line in advice)


def test_filters_take_several_values_and_charts_lead_to_their_sessions(bench, cli, open_app):
    def total(*options):
        return cli.json("sessions", *options)["total"]

    page = open_app()
    visit(page, "/sessions")
    press(page, "1 child")
    expect(page.locator(".children a")).to_have_text("Check whether refunds can be repeated too")
    page.locator("summary", has_text="Project").click()
    page.get_by_label("tile-server").check()
    page.get_by_label("field-notes").check()
    expect(page.locator(".pager")).to_contain_text(f"of {total('-p', 'tile-server') + total('-p', 'field-notes')}")

    visit(page, "/usage")
    assert f"${cli.json('costs')['total']['cost_usd']:.2f}" in page.locator(".figure").first.inner_text()
    day = cli.json("costs", "--by", "day")["rows"][-1]
    page.locator(".plot a").last.hover()
    expect(page.locator("#tip")).to_contain_text(f"${day['spend']['cost_usd']:.2f}")
    marks = {
        ".plot a >> nth=-1": day["spend"]["sessions"],
        ".calendar a >> nth=-1": total("--since", day["key"]),
        ".bar:has-text('gpt-5-codex')": total("--source", "codex"),
        ".bar:has-text('Read') >> nth=-1": 1,
    }
    for mark, sessions in marks.items():
        visit(page, "/usage")
        page.locator(mark).click()
        expect(page.locator(".pager span")).to_have_text(re.compile(f"of {sessions}$"))
    visit(page, f"/sessions?file={bench.shop}/shop/payments.py")
    expect(page.locator(".session a")).to_have_count(1)
