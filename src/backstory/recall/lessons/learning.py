"""Distilling and dreaming, as front doors call them: a new card is tied to its code as that stands now."""

from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

import backstory.learn.distil
import backstory.learn.dream
from backstory.recall.lessons.staleness import check_cards
from backstory.recall.lessons.tying import narrowed

P = ParamSpec("P")
T = TypeVar("T")


def _then_checked(learn: Callable[P, T]) -> Callable[P, T]:
    @wraps(learn)
    def run(*args: P.args, **options: P.kwargs) -> T:
        try:
            return learn(*args, **options)
        finally:  # a run that is stopped keeps the cards that it has written
            if not options.get("dry_run"):
                check_cards()

    return run


distil = _then_checked(partial(backstory.learn.distil.distil, tie=narrowed))
dream = _then_checked(backstory.learn.dream.dream)
