"""Tariffs from genai-prices. Importing this takes 200 ms; `tariffs` keeps what it finds."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from statistics import mode

from genai_prices import Usage, calc_price
from genai_prices.types import (
    ModelInfo,
    ModelPrice,
    PriceCalculation,
    PriceVariant,
    Provider,
    StartDateConstraint,
    TieredPrices,
    TimeOfDateConstraint,
)

from backstory.core.prices.rates import Rates, Tariff, flat, per_million
from backstory.core.times import DAY, local, now, to_milliseconds

_KINDS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
_SYNONYMS = {"fast": "priority", "priority": "fast"}  # OpenAI renamed the tier
_SOME_MIDNIGHT = 10 * DAY  # before every listed date, and after 1970 in every zone


def listed_tariff(name: str, tier: str = "") -> Tariff | None:
    if name.endswith(":free"):  # OpenRouter's mark
        return flat(per_million(0, 0))
    if not (found := _find(name)):
        return None
    model, search_fee = found.model, _usual_search_fee(found.provider)
    if not tier:
        return _tariff(model, [], search_fee)
    for word in (tier, _SYNONYMS.get(tier)):
        if variants := [one for one in model.price_variants or () if list(one.when.values()) == [word]]:
            return _tariff(model, variants, search_fee)
    # Anthropic's early fast modes are listed only as models of their own, which OpenRouter sells at Anthropic's rates.
    dotted = re.sub(r"(?<=\d)-(?=\d)", ".", model.id)
    resold = _find(f"openrouter/{found.provider.id}/{dotted}-{tier}")
    if resold and resold.model.id.endswith(f"-{tier}"):
        return _tariff(resold.model, [], search_fee)
    return None


def _tariff(model: ModelInfo, variants: list[PriceVariant], search_fee: Decimal) -> Tariff | None:
    """The model's tariff, with the prices of one tier's variants in place of the standard ones."""
    conditional = model.prices if isinstance(model.prices, list) else []
    prices = [one.prices for one in conditional] if isinstance(model.prices, list) else [model.prices]
    if any(price.input_mtok is None for price in prices):
        return None
    prices += [variant.prices for variant in variants]
    dates, hours = set(), set()
    for constraint in [one.constraint for one in conditional] + [variant.constraint for variant in variants]:
        if isinstance(constraint, StartDateConstraint):
            dates.add(to_milliseconds(datetime.combine(constraint.start_date, time(), UTC)))
        elif isinstance(constraint, TimeOfDateConstraint):
            hours |= {_into_day(constraint.start_time), _into_day(constraint.end_time)}
    stepped = [found for price in prices for kind in _KINDS if isinstance(found := getattr(price, kind), TieredPrices)]
    lengths = sorted({step.start for price in stepped for step in price.tiers})

    def by_length(moment: int) -> list[Rates]:
        price = model.get_prices(local(moment), variants[0].when if variants else None)
        return [_rates(price, above, search_fee) for above in (-1, *lengths)]

    rates = [[by_length(date + hour) for hour in (0, *sorted(hours))] for date in (_SOME_MIDNIGHT, *sorted(dates))]
    return Tariff(rates, sorted(dates), sorted(hours), lengths)


def _usual_search_fee(provider: Provider) -> Decimal:
    """Dollars for a thousand web searches. The fee is the tool's, but the list gives it for only some models."""
    fees = [model.get_prices(local(now())).web_searches_kcount for model in provider.models]
    return mode([fee for fee in fees if isinstance(fee, Decimal)] or [Decimal(0)])


def _find(name: str) -> PriceCalculation | None:
    """Look a model up. A prefix says who served it; an unknown one (`ollama/`) may be free, so it is not dropped."""
    name = name.removeprefix("models/")
    provider, _, bare = name.partition("/")
    attempts = [(bare, provider), (name, "openrouter"), (name, "fireworks")] if bare else [(name, ""), (name, "aws")]
    for model, served_by in attempts:
        with suppress(LookupError):
            return calc_price(Usage(), model, provider_id=served_by or None)
    return None


def _into_day(moment: time) -> int:
    return to_milliseconds(datetime.combine(datetime(2000, 1, 1), moment, moment.tzinfo or UTC)) % DAY


def _rates(price: ModelPrice, above: int, search_fee: Decimal) -> Rates:
    def dollars(kind: str) -> Decimal | None:
        found: Decimal | TieredPrices | None = getattr(price, kind)
        if isinstance(found, TieredPrices):
            return next((tier.price for tier in reversed(found.tiers) if tier.start <= above), found.base)
        return found

    fresh, output, read, written, written_1h = map(dollars, _KINDS)
    requests, searches = dollars("requests_kcount") or 0, dollars("web_searches_kcount") or search_fee
    return per_million(fresh or 0, output or 0, read, written, written_1h, requests * 1000, searches * 1000)
