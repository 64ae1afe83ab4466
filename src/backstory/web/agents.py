"""How an agent is shown: by its label, and by a mark of two letters on a colour, both derived from its names."""

import re
from functools import cache
from string import ascii_lowercase
from zlib import crc32

from msgspec import Struct

from backstory.api.session import source_labels

_HUES = 12  # `.hue-0` and on, in sessions.css


class ShownAgent(Struct):
    label: str
    letters: str
    hue: int


def shown_agent(source: str) -> ShownAgent:
    """An agent that is no longer installed has only its name."""
    return _known_agents().get(source) or _shown(source, source, taken=set())


@cache
def _known_agents() -> dict[str, ShownAgent]:
    """Every source, each with letters that no other has."""
    agents: dict[str, ShownAgent] = {}
    for source, label in source_labels().items():
        agents[source] = _shown(source, label, taken={agent.letters.lower() for agent in agents.values()})
    return agents


def _shown(source: str, label: str, taken: set[str]) -> ShownAgent:
    first, rest = source[:1].upper(), re.sub(r"[\W_]", "", source[1:])
    initials = re.findall(r"-(\w)", source.upper())
    choices = [first + second for second in (*initials, *rest, *ascii_lowercase)]
    letters = next((choice for choice in choices if choice.lower() not in taken), first)
    return ShownAgent(label, letters, crc32(label.encode()) % _HUES)
