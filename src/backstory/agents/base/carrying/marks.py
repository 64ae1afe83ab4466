"""How a log shows that it opens with what was carried over from another session.

The mark is in the text of the first prompt, since that is what every agent keeps. So any Backstory that reads the log
links the session to its origin, with no record of its own.
"""

import re
from typing import NamedTuple

from backstory.core.text import END_OF_NOTE

OPENING = "[Carried over by Backstory from "
TITLE_ENDING = " (carried over)"  # after the origin's title
_MARK = re.compile(re.escape(OPENING) + r"([\w.-]+):([^\n]+?)(?:, copy (\d{1,15}))?\]$", re.MULTILINE)


class Mark(NamedTuple):
    source: str
    session: str
    time: int = 0  # which every copied message has; 0 if only a handoff was carried

    def line(self) -> str:
        copy = f", copy {self.time}" if self.time else ""
        return f"{OPENING}{self.source}:{self.session}{copy}]"


def mark_in(text: str) -> Mark | None:
    """The mark that the text opens with."""
    found = _MARK.match(text)
    return Mark(found[1], found[2], int(found[3] or 0)) if found else None


def added_by_the_user(mark: Mark, prompt: str, time: int) -> str | None:
    """What a prompt with this mark holds besides our own text. None if it is only an imitation, such as a paste."""
    if mark.time:
        return "" if time == mark.time else None
    _, is_closed, rest = prompt.partition(END_OF_NOTE)
    return rest if is_closed else None
