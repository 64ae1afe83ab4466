from contextlib import closing

import pytest
from support.cards import TOKEN, add, found, repository, write_lines
from support.embeddings import embedding_endpoint

from backstory.cards.search import search_cards
from backstory.cards.vectors import embed_cards
from backstory.core.database import column
from backstory.core.embedding import NO_MODEL, require_embedder
from backstory.core.errors import BackstoryError
from backstory.core.memory import open_memory
from backstory.core.projects import identify
from backstory.core.text import estimate_tokens


@pytest.fixture
def endpoint(monkeypatch):
    with embedding_endpoint(monkeypatch) as server:
        yield server


@pytest.mark.parametrize(
    ("body", "query"),
    [
        ("发布之后数据库连接池耗尽了", "连接"),
        ("发布之后数据库连接池耗尽了", "库连接池"),
        ("发布之后数据库连接池耗尽了", "为什么连接池会耗尽"),
        ("データベースの接続が切れた", "接続"),
        ("데이터베이스 연결이 끊겼다", "연결"),
        ("Call parseHttpRequest first.", "parse_http_request"),
        ("Set max_retry_count to 3.", "maxRetryCount"),
        ("It was retried twice.", "retries"),
        *((f"About {text} here.", text) for text in ("foo-bar", "a.b()", "C++", "why?", "NOT", 'stray"quote')),
        ("filler " * 6000 + "needle", "needle"),
    ],
    ids=lambda text: text[:12],
)
def test_keywords_find_a_card_without_any_model(backstory, cli, body, query):
    add(cli, "Wanted", body)
    add(cli, "Other", "Unrelated 内容.")
    results = search_cards(backstory.home, query)
    assert ([hit.title for hit in results.hits], results.mode, results.notes) == (["Wanted"], "keyword", [NO_MODEL])


def test_a_mode_that_was_asked_for_and_is_unavailable_is_an_error(cli):
    add(cli, "Any")
    with pytest.raises(BackstoryError, match="backstory embed"):
        found("any", "semantic")


def test_a_project_sees_its_own_cards_and_the_global_ones(backstory, cli, home):
    work = repository(home / "work" / "app", "git@example.com:acme/app.git")
    clone = repository(home / "clone", "https://example.com/acme/app")
    personal = repository(home / "personal" / "app")
    for title, project in (("work", work), ("personal", personal), ("everywhere", "global")):
        add(cli, title, "deploy", "--project", project)
    assert sorted(found("deploy", project=identify(clone))) == ["everywhere", "work"]
    assert sorted(found("deploy", project=identify(personal))) == ["everywhere", "personal"]
    assert "Several projects" in cli.error("cards", "list", "--project", "app")
    with closing(open_memory(backstory.home)) as db:
        db.execute("INSERT INTO project_alias VALUES (?, ?)", (identify(personal).key, identify(work).key))
    assert len(found("deploy", project=identify(personal))) == 3


def test_several_tags_mean_all_of_them(cli):
    add(cli, "both", "deploy", "--tag", "Db,ci")
    add(cli, "one", "deploy", "--tag", "db")
    assert found("deploy", tags=("db", "CI")) == ["both"]


def test_a_summary_is_short_and_starts_at_the_match(backstory, cli):
    add(cli, "Pool", "## Goal\n" + "Some background. " * 40 + "PgBouncer drops prepared statements. " + "More. " * 90)
    (hit,) = search_cards(backstory.home, "pgbouncer").hits
    assert hit.snippet.startswith("PgBouncer drops")
    assert estimate_tokens(hit.line()) <= 60


def test_a_chance_word_is_marked_as_weak(backstory, cli):
    add(cli, "Rotate the signing certificate", "Do it before it expires.")
    assert not search_cards(backstory.home, "signing certificate expires").hits[0].weak
    assert "(weak match)" in search_cards(backstory.home, "rotate images uploaded from phones sideways").hits[0].line()


def test_saving_never_calls_the_model_and_search_catches_up(backstory, cli, endpoint):
    add(cli, "car", "car")
    add(cli, "doctor", "doctor")
    assert endpoint.texts == [] and found("automobile", "keyword") == []
    hits = search_cards(backstory.home, "汽车").hits
    assert [(hit.title, hit.weak) for hit in hits] == [("car", False), ("doctor", True)]


def test_vectors_follow_edits_and_deletions(cli, endpoint):
    first, second = add(cli, "one", "car"), add(cli, "two", "doctor")
    assert found("automobile")[0] == "one"
    cli.json("cards", "edit", first["id"], "--body", "cat")
    cli.json("cards", "edit", second["id"], "--body", "car")
    assert (found("automobile")[0], found("feline")[0]) == ("two", "one")
    cli.json("cards", "rm", second["id"], "--yes")
    assert found("automobile") == ["one"]


def test_the_end_of_a_long_card_is_found_by_meaning(cli, endpoint):
    add(cli, "long", "Nothing much here.\n" * 400 + "doctor " * 200)
    add(cli, "short", "doctor and several other things")
    assert found("physician")[0] == "long"


def test_a_section_of_a_long_card_is_not_blurred_by_its_neighbours(cli, endpoint):
    others = [f"## Part {n}\n\n" + " ".join(f"word{n}x{place}" for place in range(12)) for n in range(12)]
    add(cli, "long", "\n\n".join([*others[:6], "## Doctor\n\nAsk the doctor.", *others[6:]]))
    add(cli, "short", "doctor and several other things")
    assert found("physician")[0] == "long"


def test_an_exact_identifier_outranks_nearness(backstory, cli, home, endpoint):
    cards = [{"title": f"near {n}", "body": f"reset reset conn conn err err {n}"} for n in range(40)]
    cards.append({"title": "exact", "body": "One of many unrelated words in this card is ERR_CONN_RESET."})
    cli.json("cards", "import", write_lines(home / "cards.jsonl", cards))
    embed_cards(backstory.home, require_embedder(backstory.home))
    assert found("err-conn-reset")[0] == "exact"


def test_a_change_of_model_embeds_again(backstory, cli, endpoint, monkeypatch):
    add(cli, "car", "car")
    assert [
        embed_cards(backstory.home, require_embedder(backstory.home)),
        embed_cards(backstory.home, require_embedder(backstory.home)),
    ] == [1, 0]
    endpoint.width = 64
    with pytest.raises(BackstoryError, match="--rebuild"):
        found("automobile")
    monkeypatch.setenv("BACKSTORY_EMBEDDING_MODEL", "smaller")
    assert found("automobile") == ["car"]
    with closing(open_memory(backstory.home)) as db:
        assert column(db, "SELECT model FROM card_vector") == ["smaller"]


def test_the_endpoint_gets_its_key_and_no_secret(cli, endpoint, monkeypatch):
    monkeypatch.setenv("BACKSTORY_EMBEDDING_API_KEY", "local")
    add(cli, "car")
    found(f"car {TOKEN}")
    assert endpoint.authorization == "Bearer local"
    assert "car [REDACTED]" in endpoint.texts


@pytest.mark.parametrize("failures", [[404], [200, 404]])
def test_a_failing_endpoint_leaves_keyword_search_and_says_so(backstory, cli, endpoint, failures):
    add(cli, "car")
    endpoint.failures = list(failures)
    results = search_cards(backstory.home, "car")
    assert [hit.title for hit in results.hits] == ["car"]
    assert "keyword only" in results.notes[0]
    endpoint.failures = [404]
    with pytest.raises(BackstoryError, match="no such model"):
        found("car", "hybrid")


def test_a_folder_that_gains_a_remote_keeps_its_cards_and_its_name(cli, home):
    shop = repository(home / "shop")
    add(cli, "before", "", "--project", shop)
    (shop / ".git" / "config").write_text('[remote "origin"]\n\turl = git@example.com:acme/shop.git\n')
    add(cli, "after", "", "--project", shop)
    assert cli.json("cards", "list", "--project", "shop")["total"] == 2


def test_half_of_a_chinese_word_is_a_weak_match(backstory, cli):
    add(cli, "长连接断开")
    add(cli, "连接复用")
    assert [hit.weak for hit in search_cards(backstory.home, "连接池").hits] == [True, True]
