"""What a model charges, in whole picodollars a token, so that sums are exact in any order."""

from bisect import bisect_left, bisect_right
from typing import SupportsFloat as Price

from msgspec import Struct

from backstory.core.times import DAY

PICODOLLARS = 10**12


class Rates(Struct, frozen=True, array_like=True):
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    response: int = 0
    web_search: int = 0


class Tariff(Struct, frozen=True, array_like=True):
    """A model's rates, by date, by time of day and by the length of the prompt."""

    rates: list[list[list[Rates]]]
    dates: list[int] = []  # when each later period begins
    hours: list[int] = []  # milliseconds into the UTC day
    lengths: list[int] = []  # a prompt longer than one of these pays the next rates on all its tokens

    def at(self, time: int, context: int) -> Rates:
        by_length = self.rates[bisect_right(self.dates, time)][bisect_right(self.hours, time % DAY)]
        return by_length[bisect_left(self.lengths, context)]


def per_million(
    input: Price,
    output: Price,
    cache_read: Price | None = None,
    cache_write: Price | None = None,
    cache_write_1h: Price | None = None,
    response: Price = 0,
    web_search: Price = 0,
) -> Rates:
    """From dollars a million. Tokens with no price of their own pay that of the wider kind, as in genai-prices."""
    cache_read = input if cache_read is None else cache_read
    cache_write = input if cache_write is None else cache_write
    cache_write_1h = cache_write if cache_write_1h is None else cache_write_1h
    prices = (input, output, cache_read, cache_write, cache_write_1h, response, web_search)
    return Rates(*(round(float(price) * 10**6) for price in prices))


def flat(rates: Rates) -> Tariff:
    return Tariff([[[rates]]])
