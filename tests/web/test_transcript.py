"""Reading a session, in Chromium."""

from datetime import UTC, datetime

from playwright.sync_api import expect
from support.browsing import press
from support.logs import ClaudeLog


def numbers(page):
    return page.locator(".page > [id]").evaluate_all("all => all.map(one => Number(one.id.slice(1)))")


def test_a_long_session_is_scrolled_found_in_and_replayed(home, cli, open_app):
    log = ClaudeLog(home)
    for turn in range(500):
        output = "padding\n" * 200 + "A Quokka appeared" if turn in (2, 400) else "fine"
        log.prompt(f"Step {turn}").run("make test", output).reply(f"Did **{turn}**.", output=100_000)
    cli.text("index")
    page = open_app()
    page.goto(f"./sessions/{log.id}")
    expect(page.locator("#m1 .turn-cost")).to_contain_text("$1.50")
    while (shown := numbers(page))[-1] < 700:
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        page.locator(f"#m{shown[-1] + 1}").wait_for()
    assert shown == list(range(shown[0], shown[-1] + 1)) and len(shown) < 500

    # What is read stays where it is while earlier messages arrive above it.
    page.evaluate("number => document.getElementById('m' + number).scrollIntoView()", top := numbers(page)[0])
    page.locator(f"#m{top - 1}").wait_for()
    expect(page.locator(f"#m{top}")).to_be_in_viewport()

    page.get_by_role("searchbox").fill("quokka")
    expect(page.locator("#find output")).to_have_text("1 / 2")
    page.keyboard.press("Enter")
    expect(page.locator("#m1202.current")).to_contain_text("A Quokka appeared")
    page.wait_for_function("() => [...document.querySelectorAll('#m1202 pre')].some(block => block.scrollTop > 0)")

    page.goto(f"./sessions/{log.id}")
    press(page, "Replay")
    expect(page.locator(".page > :visible")).to_have_count(1)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".page > :visible")).to_have_count(2)
    press(page, "Play")
    expect(page.locator("#m3")).to_be_visible()
    press(page, "Replay")
    page.get_by_role("slider").fill("1500")
    expect(page.locator("#m1500")).to_be_in_viewport()


def test_a_huge_paste_is_folded_and_a_traceback_keeps_its_shape(home, cli, open_app):
    log = ClaudeLog(home).prompt("In __init__:\n    raise *errors*").prompt("log line\n" * 20_000 + "the end")
    cli.text("index")
    page = open_app()
    page.goto(f"./sessions/{log.id}")
    assert page.locator("#m1 p").inner_text() == "In __init__:\n    raise *errors*"
    assert len(page.content()) < 30_000
    page.locator("#m2 summary").click()
    expect(page.locator("#m2 pre")).to_contain_text("the end")


def test_a_live_session_is_followed(home, cli, open_app):
    log = ClaudeLog(home, start=datetime.now(UTC)).prompt("Run the tests").call("call", "Bash", {"command": "make"})
    cli.text("index")
    page = open_app()
    page.get_by_role("link", name="Run the tests").first.click()
    expect(page.locator("#follow")).to_have_attribute("aria-pressed", "true")
    log.result("call", "It broke", ok=False)
    expect(page.locator("#m2")).to_contain_text("It broke")
    for number in range(50):
        log.reply(f"Reply {number}")
    expect(page.get_by_text("Reply 49")).to_be_in_viewport()
    assert len(set(numbers(page))) == len(numbers(page))
