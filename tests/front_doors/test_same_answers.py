"""The same questions, put to the Python API, the command line, MCP and the web app."""

import html
import json
import re
import subprocess
import sys
from contextlib import ExitStack
from datetime import date, timedelta
from types import SimpleNamespace
from urllib.parse import urlencode

import msgspec
import pytest
from support.logs import ClaudeLog
from support.mcp_client import McpClient
from support.models import eventually
from support.web_app import App
from support.workbench import ago, furnish

from backstory import Backstory


@pytest.fixture
def doors(home, cli, backstory):
    """The servers start outside the project, so each door has to find it by its name."""
    made = furnish(home)
    for days in (1, 4):  # which other sessions there are depends on the day of the week
        ClaudeLog(home, made.shop, start=ago(days=days)).prompt("Are coupons rounded? 中文笔记").reply("They are.")
    backstory.index()
    backstory.code.index(project=made.shop)
    with ExitStack() as running:
        mcp, app = running.enter_context(McpClient("--tools", "all")), App()
        running.callback(app.stop)
        assert eventually(lambda: not mcp.result("code_trace", target="charge", project="storefront").get("isError"))

        def page(path, **arguments):
            answer = app.request(f"{path}?{urlencode(arguments)}")
            assert answer.status == 200, answer.text
            return html.unescape(answer.text)

        yield SimpleNamespace(api=backstory, cli=cli, mcp=mcp, app=app, page=page, made=made)


def printed(record):
    return json.loads(msgspec.json.encode(record))


def in_order(text, names):
    """Those of the names that the text holds, in its order."""
    return sorted((name for name in names if name in text), key=text.index)


def test_all_doors_answer_alike(doors):
    for ask in (search, sessions, stale_card, short_card, code_search, callers, why, costs):
        ask(doors)


def search(doors):
    everything = [session.id[:8] for session in doors.api.sessions(limit=0, include_all=True).sessions]
    until = str(date.today() - timedelta(days=2))
    answers = []
    for query, period in (("coupons rounded", {}), ("coupons rounded", {"until": until}), ("中文笔记", {})):
        found = doors.api.search(query, limit=30, **period)
        options = [f"--{name}={given}" for name, given in period.items()]
        assert doors.cli.json("search", query, "--limit", 30, *options) == printed(found)
        hits = [hit.id[:8] for hit in found.hits if hit.id[:8] in everything]
        assert in_order(doors.mcp.call("search", query=query, limit=30, **period), everything) == hits
        assert in_order(doors.page("/search", q=query, limit=30, **period), everything) == hits
        answers.append(hits)
    assert all(answers)
    assert set(answers[1]) < set(answers[0])


def sessions(doors):
    everything = [session.id[:8] for session in doors.api.sessions(limit=0).sessions]
    found = doors.api.sessions(project="tile-server")
    assert doors.cli.json("sessions", "--project", "tile-server") == printed(found)
    listed = [session.id[:8] for session in found.sessions]
    assert 0 < len(listed) < len(everything)
    assert in_order(doors.mcp.call("list_sessions", project="tile-server"), everything) == listed
    assert in_order(doors.page("/sessions", project="tile-server"), everything) == listed


def stale_card(doors):
    """The code changes before each question, so no door can rely on another having noticed."""
    card, source = doors.made.proven.id, doors.made.shop / "shop/payments.py"
    original = source.read_text("utf-8")
    questions = (
        lambda: doors.api.cards.get(card).cards[0].stale,
        lambda: doors.api.cards.search("idempotency key").hits[0].stale,
        lambda: doors.cli.json("cards", "get", card)["cards"][0]["stale"],
        lambda: "stale" in doors.mcp.call("get_memory", ids=[card]).lower(),
        lambda: card in doors.page("/cards", show="stale"),
    )
    for is_stale in questions:
        source.write_text(original.replace("attempts=3", "attempts=30"), encoding="utf-8")
        assert is_stale()
        source.write_text(original, encoding="utf-8")
        assert not is_stale()


def short_card(doors):
    doors.api.cards.add(body="Use X", project="global")
    doors.cli.text("cards", "add", "--body", "No Ys", "--project", "global")
    doors.mcp.call("save_insight", content="Try Z", wing="global")
    assert "error" not in json.loads(doors.app.request("/do/add-card", {"body": "Pin W"}).text)
    assert {"Use X", "No Ys", "Try Z", "Pin W"} <= {card.body for card in doors.api.cards.list().cards}


def code_search(doors):
    found = doors.api.code.search("charge", project="storefront")
    assert doors.cli.json("code", "search", "charge", "--project", "storefront") == printed(found)
    for text in (
        doors.cli.text("code", "search", "charge", "--project", "storefront"),
        doors.mcp.call("code_search", query="charge", project="storefront"),
        doors.page("/part/code", q="charge", project="storefront"),
    ):
        assert f"shop/payments.py:{found.hits[0].line}" in text
        assert doors.made.proven.title in text


def callers(doors):
    found = doors.api.code.callers("charge", project="storefront")
    assert doors.cli.json("code", "callers", "charge", "--project", "storefront") == printed(found)
    names = {site.name for site in found.callers}
    assert names == {"checkout", "renew_subscription", "test_charges_once"}
    assert set(in_order(doors.mcp.call("code_trace", target="charge", project="storefront"), names)) == names
    assert set(in_order(doors.page("/code/symbol", target="charge", project="storefront"), names)) == names


def why(doors):
    found = doors.api.why("charge", project="storefront")
    assert doors.cli.json("why", "charge", "--project", "storefront") == printed(found)
    assert [author.id for author in found.sessions] == [doors.made.session.id]
    assert found.describe() in doors.mcp.call("why", target="charge", cwd="storefront")
    assert doors.made.session.id in doors.page("/code/symbol", target="charge", project="storefront")


def costs(doors):
    total = doors.api.costs().total
    assert doors.cli.json("costs")["total"] == printed(total)
    for text in (doors.mcp.call("get_costs"), doors.page("/usage", since="all")):
        assert f"{total.cost_usd:,.2f}" in re.findall(r"\$([\d,.]+\d)", text)


def test_one_process_opens_two_homes(home, tmp_path):
    ClaudeLog(home, "/srv/shop").prompt("Round the totals")
    ClaudeLog(home, "/srv/blog").prompt("Round the corners")
    with Backstory(tmp_path / "work") as work, Backstory(tmp_path / "private") as private:
        work.home.settings.save("history", "exclude", ["/srv/blog"])
        work.cards.add(title="Totals are whole cents", body="Floats lose money.")

        assert [hit.title for hit in work.search("round", store="history").hits] == ["Round the totals"]
        assert len(private.search("round", store="history").hits) == 2
        assert (len(work.cards.list().cards), len(private.cards.list().cards)) == (1, 0)
    assert not (tmp_path / "backstory").exists()


def test_a_plain_script_can_start_worker_processes(home):
    for number in range(4):
        ClaudeLog(home).prompt(f"Round total {number}")
    script = home / "count.py"
    lines = (
        "from backstory import Backstory",
        "from backstory.history.ingest import run",
        "run._BACKLOG_BYTES = 10",
        "print(len(Backstory().sessions().sessions))",
    )
    script.write_text("\n".join(lines), encoding="utf-8")
    assert subprocess.check_output([sys.executable, script], text=True, timeout=120) == "4\n"
