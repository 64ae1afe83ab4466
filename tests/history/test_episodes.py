"""Episodes, and the titles, outlines and handoffs that are told from them."""

import json
import random
from contextlib import closing
from itertools import pairwise

import pytest
from support.logs import ClaudeLog, CodexLog
from support.mcp_client import McpClient

from backstory.history.episodes.wording import prose_lines
from backstory.history.store import open_history
from backstory.history.summaries import store_summary

PLAN = "# Plan: Cache exchange rates\n\n## Context\nEach order fetches the rate again.\n\n## Steps\n1. Add a cache."
DECLINED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def work(log, request, path, report):
    return log.prompt(request).edit(path, "a", "b").reply(report)


def commit(log, subject):
    return log.run(f"git commit -am '{subject}'", f"[main 3f2d1cb] {subject}\n 1 file changed")


def titled(log, title):
    return log.line({"type": "custom-title", "customTitle": title, "sessionId": log.id})


def told(backstory, log):
    return [(episode.goal, episode.outcome) for episode in backstory.outline(log.id).episodes]


def test_chores_and_approvals_belong_to_the_work_before_them(cli, home):
    log = ClaudeLog(home).prompt("Can you add retries to the payment gateway?").reply("I would back off twice.")
    work(log, "yes", "pay.py", "Done.\n\nA failed charge is now tried three times.")
    log.prompt("run the tests").run("pytest", "3 passed").reply("All pass.")
    commit(log.prompt("commit and open a PR"), "Retry failed charges")
    log.run("gh pr create --title 'Retry charges' --body x", "https://example.com/shop/pull/7").reply("Opened.")
    work(log, "Rename the checkout button to Pay", "ui.ts", "The button says Pay.")
    first, second = cli.json("show", log.id, "--outline")["episodes"]
    assert [first[key] for key in ("first", "last", "goal", "outcome", "files")] == [
        *(1, 12, "Add retries to the payment gateway", "done", ["pay.py"])
    ]
    assert first["result"] == {"text": "A failed charge is now tried three times.", "message": 5}
    assert first["checks"] == [{"command": "pytest", "passed": True, "message": 7}]
    assert first["commits"] == [{"hash": "3f2d1cb", "subject": "Retry failed charges", "message": 10}]
    assert first["pull_requests"] == [
        {"url": "https://example.com/shop/pull/7", "title": "Retry charges", "message": 11}
    ]
    assert (second["first"], second["files"]) == (13, ["ui.ts"])
    assert "#13-15 Rename the checkout button to Pay (done)" in cli.text("show", log.id, "--outline")


@pytest.mark.parametrize("is_log_gone", [False, True])
def test_a_rebuild_works_out_titles_episodes_and_decisions_again(cli, backstory, home, is_log_gone):
    log = work(ClaudeLog(home), "Add retries to the gateway. From now on, never use floats for money.", "a.py", "Done.")

    def answers():
        return cli.json("show", log.id, "--outline"), cli.json("decisions", "--project", log.cwd)

    cli.json("index")
    if is_log_gone:
        log.path.unlink()
    cli.json("index", "--rebuild")
    outline, decisions = answers()
    assert outline["episodes"] and decisions["decisions"]
    with closing(open_history(backstory.home)) as db:
        db.execute("UPDATE session_episodes SET episodes = '[]'; UPDATE session_decisions SET decisions = '[]'")
        db.execute("UPDATE session SET goal = 'Outdated'")
    cli.json("index", "--rebuild")
    assert answers() == (outline, decisions)


def test_chinese_sessions_are_cut_alike(backstory, home):
    log = work(CodexLog(home), "请帮我给支付网关增加重试", "pay.py", "扣款失败后会重试三次。")
    log.prompt("好的，提交一下").reply("已提交。")
    work(log, "把结账按钮改成蓝色", "ui.ts", "按钮现在是蓝色。深色主题尚未处理。")
    assert told(backstory, log) == [("给支付网关增加重试", "done"), ("把结账按钮改成蓝色", "done")]
    assert backstory.handoff(log.id).open == ["深色主题尚未处理。 (#8)"]


@pytest.mark.parametrize("undo", ["I don't trust that, undo it", "please revert the surname matching", "不行，撤销吧"])
def test_reverted_work_is_never_told_as_done(backstory, home, undo):
    log = work(ClaudeLog(home), "Merge duplicate customers", "customers.py", "They are now merged by surname matching.")
    work(log, undo, "customers.py", "Undone.")
    assert told(backstory, log) == [("Merge duplicate customers", "reverted")]
    brief = backstory.handoff(log.id).text
    assert "Reverted" in brief and undo in brief and "now merged" not in brief and "customers.py" not in brief


def test_an_undo_finds_the_earlier_work_that_it_names(backstory, home):
    log = work(ClaudeLog(home), "Add fuzzy surname matching", "customers.py", "Surnames now match loosely.")
    work(log, "Make the footer smaller", "footer.css", "It is half the height.")
    log.prompt("revert the fuzzy surname matching").run("git checkout -- customers.py").reply("Reverted.")
    assert told(backstory, log) == [("Add fuzzy surname matching", "reverted"), ("Make the footer smaller", "done")]


@pytest.mark.parametrize("request_", ["Add an undo button to the cart", "don't revert it, add a flag", "增加撤销功能"])
def test_speaking_of_undo_reverts_nothing(backstory, home, request_):
    log = work(ClaudeLog(home), "Show totals in the cart", "cart.ts", "Totals are shown.")
    work(log, request_, "cart.ts", "Added.")
    assert {outcome for _, outcome in told(backstory, log)} == {"done"}


def test_only_a_check_that_ran_and_still_fails_is_a_failure(backstory, home):
    log = ClaudeLog(home).prompt("Rename the button").edit("ui.ts", "a", "b")
    log.tool("Bash", {"command": "npm run lint"}, "<tool_use_error>Sibling tool call errored</tool_use_error>", False)
    log.tool("Bash", {"command": "npm run build"}, DECLINED, False).run("gh pr view", "none found", ok=False)
    log.run("npm test", "1 failed", ok=False).run("npm run test | tail", "4 passed")
    log.reply("Renamed. The API remains unchanged, and nothing is left to do. Want me to push?")
    assert (told(backstory, log), backstory.handoff(log.id).open) == ([("Rename the button", "done")], [])
    log.prompt("Add a tooltip").edit("tip.ts", "a", "b").run("npm test", "2 failed", ok=False).reply("Added it.")
    assert told(backstory, log)[1] == ("Add a tooltip", "failed")
    assert backstory.handoff(log.id).open == ["`npm test` failed when last run. (#11)"]


def test_open_work_is_told_until_later_work_takes_it_up(backstory, home):
    log = work(ClaudeLog(home), "Add order exports", "export.py", "CSV works. I left the spreadsheet format for later.")
    commit(work(log, "Make the footer smaller", "footer.css", "Halved."), "Shrink the footer").reply("Committed.")
    assert backstory.handoff(log.id).open == ["I left the spreadsheet format for later. (#3)"]
    work(log, "Now add the spreadsheet format", "export.py", "Orders export as a spreadsheet.")
    assert backstory.handoff(log.id).open == []


def test_unfinished_steps_plans_and_turns_are_open(backstory, home):
    steps = [
        {"content": "Write the cache", "status": "completed"},
        {"content": "Expire old rates", "status": "pending"},
    ]
    listed = ClaudeLog(home).prompt("Cache the rates").tool("TodoWrite", {"todos": steps}).reply("The cache exists.")
    planned = (
        ClaudeLog(home).prompt("why is it slow?").tool("ExitPlanMode", {"plan": PLAN}, DECLINED, False).reply("OK.")
    )
    stopped = ClaudeLog(home).prompt("Cache the rates").reply("First the client:").edit("rates.go", "a", "b")
    committed = commit(ClaudeLog(home).prompt("Cache the rates").edit("rates.go", "a", "b"), "Cache rates")
    assert [backstory.handoff(log.id).open for log in (listed, planned, stopped, committed)] == [
        ["To do: Expire old rates (#2)"],
        ["Planned, not begun: Cache exchange rates (#2)"],
        ['Stopped in mid-work, after: "First the client:" (#2)'],
        [],
    ]
    assert [told(backstory, log)[0][1] for log in (planned, stopped, committed)] == ["unknown", "interrupted", "done"]
    later = ClaudeLog(home, start=planned.now).prompt(f"Implement the following plan:\n\n{PLAN}")
    assert backstory.handoff(planned.id).open == [
        f"Planned, and handed to session {later.id[:8]}: Cache exchange rates (#2)"
    ]
    assert planned.id not in [each.session.id for each in backstory.session.follow_ups().follow_ups]


def test_titles_name_the_work(backstory, home):
    command = "<command-name>/goal</command-name><command-args>move billing to the new tax service</command-args>"
    vague = ClaudeLog(home).prompt("can you take a look at this?").reply("It leaks.")
    logs = {
        "Cache exchange rates": ClaudeLog(home).prompt(f"Implement the following plan:\n\n{PLAN}"),
        "move billing to the new tax service": ClaudeLog(home).prompt(command).prompt("skip the vendor folder"),
        "Add a logo": CodexLog(home).prompt("# Files\n\n## My request for Codex:\nAdd a logo"),
        "Implement: gift-cards": ClaudeLog(home).prompt("/implement plans/2026-01-02-gift-cards.md"),
        "Fix the login page": ClaudeLog(home).prompt("git pull").reply("Pulled.").prompt("please fix the login page"),
        "Add gift cards": ClaudeLog(home).prompt("Look at https://example.com/a/pull/3 I'd like to add gift cards"),
        "Cache exchange fees": ClaudeLog(home).prompt("While the build runs, can you cache exchange fees?"),
        "Remove the old coupon page": ClaudeLog(home).prompt("Remove the old coupon page because " + "it is bad " * 20),
        "Take a look at this": vague,
    }
    assert [backstory.session.find(log.id).title.lower() for log in logs.values()] == [title.lower() for title in logs]
    commit(vague.prompt("yes"), "Close the rows")
    assert backstory.session.find(vague.id).title == "Close the rows"


def test_an_agents_title_gives_way_only_if_it_names_no_work(backstory, home):
    role = "You are Robin, the night shift agent of this repository. " + "Follow the list of tasks in order. " * 20
    titles = [("next", "Coding session"), (role, "Robin night shift agent"), ("next", "Rate caching")]
    logs = [titled(commit(ClaudeLog(home).prompt(prompt), "Cache exchange rates"), title) for prompt, title in titles]
    assert [backstory.session.find(log.id).title for log in logs] == [*["Cache exchange rates"] * 2, "Rate caching"]
    assert backstory.session.find(titled(logs[0], "My own name").id).title == "My own name"


def test_the_score_reads_what_came_of_the_work(backstory, home):
    def session(last_request):
        log = work(ClaudeLog(home), "Merge duplicate customers", "customers.py", "They are merged.")
        return work(log, last_request, "customers.py", "Done.")

    shipped = commit(session("also by surname"), "Merge customers")
    logs = shipped, session("also by surname"), session("undo it")
    best, middle, worst = (backstory.session.info(log.id).score for log in logs)
    assert best > middle > worst


def test_a_stored_summary_leads_the_outline_and_the_handoff_until_the_session_grows(backstory, home):
    log = work(ClaudeLog(home), "Add order exports", "export.py", "Done.")
    store_summary(backstory.home, backstory.session.find(log.id), "Orders export as CSV.", "CSV exports")
    assert backstory.outline(log.id).describe().startswith("A model's summary: Orders export as CSV.")
    assert all(part in backstory.handoff(log.id).text for part in ("Handoff: CSV exports", "Orders export as CSV."))
    work(log, "undo it", "export.py", "Undone.")
    assert "export as CSV" not in backstory.outline(log.id).describe() + backstory.handoff(log.id).text


def test_episodes_follow_a_growing_log_and_its_children(backstory, home):
    log = ClaudeLog(home).prompt("Add order exports").tool("Write", {"file_path": "/tmp/try.py", "content": "x"})
    assert told(backstory, log) == [("Add order exports", "interrupted")]
    log.reply("Orders export as CSV.")
    assert (told(backstory, log), backstory.outline(log.id).files) == ([("Add order exports", "done")], [])
    work(ClaudeLog(home, parent=log.id), "Write the exporter", "export.py", "Written.")
    assert backstory.outline(log.id).files == ["export.py"]


def test_a_handoff_leads_with_what_the_next_agent_needs(backstory, home):
    log = ClaudeLog(home)
    for number in range(30):
        commit(
            work(log, f"Add report{number} totals", f"report{number}.py", "It sums the rows. " * 40), f"Sum {number}"
        )
    work(log, "Cache exchange rates. " + "They change hourly. " * 60, "rates.go", "Rates are cached. " * 60)
    work(log, "no, never keep them over an hour", "rates.go", "They expire.\n\nNext steps:\n- Warm the cache at start")
    brief = backstory.handoff(log.id)
    assert brief.goal == "Cache exchange rates."
    for needed in ("Cache exchange rates", "They expire", "Warm the cache at start", "never keep them over an hour"):
        assert needed in brief.text[:1600]


def test_a_handoff_keeps_the_users_constraints_from_earlier_work(backstory, home):
    log = work(ClaudeLog(home), "Add order exports", "export.py", "Orders export as CSV.")
    work(log, "Looks fine. Addresses must stay out of the file.", "export.py", "They are left out.")
    work(log, "Make the footer smaller", "footer.css", "Halved.")
    assert "- Addresses must stay out of the file. (#4)" in backstory.handoff(log.id).text[:1600]


def test_a_commit_that_failed_is_open(backstory, home):
    log = work(ClaudeLog(home), "Add order exports", "export.py", "Orders export as CSV.").prompt("commit")
    log.run("git commit -m Export", "fatal: failed to write commit object", ok=False).reply("Signing is locked.")
    assert backstory.outline(log.id).episodes[0].commits == []
    assert backstory.handoff(log.id).open == [
        "Not committed, since the commit failed: fatal: failed to write commit object (#5)"
    ]


def test_a_word_in_answer_begins_no_work_and_a_complaint_leaves_the_outcome_unknown(backstory, home):
    log = ClaudeLog(home).prompt("Add order exports").reply("Should they be kept on the server, or local?")
    work(log, "local", "export.py", "Orders export to your disk.")
    assert told(backstory, log) == [("Add order exports", "done")]
    log.prompt("no, I don't see the file").reply("The browser blocks the download.")
    assert told(backstory, log) == [("Add order exports", "unknown")]
    assert "After that: The browser blocks the download." in backstory.handoff(log.id).text


def test_get_session_outlines_a_long_session(home):
    log = ClaudeLog(home)
    for number in range(30):
        work(log, f"Add report{number} to page{number}", f"report{number}.py", "It is there.")
    with McpClient() as agent:
        agent.wait_until_indexed()
        assert "#88-90 Add report29 to page29 (done)" in agent.call("get_session", id=log.id)
        assert "Outline" not in agent.call("get_session", id=log.id, page=2)


def test_forget_erases_them(backstory, home):
    log = work(ClaudeLog(home), "Add the quokka report", "report.py", "It counts quokkas.")
    assert told(backstory, log) == [("Add the quokka report", "done")]
    backstory.forget(log.id)
    assert not [path for path in backstory.home.data.rglob("*.db*") if b"quokka" in path.read_bytes()]


def test_any_wording_gives_episodes_that_cover_the_session(backstory, home):
    pieces = [
        "|",
        "| 1 |",
        "|-|",
        "# ",
        "# Plan: ",
        "- ",
        "1.",
        "```",
        "/",
        "/a ",
        "\n",
        " ",
        ":",
        "。",
        "undo ",
        "yes",
    ]
    pieces += ["Next steps:", "still fails", "[Image #1]", "延后", "**", "<proposed_plan>", "https://a/b", "cart ", "?"]
    pick = random.Random(7)
    for _ in range(12):
        log = ClaudeLog(home)
        for _ in range(25):
            log.prompt("".join(pick.choices(pieces, k=pick.randint(1, 9))))
            if pick.random() < 0.5:
                log.edit(f"{pick.randint(1, 3)}.py", "a", "b")
            log.reply("".join(pick.choices(pieces, k=pick.randint(1, 12))))
        outline = backstory.outline(log.id)
        assert all(one.last + 1 == other.first for one, other in pairwise(outline.episodes))
        assert outline.episodes[-1].last == outline.session.entries
        assert backstory.handoff(log.id).goal


def test_a_table_keeps_its_small_numbers_but_not_its_row_numbers():
    table = "| # | Case | Before | After |\n|---|---|---|---|\n| 1 | Slow gateway | 2 charges | 1 |"
    assert prose_lines(table) == ["- Slow gateway, 2 charges, 1"]


@pytest.mark.parametrize("go_ahead", [f"PLEASE IMPLEMENT THIS PLAN:\n{PLAN}", "Implement the proposed plan."])
def test_a_plan_its_revision_and_its_work_are_one_episode(backstory, cli, home, go_ahead):
    proposed = f"<proposed_plan>\n{PLAN}\n2. Yen is not supported yet.\n</proposed_plan>"
    log = CodexLog(home).prompt("Orders are slow when the bank is").reply(proposed)
    log.prompt("Perform an adversarial review and present it anew").reply(proposed)
    (planned,) = backstory.outline(log.id).episodes
    assert (planned.result, [item.text for item in planned.open]) == (
        None,
        ["Planned, not begun: Cache exchange rates"],
    )

    work(log, go_ahead, "rates.py", "**Summary**\n\nRates are kept for an hour.\n\n**Why**\n\nThe bank is slow.")
    log.prompt("Approve and merge this pull request with the rebase method").run("gh pr merge").reply("Merged.")

    (done,) = cli.json("show", log.id, "--outline")["episodes"]
    assert (done["goal"], done["outcome"]) == ("Cache exchange rates", "done")
    assert done["result"]["text"] == "Rates are kept for an hour. The bank is slow."


def test_a_pull_request_that_a_tool_opens(cli, home):
    log = work(CodexLog(home), "Cache the exchange rates", "rates.py", "They are cached.")
    given = {"head": "rates", "title": "Cache rates", "body": "Because the bank throttles us.", "draft": True}
    opened = json.dumps({"url": "https://example.com/shop/pull/7", "api": "https://example.com/shop/pull/7"})
    log._tool("function_call", {"name": "github_create_pull_request", "arguments": json.dumps(given)}, opened)

    (pull,) = cli.json("show", log.id, "--outline")["episodes"][0]["pull_requests"]
    assert (pull["url"], pull["title"]) == ("https://example.com/shop/pull/7", "Cache rates")
