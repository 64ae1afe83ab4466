"""Cutting a session's entries into episodes."""

from collections.abc import Iterable

from backstory.agents.base.records import Entry
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.history.episodes.records import Claim, Episode


def cut_episodes(entries: Iterable[Entry]) -> list[Episode]:
    episodes: list[Episode] = []
    for entry in entries:
        if entry.role == "user" and (len(entry.text) > 30 or not episodes):
            request = Claim(one_line(redact(entry.text), 600), entry.number)
            goal = one_line(request.text, 120)
            episodes.append(Episode(first=entry.number, last=0, goal=goal, outcome="unknown", request=request))
        if episodes:
            episodes[-1].last, episodes[-1].ended = entry.number, entry.time
            if entry.role == "assistant":
                episodes[-1].result = Claim(one_line(redact(entry.text), 600), entry.number)
    return episodes
