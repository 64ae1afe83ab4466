"""What the MCP specification asks of a server, in its 2025-11-25 and 2026-07-28 revisions."""

import json

from support.logs import ClaudeLog
from support.mcp_client import McpClient
from support.models import StandIns, eventually, fixing

from backstory.code.index.repository import repository
from backstory.core.home import Home


def meta(version="2026-07-28"):
    return {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}


def test_a_client_may_discover_instead_of_initialising(home):
    ClaudeLog(home).prompt("hello there")
    with McpClient(greet=False) as client:
        found = client.request("server/discover", {"_meta": meta()})
        assert "2026-07-28" in found["supportedVersions"] and "get_context" in found["instructions"]
        assert len(client.request("tools/list", {"_meta": meta()})["tools"]) == 10
        assert eventually(lambda: "hello there" in client.call("list_sessions", _meta=meta()))
        assert client.request("tools/list", {"_meta": meta("2099-01-01")})["error"]["code"] == -32022


def test_hints_and_mistakes(cli):
    card = cli.json("cards", "add", "--title", "Keep me", "--body", "Still needed.")["cards"][0]["id"]
    with McpClient("--tools", "all") as client:
        hints = {name: tool["annotations"] for name, tool in client.tools().items()}
        assert hints["save_insight"] == {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False}
        assert hints["generate_summary"]["openWorldHint"] and hints["delete_insight"]["destructiveHint"]
        assert "no argument dryRun" in client.error("delete_insight", id=card, dryRun=True)
        answer = client.call("get_memory", ids=[card], projct="shop")
        assert "no argument projct" in answer and "Still needed." in answer
        assert "query" in client.error("search")
        assert len(client.error("search", query="a", since="x" * 50_000)) < 19_000
        assert client.request("no/such/method")["error"]["code"] == -32601


def test_a_cancelled_call_gets_no_answer_and_holds_up_no_other(home):
    (project := home / "shop").mkdir()
    (project / "a.py").write_text("def total(): ...\n")
    index = repository(Home(), project)
    index.refresh()
    with McpClient(cwd=project) as client:
        with index.writing():
            client.start("tools/call", {"name": "why", "arguments": {"target": "total"}})
            client.send({"method": "notifications/cancelled", "params": {"requestId": (cancelled := client.number)}})
            assert client.request("ping") == {}
        client.start("tools/call", {"name": "why", "arguments": {"target": "total"}})
        while (answered := json.loads(client.process.stdout.readline())["id"]) != client.number:
            assert answered != cancelled


def test_when_the_client_goes_away_a_hung_model_call_ends_with_the_server(cli, home, tmp_path, monkeypatch):
    agents = StandIns(tmp_path / "bin", monkeypatch)
    agents.answers(hang=True)
    log = fixing(home)
    cli.text("index")
    with McpClient("--tools", "all") as client:
        client.start("tools/call", {"name": "generate_summary", "arguments": {"sessionId": log.id}})
        assert eventually(agents.running)
    assert client.process.returncode == 0
    assert eventually(lambda: not agents.running())


def test_the_handshake_does_not_wait_for_an_index(home):
    (project := home / "shop").mkdir()
    (project / "a.py").write_text("def total(): ...\n")
    index = repository(Home(), project)
    index.store.parent.mkdir()
    with index.writing(), McpClient(cwd=project) as client:  # as if the first build took for ever
        client.start("tools/call", {"name": "code_search", "arguments": {"query": "total"}})
        assert "code_search" in client.tools()
    assert client.process.returncode == 0
