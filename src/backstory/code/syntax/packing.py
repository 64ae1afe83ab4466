"""A file's facts as the index stores them.

A question needs a few of a file's scopes and calls, so each is decoded only when it is asked for.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from operator import attrgetter
from typing import Generic, TypeVar

from msgspec import Raw, Struct, msgpack

from backstory.code.syntax.facts import Alias, Call, Facts, Outline, Scope

T = TypeVar("T")


class _Definitions(Struct, array_like=True, gc=False):
    outline: Outline
    scopes: list[Raw]
    aliases: Raw  # by the name that they stand for


class _Calls(Struct, array_like=True, gc=False):
    calls: list[Raw]  # by line, and then by end
    lines: Raw
    ends: Raw
    places: dict[str, Raw]  # among the calls, by the name that is called


_DEFINITIONS, _CALLS = msgpack.Decoder(_Definitions), msgpack.Decoder(_Calls)
_SCOPE, _CALL = msgpack.Decoder(Scope), msgpack.Decoder(Call)
_NUMBERS, _ALIASES = msgpack.Decoder(list[int]), msgpack.Decoder(dict[str, list[Alias]])


def pack_definitions(facts: Facts, aliases: dict[str, list[Alias]]) -> bytes:
    return msgpack.encode((facts.outline, facts.scopes, aliases))


def pack_calls(facts: Facts) -> bytes:
    calls, places = sorted(facts.calls, key=attrgetter("line", "end")), defaultdict(list)
    for place, call in enumerate(calls):
        places[call.callee[-1]].append(place)
    return msgpack.encode((calls, [call.line for call in calls], [call.end for call in calls], places))


class _Decoded(dict[int, T], Generic[T]):
    """Records by their place, each decoded once, so that answers can be remembered by its identity."""

    def __init__(self, packed: list[Raw], decoder: "msgpack.Decoder[T]") -> None:
        self._packed, self._decoder = packed, decoder

    def __missing__(self, place: int) -> T:
        found = self[place] = self._decoder.decode(self._packed[place])
        return found


class Definitions:
    """A file's packed outline, scopes and aliases."""

    def __init__(self, packed: bytes) -> None:
        stored = _DEFINITIONS.decode(packed)
        self.outline, self._aliases = stored.outline, stored.aliases
        self.scopes: dict[int, Scope] = _Decoded(stored.scopes, _SCOPE)

    @cached_property
    def aliases(self) -> dict[str, list[Alias]]:
        return _ALIASES.decode(self._aliases)


class Calls:
    """A file's packed calls. Every list that it gives is in the order of the text."""

    def __init__(self, packed: bytes) -> None:
        self._stored = _CALLS.decode(packed)
        self._calls = _Decoded(self._stored.calls, _CALL)
        self.names = self._stored.places.keys()

    def all(self) -> list[Call]:
        return [self._calls[place] for place in range(len(self._stored.calls))]

    def named(self, *names: str) -> list[Call]:
        """The calls whose last name is one of these."""
        places: list[int] = []
        for name in names:
            if name in self._stored.places:
                places += _NUMBERS.decode(self._stored.places[name])
        return [self._calls[place] for place in sorted(places)]

    def on_lines(self, first: int, last: int) -> list[Call]:
        places = range(bisect_left(self._lines, first), bisect_right(self._lines, last))
        return [self._calls[place] for place in places]

    def ending_at(self, end: int) -> Call | None:
        return self._calls[self._by_end[end]] if end in self._by_end else None

    @cached_property
    def _lines(self) -> list[int]:
        return _NUMBERS.decode(self._stored.lines)

    @cached_property
    def _by_end(self) -> dict[int, int]:
        """The place of the first call that ends at each byte."""
        places: dict[int, int] = {}
        for place, end in enumerate(_NUMBERS.decode(self._stored.ends)):
            places.setdefault(end, place)
        return places
