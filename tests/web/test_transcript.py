"""Reading a session, in Chromium."""

import os
import sys
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from support.agent_logs.script import save_rows
from support.browsing import press
from support.logs import ClaudeLog

from backstory.core.times import now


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

    page.get_by_role("searchbox").fill("step")
    expect(page.locator("#find output")).to_have_text("1 / 200+")
    for key, shown in (("Shift+Enter", "200 / 200+"), ("Enter", "201 / 400+")):
        page.keyboard.press(key)
        expect(page.locator("#find output")).to_have_text(shown)
    expect(page.locator(".current")).to_contain_text("Step 200")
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

    page.locator("#m1499").click(position={"x": 2, "y": 2})
    page.keyboard.press("Home")
    expect(page.locator("#outline h2")).to_be_in_viewport()
    page.keyboard.press("End")
    expect(page.locator("#m1500")).to_be_in_viewport()
    page.get_by_role("slider").fill("800")
    expect(page.locator("#m800 pre").first).to_be_in_viewport()
    top = page.locator("#m800").bounding_box()["y"]
    for leave_and_return in (page.reload, lambda: page.goto("./sessions") and page.go_back()):
        leave_and_return()
        page.wait_for_function(
            f"() => Math.abs(document.querySelector('#m800[open]')?.getBoundingClientRect().top - {top}) < 2"
        )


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
    page.locator("li:has(.state)").get_by_role("link", name="Run the tests").click()
    expect(page.locator("#follow")).to_have_attribute("aria-pressed", "true")
    log.result("call", "It broke", ok=False)
    expect(page.locator("#m2")).to_contain_text("It broke")
    for number in range(50):
        log.reply(f"Reply {number}")
    expect(page.locator("#transcript").get_by_text("Reply 49")).to_be_in_viewport()
    assert len(set(numbers(page))) == len(numbers(page))

    page.keyboard.press("ArrowUp")
    expect(page.locator("#follow")).to_have_attribute("aria-pressed", "false")


def test_a_reply_that_grows_in_place_is_followed(home, cli, open_app):
    schema = """
        CREATE TABLE session (id TEXT PRIMARY KEY, directory, title, version, time_created, time_updated);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data)"""
    database, began = home / ".local/share/opencode/opencode.db", now()

    def write(key, role, text):
        message = (key, "grows", began, began, {"role": role})
        part = (f"part-{key}", key, "grows", began, now(), {"type": "text", "text": text})
        session = ("grows", "/srv/shop", "", "1.19.5", began, began)
        save_rows(database, schema, session=[session], message=[message], part=[part])

    write("1", "user", "Explain the totals")
    write("2", "assistant", "They are summed")
    cli.text("index")
    page = open_app()
    page.goto("./sessions/grows?at=end")
    write("2", "assistant", "They are summed, and then rounded once.")
    expect(page.locator("#m2")).to_contain_text("rounded once")


def test_notes_and_refusals_are_shown_without_the_agents_tags(home, cli, open_app):
    log = ClaudeLog(home).prompt("Start the server").prompt("<local-command-stdout>Model set</local-command-stdout>")
    log.prompt("<task-notification>\n<status>failed</status>\n<summary>It exited</summary>\n</task-notification>")
    log.tool("Bash", {"command": "make"}, "<tool_use_error>No such tool</tool_use_error>", ok=False)
    log.run("cat a.html", "<my-list></my-list>")
    cli.text("index")
    page = open_app()
    page.goto(f"./sessions/{log.id}")
    expect(page.locator(".step .cut")).to_have_text(["Model set", "It exited", "make", "cat a.html"])
    for number, shown in ((3, "status: failed\nsummary: It exited"), (4, "No such tool"), (5, "<my-list></my-list>")):
        page.locator(f"#m{number} summary").click()
        expect(page.locator(f"#m{number} pre").last).to_have_text(shown)


def test_every_match_is_counted_and_shown(home, cli, open_app):
    log = ClaudeLog(home).prompt("Look around").reply("Here is a red **fox** and a `red` hen.")
    log.tool("Bash", {"command": "ls", "description": "Count each red fox"}, "nothing")
    log.run("cat den", f"red fox\n{'-' * 900} Red Fox\n" + "line\n" * 200 + "red  fox")
    log.edit("den.py", "a = 1", f"a = {'1 + ' * 300}'red fox'")
    log.run("cat apart", "a fox that is red")
    cli.text("index")
    page = open_app()
    page.goto(f"./sessions/{log.id}")
    page.get_by_role("searchbox").fill("red fox")
    is_shown = """number => {
        const [range] = CSS.highlights.get("current") ?? [];
        const { x, y } = range?.getBoundingClientRect() ?? { x: 0, y: 0 };
        const there = document.elementFromPoint(x + 2, y + 2);
        const isUncovered = there === range?.startContainer.parentElement;
        return /red\\s+fox/i.test(range) && isUncovered && there.closest(`#m${number}`);
    }"""
    for place, number in enumerate((2, 3, 4, 4, 4, 5), 1):
        expect(page.locator("#find output")).to_have_text(f"{place} / 6")
        page.wait_for_function(is_shown, arg=number)
        page.evaluate("CSS.highlights.delete('current')")
        page.keyboard.press("Enter")


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for Codex is a shell script.")
def test_a_session_opens_with_its_outline_and_continues_in_another_agent(home, cli, open_app, tmp_path, monkeypatch):
    (program := tmp_path / "programs/codex").parent.mkdir()
    program.write_text("#!/bin/sh\necho codex-cli 0.0.1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(program.parent))
    (shop := home / "shop").mkdir()
    log = ClaudeLog(home, shop).prompt("Add pagination to the order history endpoint")
    log.edit("orders.py", "all", "page").reply("The endpoint takes a **cursor** now.")
    for _ in range(60):
        log.run("ls", "orders.py")
    cli.text("index")
    page = open_app(viewport={"width": 390, "height": 700})
    page.goto(f"./sessions/{log.id}")
    expect(page.locator("#outline li")).to_contain_text("The endpoint takes a cursor now.")
    page.keyboard.press("End")
    expect(page.locator("#m63")).to_be_in_viewport()
    expect(page.locator("#heading .meta")).to_contain_text("Claude Codeshop")
    expect(page.locator("#continue summary")).to_be_in_viewport(ratio=1)
    page.locator("#continue summary").click()
    expect(page.locator("#continue .agent")).to_have_text(["Claude Code", "Codex"])
    press(page, "Codex", "starts with the handoff")
    assert f"cd {shop} && codex " in page.evaluate("navigator.clipboard.readText()")
    page.locator("#more summary").click()
    press(page, "Forget")
    expect(page.get_by_role("button", name="Erase for good")).to_be_in_viewport(ratio=1)
