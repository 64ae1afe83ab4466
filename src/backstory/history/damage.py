"""Going on past a damaged session, in an answer that is about many."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.text import short_id
from backstory.core.translation import tr

Warn = Callable[[str], None]


def unheard(warning: str) -> None:
    """The default: nobody is listening."""


@contextmanager
def skipping_damage(session_id: str, warn: Warn = unheard) -> Iterator[None]:
    """End the block with a warning, not an error, if it meets damage while it reads this session."""
    try:
        yield
    except EXPECTED_ERRORS as error:
        if explain(error).code != "damaged_store":
            raise
        warn(tr("Session {id} is damaged, and is left out. Run `backstory doctor --repair`.", id=short_id(session_id)))
