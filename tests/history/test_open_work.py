"""What a session leaves open, and what only sounds as if it did."""

import pytest
from support.logs import ClaudeLog

from backstory.history.episodes.loose_ends import loose_ends

SUMMARY = """This session is being continued from a previous conversation that ran out of context.

Summary:
1. Primary Request and Intent:
   - The user asked me to move the invoices to the new tax service.

2. Key Technical Concepts:
   - Rounding

7. Pending Tasks:
   - Convert the credit notes
   - Commit and push

8. Current Work:
   The invoices were half converted."""


def work(log, request, path, report):
    return log.prompt(request).edit(path, "a", "b").reply(report)


def left_open(backstory, log):
    return [item.rpartition(" (#")[0] for item in backstory.handoff(log.id).open]


@pytest.mark.parametrize(
    "said",
    [
        "I haven't implemented refunds for gift cards.",
        "The webhook is not wired up yet.",
        "`refund` is not wired to `gateway`.",
        "Retries work, but I didn’t test them against the real gateway.",
        "I couldn't run the browser tests, since Chrome is missing here.",
        "This has not been verified on Windows.",
        "Two tests in `test_cart.py` still fail.",
        "The importer still needs a progress bar.",
        "What remains is the migration of old orders.",
        "One issue remains: totals are rounded twice.",
        "I deferred the currency picker.",
        "Pagination is left for a follow-up.",
        "The race in the cache is left unfixed — let me know if you want it mended.",
        "You'll need to set `GATEWAY_KEY` before the next deploy.",
        "The old bucket has to be deleted manually.",
        "Please try the checkout again.",
        "The plan is ready for implementation.",
        "**Not done:**\n- Refunds\n- Receipts",
        "### Known issues\nSafari drops the cookie.",
        "Remaining work: the admin page.",
        "Two small findings are still open if you want them later.",
        "## Next up\nMigrate the old orders",
        "Intentionally deferred (too risky):\n1. The index on orders",
        "The rounding question is deliberately left open.",
        "Step 3 is next: the refund form.",
        "Dropping the old table needs your approval.",
        "Once you rotate the key, I'll switch the gateway over.",
        "**Left for you:** rotate the gateway's key.",
        "深色主题还没有实现。",
        "這個修正尚未在 Windows 上驗證。",
        "两个测试仍然失败。",
        "分页留到下次处理。",
        "需要你手動執行資料庫遷移。",
        "## 待辦事項\n- 退款流程",
        "还剩两个页面要改，要继续吗？",
    ],
)
def test_a_reply_that_leaves_something_open(said):
    assert len(list(loose_ends(f"The cart is rebuilt.\n\n{said}"))) == 1


@pytest.mark.parametrize(
    "said",
    [
        "Want me to add tests as a follow-up?",
        "If you'd like, I can handle the remaining pages next.",
        "If it still fails, the next step would be a trace.",
        "The changes are not committed yet.",
        "Nothing is left to do, and no follow-up is needed.",
        "Next steps:\n- Commit and push",
        "Remaining: none",
        "No further findings to address.",
        "## Next steps\nYou can open the page at /cart.",
        "The bug was that the handler was not yet registered.",
        "Orders that have not been paid yet are skipped.",
        "When the cache is not yet warm, it asks the gateway.",
        "Fixed the remaining issues:\n- Rounding\n- Sorting",
        'The page now says "Not implemented yet" for refunds.',
        "The old flag still works, and the tests still pass.",
        "I didn't touch the generated files.",
        "I did not run into any trouble.",
        "The socket was left open, which leaked a descriptor.",
        "Once you log in, the cart appears.",
        "Cleanup is now in a `defer` block.",
        "原本的问题是缓存还没有处理过期。",
        "要不要我顺便加上测试？",
        "沒有剩餘的待辦事項。",
    ],
)
def test_a_reply_that_only_sounds_open(said):
    assert list(loose_ends(f"The cart is rebuilt.\n\n{said}")) == []


def test_unfinished_work_stays_open_through_other_work_until_its_files_change(backstory, home):
    log = work(ClaudeLog(home), "Add order exports", "export.py", "CSV works. Spreadsheets are not implemented.")
    work(log, "Make the footer smaller", "footer.css", "Halved.")
    assert left_open(backstory, log) == ["Spreadsheets are not implemented."]
    work(log, "Support xlsx too", "export.py", "It writes workbooks.")
    assert left_open(backstory, log) == []


def test_a_check_that_passes_closes_what_was_untested(backstory, home):
    log = work(ClaudeLog(home), "Add order exports", "export.py", "CSV works. I haven't run the export tests.")
    assert left_open(backstory, log) == ["I haven't run the export tests."]
    log.prompt("run the tests").run("pytest", "3 passed").reply("All pass.")
    assert left_open(backstory, log) == []


def test_a_plea_to_try_ends_with_any_answer(backstory, home):
    log = work(ClaudeLog(home), "The login page hangs", "login.ts", "Please try the login page again.")
    assert left_open(backstory, log) == ["Please try the login page again."]
    log.prompt("thanks").reply("Glad to help.")
    assert left_open(backstory, log) == []


def test_a_question_is_open_only_if_it_holds_up_the_work(backstory, home):
    question = "Which currency do you want in the export?"
    held_up = ClaudeLog(home).prompt("Add order exports").reply(f"Orders have two. {question}")
    offered = ClaudeLog(home).prompt("Review the exporter").reply("It is sound. Want me to add tests?")
    assert [left_open(backstory, log) for log in (held_up, offered)] == [
        [f"Waiting for the user's answer: {question}"],
        [],
    ]


def test_a_push_that_failed_is_open_until_one_succeeds(backstory, home):
    log = work(ClaudeLog(home), "Add order exports", "export.py", "CSV works.").prompt("push")
    log.run("git push", "error: failed to push some refs", ok=False).reply("The remote is ahead.")
    assert left_open(backstory, log) == ["Not pushed, since the push failed: error: failed to push some refs"]
    log.run("git pull --rebase && git push", "main -> main").reply("Pushed.")
    assert left_open(backstory, log) == []


def test_a_session_that_goes_on_from_a_summary_has_its_goal_and_pending_work(backstory, home):
    log = ClaudeLog(home).prompt(SUMMARY, isCompactSummary=True)
    goal = "Move the invoices to the new tax service."
    assert (backstory.session.find(log.id).title, backstory.handoff(log.id).goal) == (goal, goal)
    assert left_open(backstory, log) == ["Pending when compacted: Convert the credit notes"]
    work(log, "continue", "credit.py", "Everything uses the service.")
    assert [(each.goal, each.outcome, each.open) for each in backstory.outline(log.id).episodes] == [(goal, "done", [])]


def test_work_that_went_on_to_its_end_after_a_compaction_is_not_pending(backstory, home):
    log = ClaudeLog(home).prompt("Move billing to the tax service").edit("bill.py", "a", "b")
    log.prompt(SUMMARY, isCompactSummary=True).edit("credit.py", "a", "b")
    assert left_open(backstory, log)[1:] == ["Pending when compacted: Convert the credit notes"]
    log.reply("Everything uses the service.")
    assert (backstory.handoff(log.id).goal, left_open(backstory, log)) == ("Move billing to the tax service", [])


def test_follow_ups_and_the_briefing_drop_what_a_later_session_did(backstory, home):
    def told():
        listed = [each.snippet for each in backstory.session.follow_ups().follow_ups]
        return listed, "Open:" in backstory.context(project=first.cwd, include_environment=False).text

    first = work(ClaudeLog(home), "Add order exports", "export.py", "I left the spreadsheet format for later.")
    second = work(ClaudeLog(home, start=first.now), "Make the footer smaller", "footer.css", "Halved.")
    assert told() == (["I left the spreadsheet format for later."], True)
    work(ClaudeLog(home, start=second.now), "Add the spreadsheet format", "export.py", "It writes workbooks.")
    assert told() == ([], False)
