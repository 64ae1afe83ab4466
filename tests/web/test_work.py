"""Today, a project's story, and finding one's way in lists and reports, in Chromium."""

import re
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta

import apsw
import pytest
from playwright.sync_api import expect
from support.browsing import press, serious_findings, visit
from support.cards import listed
from support.logs import ClaudeLog

from backstory.api.session import source_labels
from backstory.web.agents import shown_agent
from backstory.web.markup import without_markdown


def noon(day):
    return datetime.combine(date.fromisoformat(str(day)), time(12)).astimezone()


def titles(page):
    return page.locator(".session .title a")


def test_today_tells_the_work_and_notices_that_an_agent_has_finished(home, cli, open_app):
    resumed = ClaudeLog(home, start=noon(date.today() - timedelta(days=9)))
    resumed.prompt("Cache rendered tiles on disk").edit("tiles.py", "a", "b").reply("Tiles are cached.")
    resumed.now = noon(date.today() - timedelta(days=1))
    resumed.prompt("Add pagination to the order history endpoint").edit("orders.py", "all", "page")
    resumed.reply("The endpoint takes a **cursor** now. TODO: give refunds one as a follow-up.")
    live = ClaudeLog(home, start=datetime.now(UTC)).prompt("Profile the vector tile encoder")
    cli.text("index")
    page = open_app()
    yesterday = page.locator(".panel", has_text="Yesterday's work").locator("li")
    expect(yesterday).to_have_text([re.compile("Add pagination.*done.*takes a cursor now.*1 file changed", re.S)])
    expect(page.locator(".panel", has_text="Open work")).to_contain_text("give refunds one")
    expect(page.locator(".state")).to_have_text("working")
    live.reply("Most of the time goes to polygons.", input=0, output=0)
    expect(page.locator(".state")).to_have_text("waiting for you")
    live.prompt("Make it faster").call("ask", "AskUserQuestion", {"questions": [{"question": "By how much?"}]})
    assert [one["working"] for one in cli.json("session", "live")["sessions"]] == [False]


def test_a_project_tells_its_story_and_what_an_agent_would_be_told(home, cli, open_app):
    (shop := home / "shop").mkdir()
    log = ClaudeLog(home, shop).prompt("Add pagination to the order history endpoint").edit("orders.py", "all", "page")
    log.reply("The endpoint takes a cursor now.").prompt("From now on, never use floats for money.").reply("Noted.")
    cli.text("index")
    page = open_app()
    page.get_by_role("link", name="shop").first.click()
    expect(page.locator(".story")).to_contain_text("The endpoint takes a cursor now.")
    page.get_by_label("Task").fill("pagination of the order history")
    press(page, "Show the briefing")
    expect(page.locator(".briefing")).to_contain_text("cursor")
    told = cli.json("context", "--task", "pagination of the order history", "--project", shop)["text"]
    assert page.locator(".briefing").text_content() == told
    expect(page.locator(".decision")).to_contain_text("never use floats")
    assert serious_findings(page) == []

    press(page, "Dismiss", "no longer told")
    assert cli.json("decisions", "--project", shop)["total"] == 0
    press(page, "Bring back", "told this again")
    press(page, "Keep as a card", "Kept as the card")
    assert "never use floats" in listed(cli, "--project", shop)[0]["body"]
    page.locator(".decision a").click()
    expect(page.locator(".current")).to_contain_text("never use floats")


def test_periods_are_picked_and_bars_tell_the_truth(home, cli, open_app):
    resumed = ClaudeLog(home, start=noon("2026-03-09")).prompt("Resumed later").reply("Begun.", output=100_000)
    resumed.now = noon("2026-04-02")
    resumed.prompt("Go on with it").run("make").reply("Ended.", output=100_000)
    dated = ClaudeLog(home, start=noon("2026-03-10"), model="claude-sonnet-4-5-20250929")
    dated.prompt("Überarbeite die Preise").reply("Done.", output=100_000)
    dated.model = "claude-sonnet-4.5"
    dated.reply("And checked.", output=100_000)
    ClaudeLog(home, start=noon("2026-03-11"), model="house-model").prompt("Without a price").reply("Done.")
    for number in range(9):
        ClaudeLog(home, f"/srv/p{number}", start=noon("2026-02-01")).prompt(f"Task {number}").reply("Done.")
    cli.text("index")
    page = open_app()
    visit(page, "/usage")
    page.locator(".period summary").click()
    page.get_by_label("One month").fill("2026-03")
    expect(page.locator("#period")).to_have_text("2026-03")
    expect(page.locator(".plot a").last).to_have_attribute("data-tip", "11 Mar\tunpriced\nhouse-model\tunpriced")
    models = page.locator(".panel", has_text="Cost by model").locator(".bar")
    expect(models).to_have_text([re.compile(r"claude-sonnet-4-5\s+\$4.50"), re.compile("house-model")])
    page.keyboard.press("Escape")
    page.locator(".plot a").nth(1).click()
    expect(titles(page)).to_have_text(["Überarbeite die Preise"])
    page.go_back()
    models.first.click()
    expect(page.locator(".session:not(.heading)")).to_contain_text(["$1.50", "$3.00"])  # what each spent in March

    visit(page, "/usage?since=2026-02-01&until=2026-03-09&span=month&by=project")
    expect(page.locator(".plot a.partial")).to_have_attribute("data-tip", re.compile("Only 1 Mar to 9 Mar$"))
    page.get_by_text("and 2 more").click()
    expect(page.locator(".panel", has_text="Cost by project").locator(".bar:visible")).to_have_count(10)
    page.locator(".plot a.partial").click()
    expect(titles(page)).to_have_text(["Resumed later"])

    visit(page, "/sessions?tool=Bash&since=2026-03&until=2026-03")
    expect(titles(page)).to_have_count(0)

    visit(page, "/sessions")
    page.get_by_role("searchbox").fill("preise übera")
    expect(titles(page)).to_have_text(["Überarbeite die Preise"])
    page.get_by_role("searchbox").fill("")
    page.locator(".period summary").click()
    page.get_by_label("One day").fill("2026-03-11")
    expect(titles(page)).to_have_text(["Without a price"])
    page.get_by_label("First day").fill("2026-03-09")
    page.get_by_label("Last day").fill("2026-03-10")
    expect(titles(page)).to_have_text(["Resumed later", "Überarbeite die Preise"])
    press(page, "Any time")
    expect(titles(page)).to_have_count(12)


def test_results_keep_their_place_and_show_no_markdown(home, cli, open_app):
    for number in range(45):
        ClaudeLog(home).prompt(f"Task {number}").reply(f"## Result\nThe **quokka** in `den{number}.py` is fine.")
    cli.text("index")
    page = open_app()
    visit(page, "/search?q=quokka&in=history")
    expect(page.locator(".snippet").first).to_have_text(re.compile(r"^Result The quokka in den\d+.py is fine.$"))
    expect(page.locator(".snippet mark").first).to_have_text("quokka")
    page.get_by_role("link", name="Show more").click()
    hit = page.locator("[data-row]").nth(40)
    hit.click()
    page.wait_for_url("**/sessions/*")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(hit).to_be_in_viewport()
        expect(hit).to_be_focused()


@pytest.mark.parametrize(
    ("snippet", "shown"),
    [
        ("…key** is sent, see [the docs](https://example.com/a) and **mo…", "…key is sent, see the docs and mo…"),
        ("Done. ### 改动 **已完成**：| a | b | |---|:-:| | 1 | 2 |", "Done. 改动 已完成：| a | b | 1 | 2 |"),
        ("It is *not* run: ```py f(**options) ``` and `a ** b`", "It is not run: f(**options) and a ** b"),
        ("__init__ in src/**/*.py, 2 * 3 * 4, x**2, issue #12, rows[0](x)", None),
    ],
)
def test_a_snippet_loses_its_markdown_and_keeps_its_code(snippet, shown):
    assert without_markdown(snippet) == (shown or snippet)


def test_every_agent_has_a_mark_of_its_own():
    marks = [shown_agent(source).letters for source in source_labels()]
    assert len(set(marks)) == len(marks) and {len(letters) for letters in marks} == {2}
    assert shown_agent("no-longer-installed").label == "no-longer-installed"


def test_a_damaged_session_is_left_out_with_a_note(home, cli, tmp_path, open_app):
    sound = ClaudeLog(home, "/srv/shop", start=datetime.now(UTC)).prompt("Add pagination to the order history")
    sound.reply("It takes a cursor now. TODO: give refunds one as a follow-up.")
    damaged = ClaudeLog(home, "/srv/shop", start=datetime.now(UTC)).prompt("Cache the order totals").reply("Cached.")
    cli.text("index")
    with closing(apsw.Connection(str(tmp_path / "backstory/history.db"))) as db:
        sql = "UPDATE chunk_text SET talk = x'00' WHERE key >> 16 = (SELECT key FROM session WHERE id = ?)"
        db.execute(sql, (damaged.id,))
    page = open_app()
    for path in ("/projects/story", "/"):
        visit(page, path)
        expect(page.locator(".notice.warn")).to_contain_text([f"Session {damaged.id[:8]} is damaged"])
        expect(page.locator(".notice.warn")).to_have_count(1)
        expect(page.locator(".goal a")).to_have_text(["Add pagination to the order history"])
    expect(page.locator(".panel", has_text="Open work")).to_contain_text("give refunds one")
    expect(page.locator(".state")).to_have_text("waiting for you")
