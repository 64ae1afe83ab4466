"""Priced usage. The result is that of pricing each response, but most are read and priced as sums."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct, structs

from backstory.core.database import Database, rows
from backstory.core.home import Home
from backstory.core.prices.rates import PICODOLLARS, Rates
from backstory.core.prices.tariffs import Tariffs
from backstory.history.filters import SessionFilter
from backstory.history.store import reader

ALL_TIME = (0, 1 << 62)


class Charge(Struct):
    """Responses of one session, model and tier that fall in one quarter of an hour and pay the same rates."""

    session: int
    model: str
    time: int
    responses: int
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    reported_cost: float | None
    tier: str = ""
    web_searches: int = 0
    cost: int | None = None  # picodollars; None: unpriced

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def at(self, rates: Rates) -> int:
        return (
            self.input * rates.input
            + self.output * rates.output
            + self.cache_read * rates.cache_read
            + (self.cache_write - self.cache_write_1h) * rates.cache_write
            + self.cache_write_1h * rates.cache_write_1h
            + self.responses * rates.response
            + self.web_searches * rates.web_search
        )


def charges_of(home: Home, filters: SessionFilter) -> list[Charge]:
    """The priced usage of the filters' period. Hidden sessions count: their money was spent all the same."""
    where, values = structs.replace(filters, include_hidden=True).where(home, by_time=False)
    return find_charges(reader(home), Tariffs(home), where, values, filters.period())


def session_responses(home: Home, session: int) -> list[tuple[int, Charge]]:
    """Each response of a session, priced, with the number of the last entry before it."""
    return _each_response(reader(home), Tariffs(home), "session = ?", session)


def find_charges(
    db: Database, tariffs: Tariffs, where: str, values: Sequence[Any], period: tuple[int, int] = ALL_TIME
) -> list[Charge]:
    """The priced usage, between two times, of the sessions that meet a condition."""
    since, until = period
    sql = f"""SELECT last, least_context, most_context, session, spend.model, first, responses, spend.input,
                     spend.output, spend.cache_read, spend.cache_write, cache_write_1h, reported_cost,
                     tier, web_searches
              FROM session CROSS JOIN spend ON spend.session = session.key WHERE {where} AND last >= ? AND first <= ?"""
    charges = []
    for found in db.execute(sql, (*values, since, until)):
        last, least, most = found[:3]
        charge = Charge(*found[3:])
        if tariff := tariffs.of(charge.model, charge.tier):
            rates = tariff.at(charge.time, least)
            charge.cost = charge.at(rates)
            is_alike = not tariff.lengths or rates == tariff.at(charge.time, most)
        else:
            charge.cost = _reported(charge)
            is_alike = charge.cost is not None or charge.reported_cost is None
        if is_alike and since <= charge.time and last <= until:
            charges.append(charge)
        else:
            part = (charge.session, charge.model, charge.tier, max(charge.time, since), min(last, until))
            each = _each_response(db, tariffs, "(session, model, tier) = (?, ?, ?) AND time BETWEEN ? AND ?", *part)
            charges += (response for _, response in each)
    return charges


def _each_response(db: Database, tariffs: Tariffs, where: str, *values: Any) -> list[tuple[int, Charge]]:
    sql = f"""SELECT entry, session, model, time, 1, input, output, cache_read, cache_write,
                     min(cache_write_1h, cache_write), reported_cost, tier, web_searches
              FROM usage WHERE counted AND {where}"""
    responses = [(entry, Charge(*rest)) for entry, *rest in rows(db, sql, *values)]
    for _, charge in responses:
        if tariff := tariffs.of(charge.model, charge.tier):
            charge.cost = charge.at(tariff.at(charge.time, charge.tokens - charge.output))
        else:
            charge.cost = _reported(charge)
    return responses


def _reported(charge: Charge) -> int | None:
    """The agent's own figure for the cost, which stands in where a model has no price."""
    cost = charge.reported_cost
    return round(cost * PICODOLLARS) if cost is not None and 0 <= cost < 1e9 else None


def dollars(charges: Sequence[Charge]) -> float | None:
    """The cost of what has a price; None if there is usage and none of it has."""
    costs = [charge.cost for charge in charges if charge.cost is not None]
    return sum(costs) / PICODOLLARS if costs or not charges else None


def unpriced_tokens(charges: Iterable[Charge]) -> int:
    return sum(charge.tokens for charge in charges if charge.cost is None)


def by_session(charges: Iterable[Charge]) -> dict[int, list[Charge]]:
    grouped = defaultdict(list)
    for charge in charges:
        grouped[charge.session].append(charge)
    return grouped
