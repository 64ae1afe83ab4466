import json

import pytest
from support.logs import CodexLog


def call(log, name, arguments, state, output):
    form = f"Chunk ID: a1\nWall time: 1.0 seconds\nProcess {state}\nOriginal token count: 9\nOutput:\n"
    if "cmd" in arguments:
        form = f"Command: /bin/zsh -lc '{arguments['cmd']}'\n{form}"
    log._tool("function_call", {"name": name, "arguments": json.dumps(arguments)}, form + output)


@pytest.mark.parametrize("indexed_meanwhile", [False, True])
def test_a_polled_command_gets_its_output_and_status(cli, home, indexed_meanwhile):
    log = CodexLog(home).prompt("Fix the build")
    call(log, "exec_command", {"cmd": "go test ./..."}, "running with session ID 7", "# shop\n")
    call(log, "write_stdin", {"session_id": 7}, "running with session ID 7", "./cart.go:9:2: undefined: roundCents\n")
    if indexed_meanwhile:
        cli.text("index")
    call(log, "write_stdin", {"session_id": 7, "chars": ""}, "exited with code 1", "FAIL")
    log.edit("cart.go", "roundCents(x)", "round(x)")
    call(log, "exec_command", {"cmd": "go test ./..."}, "running with session ID 8", "")
    assert cli.json("fix", "undefined: roundCents")["fixes"] == []

    call(log, "write_stdin", {"session_id": 8}, "exited with code 0", "ok  shop")

    (fix,) = cli.json("fix", "undefined: roundCents")["fixes"]
    assert (fix["command"], fix["files"]) == ("go test ./...", ["cart.go"])
    assert cli.json("search", '"Wall time"')["hits"] == []


def script(log, source, *printed, state="Script completed", events=()):
    """A call in code mode, as it is logged where no `item_completed` event tells what ran."""
    log.record("response_item", type="custom_tool_call", call_id=source, name="exec", input=source)
    for event in events:
        log.record("event_msg", **event)
    log.record("response_item", type="custom_tool_call_output", call_id=source, output=told(state, printed))


def told(state, printed):
    texts = [f"{state}\nWall time 0.1 seconds\nOutput:\n", *printed]
    return [{"type": "input_text", "text": text if isinstance(text, str) else json.dumps(text)} for text in texts]


@pytest.mark.parametrize("indexed_meanwhile", [False, True])
def test_a_script_gives_its_commands_patches_and_late_results(cli, home, indexed_meanwhile):
    log = CodexLog(home).prompt("Fix the rounding of cart totals")
    run_tests = 'text(JSON.stringify(await tools.exec_command({cmd:"go test ./...",workdir:"/srv/shop"})))'
    script(log, run_tests, state="Script running with cell ID 3")
    if indexed_meanwhile:
        cli.text("index")
    waited = told("Script completed", [{"session_id": 71, "output": "./cart.go:9:2: undefined: roundCents\n"}])
    log._tool("function_call", {"name": "wait", "arguments": json.dumps({"cell_id": "3"})}, waited)
    script(log, 'text(await tools.write_stdin({session_id:71,chars:""}))', {"exit_code": 1, "output": "FAIL"})
    change = {"type": "update", "unified_diff": "@@ -9 +9 @@\n-roundCents(x)\n+round(x)\n"}
    patched = {
        "type": "patch_apply_end",
        "call_id": "exec-1",
        "success": True,
        "changes": {"/srv/shop/cart.go": change},
    }
    script(log, "text(await tools.apply_patch(patch))", "{}", events=[patched])
    script(log, f"{run_tests};", {"exit_code": 0, "output": "ok  shop"})
    commit = json.dumps({"cmd": 'git commit -am "Round totals once"'})
    script(log, f"text((await tools.exec_command({commit})).output)", "[main 1a2b3c4] Round totals once")

    (fix,) = cli.json("fix", "undefined: roundCents")["fixes"]
    assert (fix["command"], fix["files"]) == ("go test ./...", ["cart.go"])
    assert "Committed: 1a2b3c4 Round totals once" in cli.text("show", log.id, "--outline")
    assert cli.json("search", '"Wall time"')["hits"] == []


def test_a_script_that_hides_a_failure_is_no_passed_check(cli, home):
    log = CodexLog(home).prompt("Fix the rounding of cart totals").edit("cart.go", "a", "b")
    script(log, 'text((await tools.exec_command({"cmd":"go test ./..."})).output)', "--- FAIL: TestTotal\nFAIL")

    assert "`go test ./...` failed when last run" in cli.text("handoff", log.id)


def test_the_reviewer_of_approvals_costs_tokens_but_repeats_nothing(cli, home):
    work = CodexLog(home).prompt("Round cart totals to cents").reply("Cart totals are now rounded once, at the end.")
    reviewer = CodexLog(home, source={"subagent": {"other": "guardian"}}, parent_thread_id=work.id)
    reviewer.prompt("The following is the Codex agent history:\n[1] user: Round cart totals to cents")
    reviewer.reply('{"outcome":"allow"}', output=700)

    assert [hit["id"] for hit in cli.json("search", "cart totals")["hits"]] == [work.id]
    (stored,) = [each for each in cli.json("sessions", "--all")["sessions"] if each["id"] == reviewer.id]
    assert (stored["parent"], stored["output_tokens"]) == (work.id, 700)


@pytest.mark.parametrize(
    "wrapped",
    [
        "<codex_delegation>\n<source_thread_id>1</source_thread_id>\n<input>{}</input>\n</codex_delegation>",
        "## Code review guidelines:\n# Guidelines\nBe brief.\n\n## My request for Codex:\n{}",
    ],
)
def test_a_request_is_taken_out_of_its_wrapping(cli, home, wrapped):
    CodexLog(home).prompt(wrapped.format("Review the coupon rules")).reply("They hold.")

    assert cli.json("sessions")["sessions"][0]["first_user_text"] == "Review the coupon rules"


def test_a_stored_copy_of_a_transcript_ranks_below_its_original(cli, home):
    work = CodexLog(home).prompt("Round cart totals to cents").reply("They are now rounded once, at the end.")
    copy = "The following is the Codex agent history:\n" + "[1] user: Round cart totals to cents. Why only once?\n" * 3
    CodexLog(home, parent_thread_id=work.id).prompt(copy).reply('{"outcome":"allow"}')

    assert cli.json("search", "why are cart totals rounded only once")["hits"][0]["id"] == work.id
