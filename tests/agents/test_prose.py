"""Who wrote what, in the places where agents keep prose."""

import json

import pytest
from support.logs import ClaudeLog, CodexLog

from backstory.core.home import Home
from backstory.history.prose import session_prose
from backstory.history.store import reader

DECLINED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.fixture
def prose(backstory):
    def read(log):
        session, opened = backstory.session.find(log.id), Home()
        pieces = list(session_prose(reader(opened), session))
        opened.close()
        return pieces

    return read


def said(pieces):
    return [(piece.speaker, piece.kind, piece.text) for piece in pieces]


def test_a_plan_is_the_agents_and_feedback_on_it_is_the_users(home, prose):
    log = ClaudeLog(home).prompt("Implement the following plan:\n\n# Refunds\n\nUser feedback on this plan: be brief")
    feedback = f"{DECLINED} To tell you how to proceed, the user said:\nNo queue."
    log.tool("ExitPlanMode", {"plan": "Use a queue.", "planFilePath": "/p.md"}, feedback, ok=False)
    log.tool("ExitPlanMode", {}, "User has approved your plan.\n\n## Approved Plan:\nUse a table.")
    pieces = prose(log)
    assert said(pieces) == [
        ("agent", "plan", "# Refunds"),
        ("user", "feedback", "be brief"),
        ("agent", "plan", "Use a queue."),
        ("user", "feedback", "No queue."),
        ("agent", "plan", "Use a table."),
    ]
    assert [piece.text for piece in pieces if piece.declined] == ["Use a queue."]


def test_answers_keep_their_questions(home, prose):
    answered = 'User has answered your questions: "Which store?"="SQLite", "Cache it?"="No". You can now continue.'
    claude = ClaudeLog(home).prompt("go").tool("AskUserQuestion", {"questions": []}, answered)
    codex = CodexLog(home).prompt("go")
    asked = json.dumps({"questions": [{"id": "store", "question": "Which store?"}]})
    answer = '{"answers":{"store":{"answers":["Redis"]}}}'
    codex._tool("function_call", {"name": "request_user_input", "arguments": asked}, answer)
    codex.reply("Here it is.\n<proposed_plan>\nUse Redis.\n</proposed_plan>")
    assert [(p.question, p.text) for p in prose(claude)[1:]] == [("Which store?", "SQLite"), ("Cache it?", "No")]
    assert said(prose(codex)[1:]) == [
        ("user", "answer", "Redis"),
        ("agent", "reply", "Here it is."),
        ("agent", "plan", "Use Redis."),
    ]


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("git add . && git commit -m 'Round once' -m 'Cents were lost.'", "commit"),
        ("git commit -am \"$(cat <<'EOF'\nRound once\n\nCents were lost.\n\nSigned-off-by: A\nEOF\n)\"", "commit"),
        ("git -C api commit -F - <<EOF\nRound once\n\nCents were lost.\nEOF", "commit"),
        ("gh pr create --title='Round once' --body \"$(cat <<EOF\nCents were lost.\nEOF\n)\"", "pull_request"),
    ],
)
def test_commits_and_pull_requests_that_were_made(home, prose, command, kind):
    log = ClaudeLog(home).prompt("commit").run(command, ok=False).run(command).run("git log --grep commit -m")
    assert said(prose(log)[1:]) == [("agent", kind, "Round once\n\nCents were lost.")]


def test_summaries_slash_commands_and_a_childs_prompt(home, prose):
    log = ClaudeLog(home).prompt("<command-name>/review</command-name><command-args>mind the locks</command-args>")
    log.prompt("This session is being continued from another.\n\nSummary:\nLocks are done.", isCompactSummary=True)
    log.prompt("[Request interrupted by user]").reply("Stopped.")
    child = ClaudeLog(home, parent=log.id).prompt("Never use locks.")
    typed, summary = said(prose(log))[:2]
    assert (typed, summary) == (("user", "prompt", "/review mind the locks"), ("agent", "summary", "Locks are done."))
    assert said(prose(child)) == [("agent", "prompt", "Never use locks.")]
