"""The card tools and the audit, through a real MCP server."""

import json
import re
from contextlib import closing

import apsw
from support.cards import TOKEN, add, listed, repository
from support.logs import CodexLog
from support.mcp_client import McpClient

from backstory.core import audit

LESSON = "Each worker opened twenty connections to the database, so the pool ran out. Cap it at five."


def card_id(answer):
    return re.search(r"\[(\w+)\]", answer)[1]


def test_an_agent_saves_finds_expands_and_deletes(cli, home):
    shop = repository(home / "shop")
    elsewhere = add(cli, "Another pool", "", "--project", repository(home / "blog"))["id"]
    with McpClient("--tools", "cards", cwd=shop) as agent:
        tools = agent.tools()
        assert (
            sum(len(json.dumps(tools[name], separators=(",", ":"))) for name in ("get_memory", "save_insight")) < 2000
        )
        assert tools["delete_insight"]["annotations"]["destructiveHint"]
        assert "No cards" in agent.call("get_memory")

        saved = card_id(agent.call("save_insight", title="Pool runs out", content=LESSON, about=["db.py:pool"]))
        again = agent.call("save_insight", title="The pool runs out after deploys", content=f"{LESSON} It worked.")
        assert again.startswith(f"Updated [{saved}] in shop")
        rule = card_id(agent.call("save_insight", content="Write commit subjects in English.", wing="global"))
        assert "bad_card" in agent.error("save_insight", content=" ")

        summaries = agent.call("get_memory", query="pool")
        assert saved in summaries and elsewhere not in summaries and "keyword only" in summaries
        assert elsewhere in agent.call("get_memory", query="pool", project="all")
        assert re.findall(r"\[(\w+)\]", agent.call("get_memory")) == [rule, saved]
        assert "about: db.py:pool" in agent.call("get_memory", ids=[saved[:6]])
        assert saved in agent.call("search", query="pool connections")
        assert saved in agent.call("get_context", cwd=str(shop), task="the pool ran out of connections")
        assert "no_model" in agent.error("search", query="pool", mode="hybrid")

        long = card_id(agent.call("save_insight", title="Long", content="word " * 5000 + "finale"))
        assert "page=2 of 2" in agent.call("get_memory", ids=[long])
        assert agent.call("get_memory", ids=[long], page=2).endswith("finale")
        assert agent.call("delete_insight", id=saved, dry_run=True).startswith("Would delete")
        assert agent.call("delete_insight", id=long).startswith("Deleted")
    assert {card["id"] for card in listed(cli)} == {elsewhere, saved, rule}


def test_calls_are_audited_masked_and_never_held_up_by_the_audit(backstory, cli):
    add(cli, "Pool")
    cli.json("audit")
    with McpClient(env={"CLAUDE_CODE_SESSION_ID": "s1"}) as agent:
        assert "delete_insight" not in agent.tools()
        agent.call("get_memory", query=f"pool {TOKEN}")
        agent.call("search", query="pool")
        with closing(apsw.Connection(str(backstory.home.data / "audit.db"))) as other:
            other.set_busy_timeout(5000)
            other.execute("BEGIN IMMEDIATE")
            agent.error("get_memory", ids=["nonesuch"])
            agent.call("save_insight", content=LESSON, wing="global")
    calls = [(call["tool"], call["query"], call["error"]) for call in cli.json("audit")["calls"]]
    assert calls == [
        ("save_insight", "", ""),
        ("get_memory", "nonesuch", "unknown_card"),
        ("search", "pool", ""),
        ("get_memory", "pool [REDACTED]", ""),
    ]
    assert [call["hits"] for call in cli.json("audit", "--tool", "search")["calls"]] == [1]
    assert "pool [REDACTED]" in cli.text("audit")
    assert listed(cli)[0]["session"] == "s1"


def test_the_audit_keeps_only_the_newest_calls(backstory, monkeypatch):
    monkeypatch.setattr(audit, "MAX_CALLS", 3)
    for number in range(5):
        with audit.audited(backstory.home, "search", {"query": str(number)}):
            audit.count_hits(number)
    assert [call.hits for call in audit.recent_calls(backstory.home, limit=0)] == [4, 3, 2]


def test_a_card_saved_just_after_an_edit_is_tied_to_it(cli, home):
    shop = repository(home / "shop")
    (shop / "price.py").write_text("def total(price, qty):\n    return price * qty\n")
    log = CodexLog(home, str(shop)).prompt("Totals are wrong")
    with McpClient(cwd=shop) as agent:
        agent.wait_until_indexed()
        log.edit("price.py", "    return price + qty", "    return price * qty")
        agent.call("save_insight", content="Totals multiply, and never add.", _meta={"threadId": log.id})
    assert [tie["symbol"] for tie in listed(cli)[0]["about"]] == ["total"]


def test_a_running_server_follows_a_store_that_was_replaced(cli):
    add(cli, "Kept in the backup")
    cli.text("backup")
    with McpClient() as agent:
        agent.call("save_insight", content="Saved after the backup was made.", wing="global")
        cli.text("restore", "--yes")
        assert "Kept in the backup" in (answer := agent.call("get_memory")) and "Saved after" not in answer
        agent.call("save_insight", content="Saved after the restore, about something else.", wing="global")
    assert len(listed(cli)) == 2
