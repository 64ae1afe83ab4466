"""Forms, in Chromium: nothing that is typed or clicked is lost, and a plan is the form's."""

import re

from playwright.sync_api import expect
from support import exports
from support.browsing import press, serious_findings, visit
from support.cards import add, listed
from support.logs import ClaudeLog
from support.models import chat_endpoint


def test_settings_keep_every_change_however_fast_it_follows_another(cli, tmp_path, open_app):
    page = open_app()
    page.keyboard.press("Control+k")
    page.keyboard.type("settings")
    page.keyboard.press("Enter")
    page.wait_for_url("**/health/settings")
    page.get_by_label("Daily budget").fill("2.5")
    page.get_by_role("switch", name="Daily backup").click(delay=500)
    page.get_by_label("Daily backups to keep").fill("0")
    page.get_by_label("Model runs a day").fill("7")
    page.keyboard.press("Tab")
    page.keyboard.type("15 4 * * 1-5", delay=40)
    with page.expect_response(lambda response: "learn.dream" in (response.request.post_data or "")):
        page.keyboard.press("Escape")
    saved = (tmp_path / "backstory/settings.toml").read_text().splitlines()
    assert {"daily_budget = 2.5", "daily = false", "daily_runs = 7", 'dream = "15 4 * * 1-5"'} <= set(saved)
    expect(page.locator("form:has([aria-invalid=true])")).to_contain_text("not saved. Give a whole number, 1 or more.")

    page.keyboard.type("gc")
    page.wait_for_url("**/cards")
    page.get_by_label("Show").focus()
    page.get_by_label("Show").select_option("stale")
    page.keyboard.type("gh")
    page.wait_for_url("**/health")


def test_the_editor_completes_previews_saves_once_and_restores(bench, cli, open_app, monkeypatch):
    monkeypatch.chdir(bench.shop)
    page, before = open_app(), len(listed(cli))
    page.goto("./new-card")
    page.get_by_label("Title").fill("Back off before each retry")
    page.get_by_label("Body").fill("Wait **longer** each time.")
    expect(page.locator("#preview strong")).to_have_text("longer")
    page.get_by_label("Tags").fill("retry, PAY")
    press(page, "payments")
    page.get_by_label("Code that").fill("gatew")
    press(page, "shop/gateway.py")
    page.keyboard.type(":back")
    press(page, "shop/gateway.py:back_off")
    assert serious_findings(page) == []
    # The second click comes after the answer, while the next page is on its way.
    page.evaluate("""() => {
        const form = document.getElementById("editor");
        form.addEventListener("saved", () => form.requestSubmit());
    }""")
    press(page, "Save", "Saved")
    card, *others = listed(cli)
    assert (len(others), cli.json("cards", "stats")["superseded"]) == (before, 0)
    assert (card["project_name"], card["tags"], card["unwatched"]) == ("storefront", ["retry", "payments"], "")

    cli.text("cards", "edit", card["id"], "--importance", 2, "--about", "shop/orders.py")
    page.reload()
    page.get_by_text("Version 2", exact=True).click()
    expect(page.locator("[open] .added")).to_have_text(["Importance: 2", "Code: shop/orders.py"])
    page.get_by_text("Version 1", exact=True).click()
    press(page, "Restore this version", "Restored version 1")
    restored = listed(cli)[0]
    assert (restored["version"], restored["importance"], restored["about"]) == (3, 5, card["about"])

    page.goto("./cards")
    page.get_by_label("Project").select_option(label="tile-server")
    expect(page.locator("#new-card")).to_have_attribute("href", re.compile("tile-server"))
    page.locator("#new-card").click()
    expect(page.locator("[name=project] :checked")).to_have_text("tile-server")

    page.goto("./cards?q=timeout+zebra+giraffe+okapi")
    expect(page.locator("#content")).to_contain_text("by keyword only")
    expect(page.locator(".cards > li")).to_have_count(0)
    expect(page.locator(".weak-matches")).to_contain_text("Payment calls need a timeout")


def test_a_card_being_written_outlives_a_restart(cli, start_app, browser):
    earlier = start_app()
    with browser.new_context() as context:
        page = context.new_page()
        page.on("dialog", lambda leaving: leaving.accept())
        page.goto(earlier.address)
        page.goto(f"{earlier.base}/new-card")
        page.get_by_label("Title").fill("Zebras cross in stripes")
        earlier.stop()
        app = start_app("--port", str(earlier.port))
        press(page, "Save", "To sign in")
        expect(page.locator("#toast code")).to_have_text("backstory ui")
        page.reload()
        expect(page.get_by_role("heading")).to_have_text("Not signed in")
        expect(page.locator("main")).to_have_css("max-width", "440px")
        assert app.prefix not in page.content()
        context.new_page().goto(app.address)
        page.reload(wait_until="commit")
        expect(page.get_by_label("Title")).to_have_value("Zebras cross in stripes")

        app.stop()
        context.new_page().goto(start_app("--port", str(earlier.port)).address)
        press(page, "Save", "Saved")
    assert [card["title"] for card in listed(cli)] == ["Zebras cross in stripes"]


def test_a_plan_is_always_that_of_the_form(home, cli, open_app):
    (notes := home / "code/notes").mkdir(parents=True)
    (notes / "ideas.txt").write_text("Stripes.")
    page = open_app()
    visit(page, "/projects/moves?source=~/code/notes&destination=~/code/first")
    page.get_by_label("Its new path").fill("~/code/second")
    expect(page.get_by_role("button", name="Go ahead")).to_be_hidden()
    with page.expect_navigation():
        press(page, "Show the new plan")
    press(page, "Go ahead", "second")

    visit(page, "/projects/moves?do=archive&source=~/code/second")
    expect(page.get_by_role("alert")).to_contain_text("Choose a category")
    page.get_by_label("Category").fill("drafts")
    with page.expect_navigation():
        press(page, "Show the plan")
    press(page, "Go ahead", "Done")
    assert (home / "code/_archive/drafts/second/ideas.txt").exists()

    chat = exports.ChatGPTChat("one")
    chat.prompt("How long should dough rest?")
    exports.write_zip(home / "export.zip", {"conversations.json": exports.listed(chat)})
    (home / "conversations.json").write_text('[{"title": "Sourdough", "mapping": ')
    visit(page, "/health/import?path=~/conversations.json")
    expect(page.get_by_role("alert")).to_contain_text("cannot be read: it is damaged or cut short.")
    page.get_by_label("File or folder").fill("~/export.zip")
    press(page, "Show the plan")
    expect(page.locator(".plan")).to_contain_text("1 session")
    assert (cli.json("sessions", "--all")["total"], serious_findings(page)) == (0, [])
    press(page, "Go ahead", "1 added")
    assert [session["title"] for session in cli.json("sessions", "--all")["sessions"]] == ["Sourdough"]


def test_joined_folders_are_one_project_under_the_new_name(home, cli, open_app):
    ClaudeLog(home, "/srv/till").prompt("Mend the totals").reply("Done.")
    (home / "checkout").mkdir()
    cli.text("index")
    page = open_app()
    page.goto("./projects/aliases")
    for old, new, said in (("/srv/no", "/srv/such", "Neither"), ("till", "~/checkout", "one project")):
        page.get_by_label("Old path").fill(old)
        page.get_by_label("New path").fill(new)
        press(page, "Join", said)
    expect(page.locator("#known option")).to_have_text(["checkout"])
    assert [row["label"] for row in cli.json("costs", "--by", "project")["rows"]] == ["checkout"]
    assert cli.json("sessions", "-p", page.locator("#known option").get_attribute("value"))["total"] == 1


def test_dreams_say_why_they_failed_and_merged_cards_are_not_counted_as_stale(home, cli, open_app, monkeypatch):
    (shop := home / "shop").mkdir()
    (shop / "calls.py").write_text("LIMIT = 1\n")
    monkeypatch.chdir(shop)
    pair = [
        add(cli, f"{kind} calls need a timeout", f"{why} Outgoing calls need a timeout.", "--tag", "http", *tie)["id"]
        for kind, why, tie in (
            ("Payment", "A gateway call held a worker for 15 minutes.", ("--about", "calls.py")),
            ("Shipping", "The carrier's API hangs on Mondays.", ()),
        )
    ]
    with chat_endpoint(monkeypatch) as model:
        model.answer = {"contradictions": [], "title": "Bound every call", "body": "Always.", "sources": ["other"]}
        cli.run("dream")
        model.answer["sources"] = pair
        monkeypatch.setattr("backstory.learn.groups.now", lambda: 1 << 42)
        cli.text("dream")
    (shop / "calls.py").write_text("LIMIT = 2\n")
    page = open_app()
    page.goto("./dreams")
    expect(page.locator(".none.bad")).to_contain_text("does not cite the cards")
    in_chinese = open_app(locale="zh-CN")
    in_chinese.goto("./dreams")
    expect(in_chinese.locator(".none.bad")).to_contain_text("没有引用提供给它的卡片")
    page.goto("./cards?show=stale")
    expect(page.locator(".cards > li")).to_have_count(1)
    expect(page.locator(".page-head")).to_contain_text("1 stale")


def test_the_size_of_a_first_index_counts_what_is_not_yet_in_its_file(home, tmp_path, open_app):
    for number in range(20):
        ClaudeLog(home).prompt(" ".join(str(word**3) for word in range(number * 2000, (number + 1) * 2000)))
    page = open_app()
    expect(page.locator("#index")).to_have_attribute("data-state", "ready")
    page.goto("./health")
    size, unit = page.locator(".figure", has_text="Index size").locator("b").inner_text().split()
    shown = float(size) * {"kB": 1e3, "MB": 1e6}[unit]
    assert 100_000 < shown <= 1.1 * sum(file.stat().st_size for file in tmp_path.rglob("history.db*"))
