"""Tariffs from genai-prices. Importing this takes 200 ms; `tariffs` keeps what it finds."""

from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import ModelInfo, ModelPrice, StartDateConstraint, TieredPrices, TimeOfDateConstraint

from backstory.core.prices.rates import Rates, Tariff, flat, per_million
from backstory.core.times import DAY, local, to_milliseconds

_KINDS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
_SOME_MIDNIGHT = 10 * DAY  # before every listed date, and after 1970 in every zone


def listed_tariff(name: str) -> Tariff | None:
    if name.endswith(":free"):  # OpenRouter's mark
        return flat(per_million(0, 0))
    if not (model := _find(name)):
        return None
    conditional = model.prices if isinstance(model.prices, list) else []
    prices = [one.prices for one in conditional] if isinstance(model.prices, list) else [model.prices]
    if any(price.input_mtok is None for price in prices):
        return None
    dates, hours = set(), set()
    for constraint in (one.constraint for one in conditional):
        if isinstance(constraint, StartDateConstraint):
            dates.add(to_milliseconds(datetime.combine(constraint.start_date, time(), UTC)))
        elif isinstance(constraint, TimeOfDateConstraint):
            hours |= {_into_day(constraint.start_time), _into_day(constraint.end_time)}
    tiered = [found for price in prices for kind in _KINDS if isinstance(found := getattr(price, kind), TieredPrices)]
    tiers = sorted({tier.start for price in tiered for tier in price.tiers})
    rates = [
        [
            [_rates(model.get_prices(local(date + hour)), above) for above in (-1, *tiers)]
            for hour in (0, *sorted(hours))
        ]
        for date in (_SOME_MIDNIGHT, *sorted(dates))
    ]
    return Tariff(rates, sorted(dates), sorted(hours), tiers)


def _find(name: str) -> ModelInfo | None:
    """Look a model up. A prefix says who served it; an unknown one (`ollama/`) may be free, so it is not dropped."""
    name = name.removeprefix("models/")
    provider, _, bare = name.partition("/")
    attempts = [(bare, provider), (name, "openrouter"), (name, "fireworks")] if bare else [(name, ""), (name, "aws")]
    for model, served_by in attempts:
        with suppress(LookupError):
            return calc_price(Usage(), model, provider_id=served_by or None).model
    return None


def _into_day(moment: time) -> int:
    return to_milliseconds(datetime.combine(datetime(2000, 1, 1), moment, moment.tzinfo or UTC)) % DAY


def _rates(price: ModelPrice, above: int) -> Rates:
    def dollars(kind: str) -> Decimal | None:
        found: Decimal | TieredPrices | None = getattr(price, kind)
        if isinstance(found, TieredPrices):
            return next((tier.price for tier in reversed(found.tiers) if tier.start <= above), found.base)
        return found

    fresh, output, read, written, written_1h = map(dollars, _KINDS)
    return per_million(fresh or 0, output or 0, read, written, written_1h, (dollars("requests_kcount") or 0) * 1000)
