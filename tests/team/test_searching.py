import inspect
import json
import re
import subprocess
import sys
import threading

import pytest
from support.mcp_client import McpClient
from support.servers import MilvusLite, wait_until

from backstory.code.index.repository import repository
from backstory.code.search.records import CodeQuery
from backstory.code.team import links, reader
from backstory.code.team import search as team_search

REFUND = (
    'def refund_order(order):\n    """Give the money back to the customer. 退款给客户"""\n    return -order.total\n'
)


@pytest.fixture
def search(cli):
    def run(clone, query, *options, branch="main"):
        return cli.json("code", "search", query, "-p", clone.path, *options, *(("--branch", branch) if branch else ()))

    return run


def linked(backstory, clone):
    """The clone's link to main, once its local index is built."""
    backstory.team.link("main", project=clone.path)
    link = backstory.home.shared(links.Links).of(clone.path)
    wait_until(lambda: not link.is_warming)
    return link


def places(found):
    return [(hit["path"], hit["name"], hit["branch"]) for hit in found["hits"]]


@pytest.mark.parametrize("line_ends", ["false", "true"])
def test_a_fresh_clone_gets_vector_answers_and_embeds_only_the_query(origin, index, search, endpoint, line_ends):
    origin.commit({f"shop/part{n}.py": f"def part{n}():\n    pass\n" for n in range(5)})
    index()
    clone = origin.clone("clone", "-c", f"core.autocrlf={line_ends}")
    endpoint.texts.clear()
    assert places(search(clone, "automobile", "--mode", "vector"))[0] == ("shop/garage.py", "park", "")
    assert endpoint.texts == ["automobile"]
    assert search(clone, "take payment")["hits"][0]["callers"] == ["finish shop/checkout.py:5"]


def test_a_linked_clone_ranks_exactly_as_one_that_embedded_itself(origin, index, search, cli, monkeypatch, tmp_path):
    index()
    clone = origin.clone()
    linked = search(clone, "put the automobile in order")["hits"]
    monkeypatch.setenv("BACKSTORY_HOME", str(tmp_path / "alone"))
    monkeypatch.chdir(clone.path)
    cli.text("embed")
    assert search(clone, "put the automobile in order", branch=None)["hits"] == linked


def test_hits_outside_the_working_tree_are_marked(origin, index, search, cli):
    clone = origin.clone()
    billing = (origin.path / "shop/billing.py").read_text()
    origin.commit({"returns/refund.py": REFUND, "shop/billing.py": f"{billing}\n\ndef void_invoice():\n    pass\n"})
    index()
    for query in ("refund_order", "give money back", "退款"):
        assert places(search(clone, query))[0] == ("returns/refund.py", "refund_order", "main"), query
    assert places(search(clone, "void_invoice"))[0] == ("shop/billing.py", "void_invoice", "main")
    assert places(search(clone, "charge_card"))[0] == ("shop/billing.py", "charge_card", "")
    assert places(search(clone, "order", "--path", "returns")) == [("returns/refund.py", "refund_order", "main")]
    assert not search(clone, "refund_order", "--ext", "go")["hits"]
    said = cli.text("code", "search", "refund_order", "-p", clone.path, "--branch", "main")
    assert f"refund.py:1  def refund_order(order) [on main at {origin.head[:10]}, not in the working tree]" in said
    assert "3| return -order.total" in said


@pytest.mark.parametrize("how", ["write", "commit"])
def test_a_file_edited_locally_answers_from_the_local_copy(origin, index, search, how):
    index()
    clone = getattr(origin.clone(), how)({"shop/garage.py": '\n\ndef tow(vehicle):\n    """Drag the car away."""\n'})
    assert places(found := search(clone, "automobile"))[0] == ("shop/garage.py", "tow", "")
    assert found["hits"][0]["line"] == 3
    assert "park" not in [name for _, name, _ in places(search(clone, "park"))]


def test_without_a_model_the_branch_is_searched_by_keyword(origin, index, search, monkeypatch):
    clone = origin.clone()
    origin.commit({"refund.py": REFUND})
    index()
    monkeypatch.delenv("BACKSTORY_EMBEDDING_URL")
    found = search(clone, "money back")
    assert (places(found)[0][0], found["retrieval"]) == ("refund.py", "keyword+team")
    assert "keyword only" in found["note"]


def test_links_last_for_the_servers_life_and_several_clients_search_at_once(origin, index):
    clone = origin.clone()
    index()
    origin.git("switch", "-c", "next")
    origin.commit({"refund.py": REFUND})
    index("next")
    command = [sys.executable, "-m", "backstory", "code", "search", "refund_order", "--branch", "next", "--json"]
    others = [subprocess.Popen(command, cwd=origin.clone(name, "-b", "main").path, stdout=-1) for name in "ab"]
    with McpClient("--tools", "team", cwd=clone.path) as agent:
        assert [line.split()[0] for line in agent.call("code_link").splitlines()] == ["main", "next"]
        assert "It has main, next" in agent.error("code_link", branch="last")
        assert "refund.py" not in agent.call("code_search", query="refund_order")
        assert f"next at {origin.head[:10]}" in agent.call("code_link", branch="next")
        assert "(linked)" in agent.call("code_link")
        assert any("[on next at" in agent.call("code_search", query="refund_order") for _ in range(50))
        assert agent.call("code_unlink") == "Unlinked from next."
        assert "refund.py" not in agent.call("code_search", query="refund_order")
    assert [json.loads(other.communicate()[0])["hits"][0]["branch"] for other in others] == ["next", "next"]


def test_the_team_answers_while_the_first_local_index_is_being_built(backstory, origin, index, monkeypatch):
    monkeypatch.setattr(team_search, "_EARLY_SECONDS", 60)
    index()
    clone = origin.clone().write({"shop/billing.py": "# rewritten\n", "shop/checkout.py": None})
    with repository(backstory.home, clone.path).lock:  # which the build needs
        backstory.team.link("main", project=clone.path)
        found = backstory.code.search("automobile order", project=clone.path)
    assert {hit.path: hit.branch for hit in found.hits} == {"shop/garage.py": "", "shop/checkout.py": "main"}
    assert "still being built" in found.note
    wait_until(lambda: not backstory.home.shared(links.Links).of(clone.path).is_warming)
    assert backstory.code.search("rewritten", project=clone.path).hits[0].path == "shop/billing.py"


def test_a_link_follows_new_commits(backstory, origin, index, monkeypatch):
    monkeypatch.setattr(links, "_SECONDS_BETWEEN_CHECKS", 0)
    index()
    clone = origin.clone()
    link = linked(backstory, clone)
    origin.commit({"refund.py": REFUND})
    index()
    assert (
        team_search.search_linked(link, clone.path, CodeQuery("refund_order"), wait_seconds=60).hits[0].commit
        == origin.head
    )


def test_local_answers_come_when_the_team_is_slow_or_gone_and_say_so(
    backstory, origin, search, cli, tmp_path, monkeypatch
):
    server = MilvusLite(tmp_path).start()
    monkeypatch.setenv("BACKSTORY_TEAM_MILVUS", server.url)
    try:
        cli.json("team", "index", origin.path, "--branch", "main")
        link = linked(backstory, origin)
    finally:
        server.kill()
    stalled = threading.Event()
    monkeypatch.setattr(links, "_SECONDS_BETWEEN_CHECKS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(team_search, "branch_hits", lambda *_: stalled.wait(60) and [])
        for wait in (0.01, 3600):  # the second does not wait, since the first failed
            found = team_search.search_linked(link, origin.path, CodeQuery("automobile"), wait_seconds=wait)
            assert (found.hits[0].name, "did not answer in time" in found.note) == ("park", True)
        stalled.set()
    backstory.team.unlink(project=origin.path)
    found = search(origin, "automobile")
    assert found["hits"][0]["name"] == "park"
    assert f"The team index at {server.url} is unreachable" in found["note"]


def test_the_developers_side_cannot_write():
    called = set(re.findall(r'_call(?:_loaded)?\(\s*"(\w+)"', inspect.getsource(reader)))
    reads = {"list_collections", "has_collection", "describe_collection", "search", "query_iterator"}
    assert called == reads | {"load_collection"}
    check = "import sys, backstory.code.team.search; assert 'backstory.code.team.writer' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
