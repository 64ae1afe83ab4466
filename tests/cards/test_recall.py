"""Cards and history's vectors, as `search`, `context`, `status` and `embed` show them."""

import threading

import pytest
from support.cards import TOKEN, add, repository
from support.embeddings import embedding_endpoint
from support.logs import ClaudeLog

from backstory.admin.upkeep import embed_gently, vector_coverage
from backstory.core.database import value
from backstory.core.embedding import NO_MODEL, require_embedder
from backstory.core.locks import exclusive
from backstory.history.store import reader
from backstory.history.vectors import embed_history


@pytest.fixture
def endpoint(monkeypatch):
    with embedding_endpoint(monkeypatch) as server:
        yield server


def ids(cli, *words):
    return [hit["id"] for hit in cli.json("search", *words)["hits"]]


def test_good_cards_lead_a_search_and_filters_choose_the_store(cli, home):
    session = ClaudeLog(home).prompt("rotate the signing certificate before friday").id
    card = add(cli, "Rotate the signing certificate", "Yearly.", "--tag", "ops")["id"]
    weak = add(cli, "Rotate photos")["id"]
    query = "rotate signing certificate"
    found = cli.json("search", query)
    assert [(hit["kind"], hit["id"]) for hit in found["hits"]] == [("card", card), ("session", session)]
    assert (found["modes"], found["notes"]) == (["keyword"], [NO_MODEL])
    assert ids(cli, query, "--in", "cards") == [card, weak]
    assert ids(cli, query, "--tag", "ops") == ids(cli, query, "--limit", 1) == ids(cli, card) == [card]
    assert ids(cli, query, "--in", "history") == ids(cli, query, "--source", "claude-code") == [session]
    assert ids(cli, query, "--project", "shop") == [card, session]
    assert ids(cli, query, "--in", "cards", "--until", "2020-01-01") == []
    assert "weak match" in cli.text("search", query, "--in", "cards")
    assert "Only cards have tags" in cli.error("search", query, "--tag", "ops", "--in", "history")
    assert "backstory embed" in cli.error("search", query, "--mode", "semantic")


def test_a_project_that_only_cards_know_can_be_searched(cli, home):
    ClaudeLog(home).prompt("deploy")
    card = add(cli, "deploy", "", "--project", repository(home / "blog"))
    assert ids(cli, "deploy", "--project", "blog") == [card["id"]]


def test_matching_cards_lead_the_context_of_their_own_project(cli, home, monkeypatch):
    work, personal = repository(home / "work" / "app"), repository(home / "personal" / "app")
    ClaudeLog(home, work).prompt("tidy the invoice rounding").reply("Done.")
    wanted = add(cli, "Invoice rounding happens once", "At the end.", "--project", work)["id"]
    unrelated = add(cli, "Deploy on Tuesdays", "", "--project", work)["id"]
    add(cli, "Invoice rounding elsewhere", "", "--project", personal)
    monkeypatch.chdir(work)
    context = cli.json("context", "--task", "invoice rounding")
    assert context["cards"] == [wanted]
    assert context["text"].index(wanted) < context["text"].index("tidy the invoice")
    assert cli.json("context")["cards"] == [unrelated, wanted]
    assert cli.json("context", "--max-tokens", 100)["tokens"] <= 100


def test_history_is_found_by_meaning_once_embedded(cli, home, endpoint):
    wanted = ClaudeLog(home).prompt("Nothing much here. " * 13).reply("car " * 30)
    other = ClaudeLog(home, "/srv/blog").prompt("doctor")
    assert "backstory embed" in cli.error("search", "automobile", "--mode", "semantic")
    assert cli.json("status")["vectors"]["sessions_embedded"] == 0
    assert cli.json("embed")["passages"] == 3
    assert "2 of 2 sessions" in cli.text("status")

    found = cli.json("search", "automobile")
    (hit,) = found["hits"]
    assert (hit["id"], hit["message"], hit["by_meaning"], found["modes"]) == (wanted.id, 2, True, ["hybrid"])
    assert hit["snippet"].startswith("car car")
    assert ids(cli, "automobile", "--mode", "semantic") == [wanted.id, other.id]
    assert ids(cli, "automobile", "--mode", "keyword") == ids(cli, "automobile", "--project", "blog") == []


def test_a_single_word_that_is_found_leaves_the_model_alone(cli, home, endpoint):
    ClaudeLog(home).prompt("car")
    cli.json("embed")
    endpoint.texts.clear()
    assert (cli.json("search", "car")["modes"], endpoint.texts) == (["keyword"], [])


def test_auto_mode_ranks_alike_in_a_command_and_in_a_program(backstory, cli, home, endpoint):
    holder = ClaudeLog(home).prompt("car")
    alike = ClaudeLog(home).prompt("automobile")
    cli.json("embed")
    for query, expected in {"car": [holder.id], '"car"': [holder.id], "which car": [holder.id, alike.id]}.items():
        assert ids(cli, query) == [hit.id for hit in backstory.search(query).hits] == expected


def test_an_exact_identifier_ranks_first_in_hybrid_search(cli, home, endpoint):
    exact = ClaudeLog(home).prompt("build it").run("make", "error TS2345: wrong argument")
    for _ in range(3):
        ClaudeLog(home).prompt("error error")
    cli.json("embed")
    assert ids(cli, "error TS2345", "--mode", "hybrid")[0] == exact.id


def test_embedding_goes_newest_first_resumes_and_sends_no_secret(backstory, cli, home, endpoint):
    ClaudeLog(home).prompt("older")
    ClaudeLog(home).prompt(f"newer {TOKEN}").reply("and longer").prompt("still")
    cli.json("index")

    def interrupt(task, done, total):
        if endpoint.texts:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed_history(backstory.home, require_embedder(backstory.home), interrupt)
    assert "1 session of 2 cannot" in cli.json("search", "automobile")["notes"][0]
    cli.json("embed")
    assert endpoint.texts == ["newer [REDACTED]", "and longer", "still", "automobile", "older"]


def test_every_message_has_its_opening_embedded_before_any_is_embedded_whole(backstory, cli, home, endpoint):
    older = ClaudeLog(home).prompt("automobile")
    ClaudeLog(home).prompt("Opening words. " * 20 + "\n" + "Closing words. " * 20).reply("A reply.")
    cli.json("index")

    def stop_at_the_second_round(task, done, total):
        if "in detail" in task:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed_history(backstory.home, require_embedder(backstory.home), stop_at_the_second_round)
    assert [text[:7] for text in endpoint.texts] == ["Opening", "A reply", "automob"]
    found = cli.json("search", "which car")
    assert found["hits"][0]["id"] == older.id
    assert "1 session of 2 cannot be fully" in found["notes"][0]
    assert cli.json("embed")["passages"] == 1
    assert endpoint.texts[-1].startswith("Closing")
    assert cli.json("search", "which car")["notes"] == []


def test_only_new_passages_are_embedded_as_a_session_grows_or_is_reindexed(backstory, cli, home, endpoint, monkeypatch):
    log = ClaudeLog(home).prompt("first " * 40)
    assert cli.json("embed")["passages"] == 1
    log.reply("second " * 35)
    assert cli.json("embed")["passages"] == 1
    cli.json("index", "--rebuild")
    assert cli.json("embed")["passages"] == 0
    assert cli.json("embed", "--rebuild")["passages"] == 2
    monkeypatch.setenv("BACKSTORY_EMBEDDING_MODEL", "another")
    assert cli.json("embed")["passages"] == value(reader(backstory.home), "SELECT count(*) FROM talk_vector") == 2
    cli.json("forget", log.id, "--yes")
    assert value(reader(backstory.home), "SELECT count(*) FROM talk_vector") == 0


def test_background_embedding_gives_way_and_can_be_switched_off(backstory, cli, home, endpoint, monkeypatch):
    ClaudeLog(home).prompt("car")
    add(cli, "doctor")
    cli.json("index")
    for lock in ("embed.lock", "embed-background.lock"):
        with exclusive(backstory.home.data / lock):
            embed_gently(backstory.home, threading.Event())
    with monkeypatch.context() as settings:
        settings.setenv("BACKSTORY_EMBEDDING_BACKGROUND", "false")
        embed_gently(backstory.home, threading.Event())
    assert endpoint.texts == []
    embed_gently(backstory.home, threading.Event())
    assert vector_coverage(backstory.home).is_complete


def test_embed_includes_the_current_repository(cli, home, endpoint, monkeypatch):
    assert cli.json("embed")["code"] is None
    (repository(home / "shop") / "cart.py").write_text("def total(items):\n    return sum(items)\n")
    monkeypatch.chdir(home / "shop")
    assert cli.json("embed")["code"] == 1
