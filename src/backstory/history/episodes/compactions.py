"""The goal and the pending work in the summary that an agent writes when it compacts a conversation."""

import re
from itertools import takewhile

from msgspec.structs import replace

from backstory.agents.base.prose import Prose
from backstory.core.patterns import lazy_pattern
from backstory.history.episodes import cues
from backstory.history.episodes.records import Claim
from backstory.history.episodes.requests import Request, typed_request
from backstory.history.episodes.wording import is_listed, masked, prose_lines, unmarked

# "## Goal", "**Goal**" or "7. Pending Tasks:", at the margin. The text may follow on the same line.
_HEADING = lazy_pattern(r"(?m)^(?:#+ |\d+\. (?=[^\n:]{1,40}:)|(?=\*\*))\**(?P<name>[^\n:：*]{1,40})[*:： ]*")


def summary_in(prose: list[Prose]) -> Prose | None:
    return next((piece for piece in prose if piece.kind == "summary"), None)


def request_behind(summary: Prose) -> Request | None:
    """What the user had asked for before the summary, in the agent's words."""
    said = [cues.REPORTED_SPEECH.sub("", unmarked(line)) for line in _section(summary.text, cues.SUMMARY_GOAL)]
    if not said:
        return None
    text = "\n".join(said)
    return replace(typed_request(text[:1].upper() + text[1:], summary.message), kind="work")


def pending_in(summary: Prose) -> list[Claim] | None:
    """The work that it lists as still to do, or None if it has no such section."""
    lines = _section(summary.text, cues.SUMMARY_PENDING)
    if not lines:
        return None
    items = [unmarked(line).removeprefix("[ ] ") for line in list(filter(is_listed, lines)) or lines[:1]]
    items = list(takewhile(lambda item: not cues.NOTHING_LEFT.search(item), items))
    return [Claim(item, summary.message) for item in items if not item.startswith("[x]")]


def _section(summary: str, name: re.Pattern[str]) -> list[str]:
    """The masked lines under the last heading of this name. Some summaries open with a draft of themselves."""
    headings = list(_HEADING.finditer(summary))
    ends = [*(heading.start() for heading in headings[1:]), len(summary)]
    for heading, end in reversed(list(zip(headings, ends, strict=False))):
        if name.fullmatch(heading["name"].strip()):
            return prose_lines(masked(summary[heading.end() : end]))
    return []
