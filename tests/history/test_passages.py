"""Passages are what search ranks, shows and embeds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cards import repository
from support.embeddings import embedding_endpoint
from support.logs import ClaudeLog

from backstory.history.passages import cut_text

FILLER = "The weather was mild and nothing else happened on that afternoon. " * 12


@pytest.fixture
def endpoint(monkeypatch):
    with embedding_endpoint(monkeypatch) as server:
        yield server


def hits(backstory, query, **options):
    return backstory.search(query, store="history", **options).hits


@given(
    st.lists(st.sampled_from(["word ", "One. ", "\n", "\n\n", "# Title\n", "```\n", "数据。", "x" * 400]), max_size=80)
)
def test_cutting_loses_nothing_and_keeps_passages_short(parts):
    pieces = [piece for piece, _ in cut_text("".join(parts))]
    assert "".join("".join(pieces).split()) == "".join("".join(parts).split())
    assert all(0 < len(piece.encode()) <= 1100 for piece in pieces)


def test_words_together_in_the_conversation_beat_words_scattered_through_tool_output(backstory, home):
    answer = ClaudeLog(home).prompt("Refuse a gift card that pays for another").reply("A gift card cannot buy one now.")
    scattered = ClaudeLog(home).prompt("Tidy the notes")
    for word in ("prevent", "people", "buying", "gift", "card", "another"):
        scattered.run("cat notes.txt", f"some {word} here").reply("Next file.")
    found = hits(backstory, "prevent people from buying a gift card with another")
    assert [hit.id for hit in found] == [answer.id, scattered.id]


def test_the_snippet_is_the_passage_that_answers(backstory, home):
    answer = "Refunds time out because the ledger lock is held during the call."
    ClaudeLog(home).prompt("Look at refunds").reply(f"Refunds are old.\n\n{FILLER}\n\n# Cause\n{answer}\n\n{FILLER}")
    (hit,) = hits(backstory, "why do refunds time out on the ledger")
    assert answer in hit.snippet
    assert (hit.message, hit.role) == (2, "assistant")


def test_an_identifier_in_a_question_comes_first_even_from_tool_text(backstory, home):
    exact = ClaudeLog(home).prompt("Deploy it").run("make deploy", "fatal: ERR_QUOTA_17", ok=False)
    ClaudeLog(home).prompt("Why does the upload keep failing at night?").reply("The upload keeps failing on a timeout.")
    hit = hits(backstory, "why does the upload keep failing with ERR_QUOTA_17")[0]
    assert (hit.id, hit.message) == (exact.id, 2)


def test_a_pasted_error_finds_its_line_though_details_differ(backstory, home):
    failed = ClaudeLog(home).prompt("Start it").run("make run", "bind failed: socket address occupied, port 8080")
    ClaudeLog(home).prompt("Which port does the socket use?").reply("Any port.")
    hit = hits(backstory, "bind failed: socket address occupied, port 9191")[0]
    assert (hit.id, hit.message) == (failed.id, 2)


def test_plans_and_commit_messages_count_as_conversation(backstory, home):
    planned = ClaudeLog(home).prompt("Plan it").tool("ExitPlanMode", {"plan": "We are sharding the ledgers."})
    committed = ClaudeLog(home).prompt("Commit").run("git commit -m 'Stop caching prices'")
    assert [hit.id for hit in hits(backstory, "shard ledger")] == [planned.id]
    assert [(hit.id, hit.snippet) for hit in hits(backstory, "cached price")] == [(committed.id, "Stop caching prices")]


def test_titles_and_names_are_searched(cli, backstory, home):
    titled = ClaudeLog(home).prompt("Go on").line({"type": "custom-title", "customTitle": "Walrus migration"})
    named = ClaudeLog(home).prompt("Something else")
    cli.text("session", "rename", named.id, "结账 pelican")
    for query, log in {"walrus migrations": titled, "pelican": named, "结账": named}.items():
        assert [(hit.id, hit.partial) for hit in hits(backstory, query)] == [(log.id, False)]


def test_a_secret_that_spans_passages_is_masked_in_each(cli, home, endpoint):
    lines = [f"MIIEv{number}QIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj" for number in range(20)]
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *lines, "-----END " + "PRIVATE KEY-----"])
    ClaudeLog(home).prompt(f"Install this:\n{key}\nThen restart the gateway.")
    cli.json("embed")
    told = cli.text("search", "restart gateway") + cli.text("context", "-p", "shop", "--task", "restart gateway")
    assert "restart the gateway" in told
    assert "QIBADAN" not in told + "".join(endpoint.texts)


def test_repeats_code_and_narration_are_not_embedded(cli, home, endpoint):
    for _ in range(2):
        ClaudeLog(home).prompt("My car").reply("Let me look at it.").reply("It stalls.\n```\nengine = None\n```")
    cli.json("embed")
    assert sorted(endpoint.texts) == ["It stalls.", "My car"]
    assert len(cli.json("search", "automobile")["hits"]) == 2


def test_the_current_project_is_embedded_first(cli, home, endpoint, monkeypatch):
    here = repository(home / "here")
    older = ClaudeLog(home, here).prompt("older but here")
    ClaudeLog(home, "/srv/blog", start=older.now).prompt("newer but elsewhere")
    monkeypatch.chdir(here)
    cli.json("embed")
    assert endpoint.texts == ["older but here", "newer but elsewhere"]
