"""Which sessions are distilled, by whom, and what becomes of the card."""

from datetime import UTC, datetime, timedelta

import pytest
from support.cards import TOKEN, listed, repository
from support.logs import ClaudeLog, CodexLog
from support.models import ERROR, FIX, fixing, lesson


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def due(cli):
    return [candidate["id"] for candidate in cli.json("distil", "--dry-run")["candidates"]]


def test_only_finished_top_level_sessions_are_due(cli, home, agents, write_settings):
    write_settings('[history]\nexclude = ["/srv/secret"]')
    finished, busy = fixing(home), fixing(home)
    fixing(home, parent=finished.id)
    fixing(home, parent=busy.id, start=ago(minutes=20))
    fixing(home, start=ago(minutes=110))
    fixing(home, start=ago(days=8))
    fixing(home, cwd="/srv/secret")
    fixing(home, cwd="/cache/backstory-own-run")
    ClaudeLog(home).prompt("ping").reply("pong")
    assert due(cli) == [finished.id]
    assert agents.calls == []
    assert cli.json("daemon", "bill")["runs"] == []


def test_a_card_links_to_its_evidence_and_is_updated_when_the_session_grows(cli, home, endpoint):
    log = fixing(home)
    assert "saved" in cli.text("distil")
    [card] = listed(cli)
    assert (card["title"], card["project"], card["session"]) == ("Totals multiply", "/srv/shop", log.id)
    assert [(proof["message"], proof["quote"]) for proof in card["evidence"]] == [(2, ERROR), (4, "pytest tests")]
    assert [anchor["path"] for anchor in card["about"]] == ["price.py"]
    assert due(cli) == []

    log.prompt("Always round half up.").reply("Noted.")
    endpoint.answer = lesson(
        FIX, {"kind": "decision", "text": "金额四舍五入。", "quote": "always round half-up"}, title="新"
    )
    assert cli.json("distil")["results"][0]["outcome"] == "updated"
    [again] = listed(cli)
    assert (again["id"], again["title"], again["version"]) == (card["id"], "新", 2)


@pytest.mark.parametrize("change", [("edit", "--body", "My own words."), ("rm", "--yes")])
def test_a_card_that_the_user_changed_is_left_alone(cli, home, endpoint, change):
    log = fixing(home)
    card = cli.json("distil")["results"][0]["card"]
    cli.text("cards", change[0], card["id"], *change[1:])
    log.prompt("One more thing.").reply("Done.")
    assert due(cli) == []


def test_distilling_a_session_by_id_keeps_what_the_user_wrote_on_its_card(cli, home, endpoint):
    log = fixing(home)
    card = cli.json("distil")["results"][0]["card"]
    cli.text("cards", "edit", card["id"], "--tag", "mine", "--category", "billing")
    again = cli.json("distil", log.id)["results"][0]["card"]
    assert (again["tags"][0], again["category"]) == ("mine", "billing")
    cli.text("cards", "edit", card["id"], "--body", "My own words.")
    assert cli.json("distil", log.id)["results"][0]["outcome"] == "known"
    assert listed(cli)[0]["body"] == "My own words."


def test_nothing_worth_keeping_is_final(cli, home, endpoint):
    fixing(home)
    endpoint.answer = '<think>{"a": 1}</think>Sure:\n```json\n{"worth_keeping": false, "title": null}\n```'
    assert "nothing worth keeping" in cli.text("distil")
    assert (listed(cli), due(cli)) == ([], [])


def test_no_model_means_no_card(cli, home, agents):
    fixing(home)
    (agents.folder / "claude").unlink(missing_ok=True)
    (agents.folder / "claude.cmd").unlink(missing_ok=True)
    assert "`claude` is not on the PATH" in cli.error("distil")
    assert (listed(cli), agents.calls) == ([], [])  # Codex is installed, but nobody said that it may see this


def test_another_agent_gets_a_masked_transcript_only_when_named(cli, home, agents, write_settings):
    fixing(home).prompt(f"Use {TOKEN} and read @~/.ssh/config").reply("No.")
    write_settings('[learn]\nagent = "codex"\nprefer_fork = true')
    assert cli.json("distil", "--dry-run")["candidates"][0]["route"] == "a fork in claude-code"
    write_settings('[learn]\nagent = "Codex"')
    cli.text("distil")
    [call] = agents.calls
    assert call["name"] == "codex" and "fork" not in call["arguments"]
    assert ERROR in call["prompt"] and TOKEN not in call["prompt"] and " @~" not in call["prompt"]


def test_a_session_of_another_provider_or_profile_is_not_sent(cli, home, write_settings):
    write_settings('[sources]\nroots = { claude-code = ["~/work/.claude"] }')
    fixing(home, model="MiniMax-M2")
    fixing(home / "work")
    assert [candidate["route"] for candidate in cli.json("distil", "--dry-run")["candidates"]] == [None, None]


def test_a_long_transcript_is_cut_to_fit_and_keeps_both_ends(cli, home, endpoint, monkeypatch):
    log = CodexLog(home).prompt("The opening request.")
    log.run("make all", "The early error.", ok=False)
    for number in range(300):
        log.run(f"make step{number}", "输出 line\n" * 300)
    log.reply("The closing words.")
    endpoint.answer, endpoint.takes_schema = {"worth_keeping": False}, False
    monkeypatch.setenv("BACKSTORY_LEARN_TRANSCRIPT_TOKENS", "3000")
    monkeypatch.setenv("BACKSTORY_LEARN_API_KEY", "abc")
    cli.text("distil")
    prompt = endpoint.requests[-1]["messages"][0]["content"]
    assert all(text in prompt for text in ("The opening request.", "The early error.", "The closing words."))
    assert len(prompt) < 12_000
    assert endpoint.requests[-1]["key"] == "Bearer abc"


def test_failures_are_capped_and_billed(cli, home, agents, monkeypatch):
    monkeypatch.setenv("BACKSTORY_LEARN_ATTEMPTS", "2")
    fixing(home)
    agents.answers(error="Please log in")
    assert "Please log in" in cli.error("distil")
    agents.answers("Lorem ipsum {")
    assert "not the JSON" in cli.error("distil")
    assert (listed(cli), due(cli)) == ([], [])
    assert ["--resume" in call["arguments"] for call in agents.calls] == [True, False]
    spent = cli.json("daemon", "bill")
    assert [run["error"] for run in spent["runs"]] == ["bad_answer", "agent_failed"]
    assert (spent["tokens"], spent["cost_usd"]) == (1100, pytest.approx(0.0045))


def test_a_secret_is_masked_even_without_the_words_around_it(cli, home, agents, tmp_path):
    fixing(home).run("cat .env", "DB_PASSWORD=x9Kq2mLp7Zw4\nPORT=80")
    agents.answers(lesson({**FIX, "text": f"Log in with x9Kq2mLp7Zw4 or {TOKEN}."}, title="x9Kq2mLp7Zw4"))
    cli.text("distil")
    assert listed(cli)[0]["body"].startswith("Log in with [REDACTED] or [REDACTED].")
    assert not any(b"x9Kq2mLp7Zw4" in path.read_bytes() for path in (tmp_path / "backstory").glob("memory.db*"))


def test_an_unproven_claim_is_dropped_with_the_title(cli, home, endpoint):
    fixing(home)
    invented = {"kind": "decision", "text": "We use Redis.", "quote": "let us use Redis"}
    endpoint.answer = lesson(invented, FIX, title="We use Redis")
    assert "1 claim dropped" in cli.text("distil")
    assert "Redis" not in str(listed(cli))


def test_invented_evidence_leaves_no_card(cli, home, endpoint):
    fixing(home)
    endpoint.answer = lesson({**FIX, "quote": "KeyError: 'currency' is missing"})
    assert "bears out none" in cli.error("distil")
    assert listed(cli) == []


@pytest.mark.parametrize("text", ['dream = "at three"', 'url = "localhost:11434"\nmodel = "m"', "attempts = 0"])
def test_a_bad_setting_is_named(cli, write_settings, text):
    write_settings(f"[learn]\n{text}")
    assert text.split()[0] in cli.error("distil", "--dry-run").partition("Check")[0]


def test_a_distilled_card_goes_stale_even_if_nobody_looked_before_the_change(cli, home, endpoint):
    shop = repository(home / "shop")
    (shop / "price.py").write_text("total = price * qty\n")
    fixing(home, cwd=str(shop))
    cli.text("distil")
    (shop / "price.py").write_text("total = price * qty - discount\n")
    assert [card["stale"] for card in listed(cli)] == [True]


def test_a_distilled_card_is_tied_to_the_function_that_was_mended_and_not_its_neighbour(cli, home, endpoint):
    shop = repository(home / "shop")
    source = "def total(price, qty):\n    return price * qty\n\n\ndef tax(total):\n    return total / 5\n"
    (shop / "price.py").write_text(source)
    fixing(home, cwd=str(shop))
    cli.text("distil")
    (shop / "price.py").write_text(source.replace("/ 5", "/ 4"))
    (card,) = listed(cli)
    assert ([tie["symbol"] for tie in card["about"]], card["stale"]) == (["total"], False)
    assert ">" not in cli.json("search", "--in", "cards", card["title"])["hits"][0]["snippet"]
