"""The agents that a session can be carried into."""

import re
from typing import NamedTuple

from backstory.agents.base.abilities import Carrier, carrier_of
from backstory.agents.base.agent import Agent
from backstory.agents.base.carrying.writing import NotSafe, output_of
from backstory.agents.registry import all_agents
from backstory.core.errors import BackstoryError
from backstory.core.programs import command_line
from backstory.history.choices import Choice


class Target(NamedTuple):
    agent: Agent
    carrier: Carrier

    @property
    def is_installed(self) -> bool:
        return command_line(self.carrier.PROGRAM, ()) is not None

    def known_version(self) -> str:
        """The installed version, if we can write sessions for it. Without the program, the oldest for which we can."""
        oldest, too_new = self.carrier.VERSIONS
        if not self.is_installed:
            return "{}.{}.0".format(*oldest)
        found = re.search(r"(\d+)\.(\d+)\.\d+", output_of(self.carrier.PROGRAM, "--version"))
        if not found:
            raise NotSafe("it does not say which version it is")
        if not oldest <= (int(found[1]), int(found[2])) < too_new:
            raise NotSafe(f"Backstory does not know the sessions of its version {found[0]}")
        return found[0]


def all_targets() -> dict[str, Target]:
    return {name: Target(agent, carrier) for name, agent in all_agents().items() if (carrier := carrier_of(agent))}


def installed_targets() -> list[Choice]:
    return [Choice(name, target.agent.label) for name, target in all_targets().items() if target.is_installed]


def target_named(given: str) -> Target:
    """The target with this name, or whose command it is."""
    targets = all_targets()
    for name, target in targets.items():
        if given.strip().lower() in (name, target.carrier.PROGRAM):
            return target
    raise BackstoryError(
        "unknown_target",
        "Backstory cannot write a session for {given!r}.",
        "Use one of: {choices}. For any other agent, paste in what `backstory handoff` prints.",
        given=given,
        choices=", ".join(targets),
    )
