"""Distilling and dreaming, as front doors call them: a new card is tied to its code as that stands now."""

from collections.abc import Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

import backstory.learn.distil
import backstory.learn.dream
from backstory.core.home import Home
from backstory.recall.ties.saving import narrowed
from backstory.recall.ties.staleness import check_cards

P = ParamSpec("P")
T = TypeVar("T")


def _then_checked(learn: Callable[Concatenate[Home, P], T]) -> Callable[Concatenate[Home, P], T]:
    def run(home: Home, /, *args: P.args, **options: P.kwargs) -> T:
        try:
            return learn(home, *args, **options)
        finally:  # a run that is stopped keeps the cards that it has written
            if not options.get("dry_run"):
                check_cards(home)

    return run


def _distil(home: Home, /, *args: Any, **options: Any) -> Any:
    return backstory.learn.distil.distil(home, *args, tie=partial(narrowed, home), **options)


distil = _then_checked(_distil)
dream = _then_checked(backstory.learn.dream.dream)
