import json

import pytest
from support.logs import ClaudeLog, CodexLog

from backstory.core.text import END_OF_NOTE, estimate_tokens

TASK = "Merge duplicate customers by fuzzy surname matching"
CODE = "def merge_duplicates(rows):\n    if rows:\n        return rows\n\n\ndef greet(name):\n    return name\n"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    for name in ("_CATCH_UP_SECONDS", "_READING_SECONDS"):  # a busy machine must not decide a test
        monkeypatch.setattr(f"backstory.recall.hook.{name}", 60)
    monkeypatch.setattr("backstory.recall.reminders.edits._READING_SECONDS", 60)


@pytest.fixture
def rejected(cli, home, shop):
    shop.write("customers.py", CODE)
    for subject in ("invoice export", "login page", "tax table", "stock report", "mail footer"):
        ClaudeLog(home, shop.root).prompt(f"Tidy the {subject}").reply(f"The {subject} is tidy.")
    log = ClaudeLog(home, shop.root).prompt("Duplicate customers get through").edit("customers.py", "a", "b")
    log.reply("Fixed. `merge_duplicates` now joins customers by fuzzy surname matching.")
    log.prompt("I don't trust that, undo it").edit("customers.py", "b", "a").reply("Undone.")
    cli.text("index")
    return log


@pytest.fixture
def hook(cli, shop):
    def send(agent="claude-code", **event):
        output = cli.text("hook", agent, input=json.dumps({"cwd": str(shop.root), "session_id": "now", **event}))
        return json.loads(output) if output else None

    return send


def text_of(answer):
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""


@pytest.fixture
def on_prompt(hook):
    return lambda prompt, **more: text_of(hook(hook_event_name="UserPromptSubmit", prompt=prompt, **more))


@pytest.fixture
def on_edit(hook, shop):
    def edit(name, old="return rows", **more):
        change = {"file_path": f"{shop.root}/{name}", "old_string": old, "new_string": "pass"}
        return text_of(hook(hook_event_name="PreToolUse", tool_name="Edit", tool_input=change, **more))

    return edit


def test_a_prompt_is_told_a_rejection_once_in_each_session(rejected, on_prompt, on_edit):
    assert "Rejected" in (text := on_prompt(TASK))
    assert "don't trust that" in text
    assert on_prompt(TASK) == on_prompt(f"{TASK}, and log each merge") == on_edit("customers.py") == ""
    assert on_prompt(TASK, session_id="another") == text


def test_a_later_prompt_is_told_only_a_decision_on_its_own_subject(rejected, on_prompt):
    on_prompt("Draw a dragon for the holiday card")
    assert on_prompt("The invoice export is tidy, but is the tax table?") == ""
    _, _, line, _ = on_prompt("Actually, join those customers by fuzzy surname matching").splitlines()
    assert line.startswith("- Rejected:")


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "commit",
        "ok, commit and push",
        "继续",
        "/compact",
        "",
        "Draw a dragon for the holiday card",
        f"<task-notification>{TASK}</task-notification>",
    ],
)
def test_most_prompts_are_told_nothing(rejected, on_prompt, prompt):
    assert on_prompt(prompt) == ""


def test_the_current_session_is_never_quoted(cli, rejected, on_prompt, on_edit):
    cli.text("cards", "add", "--body", f"Never: {TASK}", "--about", "customers.py", "--session", rejected.id)
    assert on_prompt(TASK, session_id=rejected.id) == on_edit("customers.py", session_id=rejected.id) == ""


def test_the_briefing_is_not_repeated(cli, rejected, hook, on_prompt, on_edit):
    cli.text("cards", "add", "--body", "Fuzzy surname matching merged two families", "--about", "customers.py")
    briefing = text_of(hook(hook_event_name="SessionStart"))
    later = on_prompt(TASK) + on_edit("customers.py")
    for said in ("don't trust that", "two families"):
        assert said in briefing
        assert said not in later


@pytest.mark.parametrize("filler", ["because the ledger would break", "因为账本会出错而且无法恢复"])
def test_a_reminder_keeps_to_its_budget(home, shop, rejected, on_prompt, filler):
    for number in range(8):
        words = " ".join(
            f"{word}{letter * 4}" for word in ("ab", "cd", "ef") for letter in "ghijklmnopqrstuv"[number::4]
        )
        log = ClaudeLog(home, shop.root).prompt(TASK)
        log.reply(f"Do not merge customers by fuzzy surname matching {filler * 3}: {words} {chr(97 + number) * 9}.")
    assert 100 < estimate_tokens(on_prompt(TASK)) <= 500


def test_a_card_comes_with_the_prompt_that_it_bears_on(cli, shop, on_prompt):
    cli.text("cards", "add", "--body", "Coupons never stack with gift vouchers.")
    assert on_prompt("Speed up the invoice export") == ""
    assert "never stack" in on_prompt("Let coupons stack with gift vouchers")


def test_an_edit_is_told_a_rejection_and_no_permission_is_decided(rejected, hook, shop, on_edit):
    assert on_edit("other.py") == ""
    answer = hook(hook_event_name="PreToolUse", tool_name="Write", tool_input={"file_path": "customers.py"})
    assert answer["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
    _, line, _ = text_of(answer).splitlines()
    assert line.startswith("customers.py: Rejected:")
    assert on_edit("customers.py") == ""
    assert line in on_edit("customers.py", agent_id="a subagent")


def test_a_card_on_a_symbol_waits_for_an_edit_inside_it(cli, shop, on_edit):
    shop.write("customers.py", CODE)
    cli.text("cards", "add", "--body", "The oldest row wins.", "--about", "customers.py:merge_duplicates")
    assert on_edit("customers.py", "return name") == ""
    assert "oldest row wins" in on_edit("customers.py", "return rows")


def test_a_file_with_many_cards_gets_two_lines_once(cli, shop, on_edit):
    shop.write("customers.py", CODE)
    for body in ("The oldest row wins.", "Names keep their accents.", "Emails are lower case."):
        cli.text("cards", "add", "--body", body, "--about", "customers.py")
    assert on_edit("customers.py").count("Card [") == 2
    assert on_edit("customers.py") == ""


PATCH = "*** Begin Patch\n*** Update File: customers.py\n@@\n-a\n+b\n*** End Patch"
CURSOR = {"cursor_version": "3.1.0"}


@pytest.mark.parametrize(
    ("agent", "event"),
    [
        ("codex", {"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": PATCH}}),
        ("copilot", {"toolName": "edit", "toolArgs": '{"path": "customers.py", "old_str": "a", "new_str": "b"}'}),
        ("copilot", {"toolName": "apply_patch", "toolArgs": PATCH}),
        ("copilot", {"prompt": TASK}),
        ("qwen", {"hook_event_name": "UserPromptSubmit", "prompt": "expanded", "submitted_prompt": TASK}),
        (
            "opencode",
            {"hook_event_name": "PostToolUse", "tool_name": "apply_patch", "tool_input": {"patchText": PATCH}},
        ),
        (
            "gemini-cli",
            {"hook_event_name": "AfterTool", "tool_name": "write_file", "tool_input": {"file_path": "customers.py"}},
        ),
        (
            "cursor",
            {
                "hook_event_name": "postToolUse",
                "tool_name": "Write",
                "tool_input": {"file_path": "customers.py"},
                **CURSOR,
            },
        ),
    ],
)
def test_each_agent_is_understood(rejected, hook, agent, event):
    assert "Rejected: " in json.dumps(hook(agent, **event))


def test_what_only_looks_like_a_prompt_or_an_edit(rejected, hook):
    assert hook("qwen", hook_event_name="UserPromptSubmit", prompt=TASK) is None  # a tool's result
    write = {"tool_input": {"file_path": "customers.py"}}
    assert hook(hook_event_name="preToolUse", tool_name="Write", **write, **CURSOR) is None
    assert hook(hook_event_name="PostToolUse", tool_name="read_file", **write) is None


@pytest.mark.parametrize(("version", "briefed"), [("3.1.0", [True, False]), ("2026.07.23-abc", [False, False])])
def test_cursors_editor_is_briefed_with_the_first_prompt(rejected, hook, version, briefed):
    assert hook("cursor", hook_event_name="sessionStart", cursor_version=version)
    answers = [hook("cursor", hook_event_name="beforeSubmitPrompt", prompt="hi", cursor_version=version) for _ in "12"]
    assert ["Earlier work in" in str(answer) for answer in answers] == briefed


def test_one_setting_turns_them_off(rejected, hook, on_prompt, on_edit, write_settings):
    write_settings("[hook]\nreminders = false\n")
    assert on_prompt(TASK) == on_edit("customers.py") == ""
    assert hook(hook_event_name="SessionStart")


def test_the_audit_names_what_was_told_and_keeps_no_text(cli, shop, rejected, on_prompt, on_edit):
    on_prompt("yes"), on_prompt(TASK), on_edit("customers.py", session_id="another")
    calls = cli.json("audit")["calls"]
    assert [call["tool"] for call in calls] == ["hook:edit", "hook:prompt"]
    assert all(f"{rejected.id[:8]} #" in call["query"] and call["hits"] for call in calls)
    assert "surname" not in str(calls)


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog])
def test_a_reminder_is_not_indexed_as_the_users_words(cli, home, shop, rejected, on_prompt, make):
    reminder = on_prompt(TASK)
    assert reminder.endswith(END_OF_NOTE)
    log = make(home, shop.root).prompt(reminder).prompt(f"Paint the fence\n\n{reminder}").reply("Painted.")
    assert [message["text"] for message in cli.json("show", log.id)["messages"]] == ["Paint the fence", "Painted."]
