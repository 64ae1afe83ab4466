"""Editors start the MCP server in the home folder, and say in other ways which project is open."""

import pytest
from support.logs import ClaudeLog
from support.mcp_client import McpClient
from support.models import eventually
from support.workbench import repository


@pytest.fixture
def shop(cli, home):
    folder = repository(home / "my 商店", {"cart.py": "def total(items):\n    return sum(items)\n"})
    ClaudeLog(home, folder).prompt("Round the cart totals to whole cents").reply("They are rounded now.")
    cli.text("index")
    return folder


@pytest.mark.parametrize("way", ["roots", "variable"])
def test_the_open_folder_is_the_project(cli, shop, way):
    told = {"roots": [shop.as_uri()]} if way == "roots" else {"env": {"WORKSPACE_FOLDER_PATHS": str(shop)}}
    with McpClient(**told) as client:
        assert "cart totals" in client.call("get_context")
        assert eventually(lambda: "cart.py" in str(client.result("code_search", query="total")))
        client.call("save_insight", content="Always round cart totals.", about=["cart.py:total"])
    [card] = cli.json("cards", "list")["cards"]
    assert (card["project_name"], card["about"][0]["path"]) == (shop.name, "cart.py")


def test_the_server_follows_its_client_and_asks_when_nothing_is_open(cli, home, shop):
    blog = repository(home / "blog", {"post.py": ""})
    with McpClient("--tools", "decisions", roots=[blog.as_uri(), shop.as_uri()]) as client:
        assert client.call("get_context").startswith(f"Note: This is for {blog}. For {shop}, set `cwd`.")
        client.roots = [shop.as_uri()]
        assert "cart totals" in client.call("get_context")

        client.roots = [home.as_uri()]
        assert "`cwd`" in client.error("get_context")
        assert "`project`" in client.error("code_search", query="total")
        refusal = client.error("save_insight", content="Always round cart totals.")
        assert "`wing`" in refusal
        assert '"global"' in refusal
        assert "`cwd`" in client.error("list_decisions")
        assert "cart totals" in client.call("get_context", cwd=str(shop))
        client.call("save_insight", content="Prefer small commits.", wing="global")
    assert [card["body"] for card in cli.json("cards", "list")["cards"]] == ["Prefer small commits."]


def test_a_server_that_was_started_in_a_repository_stays_there(home, shop):
    with McpClient(cwd=shop, roots=[repository(home / "blog", {"post.py": ""}).as_uri()]) as client:
        assert "cart totals" in client.call("get_context")
