"""Every action, in Chromium, with its outcome checked through the command line."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect
from support.browsing import confirm, press, serious_findings, visit
from support.cards import listed
from support.logs import ClaudeLog, CodexLog
from support.models import chat_endpoint
from support.workbench import ago


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_what_can_be_done_to_a_session(bench, cli, open_app, monkeypatch):
    def info():
        return cli.json("session", "info", bench.session.id)

    def more(name, said=None):
        page.locator("#more summary").click()
        press(page, name, said)

    with chat_endpoint(monkeypatch) as model:
        model.answer = {"summary": "Charges now carry a key.", "title": "Keys"}
        page = open_app()
        press(page, "Done", "handled")
        still_open = cli.json("session", "follow-ups")["follow_ups"]
        assert bench.session.id not in [one["session"]["id"] for one in still_open]
        page.goto(f"./sessions/{bench.session.id}")
        more("Summarise with a model", "Summarised")
    expect(page.locator("#about")).to_contain_text("Charges now carry a key.")
    press(page, "Favourite")
    expect(page.locator(".star")).to_have_attribute("aria-pressed", "true")
    more("Rename")
    page.get_by_label("Name", exact=False).last.fill("重复扣款")
    press(page, "Save", "Renamed")
    expect(page.locator("h1")).to_have_text("重复扣款")
    more("Relate to another session")
    page.locator("#relatable li").first.wait_for()
    offered = page.locator("#relatable li").all_inner_texts()
    assert len(set(page.locator("#relatable .cut").all_inner_texts())) < len(set(offered)) == len(offered)
    assert serious_findings(page) == []
    press(page, "Relate", "now related")
    more("Hide", "Hidden")
    assert (info()["session"]["favourite"], info()["session"]["hidden"], len(info()["related"])) == (True, True, 1)
    press(page, "Remove", "No longer related")
    more("Unhide", "No longer hidden")

    more("Copy resume command", "terminal")
    assert clipboard(page) == cli.json("resume", bench.session.id)["command"]
    page.locator("#continue summary").click()
    press(page, "Copy a handoff brief", "another agent")
    assert "shop/payments.py" in clipboard(page)
    page.locator("#more summary").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as JSON").click()
    assert json.loads(Path(download.value.path()).read_bytes())["session"]["title"] == "重复扣款"

    press(page, "Forget")
    expect(page.locator("#forget")).to_contain_text("erases 2 sessions")
    expect(page.locator("#forget")).to_contain_text(bench.proven.title)
    expect(page.locator("#forget")).to_contain_text("Exports that you downloaded stay")
    expect(page.locator("#forget")).to_contain_text(bench.session.path.name)
    press(page, "Erase for good", "Erased 2 sessions")
    assert "No session" in cli.error("show", bench.session.id)


def test_what_can_be_done_to_cards(bench, home, cli, open_app, monkeypatch):
    page = open_app()
    page.goto("./new-card")
    page.get_by_label("Title").fill("Pin the gateway's version")
    page.get_by_label("Body").fill("Version 3 renames\n`amount`.")
    page.get_by_label("Project").select_option(label="storefront")
    page.get_by_label("Tags").fill("gateway，版本, ")
    page.get_by_label("Code that").fill("shop/gateway.py:post_json\n\n")
    press(page, "Save", "Saved")
    card = listed(cli)[0]
    assert (card["body"], card["tags"]) == ("Version 3 renames\n`amount`.", ["gateway", "版本"])
    assert card["about"][0]["fingerprint"]

    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Body").fill("Version 4 renames it back.")
    press(page, "Save", "Saved")
    page.get_by_text("Version 2", exact=True).click()
    expect(page.locator("[open] .added")).to_have_text("Version 4 renames it back.")
    assert listed(cli)[0]["about"] == card["about"]
    page.get_by_role("link", name="Edit", exact=True).click()
    page.wait_for_url("**edit=1")
    cli.text("cards", "edit", card["id"], "--body", "An agent got here first.")
    press(page, "Save", "changed while you were editing")
    page.get_by_role("link", name="Cancel").click()
    page.wait_for_url(f"**/{card['id']}")
    press(page, "Delete")
    press(page, "Cancel")
    assert listed(cli)[0]["body"] == "An agent got here first."
    press(page, "Delete")
    confirm(page, "Deleted")
    assert card["id"] not in [kept["id"] for kept in listed(cli)]

    page.get_by_label("Show").select_option("stale")
    expect(page.locator(".cards > li")).to_have_count(1)
    page.get_by_role("link", name=bench.stale.title).click()
    page.wait_for_url(f"**/{bench.stale.id}")
    press(page, "It still holds", "Confirmed")
    assert cli.json("cards", "stats")["stale"] == 0
    page.goto(f"./cards/{bench.proven.id}")
    page.get_by_role("link", name="message 4").click()
    expect(page.locator(".current")).to_contain_text("expected 1 charge, found 2")

    page.goto("./backups")
    press(page, "Back up cards", "Backed up")
    page.get_by_label("Folder").fill("vault")
    press(page, "Export", "full path")
    page.get_by_label("Folder").fill("~/vault")
    press(page, "Export", "6 written")
    assert cli.json("backup", "--list")["backups"] and list((home / "vault").rglob("*.md"))

    pair = [card.id for card in bench.cards[:2]]
    with chat_endpoint(monkeypatch) as model:
        model.answer = {"contradictions": [{"cards": pair, "explanation": "They name different limits."}]}
        cli.text("dream", "--limit", 1)
        page.goto("./dreams")
        assert serious_findings(page) == []
        press(page, "Both are right", "Dismissed")
        cli.text("cards", "edit", pair[0], "--importance", 4)
        model.answer = {"contradictions": [], "title": "Bound every call", "body": "Always.", "sources": pair}
        monkeypatch.setattr("backstory.learn.groups.now", lambda: 1 << 42)
        cli.text("dream", "--limit", 1)
    page.reload()
    expect(page.locator(".panel").first).to_contain_text("Bound every call")
    page.get_by_role("link", name="Bound every call").click()
    expect(page.locator("aside")).to_contain_text(bench.cards[0].title)
    page.goto("./dreams")
    press(page, "Undo")
    confirm(page, "Undone")
    assert set(pair) < {kept["id"] for kept in listed(cli)}


def test_a_project_is_moved_archived_and_brought_back_only_after_its_plan(bench, home, cli, open_app):
    page, old, new = open_app(), home / "code/tile-server", home / "code/tiles"
    page.goto("./projects/moves")
    page.get_by_label("The project's folder").fill(str(old))
    page.get_by_label("Its new path").fill(str(bench.shop))
    press(page, "Show the plan")
    expect(page.get_by_role("alert")).to_contain_text("exists")
    page.get_by_label("Its new path").fill("~/code/tiles")
    with page.expect_navigation():
        press(page, "Show the plan")
    expect(page.locator("#content")).to_contain_text("Claude Code")
    assert old.exists()
    press(page, "Go ahead", "Done")
    assert (old.exists(), cli.json("sessions", "-p", new)["total"] > 0) == (False, True)
    with page.expect_navigation():
        page.get_by_role("link", name="Undo").click()
    press(page, "Go ahead", "Done")
    assert (old.exists(), new.exists()) == (True, False)
    page.get_by_role("radio", name="Archive").check()
    page.get_by_label("The project's folder").fill(str(old))
    with page.expect_navigation():
        press(page, "Show the plan")
    press(page, "Go ahead", "_archive")
    assert not old.exists()

    page.goto("./projects/aliases")
    page.get_by_label("Old path").fill("field-notes")
    page.get_by_label("New path").fill("storefront")
    before = cli.json("project", "alias")["aliases"]
    press(page, "Join", "one project")
    assert len(cli.json("project", "alias")["aliases"]) == len(before) + 1
    page.locator("li", has_text="field-notes").get_by_role("button").click()
    expect(page.locator("#toast")).to_contain_text("two projects")
    assert cli.json("project", "alias")["aliases"] == before


def test_health_mends_what_it_finds(home, cli, tmp_path, open_app):
    parent = ClaudeLog(home, start=ago(minutes=30)).prompt("Review the branch").run("codex exec 'Review it'")
    child = CodexLog(home, start=parent.now).prompt("You are a code reviewer.").reply("Fine.")
    parent.reply("It is fine.")
    ClaudeLog(home, parent="7b0fd96a-0000-4000-8000-000000000000").prompt("Count the files").reply("Nine.")
    CodexLog(home, "/srv/idle")
    cli.text("index")
    page = open_app()
    visit(page, "/health/hygiene")
    assert serious_findings(page) == []
    press(page, "Hide them", "Hid 1 session")
    press(page, "Fold under it", "Folded")
    press(page, "List it on its own", "on its own")
    expect(page.locator("#content")).to_contain_text("All tidy")
    assert cli.json("session", "info", child.id)["parent"]["id"] == parent.id

    visit(page, "/health")
    page.get_by_role("switch", name="Codex").click()
    expect(page.locator("#toast")).to_contain_text("Switched off")
    assert {session["source"] for session in cli.json("sessions", "--all")["sessions"]} == {"claude-code"}

    page.goto("./health/wiring")
    press(page, "Connect", "Restart")
    assert "backstory" in (home / ".claude.json").read_text()
    press(page, "Disconnect")
    page.locator("#confirm .danger").click()
    expect(page.get_by_role("button", name="Disconnect")).to_have_count(0)

    page.goto("./health/settings")
    for typed, said in (("lots", "number of dollars"), ("2.5", "Saved")):
        page.get_by_label("Daily budget").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text(said)
    with page.expect_response("**/do/set"):
        page.get_by_role("switch", name="Daily backup").click()
    saved = (tmp_path / "backstory/settings.toml").read_text()
    assert "daily_budget = 2.5" in saved and "daily = false" in saved


def test_a_long_list_of_untidy_sessions_expands(home, cli, open_app):
    for number in range(11):
        ClaudeLog(home, parent="7b0fd96a-0000-4000-8000-000000000000").prompt(f"Count {number}").reply("Nine.")
    cli.text("index")
    page = open_app()
    visit(page, "/health/hygiene")
    page.get_by_role("link", name="and 3 more").click()
    expect(page.locator("#content li")).to_have_count(11)


def test_resuming_says_what_has_changed_and_forgetting_names_the_forks_first(home, cli, open_app):
    origin = CodexLog(home, "/srv/gone").prompt("Round the totals").reply("Rounded.")
    CodexLog(home, "/srv/gone", forked_from_id=origin.id).prompt("Round them up instead").reply("Done.")
    cli.text("index")
    page = open_app()
    page.goto(f"./sessions/{origin.id}")
    page.locator("#more summary").click()
    press(page, "Copy resume command", "Its folder, /srv/gone, is gone")
    page.locator("#more summary").click()
    press(page, "Forget")
    expect(page.locator("#forget")).to_contain_text(re.compile("These forks stay.*Round them up instead", re.DOTALL))


def test_confirming_a_card_whose_code_is_gone_offers_to_tie_it_anew(bench, cli, open_app):
    Path(bench.stale.project_root, bench.stale.about[0].path).unlink()
    page = open_app()
    page.goto(f"./cards/{bench.stale.id}")
    press(page, "It still holds", "Say which code")
    expect(page.get_by_label("Code that")).to_have_value(f"{bench.stale.about[0]}\n")
    page.goto(f"./cards/{bench.stale.id}")
    expect(page.get_by_role("link", name="Tie it anew")).to_be_visible()
