"""The briefing with a task: the deciding facts first, and silence when nothing is related."""

import os
import random
import time

import pytest
from support.logs import ClaudeLog

CHORES = ("footer", "header", "logo", "menu", "banner")


def brief(backstory, task, **options):
    return backstory.context(task, include_environment=False, **options).text


def tidy(log):
    for part in CHORES:
        log.prompt(f"Now restyle the {part} of the landing page").edit(f"{part}.css", "a", "b").reply(
            f"The {part} is blue."
        )
    return log.prompt("commit").run("git commit -m 'Restyle the landing page'").reply("Committed.")


@pytest.mark.parametrize(
    ("asked", "built", "objection", "task"),
    [
        (
            "Invoices load slowly for big accounts",
            "Invoice totals are now cached in Redis for an hour.",
            "No, stale totals are worse, revert that",
            "cache invoice totals in Redis",
        ),
        (
            "大客户的发票加载太慢",
            "发票总额现在缓存一个小时。",
            "不要这样，过期的数字更糟，改回去",
            "给发票总额加上缓存",
        ),
    ],
)
def test_reverted_work_is_told_with_the_objection_and_never_as_done(
    backstory, home, shop, asked, built, objection, task
):
    log = ClaudeLog(home, shop.root).prompt(asked).edit("totals.py", "a", "b").reply(built)
    tidy(log.prompt(objection).edit("totals.py", "b", "a").reply("Reverted."))
    text = brief(backstory, task)
    assert objection in text
    assert "Done:" not in text and f"Agent: {built}" not in text
    assert not any(word in text for word in (*CHORES, "Committed"))


def test_a_reason_in_the_middle_of_a_long_session_is_cited_before_the_work(backstory, home, shop):
    log = tidy(ClaudeLog(home, shop.root)).prompt("Send the webhook retries through a queue").edit("hooks.py", "a", "b")
    log.reply("Webhook retries cannot go beyond five, because the provider bans the sender after that.")
    tidy(log)
    text = brief(backstory, "raise the number of webhook retries")
    (line,) = [line for line in text.splitlines() if "provider bans" in line]
    assert line.startswith("- #21 ")
    assert text.index(log.id[:8]) < text.index(line) < text.index("## Work on this")


def test_what_the_agent_said_on_the_way_is_marked_and_loses_its_announcements(backstory, home, shop):
    log = ClaudeLog(home, shop.root).prompt("The webhook retries pile up in the queue")
    log.reply("The webhook retries must pile up because the broker cannot be reached.").run("ping broker")
    finding = "The worker cannot take webhook retries in batches, and fetches only one with each poll of the queue"
    log.reply(f"{finding}, so let me check its address. I'm reading the worker's webhook retries settings now.")
    log.run("cat worker.toml").reply("The webhook retries pile up because their delay is zero. Want me to raise it?")
    text = brief(backstory, "stop the webhook retries from piling up")
    assert f"Agent, midway: {finding}\n" in text
    assert "cannot be reached" not in text
    assert "Agent: The webhook retries pile up because their delay is zero.\n" in text


def test_an_answer_is_told_with_its_question_and_the_option_that_it_picked(backstory, home, shop):
    background = "The nightly invoice export now takes an hour, and the finance team reads it at six. " * 5
    question = f"{background}Where should the rows be kept meanwhile?"
    options = [
        {"label": "In memory", "description": "Quick, but it needs 9 GB."},
        {"label": "On disk", "description": "A spool file survives a crash."},
    ]
    asked = {"questions": [{"question": question, "options": options}]}
    log = ClaudeLog(home, shop.root).prompt("Speed up the nightly invoice export")
    log.tool("AskUserQuestion", asked, f'User has answered your questions: "{question}"="On disk". You can now go on.')
    text = brief(backstory, "make the nightly invoice export quicker")
    (line,) = [line for line in text.splitlines() if line.startswith("- #2 ")]
    assert "Where should the rows be kept meanwhile?" in line and "On disk" in line and "survives a crash" in line
    assert "9 GB" not in text


def test_a_long_history_does_not_make_every_task_related(backstory, home, shop):
    chance = random.Random(5)
    words = [f"word{number}" for number in range(1500)]
    for _ in range(20):
        log = ClaudeLog(home, shop.root)
        for _ in range(40):
            log.prompt(" ".join(chance.sample(words, 6))).reply(" ".join(chance.sample(words, 9)))
    ClaudeLog(home, shop.root).prompt("Rotate the signing keys weekly").reply("Weekly rotation broke old signing keys.")
    told = [brief(backstory, " ".join(chance.sample(words, 7))) for _ in range(10)]
    assert sum("## Decided and learned" in text for text in told) <= 2
    assert "## Decided and learned" in brief(backstory, "rotate the signing keys")


def test_a_plan_that_was_sent_back_says_so(backstory, home, shop):
    declined = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    log = ClaudeLog(home, shop.root).prompt("Think about exports")
    log.tool("ExitPlanMode", {"plan": "Stream the nightly export through Kafka."}, declined, ok=False)
    lines = brief(backstory, "stream the nightly export through Kafka").splitlines()
    (line,) = [line for line in lines if line.startswith("- #2 ")]
    assert line.startswith(("- #2 Plan, not started here: Stream", "- #2 Rejected"))


def test_files_are_the_projects_own_and_say_if_they_changed_since(backstory, home, shop):
    log = ClaudeLog(home, shop.root).prompt("Round the invoice totals once")
    for name in ("same.py", "later.py", "gone.py"):
        log.write(name, "x = 1")
    log.tool("Write", {"file_path": "/tmp/scratch.py", "content": "x"}, "Created.").reply("Totals are rounded once.")
    shop.write("same.py", "x = 1")
    shop.write("later.py", "x = 2")
    os.utime(shop.root / "same.py", (time.time(), log.now.timestamp()))
    (line,) = [line for line in brief(backstory, "round invoice totals").splitlines() if "Changed:" in line]
    named = set(line.partition("Changed: ")[2].split(", "))
    assert named == {"same.py", "later.py (modified since)", "gone.py (gone since)"}


@pytest.mark.parametrize("task", ["add a Kafka consumer", "translate the privacy page into Korean", "加上深色模式"])
def test_an_unrelated_task_gets_a_line(backstory, home, shop, task):
    tidy(ClaudeLog(home, shop.root).prompt("Begin").run("pytest"))
    assert brief(backstory, task).splitlines()[2:] == [
        "",
        "No earlier session bears on this task. Without a task, the briefing tells the latest work.",
    ]


def test_talk_of_the_same_part_is_only_a_guess_when_the_subject_was_never_named(backstory, home, shop):
    log = ClaudeLog(home, shop.root)
    for number in range(100):
        log.prompt(f"Look at ticket {number}").reply(f"Ticket {number} is closed.")
    log.prompt("Make the invoice table sortable").edit("table.js", "a", "b")
    log.reply("The invoice table now sorts by date, because the totals are only known later.")
    assert "Nothing closely related" not in brief(backstory, "sort the invoice table by totals")
    new_subject = "add a persistent dark colour theme toggle to the invoice table"
    assert "Nothing closely related" in brief(backstory, new_subject)


def test_a_forgotten_session_is_no_longer_quoted(backstory, home, shop):
    log = ClaudeLog(home, shop.root).prompt("Round the invoice totals once").reply("Totals are rounded once.")
    assert "invoice totals" in brief(backstory, "round invoice totals")
    backstory.forget(log.id)
    assert "invoice" not in brief(backstory, "round invoice totals")


def test_what_was_dismissed_or_overridden_is_not_quoted_as_a_passage(backstory, home, shop):
    first = ClaudeLog(home, shop.root).prompt("From now on, always use yarn to install packages.").reply("Noted.")
    assert "always use yarn" in brief(backstory, "install packages with yarn")
    second = ClaudeLog(home, shop.root, start=first.now)
    second.prompt("From now on, never use yarn to install packages.").reply("Noted.")
    facts = brief(backstory, "install packages with yarn").partition("## Work")[0]
    assert "never use yarn" in facts
    assert "always use yarn" not in facts

    [rule] = backstory.decisions().decisions
    backstory.dismiss_decision(rule.id)
    assert "never use yarn" not in brief(backstory, "install packages with yarn").partition("## Work")[0]


def test_a_message_that_made_two_decisions_is_not_told_a_third_time(backstory, home, shop):
    said = "Let's go with the email address to find duplicate customers. From now on, never use floats for money."
    ClaudeLog(home, shop.root).prompt("Merge the duplicate customers").reply("How?").prompt(said).reply("Done.")
    assert brief(backstory, "find duplicate customers").partition("## Work")[0].count("email address") == 1


def test_a_subagent_gives_its_findings_and_not_its_brief(backstory, home, shop):
    log = tidy(ClaudeLog(home, shop.root)).prompt("Why do webhook retries stop?").reply("A helper looked into it.")
    helper = ClaudeLog(home, shop.root, parent=log.id)
    helper.prompt(
        "Look into webhook retries. Do not edit anything, because the user only wants webhook retries explained."
    )
    helper.reply("Webhook retries cannot go beyond five, because the provider bans the sender after that.")
    text = brief(backstory, "raise the number of webhook retries")
    assert "provider bans" in text and "Do not edit" not in text and "Look into" not in text
