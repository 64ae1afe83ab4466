"""What model runs have cost, and the daily budget."""

from contextlib import closing
from datetime import datetime

from msgspec import Struct
from msgspec.structs import astuple

from backstory.agents.base.asking.forks import Answer, Tokens
from backstory.core.database import row, rows, value
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.prices.rates import PICODOLLARS
from backstory.core.prices.tariffs import Tariffs
from backstory.core.text import estimate_tokens, money, plural
from backstory.core.times import local, now, parse_bound
from backstory.core.translation import tr
from backstory.learn.settings import LearnSettings


class ModelRun(Struct):
    time: datetime
    purpose: str
    route: str
    model: str
    tokens: Tokens
    estimated: bool  # the agent did not say
    cost_usd: float | None
    error: str  # its code; "unfinished" during the run and after a crash


class Bill(Struct):
    runs: list[ModelRun]  # newest first
    tokens: int
    cost_usd: float
    unpriced: int  # runs whose price is unknown

    def __str__(self) -> str:
        cost = f", {money(self.cost_usd)} at API prices" if self.cost_usd else ""
        unpriced = f" ({self.unpriced:,} with no known price)" if self.unpriced else ""
        return f"{plural(len(self.runs), 'model run')}, {plural(self.tokens, 'token')}{cost}{unpriced}"


def bill(home: Home, since: str = "today") -> Bill:
    """The model runs since a time, and their totals."""
    sql = """SELECT time, purpose, route, model, estimated, cost_usd, error, input, output, cache_read, cache_write
             FROM model_run WHERE time >= ? ORDER BY number DESC"""
    with closing(open_memory(home)) as db:
        runs = [
            ModelRun(local(time), purpose, route, model, Tokens(*tokens), bool(estimated), cost, error)
            for time, purpose, route, model, estimated, cost, error, *tokens in rows(db, sql, parse_bound(since))
        ]
    unpriced = sum(run.cost_usd is None and run.tokens.total > 0 for run in runs)
    return Bill(runs, sum(run.tokens.total for run in runs), sum(run.cost_usd or 0 for run in runs), unpriced)


def budget_problem(home: Home, settings: LearnSettings) -> str:
    """Why no more unattended runs may start today, if that is so."""
    spent = bill(home)
    if len(spent.runs) < settings.daily_runs and spent.tokens < settings.daily_tokens:
        return ""
    return tr(
        "Today's budget is spent: {spent}. Wait for tomorrow, or raise `daily_runs` or `daily_tokens` in [learn].",
        spent=spent,
    )


def open_entry(home: Home, purpose: str, route: str, model: str, input_estimate: int) -> int:
    """Put a run on the bill before it starts. Returns its number."""
    sql = "INSERT INTO model_run (time, purpose, route, model, input) VALUES (?, ?, ?, ?, ?) RETURNING number"
    with closing(open_memory(home)) as db:
        return int(value(db, sql, now(), purpose, route, model, input_estimate))


def close_entry(home: Home, number: int, answer: Answer | None, error: str = "") -> None:
    """Record what a run really used, or else estimate it."""
    with closing(open_memory(home)) as db:
        sql = "SELECT model, input FROM model_run WHERE number = ?"
        model, input_estimate = row(db, sql, number) or ("", 0)
        if answer:
            tokens = answer.tokens or Tokens(input_estimate, estimate_tokens(answer.text))
            model = answer.model or model
        else:  # a run that was cut short had sent its input; one that was refused costs nothing
            tokens = Tokens(input_estimate if error in ("timeout", "stopped") else 0)
        cost = answer.cost_usd if answer and answer.cost_usd else _price(home, model, tokens)
        db.execute(
            """UPDATE model_run SET (input, output, cache_read, cache_write, model, estimated, cost_usd, error) =
               (?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?""",
            (*astuple(tokens), model, not (answer and answer.tokens), cost, error, number),
        )


def _price(home: Home, model: str, tokens: Tokens) -> float | None:
    if not tokens.total or not (tariff := Tariffs(home).of(model)):
        return None
    rates = tariff.at(now(), tokens.total - tokens.output)
    return sum(count * rate for count, rate in zip(astuple(tokens), astuple(rates), strict=False)) / PICODOLLARS
