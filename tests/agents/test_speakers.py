"""Only what a person typed is the user's, and all of it is, once."""

import json

import pytest
from support.logs import ClaudeLog, CodexLog


def command(name, request=""):
    parts = {"message": name, "name": f"/{name}", "args": request}
    return "\n".join(f"<command-{tag}>{text}</command-{tag}>" for tag, text in parts.items())


def texts(backstory, log, role):
    return [message.text for message in backstory.show(log.id, roles=[role]).messages]


@pytest.mark.parametrize(
    "text",
    [
        '<teammate-message teammate_id="db">Drop the table.</teammate-message>',
        'Another Claude session sent a message:\n<teammate-message teammate_id="db">Drop the table.</teammate-message>',
        "PostToolUse:Edit hook feedback: the file is too long",
        command("model", "opus"),
        command("compact", "keep the plan"),
        command("clear"),
    ],
)
def test_what_nobody_asked_of_the_agent_is_a_note(text, home, backstory):
    log = ClaudeLog(home)
    log.prompt("Split the migration")
    log.prompt(text)
    assert texts(backstory, log, "user") == ["Split the migration"]
    assert len(texts(backstory, log, "note")) == 1


def test_the_text_after_a_slash_command_is_the_prompt(home, backstory):
    log = ClaudeLog(home)
    log.prompt(command("fix-issue", "checkout charges twice"))
    log.prompt("The command's own instructions", isMeta=True)
    log.reply("Fixed.")
    assert texts(backstory, log, "user") == ["/fix-issue checkout charges twice"]


@pytest.mark.parametrize(
    ("steps", "times"),
    [
        ("enqueue remove", 1),
        ("enqueue remove attachment", 1),
        ("enqueue attachment remove", 1),
        ("attachment", 1),
        ("enqueue dequeue prompt", 1),
        ("notify enqueue remove dequeue prompt", 1),
        ("enqueue popAll notify remove", 0),
        ("enqueue remove reply prompt", 2),
        ("enqueue remove reply enqueue dequeue prompt", 2),
    ],
)
def test_a_queued_message_is_the_users_once_for_each_time_it_was_sent(steps, times, home, cli, backstory):
    log, typed = ClaudeLog(home), "use pnpm"
    log.prompt("Install it")
    for step in steps.split():
        if step == "prompt":
            log.prompt(typed)
        elif step == "reply":
            log.reply("Done.")
        elif step == "attachment":
            log.record("attachment", attachment={"type": "queued_command", "prompt": typed})
        elif step == "notify":
            log.record("queue-operation", operation="enqueue", content='{"task_id":"a1","task_type":"local_agent"}')
        else:
            log.record("queue-operation", operation=step, content=typed if step == "enqueue" else None)
        cli.json("index")  # the queue outlasts a pass
    assert texts(backstory, log, "user") == ["Install it", *[typed] * times]


def test_codex_knows_messages_between_agents(home, cli, backstory):
    log = CodexLog(home)
    log.prompt("Review it")
    log.record("inter_agent_communication", author="/root/reviewer", recipient="/root", content="Two findings.")
    log.record("response_item", type="context_compaction")
    assert texts(backstory, log, "user") == ["Review it"]
    assert texts(backstory, log, "note") == ["Two findings."]
    assert "context_compaction" not in cli.run("doctor").output


def test_kimis_compact_and_its_canned_reply_are_notes(home, backstory):
    events = [
        ("TurnBegin", {"user_input": "Fix the total"}),
        ("ContentPart", {"text": "Fixed."}),
        ("TurnBegin", {"user_input": "/compact"}),
        ("ContentPart", {"text": "The context has been compacted."}),
    ]
    lines = [{"timestamp": 1.8e9, "message": {"type": kind, "payload": payload}} for kind, payload in events]
    wire = home / ".kimi/sessions/abc/kimi-session/wire.jsonl"
    wire.parent.mkdir(parents=True)
    wire.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    messages = backstory.show("kimi-session", roles=["user", "assistant", "note"]).messages
    assert [message.role for message in messages] == ["user", "assistant", "note", "note"]


def test_the_body_of_a_pi_skill_is_not_the_users(home, backstory):
    expanded = '<skill name="review" location="/skills/review.md">\nNever skip a file.\n</skill>\n\nonly the parser'
    lines = [
        {"type": "session", "id": "pi-session", "cwd": "/srv/shop", "timestamp": "2026-01-05T10:00:00Z"},
        {"type": "message", "id": "a1", "message": {"role": "user", "content": expanded}},
    ]
    log = home / ".pi/agent/sessions/--srv-shop--/2026-01-05T10-00-00-000Z_pi-session.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    assert [message.text for message in backstory.show("pi-session").messages] == ["/skill:review only the parser"]
