"""What stands out in recent spending, the dearest matter first."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, structs

from backstory.core.database import snapshot
from backstory.core.home import Home
from backstory.core.prices.rates import PICODOLLARS, per_million
from backstory.core.prices.tariffs import CostSettings, Tariffs
from backstory.core.text import money, short_id
from backstory.core.times import DAY, now
from backstory.core.translation import tr
from backstory.history.charges import Charge, by_session, charges_of, dollars, unpriced_tokens
from backstory.history.filters import SessionFilter
from backstory.history.sessions import sessions_by_key
from backstory.history.store import reader
from backstory.history.totals import edit_count, sessions_shorter_than
from backstory.usage.costs import charge_grouper
from backstory.usage.grouping import grouped

_FEWEST_DAYS = 3  # to project a month from
_NOTABLE_MONTH = 50
_TOP_TIER = per_million(0, 25).output
_MIDDLE_TIER_MODEL = "claude-sonnet-4-5"
_SHORT_SESSION_MESSAGES = 20


class Suggestion(Struct):
    rule: str
    level: Literal["info", "warning"]
    message: str
    usd: float  # the spending, or the saving, that it is about
    session: str | None = None


class Advice(Struct):
    days: float
    cost_usd: float | None
    unpriced_tokens: int
    monthly_projection_usd: float | None  # withheld for under three days
    suggestions: list[Suggestion]  # warnings first; empty if nothing stands out

    def describe(self) -> str:
        spent = f"Spent in {self.days:,.1f} days: {money(self.cost_usd, self.unpriced_tokens)}."
        if self.monthly_projection_usd:
            spent += f" That is {money(self.monthly_projection_usd)} a month."
        elif self.days < _FEWEST_DAYS:
            spent += " Too short a time to project a month."
        remarks = [f"- {suggestion.message}" for suggestion in self.suggestions] or ["Nothing stands out."]
        return "\n".join([spent, *remarks])


def get_advice(home: Home, filters: SessionFilter) -> Advice:
    """Apply each rule to the spending of the filters' period, by default the last seven days."""
    filters = structs.replace(filters, since=filters.since or "7d")
    since, until = filters.period()
    with snapshot(reader(home)):
        charges = charges_of(home, filters)
        days, spent = round(max(min(until, now()) - since, 0) / DAY, 3), dollars(charges)
        projection = spent / days * 30 if spent is not None and days >= _FEWEST_DAYS else None
        found = [*_pace(home, spent or 0, days, projection), *_week_on_week(home, filters), *_unpriced(charges)]
        if spent:
            found += _shares(home, charges, spent)
            found += _top_tier(home, charges, spent)
            found += _dearer_model(charges)
            found += _cache_use(charges)
            found += _sessions(home, charges)
    found.sort(key=lambda suggestion: (suggestion.level != "warning", -suggestion.usd))
    return Advice(days, spent, unpriced_tokens(charges), projection, found)


def _cost(charges: list[Charge]) -> float:
    return dollars(charges) or 0


def _pace(home: Home, spent: float, days: float, projection: float | None) -> Iterator[Suggestion]:
    budget, daily = home.settings.load(CostSettings).daily_budget, spent / max(days, 1)
    if budget and daily > budget:
        yield Suggestion(
            "budget",
            "warning",
            tr("{daily} a day is over the budget of {budget}.", daily=money(daily), budget=money(budget)),
            spent,
        )
    if projection and projection > _NOTABLE_MONTH:
        yield Suggestion(
            "projection", "info", tr("At this pace a month costs {projection}.", projection=money(projection)), spent
        )


def _week_on_week(home: Home, filters: SessionFilter) -> Iterator[Suggestion]:
    if filters.until:
        return
    charges, middle = charges_of(home, structs.replace(filters, since="14d")), now() - 7 * DAY
    weeks = grouped(charges, lambda charge: charge.time >= middle)
    before, latest = _cost(weeks[False]), _cost(weeks[True])
    if before and latest > max(1.5 * before, 1):
        message = tr(
            "The last 7 days cost {cost}, {ratio:.1f} times the 7 before.", cost=money(latest), ratio=latest / before
        )
        yield Suggestion("rising", "warning", message, latest - before)


def _unpriced(charges: list[Charge]) -> Iterator[Suggestion]:
    if tokens := unpriced_tokens(charges):
        message = tr(
            "{n} token has no price and is left out. Add prices under [costs] in the settings.",
            "{n} tokens have no price and are left out. Add prices under [costs] in the settings.",
            n=tokens,
        )
        yield Suggestion("unpriced", "info", message, 0)


def _shares(home: Home, charges: list[Charge], spent: float) -> Iterator[Suggestion]:
    kinds = {"model": tr("model"), "source": tr("source"), "project": tr("project")}
    for by in ("model", "source", "project"):
        costs = {group: _cost(part) for group, part in grouped(charges, charge_grouper(home, by)).items()}
        dearest = max(costs, key=costs.__getitem__)
        cost = costs[dearest]
        if cost >= spent / 2 and (by != "project" or len(costs) > 1):
            message = tr(
                "The {kind} {name} is {share:.0%} of the spending ({cost}).",
                kind=kinds[by],
                name=dearest.label,
                share=cost / spent,
                cost=money(cost),
            )
            yield Suggestion(f"one_{by}", "info", message, cost)


def _top_tier(home: Home, charges: list[Charge], spent: float) -> Iterator[Suggestion]:
    tariffs = Tariffs(home)

    def is_top_tier(charge: Charge) -> bool:
        tariff = tariffs.of(charge.model)
        return tariff is not None and tariff.at(charge.time, 0).output >= _TOP_TIER

    top = [charge for charge in charges if is_top_tier(charge)]
    middle = tariffs.of(_MIDDLE_TIER_MODEL)
    if _cost(top) < 0.7 * spent or not middle:
        return
    short = sessions_shorter_than(home, _SHORT_SESSION_MESSAGES)
    light = [charge for charge in top if charge.session in short]
    instead = 0
    for charge in light:
        mean_prompt = (charge.tokens - charge.output) // charge.responses
        instead += charge.at(middle.at(charge.time, mean_prompt))
    saving = _cost(light) - instead / PICODOLLARS
    if saving >= 0.01:
        message = tr(
            "Top-tier models are {share:.0%} of the spending. At the price of {model}, "
            "their {sessions} under {messages} messages would cost {saving} less.",
            share=_cost(top) / spent,
            model=_MIDDLE_TIER_MODEL,
            sessions=tr("{n} session", "{n} sessions", n=len(by_session(light))),
            messages=_SHORT_SESSION_MESSAGES,
            saving=money(saving),
        )
        yield Suggestion("top_tier", "warning", message, saving)


def _dearer_model(charges: list[Charge]) -> Iterator[Suggestion]:
    models = grouped([charge for charge in charges if charge.cost], lambda charge: charge.model)
    sessions = {name: len(by_session(part)) for name, part in models.items()}
    # An average of fewer sessions says more about them than about the model.
    means = sorted((_cost(models[name]) / count, name) for name, count in sessions.items() if count >= 3)
    if means and means[-1][0] >= 2 * means[0][0]:
        (least, cheap), (most, dear) = means[0], means[-1]
        message = tr(
            "A session costs {most} on {dear}, and {least} on {cheap}.",
            most=money(most),
            dear=dear,
            least=money(least),
            cheap=cheap,
        )
        yield Suggestion("dearer_model", "info", message, _cost(models[dear]) * (1 - least / most))


def _cache_use(charges: list[Charge]) -> Iterator[Suggestion]:
    claude = [charge for charge in charges if "claude" in charge.model.lower()]
    read, prompted = sum(c.cache_read for c in claude), sum(c.tokens - c.output for c in claude)
    if prompted >= 100_000 and read < 0.3 * prompted:
        message = tr(
            "Only {share:.0%} of the input to Claude models came from the cache. Long pauses, and changes "
            "of model or tools, make a session pay for its whole context again.",
            share=read / prompted,
        )
        yield Suggestion("cache", "warning", message, _cost(claude))


def _sessions(home: Home, charges: list[Charge]) -> Iterator[Suggestion]:
    large, wordy = {}, {}
    for key, part in by_session(charges).items():
        cost, tokens, output = _cost(part), sum(c.tokens for c in part), sum(c.output for c in part)
        if cost > 5 and tokens > 200_000:
            large[key] = cost
        if cost > 0.5 and output > 3 * (tokens - output) and edit_count(home, key) <= 10:
            wordy[key] = cost
    remarks = {
        "large_session": (large, tr("A fresh session for each task keeps the context short.")),
        "wordy_session": (wordy, tr("It wrote over three times what it read, and edited little.")),
    }
    for rule, (costs, remark) in remarks.items():
        sessions = sessions_by_key(home, sorted(costs, key=lambda key: -costs[key])[:3])
        for key, session in sessions.items():
            if not session.hidden:
                message = tr(
                    'Session {id} ("{title}") cost {cost}. {remark}',
                    id=short_id(session.id),
                    title=session.title,
                    cost=money(costs[key]),
                    remark=remark,
                )
                yield Suggestion(rule, "info", message, costs[key], session.id)
