import os
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.agent_logs import FORMATS
from support.agent_logs.script import conversation
from support.logs import ClaudeLog, CodexLog

from backstory.agents.base.records import Edit
from backstory.core.memory import open_memory
from backstory.core.paths import canonical
from backstory.history.edits import PastEdit
from backstory.recall.why.tracing import Hunk, trace

TOTAL = """def total(order):
    subtotal = sum(line.price * line.count for line in order.lines)
    return round_half_even(subtotal, 'cents')
"""
REFUND = """def refund(order):
    amount = total(order)
    return gateway.send_back(order.payment, amount)
"""


@pytest.fixture
def session(home, shop):
    """Starts a session, later than the one before."""
    minutes = count(0, 10)

    def start(log=ClaudeLog, cwd=shop.root, prompt="Work on the billing code, please"):
        return log(home, cwd, start=datetime.now(UTC) - timedelta(minutes=300 - next(minutes))).prompt(prompt)

    return start


@pytest.fixture
def author(shop, session):
    shop.write("billing.py", f"{TOTAL}\n\n{REFUND}")
    return session().write("billing.py", f"{TOTAL}\n\n{REFUND}")


def writers(cli, target):
    return {found["id"]: found["lines"] for found in cli.json("why", target)["sessions"]}


@pytest.mark.parametrize("log", [ClaudeLog, CodexLog])
def test_joins_callers_sessions_commits_and_cards(cli, shop, session, log):
    shop.write("billing.py", f"{TOTAL}\n\n{REFUND}")
    shop.commit("Start billing")
    agent = session(log, prompt="Totals are a cent off for the accountants").reply("Shall I?").prompt("yes")
    shop.change("billing.py", "round_half_even", "round_half_up", agent.reply("Half up, because the tax office does."))
    shop.commit("Round half up")
    cli.text("cards", "add", "--title", "Round half up", "--body", "By law.", "--about", "billing.py:total")
    cli.text("cards", "add", "--title", "Refunds are slow", "--body", "Days.", "--about", "billing.py:refund")

    answer = cli.json("why", "total")

    (found,) = answer["sessions"]
    assert (found["id"], found["lines"]) == (agent.id, [3])
    assert found["asked"] == "Totals are a cent off for the accountants … yes"
    assert found["reason"] == "Half up, because the tax office does."
    assert "round_half_up" in cli.text("show", agent.id, "--at", found["message"])
    assert {commit["subject"]: commit["lines"] for commit in answer["commits"]} == {
        "Round half up": [3],
        "Start billing": [1, 2],
    }
    assert [(card["title"], card["stale"]) for card in answer["cards"]] == [("Round half up", False)]
    text = cli.text("why", "billing.py:2")
    assert "Callers: refund billing.py:7" in text
    assert "No recorded session wrote lines 1-2." in text


# The builders of these four put the project in a fixed place.
@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"aider", "crush", "trae-editor", "zed", "zed-uncompressed"}))
def test_reads_every_agent_s_edits(cli, home, shop, name):
    shop.write("price0.py", "def total(a, b):\n    return a * b\n")
    FORMATS[name].write(home, conversation(turns=1, cwd=str(shop.root)))
    (found,) = cli.json("why", "price0.py")["sessions"]
    assert (found["lines"], found["asked"]) == ([2], "Question 1x0 价格")


def test_neighbours_failed_edits_and_overwritten_work_do_not_count(cli, shop, session, author):
    neighbour = shop.change(
        "billing.py", "'cents')\n\n\ndef refund(order)", "'cents')\n\n\ndef refund(order, why)", session()
    )
    session(CodexLog).edit("billing.py", "x", "    return round_half_even(subtotal, 'cents')", ok=False)
    shop.change("billing.py", "line.price * line.count", "line.cost", session())
    last = shop.change("billing.py", "line.cost", "line.net * line.count", session())
    assert writers(cli, "total") == {author.id: [1, 3], last.id: [2]}
    assert writers(cli, "refund") == {author.id: [7, 8], neighbour.id: [6]}
    assert writers(cli, "billing.py").keys() == {author.id, neighbour.id, last.id}


def test_reformatting_by_anyone_changes_nothing(cli, shop, session, author):
    wrapped = 'round_half_even(\n        subtotal,\n        "cents",\n    )'
    shop.change("billing.py", "round_half_even(subtotal, 'cents')", wrapped, session())
    shop.write(
        "billing.py", "\ufeff" + (shop.root / "billing.py").read_text().replace("    ", "\t").replace("\n", "\r\n")
    )
    assert writers(cli, "total").keys() == {author.id}


def test_follows_a_file_that_was_renamed_by_hand(cli, shop, session, author):
    editor = shop.change("billing.py", "'cents'", "'pence'", session())
    shop.write("money/sums.py", (shop.root / "billing.py").read_text())
    (shop.root / "billing.py").unlink()
    assert writers(cli, "total").keys() == {author.id, editor.id}


@pytest.mark.parametrize("path", ["billing.py", "sums.py", "old.py"])
def test_follows_lines_that_an_agent_moved(cli, shop, session, author, path):
    mover = shop.change("billing.py", f"{TOTAL}\n\n", "", session())
    if path == "sums.py":
        shop.write(path, TOTAL)
        mover.write(path, TOTAL)
    elif path == "old.py":
        shop.write(path, "import sys\n")
        shop.change(path, "import sys\n", f"import sys\n{TOTAL}", mover)
    else:
        shop.change(path, "amount)\n", f"amount)\n\n\n{TOTAL}", mover)
    assert writers(cli, "total").keys() == {author.id}


def test_a_session_that_moves_its_own_lines_still_wrote_them(cli, shop, author):
    shop.change("billing.py", f"{TOTAL}\n\n", "", author)
    shop.change("billing.py", "amount)\n", f"amount)\n\n\n{TOTAL}", author)
    assert writers(cli, "total") == {author.id: [6, 7, 8]}


def test_a_copy_belongs_to_whoever_made_it(cli, shop, session, author):
    shop.write("quotes.py", TOTAL)
    copier = session().write("quotes.py", TOTAL)
    assert writers(cli, "quotes.py:total").keys() == {copier.id}
    assert "Also so named: quotes.py:1" in cli.text("why", "total")


def test_writing_a_file_out_again_takes_no_credit_for_the_rest(cli, shop, session):
    shop.write("billing.py", TOTAL)
    shop.commit("By hand", "--date=2020-01-01T00:00:00")
    shop.write("billing.py", f"{TOTAL}\n\n{REFUND}")
    agent = session().tool("Read", {"file_path": f"{shop.root}/billing.py"}, TOTAL)
    agent.write("billing.py", f"{TOTAL}\n\n{REFUND}")
    assert (writers(cli, "total"), writers(cli, "refund")) == ({}, {agent.id: [6, 7, 8]})
    assert "No recorded session wrote these lines." in cli.text("why", "total")


@pytest.mark.parametrize("place", ["shop.worktrees/feat/x", "shop/.claude/worktrees/x", "elsewhere/tree"])
def test_work_in_a_worktree_counts_after_it_is_removed(cli, home, shop, session, place):
    shop.commit("Start", "--allow-empty")
    shop.git("worktree", "add", home / place)
    agent = session(cwd=home / place).write("billing.py", TOTAL)
    cli.text("index")
    shop.git("worktree", "remove", home / place)
    shop.write("billing.py", TOTAL)
    assert writers(cli, "total").keys() == {agent.id}


def test_another_project_counts_only_once_it_is_known_to_be_this_one(backstory, cli, home, shop, session):
    agent = session(cwd=home / "old/shop").write("billing.py", TOTAL)
    shop.write("billing.py", TOTAL)
    assert writers(cli, "total") == {}
    with closing(open_memory(backstory.home)) as db:
        db.execute(
            "INSERT INTO project_alias (old, new) VALUES (?, ?)", (canonical(agent.cwd), canonical(str(shop.root)))
        )
    assert writers(cli, "total").keys() == {agent.id}


def test_of_two_equal_lines_the_edited_one_is_told_apart(cli, shop, session):
    text = "def first(order):\n    return order.gross\n\n\ndef second(order):\n    return order.net\n"
    shop.write("pair.py", text)
    author = session().write("pair.py", text)
    editor = shop.change("pair.py", "    return order.net", "    return order.gross", session())
    assert (writers(cli, "first"), writers(cli, "second")) == ({author.id: [1, 2]}, {author.id: [5], editor.id: [6]})


@pytest.mark.parametrize("log", [ClaudeLog, CodexLog])
def test_edits_made_through_the_shell_count(cli, shop, session, log):
    shop.write("billing.py", f"{TOTAL}\n\n{REFUND}".replace("total(", "order_total("))
    writer = session(log).run(f"cat > billing.py <<'EOF'\n{TOTAL}EOF\npytest", "1 failed", ok=False)
    adder = session(log).run(f"cat >> billing.py <<'EOF'\n\n\n{REFUND}EOF")
    renamer = session(log).run(r"sed -i 's/\btotal(/order_total(/g' billing.py")
    assert writers(cli, "billing.py") == {writer.id: [2, 3], adder.id: [6, 7, 8], renamer.id: [1, 7]}


def test_shell_edits_in_codex_s_code_mode_count(cli, shop, session):
    shop.write("api/billing.py", TOTAL)
    log = session(CodexLog).record("response_item", type="custom_tool_call", call_id="c", name="exec", input="run()")
    ran = {"command": ["bash", "-lc", f"cat > billing.py <<'EOF'\n{TOTAL}EOF"], "cwd": (shop.root / "api").as_uri()}
    log.record("event_msg", type="item_completed", item={"type": "CommandExecution", "exit_code": 0, **ran})
    log.record("response_item", type="custom_tool_call_output", call_id="c", output="Script completed")
    assert writers(cli, "total") == {log.id: [1, 2, 3]}


def test_shell_edits_that_did_not_happen_do_not_count(cli, shop, session):
    shop.write("billing.py", TOTAL)
    shop.commit("By hand", "--date=2020-01-01T00:00:00")
    shop.write("billing.py", f"{TOTAL}\n\n{REFUND}")
    author = session().edit("billing.py", "'cents')", f"'cents')\n\n\n{REFUND}")
    write = f"cat > billing.py <<'EOF'\n{TOTAL}EOF\npytest"
    session().tool("Bash", {"command": write}, "The user doesn't want to proceed.", ok=False)
    session().run(write, "bash: line 1: billing.py: Permission denied", ok=False).run(f"make && {write}", ok=False)
    session().run("sed -i 's/round_down/round_half_even/; s/gateway.refund/gateway.send_back/' billing.py")
    assert (writers(cli, "billing.py:1-2"), writers(cli, "refund")) == ({}, {author.id: [6, 7, 8]})


def test_a_running_server_follows_a_project_move(cli, home, shop, author, monkeypatch):
    assert writers(cli, "total").keys() == {author.id}
    monkeypatch.chdir(home)
    os.utime(author.path, (1, 1))
    cli.text("project", "move", shop.root, home / "store", "--yes", "--force")
    monkeypatch.chdir(home / "store")
    assert writers(cli, "total").keys() == {author.id}


def test_any_text_file_can_be_asked_about(cli, shop, session):
    shop.write("设置 app.toml", "workers = 4\ntimeout = 30\n")
    agent = shop.change("设置 app.toml", "timeout = 30", "timeout = 90", session())
    assert (writers(cli, "设置 app.toml:1"), writers(cli, "设置 app.toml:2")) == ({}, {agent.id: [2]})
    assert "It has 2 lines" in cli.error("why", "设置 app.toml:3")
    assert "No symbol matches 'nothing'" in cli.error("why", "nothing")


def test_secrets_are_masked(cli, shop, session):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    shop.write("login.py", text := f"def login(token='{key}'):\n    return token\n")
    session(prompt=f"Log in with {key}").reply(f"Using {key}").write("login.py", text)
    shop.commit(f"Use {key}")
    assert key not in cli.text("--json", "why", "login")


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3), st.integers(0, 3)), max_size=12))
def test_every_line_is_traced_to_the_edit_that_wrote_it(changes):
    lines, hunks = [(f"line_{number}_by_hand()", None) for number in range(12)], []
    for number, (place, removed, added) in enumerate(changes):
        start = 1 + place % len(lines)
        new = [(f"line_{at}_of_edit_{number}_here()", number) for at in range(added)]
        before, after = lines[start - 1 : start + removed], [lines[start - 1], *new]
        old_text, new_text = ("\n".join(text for text, _ in side) for side in (before, after))
        hunks.append(Hunk(PastEdit(number, 1, number, Edit("a.py", old_text, new_text), False)))
        lines[start : start + removed] = new
    credits = trace("\n".join(text for text, _ in lines), range(1, len(lines) + 1), hunks)
    assert {line: [past.session for past in found] for line, found in credits.items()} == {
        line: [number] for line, (_, number) in enumerate(lines, 1) if number is not None
    }


def test_what_is_left_of_a_very_long_file_is_traced():
    written = [f"value_{number} = compute({number})" for number in range(12_000)]
    text = "\n".join([f"other_{number} = by_hand({number})" for number in range(11_000)] + written[11_000:])
    hunk = Hunk(PastEdit(1, 1, 1, Edit("a.py", new="\n".join(written), kind="write")))
    assert trace(text, range(1, 12_001), [hunk]).keys() == set(range(11_001, 12_001))


@pytest.mark.parametrize(
    "diagnosis",
    [
        "The gateway rejects a refund above the total, because it rounds each amount down.",
        "退款失败的原因是网关会向下取整。",
    ],
)
def test_the_reason_is_the_diagnosis_that_was_agreed_to(cli, shop, session, diagnosis):
    shop.write("billing.py", REFUND)
    log = session(prompt="Some customers get no money back").reply(f"Let me look.\n\n{diagnosis}").prompt("yes")
    log.reply("Now apply the fix:").write("billing.py", REFUND).reply("All tests pass.")
    (found,) = cli.json("why", "refund")["sessions"]
    assert [motive["text"] for motive in found["motives"]] == [diagnosis]


def test_the_reason_is_the_part_of_a_plan_that_bears_on_the_code(cli, shop, session):
    shop.write("billing.py", REFUND)
    plan = """Implement the following plan:

# Mend the shop

## Changes
- The logo is missing on phones, because its path is wrong.
- A refund fails, because the gateway is sent no payment.

## Verification
Check that a refund never fails, because the gateway is slow."""
    session(prompt=plan).write("billing.py", REFUND)
    (found,) = cli.json("why", "refund")["sessions"]
    assert found["asked"] == "Mend the shop"
    assert [motive["text"] for motive in found["motives"]] == [
        "A refund fails, because the gateway is sent no payment."
    ]


def test_without_a_motive_none_is_given(cli, shop, session):
    shop.write("billing.py", REFUND)
    shop.commit("Refunds\n\nAdd a refund function.\n\nCo-authored-by: Tester")
    log = session().reply("I'm checking the gateway first, because the refund can't work without it.")
    log.reply("Now I'll add the missing refund function:").write("billing.py", REFUND).reply("Added `refund`.")
    assert "Reason" not in cli.text("why", "refund")


def test_a_commit_gives_its_reason_where_no_session_was_recorded(cli, shop):
    shop.write("billing.py", REFUND)
    shop.commit("Add refunds\n\nCustomers could not get their\nmoney back.\n\nSigned-off-by: Tester")
    assert cli.json("why", "refund")["commits"][0]["reason"] == "Customers could not get their money back."


def test_a_step_that_names_no_subject_comes_with_the_goal_of_its_work(cli, shop, session):
    shop.write("billing.py", TOTAL)
    log = session(prompt="Round order totals to whole cents").edit("billing.py", "a", "b").reply("Two ways exist.")
    log.prompt("no, do it the second way that you described there").write("billing.py", TOTAL)
    assert "Working on: Round order totals to whole cents\n  Asked: no, do it" in cli.text("why", "total")
