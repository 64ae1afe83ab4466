import csv
import io
import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest
from genai_prices import Usage, calc_price, data
from hypothesis import given
from hypothesis import strategies as st
from support.logs import ClaudeLog, CodexLog

from backstory.core.prices.price_list import listed_tariff
from backstory.core.times import to_milliseconds
from backstory.history.charges import Charge
from backstory.history.sessions import find_session

MAY = datetime(2026, 5, 4, 10, tzinfo=UTC)
GROUPINGS = ("model", "source", "project", "day", "week", "month", "session")
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def cost(cli, *args):
    return cli.json("costs", *args)["total"]["cost_usd"]


def by_label(cli, by, *args):
    return {row["label"]: row["spend"]["cost_usd"] for row in cli.json("costs", "--by", by, *args)["rows"]}


def listed(model, when, fresh, output, read=0, written=0, for_an_hour=0):
    usage = Usage(
        input_tokens=fresh + read + written,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=for_an_hour,
    )
    provider, _, name = model.rpartition("/")
    return float(calc_price(usage, name, provider_id=provider or None, genai_request_timestamp=when).total_price)


@pytest.mark.parametrize(
    "model",
    ["claude-sonnet-4-5", "claude-opus-4-6", "gpt-5.5", "gemini-3-pro-preview", "deepseek-chat", "perplexity/sonar"],
)
@given(
    when=st.datetimes(datetime(2025, 1, 1), datetime(2027, 1, 1), timezones=st.just(UTC)),
    counts=st.lists(st.sampled_from([0, 7, 72_000, 200_000]), min_size=5, max_size=5),
)
def test_a_response_costs_what_the_price_list_says(model, when, counts):
    fresh, output, read, written, for_an_hour = counts
    charge = Charge(1, model, to_milliseconds(when), 1, fresh, output, read, written + for_an_hour, for_an_hour, None)
    ours = charge.at(listed_tariff(model).at(charge.time, charge.tokens - output)) / 1e12
    assert ours == pytest.approx(listed(model, when, fresh, output, read, written + for_an_hour, for_an_hour))


def test_every_listed_price_changes_on_a_quarter_of_an_hour():
    """The `spend` table relies on it."""
    prices = [
        one for provider in data.providers for m in provider.models if isinstance(m.prices, list) for one in m.prices
    ]
    windows = [one.constraint for one in prices if hasattr(one.constraint, "start_time")]
    assert {type(one.constraint).__name__ for one in prices} == {
        "NoneType",
        "StartDateConstraint",
        "TimeOfDateConstraint",
    }
    assert all(edge.minute % 15 == edge.second == 0 for one in windows for edge in (one.start_time, one.end_time))


@pytest.mark.parametrize(
    ("name", "dollars"),
    [
        ("anthropic/claude-sonnet-4.5", 15),
        ("openai/gpt-5", 10),
        ("models/gemini-2.5-pro", 10),
        ("anthropic.claude-3-5-haiku-20241022-v1:0", 4),
        ("deepseek/deepseek-chat:free", 0),
        ("ollama/gpt-oss-120b", None),
        ("kimi-for-coding", None),
    ],
)
def test_names_as_other_agents_spell_them(name, dollars):
    tariff = listed_tariff(name)
    assert (tariff and tariff.at(to_milliseconds(MAY), 10).output / 1e6) == dollars


def test_only_long_prompts_pay_the_long_context_price(cli, home):
    log = ClaudeLog(home, start=MAY).prompt("go")
    for read in (150_000, 199_990, 199_991):  # within one quarter of an hour; the last is one token over
        log.reply("ok", input=10, output=1000, cache_read=read)
    expected = 10 * (3 + 3 + 6) / 1e6 + (15 + 15 + 22.5) / 1000 + (349_990 * 0.3 + 199_991 * 0.6) / 1e6
    assert cost(cli) == pytest.approx(expected)
    assert cli.json("sessions")["sessions"][0]["cost_usd"] == cost(cli)


def test_each_response_pays_the_price_of_its_date(cli, home):
    log = ClaudeLog(home, start=datetime(2026, 3, 12, 23, 59, 45, tzinfo=UTC), model="claude-opus-4-6").prompt("go")
    log.reply("before", input=300_000, output=0).reply("after", input=300_000, output=0)
    assert by_label(cli, "day") == {"2026-03-12": 3.0, "2026-03-13": 1.5}


def test_every_grouping_adds_up_to_the_same_total(cli, home, backstory):
    first = ClaudeLog(home, start=datetime(2026, 5, 31, 23, 59, 40, tzinfo=UTC)).prompt("one")
    for output in (9, 9, 159):
        first.reply("streamed", response="msg_1", output=output)
    first.reply("more", cache_write=700, cache_read=90)
    copy = ClaudeLog(home, "/srv/blog", start=first.now + timedelta(days=9)).prompt("one")
    copy.reply("streamed", response="msg_1", output=159).reply("its own")
    ClaudeLog(home, parent=first.id, start=MAY, model="claude-haiku-4-5").prompt("look").reply("seen")
    CodexLog(home, start=MAY).prompt("two").reply("done", cache_read=1000).count_tokens()
    total = cli.json("costs")["total"]
    assert [total[name] for name in TOKENS] == [50, 179, 1090, 700]
    for by in GROUPINGS:
        report = cli.json("costs", "--by", by)
        assert report["total"] == total and len(report["rows"]) > 1
        for name in (*TOKENS, "cost_usd", "responses"):
            assert sum(row["spend"][name] for row in report["rows"]) == pytest.approx(total[name], abs=1e-12)
    assert sum(s["cost_usd"] for s in cli.json("sessions", "--all")["sessions"]) == pytest.approx(total["cost_usd"])
    for row in backstory.costs("month", split="model").rows:
        assert sum(part.spend.cost_usd for part in row.parts) == pytest.approx(row.spend.cost_usd)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed")
def test_days_are_the_users_own(cli, home, monkeypatch):
    log = ClaudeLog(home, start=datetime(2026, 5, 3, 18, 14, 45, tzinfo=UTC)).prompt("go")
    log.reply("Sunday in Nepal", output=0, input=1000).reply("Monday", output=0, input=2000)
    assert by_label(cli, "day") == {"2026-05-03": 0.009}
    monkeypatch.setenv("TZ", "<+0545>-5:45")
    time.tzset()
    assert by_label(cli, "day") == {"2026-05-03": 0.003, "2026-05-04": 0.006}
    assert by_label(cli, "week") == {"2026-04-27": 0.003, "2026-05-04": 0.006}
    assert cost(cli, "--until", "2026-05-03") == 0.003


def test_a_period_divides_a_session_at_the_very_response(cli, home):
    log = ClaudeLog(home, start=MAY).prompt("go")
    for fresh in (1000, 2000, 4000):
        log.reply("ok", input=fresh, output=0)
    assert cost(cli, "--since", "2026-05-04T10:00:15Z") == 0.018
    assert cost(cli, "--since", "2026-05-04T10:00:11Z", "--until", "2026-05-04T10:00:19Z") == 0.006
    assert cli.json("costs", "--since", "2026-06")["rows"] == []


def test_unpriced_usage_is_never_zero(cli, home):
    ClaudeLog(home, model="house-model").prompt("a").reply("b", input=100, output=1)
    assert cost(cli) is None and cli.json("sessions")["sessions"][0]["cost_usd"] is None
    ClaudeLog(home, model="").prompt("a").reply("b", input=20, output=2)
    ClaudeLog(home).prompt("a").reply("b", input=100_000, output=0)
    report = cli.json("costs")
    assert (report["total"]["cost_usd"], report["total"]["unpriced_tokens"]) == (0.3, 123)
    assert report["price_unknown"] == {"sessions": 1, "tokens": 101, "models": ["house-model"]}
    assert report["model_unknown"] == {"sessions": 1, "tokens": 22, "models": []}
    text = cli.text("costs")
    assert "$0.30+" in text and "unpriced" in text and "no price is known for house-model" in text


def test_an_agents_own_figure_stands_in_for_a_missing_price(cli, home):
    def reply(number, **cost):
        usage = {"input": 100, "output": 10, **cost}
        said = {
            "role": "assistant",
            "model": "house-model",
            "content": [{"type": "text", "text": "ok"}],
            "usage": usage,
        }
        return {"type": "message", "id": f"m{number}", "timestamp": f"2026-05-04T10:00:0{number}Z", "message": said}

    head = {"type": "session", "version": 3, "id": "pi-1", "timestamp": "2026-05-04T10:00:00Z", "cwd": "/srv/shop"}
    log = home / ".pi/agent/sessions/--srv-shop--/2026-05-04_pi-1.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text("".join(json.dumps(line) + "\n" for line in (head, reply(1, cost={"total": 0.25}), reply(2))))
    total = cli.json("costs")["total"]
    assert (total["cost_usd"], total["unpriced_tokens"]) == (0.25, 110)
    log.write_text("".join(json.dumps(line) + "\n" for line in (head, *(reply(n, cost={"total": n}) for n in (1, 2)))))
    assert cost(cli) == 3


def test_the_users_prices_apply_at_once(cli, home, write_settings):
    ClaudeLog(home, model="House-Model.2").prompt("a").reply("b", input=1000, output=1000, cache_read=1000)
    ClaudeLog(home).prompt("a").reply("b", input=1000, output=0)
    assert by_label(cli, "model") == {"claude-sonnet-4-5": 0.003, "House-Model.2": None}
    write_settings(
        """[costs.prices]
        "house-*" = { input = 1, output = 2, cache_read = 0.5 }
        "h*" = { input = 9, output = 9 }
        claude-sonnet-4-5 = "claude-haiku-4-5"
        """
    )
    assert by_label(cli, "model") == {"House-Model.2": 0.0035, "claude-sonnet-4-5": 0.001}


@pytest.mark.parametrize("price", ["{ input = -1, output = 1 }", "{ input = nan, output = 1 }", "{ input = 1 }", "3"])
def test_a_bad_price_is_named(cli, write_settings, price):
    write_settings(f"[costs.prices]\nmine = {price}")
    assert "[costs]" in cli.error("costs")


def test_the_price_list_is_loaded_once_and_again_when_it_changes(home, tmp_path):
    def loads_the_list():
        command = [sys.executable, "-X", "importtime", "-m", "backstory", "costs", "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert json.loads(done.stdout)["total"]["cost_usd"] == 0.003
        return "genai_prices" in done.stderr

    ClaudeLog(home).prompt("a").reply("b", input=1000, output=0)
    assert loads_the_list() and not loads_the_list()
    remembered = tmp_path / "backstory/cache/prices.json"
    remembered.write_text(json.dumps({"edition": "an older one", "tariffs": {"claude-sonnet-4-5": None}}))
    assert loads_the_list()


def test_costs_follow_the_log_and_outlive_it(cli, home, backstory):
    log = ClaudeLog(home).prompt("a").reply("b", input=1000, output=0)
    assert cost(cli) == 0.003
    log.prompt("c").reply("d", input=2000, output=0)
    assert cost(cli) == 0.009
    assert {n: spend.cost_usd for n, spend in backstory.turn_costs(find_session(backstory.home, log.id)).items()} == {
        1: 0.003,
        3: 0.006,
    }
    log.path.unlink()
    cli.text("index", "--rebuild")
    cli.text("session", "hide", log.id)
    assert by_label(cli, "session") == {"(hidden)": 0.009}
    cli.text("forget", log.id, "--yes")
    assert cli.json("costs")["rows"] == []


def test_projects_are_told_apart_by_more_than_their_name(cli, home):
    (home / "repo/.git").mkdir(parents=True)
    for folder in ("/work/app", "/personal/app", home / "repo", home / "repo/since/removed"):
        ClaudeLog(home, folder).prompt("a").reply("b", input=1000, output=0)
    assert by_label(cli, "project") == {"repo": 0.006, "/personal/app": 0.003, "/work/app": 0.003}
    for row in cli.json("costs", "--by", "project")["rows"]:
        assert cost(cli, "--project", row["key"]) == row["spend"]["cost_usd"]


@pytest.mark.parametrize("title", ['=HYPERLINK("http://x.test")', "+1", "-2+3", "@SUM(A1)", "＝1"])
def test_csv_cells_stay_text(cli, home, title):
    ClaudeLog(home).prompt(f"{title}\x1b[2J, 你好").reply("b", input=1000, output=0)
    (row,) = csv.DictReader(io.StringIO(cli.text("costs", "--by", "session", "--csv")))
    assert (row["label"], row["cost_usd"]) == (f"'{title}, 你好", "0.003")


def test_people_get_bars_and_a_sparkline(cli, home):
    for day, fresh in ((0, 100_000), (2, 50_000)):
        ClaudeLog(home, start=MAY + timedelta(days=day)).prompt("a").reply("b", input=fresh, output=0)
    lines = cli.text("costs", "--by", "day").splitlines()
    assert [line.count("█") for line in lines[1:3]] == [20, 10]
    assert lines[3].split()[-1] == "$0.45" and lines[-1] == "2026-05-04 █ ▅ 2026-05-06"
    assert list(by_label(cli, "day", "--limit", "1")) == ["2026-05-06"]
    assert "not both" in cli.error("costs", "--csv", "--json")
