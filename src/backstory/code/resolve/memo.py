"""Remembering answers to questions that may, in the end, depend on themselves."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

_MAX_DEPTH = 48


class Memo:
    """A question that is met again while it is being answered has the answer ().

    What was worked out from such a stand-in is kept only until the outermost question ends. So no answer depends on
    what was asked before it.
    """

    def __init__(self) -> None:
        self._settled: dict[Hashable, Any] = {}
        self._provisional: dict[Hashable, Any] = {}
        self._asking: list[Hashable] = []
        self._stand_ins = 0

    def answer(self, work: Callable[..., tuple[T, ...]], *arguments: Any, key: Hashable) -> tuple[T, ...]:
        found: tuple[T, ...] | None = self._settled.get(key)
        if found is not None:
            return found
        asking = self._asking
        if key in self._provisional or key in asking or len(asking) > _MAX_DEPTH:
            self._stand_ins += key != asking[-1]  # depending directly on itself is the same however it is reached
            found = self._provisional.get(key)
            return found or ()
        before = self._stand_ins
        asking.append(key)
        try:
            found = work(*arguments)
            (self._settled if self._stand_ins == before else self._provisional)[key] = found
            return found
        finally:
            asking.pop()
            if not asking:
                self._provisional.clear()
