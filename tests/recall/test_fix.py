import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.logs import ClaudeLog, CodexLog

from backstory.history.commands import steps_of
from backstory.recall.fix.error_text import messages_in, normal
from backstory.recall.fix.fixes import known_fix


def traceback(message, folder="/srv/shop", line=12, function="load", source="import yaml"):
    return (
        f'Traceback (most recent call last):\n  File "{folder}/app/config.py", line {line}, in {function}\n'
        f"    {source}\n{message}"
    )


NO_YAML = "ModuleNotFoundError: No module named 'yaml'"


def fixed(home, output, command="pytest", log=ClaudeLog, cwd="/srv/shop"):
    log = log(home, cwd).prompt("Make the tests pass").run(command, output, ok=False)
    return log.edit("app/config.py", "old = 1", "new = 2").run(command, "3 passed")


@pytest.mark.parametrize("log", [ClaudeLog, CodexLog])
def test_gives_the_steps_between_failing_and_passing(cli, home, log):
    session = log(home).prompt("Run the tests").edit("before.py", "a", "b")
    session.run("pytest -x", traceback(NO_YAML), ok=False).run("cat requirements.txt", "flask")
    session.run("pip install yaml", "ERROR: No matching distribution", ok=False).edit("wrong.py", "a", "b", ok=False)
    session.run("pytest -x", traceback(NO_YAML), ok=False).run("pip install pyyaml", "Installed")
    session.edit("requirements.txt", "flask", "flask\npyyaml").run("cd /srv/shop && pytest -q 2>&1", "3 passed")
    session.reply("The package is called pyyaml.").edit("after.py", "a", "b")

    pasted = traceback(NO_YAML, folder=r"C:\Users\Li Ming\store", line=98)
    (fix,) = cli.json("fix", pasted)["fixes"]

    assert (fix["session"], fix["files"], fix["commands"]) == (session.id, ["requirements.txt"], ["pip install pyyaml"])
    assert "  + pyyaml\n" in (text := cli.text("fix", input=pasted))
    assert "The package is called pyyaml." in text


@pytest.mark.parametrize(
    "edit",
    [
        "sed -i 's/old = 1/new = 2/' app/config.py &&",
        "cat > app/config.py <<'EOF'\nnew = 2\n" + "# padding\n" * 40 + "EOF\n",
        "python3 - <<'PY'\nopen('app/config.py', 'w').write('new = 2')\nPY\n",
    ],
)
def test_an_edit_and_the_check_may_be_one_command(cli, home, edit):
    log = CodexLog(home).prompt("Run the tests").run(f"{edit.replace('2', '3')} pytest", traceback(NO_YAML), ok=False)
    log.run(f"{edit} pytest", "3 passed")
    (fix,) = cli.json("fix", NO_YAML)["fixes"]
    assert (fix["files"], fix["changes"][0]["added"][0]) == (["app/config.py"], "new = 2")


@pytest.mark.parametrize(
    "form",
    [
        traceback("{0}: {1}", source="raise source.error(text)"),
        "/srv/a.js:3\nthrow e\n^\n\n{0}: {1}\n    at f (a.js:3:7)",
    ],
)
@pytest.mark.parametrize("name", ["re.error", "库存不足", "OutOfStock"])
def test_an_exception_is_known_by_its_place_whatever_it_is_called(cli, home, form, name):
    log = fixed(home, form.format(name, "no apples"))
    assert [fix["session"] for fix in cli.json("fix", form.format(name, "no apples"))["fixes"]] == [log.id]
    assert cli.json("fix", form.format(name, "no pears"))["fixes"] == []


def test_an_edit_is_not_offered_unasked_for_the_same_mistake_in_other_code(backstory, cli, home):
    message = "ValueError: too many values to unpack (expected 2)"
    fixed(home, traceback(message, source="key, value = line.split()"))
    cli.text("index")
    assert known_fix(backstory.home, traceback(message, source="key, value = line.split()"), "/srv/shop")
    assert not known_fix(
        backstory.home, traceback(message, function="resize", source="width, height = shape"), "/srv/shop"
    )


def test_another_script_passing_is_no_fix(cli, home):
    log = ClaudeLog(home).prompt("Try it").run("python3 - <<'PY'\nimport yaml\nPY", traceback(NO_YAML), ok=False)
    log.run("python3 - <<'PY'\nprint(1)\nPY", "1")
    assert cli.json("fix", NO_YAML)["fixes"] == []


@pytest.mark.parametrize(
    ("printed", "asked"),
    [
        ("src/a.c:3:9: error: ‘count’ undeclared", "/home/li/lib/b.c:77:1: error: 'count' undeclared"),
        ("./main.go:5:2: undefined: parseFlags", "cmd/run.go:50:12: undefined: parseFlags"),
        ("ValueError: <Pool at 0x7f3a2c> is closed", "ValueError: <Pool at 0x10b2d4e50> is closed"),
        ("Error: ENOENT, open '/srv/my shop/app.json'", r"Error: ENOENT, open 'C:\work\app.json'"),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 10.0.0.7:6543"),
        ("E   KeyError: 'tenant'", "web-1 | 2027-01-02 10:00:01 \x1b[31mKeyError\x1b[0m: 'tenant'\r\n"),
        (traceback(NO_YAML), "no module named 'yaml'"),
        ("错误：无法连接数据库（重试 3 次）", "错误：无法连接数据库（重试 12 次）"),
        ("Error: no package 'ky' imported from /srv/a.js", "Error: no package 'ky' imported from /opt/b.js"),
        ("bash: pnpm: command not found", "pnpm: command not found"),
    ],
)
def test_finds_an_error_whose_incidentals_differ(cli, home, printed, asked):
    session = fixed(home, printed)
    assert [fix["session"] for fix in cli.json("fix", asked)["fixes"]] == [session.id]


@pytest.mark.parametrize(
    ("printed", "asked"),
    [
        (traceback(NO_YAML), traceback("ModuleNotFoundError: No module named 'yaml.cyaml'")),
        ("./main.go:5:2: undefined: parseFlags", "./main.go:5:2: undefined: parse"),
        ("Error: Request failed with status code 404", "Error: Request failed with status code 500"),
        (
            "error[E0425]: no `a`\nerror: aborting due to 1 error",
            "error[E0599]: no `b`\nerror: aborting due to 1 error",
        ),
        (
            traceback("IndexError: list index out of range", function="first", source="rows[0]"),
            traceback("IndexError: list index out of range", function="parse", source="argv[1]"),
        ),
    ],
)
def test_a_different_error_gets_nothing(cli, home, printed, asked):
    fixed(home, printed)
    assert cli.json("fix", asked) == {"fixes": [], "unresolved": [], "cards": []}
    assert cli.text("fix", asked) == "This error has not been seen before.\n"


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "opencode"])
def test_finds_the_fix_in_a_real_agent_s_log(cli, home, agent):
    shutil.copytree(Path(__file__).parents[1] / f"fixtures/recorded/{agent}-tools/home", home, dirs_exist_ok=True)
    (fix,) = cli.json("fix", "AssertionError: total is wrong")["fixes"]
    assert (fix["files"], fix["changes"][0]["added"]) == (["price.py"], ["return price * qty"])


def test_a_failure_that_never_passed_is_unresolved(backstory, cli, home):
    session = ClaudeLog(home).prompt("Go").run("pytest", NO_YAML, ok=False).edit("a.py", "a", "b").run("ruff check")
    session.run("pytest tests/other.py", "1 passed").run("pytest | tail -3", "TypeError: worse\n1 failed")
    found = cli.json("fix", NO_YAML)
    assert (found["fixes"], [failure["session"] for failure in found["unresolved"]]) == ([], [session.id])
    assert known_fix(backstory.home, NO_YAML, "/srv/shop") == ""


def test_a_pipe_may_hide_a_failure_but_reading_a_log_is_none(cli, home):
    ClaudeLog(home).prompt("Look").run("cat old.log | tail", NO_YAML).run("cat old.log | tail", "")
    session = ClaudeLog(home).prompt("Go").run("pytest 2>&1 | tail -5", NO_YAML)
    session.run("pip install pyyaml && pytest | tail -1", "2 passed")
    found = cli.json("fix", NO_YAML)
    assert [(fix["session"], fix["commands"]) for fix in found["fixes"]] == [
        (session.id, ["pip install pyyaml && pytest | tail -1"])
    ]
    assert found["unresolved"] == []


def test_a_child_s_edits_are_part_of_the_fix(cli, home):
    parent = ClaudeLog(home).prompt("Go").run("pytest", NO_YAML, ok=False)
    parent.now = ClaudeLog(home, parent=parent.id, start=parent.now).prompt("Fix it").edit("setup.py", "a", "b").now
    parent.run("pytest", "ok")
    assert cli.json("fix", NO_YAML)["fixes"][0]["files"] == ["setup.py"]


def test_the_hook_hears_only_of_a_certain_fix(backstory, cli, home):
    fixed(home, traceback(NO_YAML))
    ClaudeLog(home).prompt("Go").run("make", "Error: flaky socket", ok=False).run("make", "ok")
    ClaudeLog(home).prompt("Go").run("make", "Error: lost race", ok=False).run("./bench.sh").run("make", "ok")
    cli.text("index")
    assert "app/config.py" in known_fix(backstory.home, traceback(NO_YAML, line=40), "/srv/shop")
    assert known_fix(backstory.home, traceback(NO_YAML), "/srv/another") == ""
    assert known_fix(backstory.home, "Error: flaky socket", "/srv/shop") == ""
    assert known_fix(backstory.home, "Error: lost race", "/srv/shop") == ""
    assert "with no edit or command in between" in cli.text("fix", "Error: flaky socket")


@pytest.mark.parametrize(
    "form", ["--- FAIL: {0} (0.00s)\n    cart_test.go:12: {1}\nFAIL", "error: {1}\n(fail) cart > {0} [1ms]\n 1 fail"]
)
def test_the_error_is_matched_and_not_the_name_of_the_test(cli, home, form):
    log = fixed(home, form.format("TestCheckout", "open db: connection refused"))
    assert cli.json("fix", input=form.format("TestCheckout", "total = 9, want 10"))["fixes"] == []
    (fix,) = cli.json("fix", input=form.format("TestRefund", "open db: connection refused"))["fixes"]
    assert fix["session"] == log.id


@pytest.mark.parametrize(
    ("line", "whole"),
    [
        ("AssertionError: total is wrong", traceback("{}", "/ci", 9, "check", "assert total(3, 2) == 6")),
        ("psql: connection refused", "{}\nError: the migration stopped"),
        ("a.go:1:1: undefined: tax", "".join(f"a.go:1:1: undefined: x{n}\n" + "{}\n" * (n == 6) for n in range(12))),
        ("a_test.go:1: got " + "Plan:{Name:main} " * 50, "--- FAIL: TestPlan (0.1s)\n    {}\nFAIL"),
    ],
)
def test_more_detail_finds_no_less(cli, home, line, whole):
    log = fixed(home, traceback(line) if "Assert" in line else line)
    for asked in (line, whole.replace("{}", line)):
        assert [fix["session"] for fix in cli.json("fix", input=asked)["fixes"]] == [log.id]


def test_leads_with_the_edit_that_ended_the_error(cli, home):
    error = "cart/cart.go:9:2: undefined: roundCents"
    log = ClaudeLog(home).prompt("Go").run("go test ./cart", error, ok=False).edit("README.md", "a", "b")
    log.edit("cart/cart.go", "roundCents(x)", "round(x)").run("git add -A && git commit -m wip").run("./bench.sh")
    log.run("go test ./cart", "tax.go:1:1: missing return", ok=False).edit("cart/tax.go", "}", "return 0 }")
    log.run("mise run test", "ok").reply("Now let me commit.")
    (fix,) = cli.json("fix", error)["fixes"]
    assert [change["path"] for change in fix["changes"]] == ["cart/cart.go"]
    assert (fix["files"][0], fix["commands"], fix["summary"]) == ("cart/cart.go", [], "")


def test_the_hook_keeps_quiet_about_another_file_and_about_trouble_that_ended_by_itself(backstory, cli, home):
    unused, sandboxed = 'app/config.py:6:2: "strings" imported and not used', "panic: bind: operation not permitted"
    for error in (unused, sandboxed):
        fixed(home, error)
    refused = "Error: connect ECONNREFUSED 127.0.0.1:5432"
    ClaudeLog(home).prompt("Go").run("npm test", refused, ok=False).run("docker compose up -d db").run("npx vitest")
    cli.text("index")
    assert known_fix(backstory.home, unused.replace("config", "cart"), "/srv/shop") == ""
    assert known_fix(backstory.home, sandboxed, "/srv/shop") == ""
    assert "Ran: docker compose up -d db" in known_fix(backstory.home, refused, "/srv/shop")


def test_cards_on_the_same_error_come_too(cli):
    for title, body in [("Install pyyaml", "ModuleNotFoundError for yaml"), ("Other", "No module named 'requests'")]:
        cli.text("cards", "add", "--title", title, "--body", body)
    assert [card["title"] for card in cli.json("fix", traceback(NO_YAML))["cards"]] == ["Install pyyaml"]


def test_secrets_are_masked(cli, home):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    session = ClaudeLog(home).prompt("Go").run("deploy", "Error: bad credentials", ok=False)
    session.edit(".env", "", f"TOKEN={key}").run(f"export TOKEN={key}").run("deploy").reply(f"Used {key}")
    text = cli.text("--json", "fix", "Error: bad credentials")
    assert text.count("[REDACTED]") == 3
    assert key not in text


def test_an_empty_or_endless_error_is_refused(cli):
    assert "empty" in cli.error("fix", input="\n")
    assert "limit" in cli.error("fix", input="x" * 1_100_000)


@given(st.text())
def test_any_text_can_be_read(text):
    assert all(message.text == normal(message.line) for message in messages_in(f"Error: {text}"))
    assert all(steps_of(text))


def test_an_error_that_was_printed_in_colour_is_found(cli, home):
    session = fixed(home, "\x1b[31m\x1b[1mReferenceError\x1b[22m: cartKeyFor is not defined\x1b[39m")
    assert [fix["session"] for fix in cli.json("fix", "ReferenceError: cartKeyFor is not defined")["fixes"]] == [
        session.id
    ]


def test_a_linters_finding_is_the_error_and_the_code_that_it_quotes_is_not():
    output = """src/cart.ts:18:14 lint/style/useConst ━━━━━━━━━━
  × This let declares a variable that is only assigned once.
  > 18 │ let state = "failed";
check ━━━━━━━━━━
  × Some errors were emitted while running checks."""
    assert [message.line for message in messages_in(output)] == [
        "This let declares a variable that is only assigned once."
    ]


def test_many_edits_that_the_error_does_not_name_are_marked_as_a_guess(cli, home):
    session = ClaudeLog(home).prompt("Rename things").run("pytest", traceback(NO_YAML), ok=False)
    for number in range(5):
        session.edit(f"page{number}.py", "old = 1", "new = 2")
    session.run("pytest", "3 passed").reply("On to the footer.")
    told = cli.text("fix", traceback(NO_YAML))
    assert "may have ended for another reason" in told and "new = 2" not in told and "footer" not in told
