"""What every layer of the resolver shares: the index, remembered answers, and the way to evaluate an expression."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import Unit
from backstory.code.resolve.values import Use, Values
from backstory.code.syntax.facts import TYPED, Expression

T = TypeVar("T")

_MAX_DEPTH = 48


class Evaluate(Protocol):
    def __call__(self, unit: Unit, scope: int, at: int, expression: Expression, use: Use = Use.VALUE) -> Values:
        """What an expression may be, as written in `scope` at the byte `at`. At 0, all the scope's bindings count."""


class Memo:
    """Remembers answers to questions that may, in the end, depend on themselves.

    A question that is met again while it is being answered gets a stand-in. What was worked out from a stand-in is kept
    only until the outermost question ends. So no answer depends on what was asked before it.
    """

    def __init__(self) -> None:
        self._settled: dict[Hashable, Any] = {}
        self._provisional: dict[Hashable, Any] = {}
        self._asking: list[Hashable] = []
        self._stand_ins = 0

    def answer(self, question: Hashable, work: Callable[[], T], stand_in: T) -> T:
        """The remembered answer to a question, or else the one that `work` gives."""
        found: T
        if question in self._settled:
            found = self._settled[question]
            return found
        if question in self._provisional or question in self._asking or len(self._asking) > _MAX_DEPTH:
            if question != self._asking[-1]:  # depending directly on itself is the same however it is reached
                self._stand_ins += 1
            found = self._provisional.get(question, stand_in)
            return found
        stand_ins_before = self._stand_ins
        self._asking.append(question)
        try:
            found = work()
            answers = self._settled if self._stand_ins == stand_ins_before else self._provisional
            answers[question] = found
            return found
        finally:
            self._asking.pop()
            if not self._asking:
                self._provisional.clear()


class Context:
    def __init__(self, index: Snapshot, evaluate: Evaluate) -> None:
        self.index = index
        self.evaluate = evaluate
        self.remember = Memo().answer

    def instance(self, unit: Unit, scope: int, spelled: str) -> Values:
        """An instance of a type, as it is spelled in a scope."""
        return self.evaluate(unit, scope, 0, (TYPED + spelled,))
