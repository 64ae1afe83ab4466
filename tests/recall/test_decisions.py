import json
import os
import threading
import time

import pytest
from support.logs import ClaudeLog, CodexLog
from support.machines import days_ago
from support.mcp_client import McpClient

from backstory.history.decisions import store
from backstory.history.derived import Allowance
from backstory.recall.briefing.context import get_context

DECLINED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.fixture
def log(home, shop):
    return ClaudeLog(home, shop.root).prompt("Speed up the invoice export").reply("It is quicker.")


@pytest.fixture
def reverted(home, shop):
    shop.write("customers.py", "def merge_duplicates(): ...\n")
    log = ClaudeLog(home, shop.root).prompt("Duplicate customers get through").edit("customers.py", "a", "b")
    log.reply("Fixed. `merge_duplicates` now joins customers by fuzzy surname matching.")
    return log.prompt("I don't trust that, undo it").edit("customers.py", "b", "a").reply("Undone.")


def listed(cli, *options):
    return [(each["kind"], each["text"]) for each in cli.json("decisions", *options)["decisions"]]


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("rule", "From now on, run the migrations before the tests."),
        ("rule", "Never push to the release branch."),
        ("rule", "please always use pnpm"),
        ("rule", "I told you not to edit the generated client."),
        ("rule", "Don’t add any dependencies without asking."),
        ("rule", "Run the linter after each change."),
        ("rule", "以后提交信息都用英文。"),
        ("rule", "金額一律用整數儲存。"),
        ("decided", "Let's go with Postgres for the queue."),
        ("decided", "Invoices should not show the internal margin."),
        ("decided", "Rounding should happen in the ledger, not in the views."),
        ("decided", "缓存改用 Redis。"),
        ("limit", "The bank's gateway does not support partial refunds."),
    ],
)
def test_what_the_user_lays_down(cli, log, kind, said):
    log.prompt(said).reply("Understood.")
    [found] = cli.json("decisions")["decisions"]
    assert (found["kind"], found["text"], found["session"], found["message"]) == (kind, said, log.id, 3)


@pytest.mark.parametrize(
    "said",
    [
        "don't commit yet",
        "Don't push.",
        "Find out how the bundler treats text files. Do not assume any details.",
        "Add a status page that does not expose the database password.",
        "I told you that those two lines belonged to the export section.",
        "先做导出和导入两个阶段就好",
        "Review the parser. Do not modify any files.",
        "never mind, the export works",
        "The export always fails on Mondays.",
        "Should we always use pnpm?",
        "Don't add any comments for now.",
        "先不要提交代码。",
        "以后再说，先修导出。",
        "Fix this:\n```\nNever call close() twice.\n```",
        "> Always use tabs in makefiles.\nIs that true?",
        'The banner says "Always back up your wallet".',
        "Bob wrote: never use floats for money.",
        "Do it.\n\n# Deploy guide\n\nAlways drain the queue first.",
        "Implement the following plan:\n\n# Plan: Exports\n\nNever load every invoice at once.",
        "You are a strict reviewer. Always answer in JSON.",
    ],
)
def test_what_is_no_decision(cli, log, said):
    log.prompt(said).reply("Understood.")
    assert listed(cli) == []


def test_only_the_user_makes_a_rule(cli, home, shop, log):
    advice = "Always rebuild the search index after importing invoices."
    log.run("cat NOTES", "Never use the staging database.").reply(advice).prompt(advice).reply("Rebuilt.")
    log.prompt("From now on, skip the type checker.", isMeta=True)
    ClaudeLog(home, shop.root, parent=log.id).prompt("Never edit the vendor folder.").reply("I did not.")
    assert listed(cli) == []


def test_a_reverted_attempt_reads_alone_and_is_tied_to_its_code(cli, reverted):
    text = "`merge_duplicates` now joins customers by fuzzy surname matching. The user: “I don't trust that, undo it”"
    assert listed(cli) == [("rejected", text)]
    for target in ("customers.py", os.path.abspath("customers.py"), "merge_duplicates", "other.py:merge_duplicates"):
        assert len(listed(cli, "--about", target)) == 1
    for target in ("orders.py", "merge", "customers"):
        assert listed(cli, "--about", target) == []


def test_the_impact_of_a_diff_tells_the_decisions_about_what_changed(cli, shop, reverted):
    def told():
        return cli.json("code", "impact", "--diff")["decisions"]

    (shop.root / "customers.py").unlink()
    shop.write("unrelated.py", "def other(): ...\n")
    assert told() == []
    shop.write("customers.py", "def merge_duplicates(): return 1\n")
    [decision] = told()
    assert decision.startswith("Rejected") and "fuzzy surname matching" in decision


def test_two_attempts_undone_in_the_same_words_are_both_kept(cli, reverted):
    reverted.prompt("Orders are slow to load").edit("orders.py", "a", "b").reply("Orders are now cached in memory.")
    reverted.prompt("I don't trust that, undo it").edit("orders.py", "b", "a").reply("Undone.")
    assert [each["files"] for each in cli.json("decisions")["decisions"]] == [["orders.py"], ["customers.py"]]


def test_a_proposal_that_is_turned_down_in_chinese(cli, home, shop):
    log = CodexLog(home, shop.root).prompt("导出很慢").reply("建议引入消息队列来异步生成报表。")
    log.prompt("太复杂了，没必要。").reply("好的。")
    assert listed(cli) == [("rejected", "建议引入消息队列来异步生成报表。 The user: “太复杂了，没必要。”")]
    assert (len(listed(cli, "消息队列")), listed(cli, "登录")) == (1, [])


def test_feedback_on_a_plan_and_answers_to_questions(cli, log):
    plan = "# Plan: Shard the invoice table by year\n\n## Context\nThe export scans every row.\nIt is slow."
    log.prompt("Make the report quicker").tool("ExitPlanMode", {"plan": plan}, f"{DECLINED}That's overkill.", ok=False)
    answers = '"Where should finished exports be stored?"="Object storage (Recommended)", "Commit now?"="Yes"'
    answers += ', "Which storage engine suits the invoice archive?"="I would say 2"'
    log.tool("AskUserQuestion", {"questions": []}, f"User has answered your questions: {answers}. You can now go on.")
    assert listed(cli) == [
        ("decided", "Where should finished exports be stored? The user: “Object storage”"),
        ("rejected", "Shard the invoice table by year The user: “That's overkill.”"),
    ]


def test_a_picked_option_falls_when_the_user_then_forbids_it(cli, log):
    question = "How should callers choose the currency of an export?"
    offered = [{"label": "New setting", "description": "Add `export-currency`, which defaults to euros."}]
    answer = f'User has answered your questions: "{question}"="New setting". You can now go on.'
    log.tool("AskUserQuestion", {"questions": [{"question": question, "options": offered}]}, answer).reply("Planned.")
    log.prompt("Do not add a progress bar to the export").reply("Understood.")
    assert len(listed(cli)) == 2

    log.prompt("do not add export-currency as a setting since it has only one valid value").reply("Understood.")
    assert [text[:21] for _, text in listed(cli)] == ["do not add export-cur", "Do not add a progress"]


def test_trouble_with_running_a_check_is_no_rejection(cli, log):
    log.prompt("Why is the export denied?")
    log.reply("I tried to run the export policy test, but the package manager wanted a terminal, so it never started.")
    assert listed(cli) == []


def test_the_agent_s_conclusions_count_unless_their_work_was_undone(cli, log):
    limit = "The tax service does not support batches of mixed currencies."
    log.prompt("Batch the tax calls").reply("The tax gateway does not support concurrent batch requests.")
    log.edit("tax.py", "a", "b").reply(f"Batched. {limit}")
    assert f"Limit, said the agent: {limit}" in cli.text("decisions")
    assert listed(cli) == [("limit", limit)]
    log.prompt("Revert that").edit("tax.py", "b", "a").reply("Reverted.")
    assert [kind for kind, _ in listed(cli)] == ["rejected"]


def test_a_commit_tells_what_broke(cli, log):
    body = "Opening two ledger connections caused a deadlock in the nightly export."
    log.edit("ledger.py", "a", "b").run(f'git commit -m "Share the connection" -m "{body}"').reply("Committed.")
    assert listed(cli) == [("limit", body)]


@pytest.mark.parametrize(
    ("earlier", "later", "both_stand"),
    [
        ("Always use npm.", "From now on use pnpm instead of npm.", False),
        ("Never mock the database.", "It's fine to mock the database now.", False),
        ("Always squash the commits.", "Never squash the commits.", False),
        ("以后缩进都用制表符。", "以后缩进都用空格，不再用制表符。", False),
        ("Always run the tests.", "Never run the tests against the production database.", True),
        ("Always use npm.", "From now on write the changelog in English.", True),
    ],
)
def test_a_later_word_overrides_an_earlier_one(cli, home, shop, earlier, later, both_stand):
    ClaudeLog(home, shop.root, start=days_ago(3)).prompt(earlier).reply("Understood.")
    CodexLog(home, shop.root).prompt(later).reply("Understood.")
    assert [text for _, text in listed(cli)] == ([later, earlier] if both_stand else [later])


def test_a_rejection_ends_when_the_user_takes_the_idea_up(cli, reverted):
    reverted.prompt("Let's use fuzzy surname matching after all.").reply("Done.")
    assert [kind for kind, _ in listed(cli)] == ["decided"]


def test_secrets_are_masked_and_other_projects_left_out(cli, home, log):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    log.prompt(f"Always deploy the shop with the token {token}").reply("Understood.")
    ClaudeLog(home, home / "blog").prompt("Never use emojis in posts.").reply("Understood.")
    [(_, text)] = listed(cli)
    assert text.startswith("Always deploy") and token not in text


def test_a_dismissal_outlasts_a_new_version_and_can_be_undone(cli, log, monkeypatch):
    log.prompt("Never push to the release branch. Always use pnpm.").reply("Understood.")
    [rule] = cli.json("decisions", "release")["decisions"]
    cli.text("decisions", "--dismiss", rule["id"][:6])
    monkeypatch.setattr(store.DECISIONS, "_version", 99)
    assert listed(cli) == [("rule", "Always use pnpm.")]
    assert "release branch" not in cli.text("context").partition("## Latest work")[0]
    assert listed(cli, "--dismissed") == [("rule", rule["text"])]
    cli.text("decisions", "--restore", rule["id"])
    assert len(listed(cli)) == 2
    assert "No decision" in str(cli.error("decisions", "--dismiss", "zzzzzz"))


def test_one_is_kept_as_a_card(cli, reverted):
    [found] = cli.json("decisions")["decisions"]
    assert "Kept as card" in cli.text("decisions", "--keep", found["id"])
    [card] = cli.json("decisions", "--keep", found["id"])["cards"]
    assert (card["body"], card["about"][0]["path"]) == (found["text"], "customers.py")
    assert len(cli.json("cards", "list")["cards"]) == 1


def test_forgetting_a_session_erases_its_decisions(cli, backstory, log):
    log.prompt("Never mention the zeppelin account.").reply("Understood.")
    cli.text("decisions", "--dismiss", cli.json("decisions")["decisions"][0]["id"])
    cli.text("forget", log.id, "--yes")
    assert listed(cli) == listed(cli, "--dismissed") == []
    assert not any(b"zeppelin" in file.read_bytes() for file in backstory.home.data.glob("*.db*"))


def test_an_agent_lists_and_dismisses_them(shop, reverted):
    with McpClient("--tools", "decisions", cwd=shop.root) as agent:
        line = agent.call("list_decisions", about="customers.py").splitlines()[-1]
        assert "fuzzy surname matching" in line
        agent.call("dismiss_decision", id=line.split()[0])
        assert agent.call("list_decisions") == "No decisions found."


def test_with_no_task_the_briefing_gives_rules_and_goals_without_chores(cli, backstory, home, shop):
    shop.write("rates.py", "cache = {}\n")
    log = ClaudeLog(home, shop.root, start=days_ago(2)).prompt("Cache the exchange rates. Never use floats for money.")
    log.write("rates.py", "cache = {}\n").tool("Write", {"file_path": f"{home}/scratch.md", "content": "x"}, "Created.")
    log.reply("Rates are now cached for an hour.").prompt("run the linter").reply("Clean.")
    ClaudeLog(home, shop.root).prompt("commit and push").reply("Pushed.")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(shop.root)})
    for text in (cli.text("context"), str(backstory.hook(event.encode(), agent="claude-code"))):
        assert "standing rules" in text and f"Never use floats for money. [{log.id[:8]}" in text
        assert "Done: Cache the exchange rates" in text and "rates.py (modified since)" in text
        assert not any(chore in text for chore in ("linter", "commit and push", "scratch.md"))
    os.utime("rates.py", (time.time(), log.now.timestamp()))
    assert "modified since" not in cli.text("context")


def test_a_briefing_in_a_hurry_tells_what_is_stored_and_says_so(cli, backstory, shop, log):
    log.prompt("Always use pnpm.").reply("Understood.")
    cli.text("index")
    hurried = get_context(backstory.home, str(shop.root), max_tokens=600, seconds=0).text
    assert "Speed up the invoice export" in hurried and "not yet read" in hurried
    store.read_ahead(backstory.home, threading.Event())
    hurried = get_context(backstory.home, str(shop.root), max_tokens=600, seconds=0).text
    assert "Always use pnpm." in hurried and "not yet read" not in hurried


def test_a_hook_that_starts_late_still_reads_one_short_session(monkeypatch):
    allowance = Allowance(0.4)
    monkeypatch.setattr("time.monotonic", lambda: float("inf"))
    assert [allowance.covers(entries) for entries in (10**6, 20, 20)] == [False, True, False]
