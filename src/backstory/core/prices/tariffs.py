"""Each model's tariff: the user's own, else the price list's, remembered so that the list is rarely loaded."""

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from backstory import __version__
from backstory.core.home import Home
from backstory.core.prices.rates import Tariff, flat, per_million
from backstory.core.settings import Section

Dollars = Annotated[float, Meta(ge=0, le=1e9)]


class OwnPrice(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars a million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None


class CostSettings(Section, frozen=True):
    section = "costs"
    prices: dict[str, OwnPrice | str] = {}  # by model name or glob: dollars a million tokens, or a model to price it as
    daily_budget: Dollars = 0  # dollars; spending more raises an alert. 0: no budget


class Tariffs:
    """Each model's tariff, found on first use. Make one for each report, so that it follows the settings."""

    def __init__(self, home: Home) -> None:
        self._home = home
        own = home.settings.load(CostSettings).prices
        self._own = {pattern.strip().lower(): price for pattern, price in own.items()}
        self._found: dict[tuple[str, str], Tariff | None] = {}

    def of(self, model: str, tier: str = "") -> Tariff | None:
        """The tariff of a model at a tier of service, or None if it has none. The user's own holds at every tier."""
        if (model, tier) not in self._found:
            self._found[model, tier] = self._find(model.strip().lower(), tier)
        return self._found[model, tier]

    def _find(self, name: str, tier: str) -> Tariff | None:
        fitting = [pattern for pattern in self._own if fnmatchcase(name, pattern)]
        own = self._own.get(name if name in self._own else max(fitting, key=len, default=name))
        if isinstance(own, OwnPrice):
            return flat(per_million(*msgspec.structs.astuple(own)))
        return self._home.shared(_PriceCache).tariff(own.strip().lower() if own else name, tier)


class _Remembered(Struct):
    edition: str
    tariffs: dict[str, Tariff | None]


class _PriceCache:
    """The listed tariffs that have been looked up, kept on disk until the price list changes."""

    def __init__(self, home: Home) -> None:
        self._path = home.cache / "prices.json"
        self._known = _Remembered(_edition(), {})
        with suppress(OSError, msgspec.DecodeError):  # a file that is torn or missing is only made again
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Remembered)
            if stored.edition == self._known.edition:
                self._known = stored

    def tariff(self, name: str, tier: str) -> Tariff | None:
        if not name:
            return None
        key = f"{name} {tier}"
        if key not in self._known.tariffs:
            from backstory.core.prices.price_list import listed_tariff

            self._known.tariffs[key] = listed_tariff(name, tier)
            with suppress(OSError):
                self._path.write_bytes(msgspec.json.encode(self._known))
        return self._known.tariffs[key]


def _edition() -> str:
    """What identifies the installed price list. Its package's version takes longer to look up than a whole report."""
    package = find_spec("genai_prices")
    data = os.stat(Path((package and package.origin) or "").with_name("data.py"))
    return f"{__version__} {data.st_size} {data.st_mtime_ns}"
