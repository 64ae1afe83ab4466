"""Search by keyword and by meaning, through the command line and MCP."""

import json

import pytest
from support.embeddings import embedding_endpoint
from support.mcp_client import McpClient

from backstory.code.vectors import embed_repository
from backstory.core.embedding import require_embedder

FILLER = "".join(f"    step_{n} = {n}\n" for n in range(150))
SHOP = {
    "src/net.py": '''
        def parseHTTPRequest(raw):
            """Split the bytes into a start line and headers."""
            return load_cfg(raw)
        def load_cfg(raw): ...
        def serve():
            parseHTTPRequest(b"")
    ''',
    "src/garage.go": "package src\n// Parks the car under the roof.\nfunc Park() {}\n// 计算订单总价\nfunc Total() {}",
    "src/long.py": f"def migrate():\n{FILLER}    rotate_signing_keys = True\n{FILLER}",
    "tests/test_net.py": "def test_parse_http_request():\n    'parse http request'",
    "docs/net.md": "# Network\n\n```\n# not a heading\n```\n\n## Parse http request\n\nParse each http request.",
}


def test_a_hit_has_its_place_signature_relations_and_lines(tree):
    assert tree.write(SHOP).text("search", "parsing http requests", "-n", 1).splitlines()[:4] == [
        "src/net.py:1  def parseHTTPRequest(raw)",
        "  callers: serve :6",
        "  calls: load_cfg",
        '  2| """Split the bytes into a start line and headers."""',
    ]


def test_modes_and_styles(tree):
    tree.write(SHOP)
    assert "|" not in tree.text("search", "parse request", "--mode", "graph")
    assert "callers" not in tree.text("search", "parse request", "--no-enrich")
    assert tree.text("search", "parseHTTPRequest", "--compact", "-n", 1) == "src/net.py:1  parseHTTPRequest\n"
    assert "keyword only" in tree.json("search", "parse request")["note"]


@pytest.mark.parametrize(
    ("query", "name"),
    [("load configuration", "load_cfg"), ("loadCfg", "load_cfg"), ("订单", "Total"), ("net.serve()", "serve")],
)
def test_spellings(tree, query, name):
    assert tree.write(SHOP).json("search", query)["hits"][0]["name"] == name


@pytest.mark.parametrize("query", ["foo-bar", "a.b()", "C++", "why?", "NOT", 'stray"', "the", "***"])
def test_any_text_is_a_query(tree, query):
    assert tree.write(SHOP).json("search", query)["retrieval"] == "keyword"


def test_a_snippet_shows_the_matching_lines_of_a_long_function(tree):
    hit = tree.write(SHOP).json("search", "rotate signing keys")["hits"][0]
    assert (hit["name"], hit["snippet"][0]) == ("migrate", [152, "rotate_signing_keys = True"])


def test_a_cut_snippet_says_where_its_symbol_ends(tree):
    assert "  … cut; ends at line 302" in tree.write(SHOP).text("search", "rotate signing keys").splitlines()
    assert "cut" not in tree.text("search", "parseHTTPRequest", "-n", 1)


def test_the_symbol_that_does_it_comes_before_those_that_mention_it(tree):
    mentions = "".join(f"def step{n}():\n    log('remove the expired session, session {n}')\n" for n in range(5))
    tree.write({"store.py": f"{mentions}def delete_expired_sessions(db):\n    db.run(1)"})
    assert tree.json("search", "remove expired sessions")["hits"][0]["name"] == "delete_expired_sessions"


def test_one_word_in_a_name_does_not_outweigh_the_whole_question_in_a_body(tree):
    namesakes = "".join(f"def {word}(self):\n    self.step()\n" for word in ("evict", "random", "entries"))
    culling = 'def cull(self):\n    """Evict random entries when the folder is full."""\n' + "    self.step()\n" * 4
    tree.write({"cache.py": namesakes + culling})
    assert tree.json("search", "evict random entries")["hits"][0]["name"] == "cull"


def test_migrations_fixtures_and_configuration_rank_below_live_code(tree):
    code = "def add_member_email(member):\n    member.email = ''"
    lesser = {"app/migrations/0001.py": code, "db/migrate/1.py": code, "app/fixtures/a.py": code}
    tree.write({**lesser, "app/a.yml": "add member email", "zoo/live.py": code})
    assert tree.paths("add an email to a member")[0] == tree.paths("add_member_email")[0] == "zoo/live.py"


def test_nonsense_finds_nothing_and_a_typo_gets_a_suggestion(backstory, tree, monkeypatch):
    assert tree.write(SHOP).paths("xqzzy blorf wibble request") == []
    assert "Did you mean parseHTTPRequest?" in tree.text("search", "parseHTPRequets")
    assert "Did you mean" not in tree.text("search", "rotate_signing_keys")
    with embedding_endpoint(monkeypatch):
        embed_repository(backstory.home, tree.root)
        monkeypatch.setattr(type(require_embedder(backstory.home)), "is_calibrated", True)
        assert tree.paths("xqzzy blorf wibble") == []


def test_snippets_share_one_budget(tree):
    tree.write({f"m{n}.py": f"def migrate():\n{FILLER}" for n in range(30)})
    hits = tree.json("search", "migrate step", "-n", 30)["hits"]
    assert len(hits) == 30 and 500 < sum(len(text) for hit in hits for _, text in hit["snippet"]) <= 1300


def test_filters_and_demotion(tree, cli):
    tree.write(SHOP)
    query = "parse http request"
    assert tree.paths(query)[0] == "src/net.py"
    assert tree.paths(query, "--tests").index("tests/test_net.py") < tree.paths(query, "--tests").index("docs/net.md")
    assert tree.paths(query, "--docs").index("docs/net.md") < tree.paths(query, "--docs").index("tests/test_net.py")
    assert tree.paths(query, "--path", "tests") == tree.paths(query, "--path", "**/test_*.py") == ["tests/test_net.py"]
    (hit,) = tree.json("search", query, "--ext", ".MD")["hits"]
    assert (hit["line"], hit["name"]) == (7, "Parse http request")
    assert "No indexed file is under" in cli.error("code", "search", query, "--path", "nowhere", "-p", tree.root)


def test_secrets_are_masked_in_answers_and_before_embedding(backstory, tree, monkeypatch):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    tree.write({"a.py": f'def connect(token="{token}"):\n    """Uses {token} to connect."""\n    send("{token}")'})
    with embedding_endpoint(monkeypatch) as endpoint:
        embed_repository(backstory.home, tree.root)
        answers = [tree.json("search", "connect"), tree.json("callers", "connect"), endpoint.texts]
    assert "REDACTED" in json.dumps(answers[0]) and token[:12] not in json.dumps(answers)


def test_meaning_finds_what_words_do_not(backstory, tree, make_tree, monkeypatch):
    tree.write(SHOP)
    with embedding_endpoint(monkeypatch) as endpoint:
        assert "no vectors yet" in tree.json("search", "automobile")["note"]
        assert embed_repository(backstory.home, tree.root) == 5
        for mode in ("both", "vector"):
            assert tree.paths("汽车", "--mode", mode)[0] == "src/garage.go"
        assert tree.paths("automobile", "--mode", "graph") == []

        endpoint.texts.clear()
        embed_repository(backstory.home, make_tree("worktree").write(SHOP).root)
        assert endpoint.texts == []

        tree.write({"src/clinic.py": 'def visit():\n    """The doctor is in."""'})
        assert tree.paths("physician")[0] == "src/clinic.py"


def test_a_rebuild_replaces_the_vectors_of_every_repository(backstory, tree, make_tree, cli, monkeypatch):
    other = make_tree("other").write(SHOP)
    monkeypatch.chdir(tree.write(SHOP).root)
    with embedding_endpoint(monkeypatch) as endpoint:
        for each in (tree, other):
            embed_repository(backstory.home, each.root)
        endpoint.width = 256
        assert "embed --rebuild" in cli.error("code", "search", "automobile")
        assert cli.json("embed", "--rebuild")["code"] == 5
        assert embed_repository(backstory.home, other.root) == 5
        assert [each.paths("automobile")[0] for each in (tree, other)] == ["src/garage.go"] * 2


def test_vector_mode_without_a_model_says_so(tree, cli):
    assert "backstory embed" in cli.error("code", "search", "x", "--mode", "vector", "-p", tree.write(SHOP).root)


def test_one_server_follows_edits_in_several_repositories(tree, make_tree):
    other = make_tree("other").write({"b.py": "def elsewhere(): ..."})
    with McpClient("--tools", "code", cwd=tree.write(SHOP).root) as client:
        tools = client.tools()
        listed = json.dumps([tools["code_search"], tools["code_trace"]], separators=(",", ":"))
        assert len(listed) <= 2000 and "grep" in tools["code_search"]["description"]
        assert client.call("code_search", query="parseHTTPRequest").startswith("src/net.py:1")
        assert client.call("code_search", query="elsewhere", project=str(other.root)).startswith("b.py:1")
        for n in range(4):
            tree.write({f"new/deep{n // 2}/use.py": f"from src.net import serve\ndef user{n}():\n    serve()"})
            assert f"user{n}" in client.call("code_trace", target="serve")
        assert "needs a `target`" in client.error("code_trace", action="impact")
        client.call("code_clear")
        assert "not indexed" in client.call("code_status")
        assert "user3" in client.call("code_trace", action="impact", target="load_cfg")


def test_a_hit_names_its_class_once(tree):
    tree.write({"cart.go": "package shop\nfunc (c *Cart) Total() int { return 0 }"})
    tree.write({"cart.py": "class Cart:\n    def empty(self): ..."})
    assert tree.text("search", "Cart.Total").splitlines()[0] == "cart.go:2  func (c *Cart) Total() int"
    assert tree.text("search", "Cart.empty").splitlines()[0] == "cart.py:2  def empty(self)  (in Cart)"
