"""Third-party readers, registered as entry points in the group `backstory.agents`."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from operator import attrgetter

from backstory.agents.base.abilities import reader_of
from backstory.agents.base.agent import Agent, children

GROUP = "backstory.agents"
FAILURES: dict[str, str] = {}


def load_plugins(taken: set[str]) -> list[Agent]:
    """The installed agents. One that is broken is left out and noted in `FAILURES`, so that the others still work."""
    FAILURES.clear()
    found = []
    for target in plugin_targets():
        try:
            module, _, attribute = target.partition(":")
            agent = attrgetter(attribute)(import_module(module))
            _check(agent, taken)
        except Exception as error:  # it is another project's code
            FAILURES[target] = f"{type(error).__name__}: {error}"
        else:
            taken.update((agent.name, *agent.derived))
            found.append(agent)
    return found


def _check(agent: object, taken: set[str]) -> None:
    if not isinstance(agent, Agent):
        raise TypeError("the entry point must name an instance of Agent")
    if clash := taken.intersection((agent.name, *agent.derived)):
        raise ValueError(f"{agent.label} uses the name {min(clash)!r}, which another agent has")
    reader_of(agent)


def plugin_targets() -> list[str]:
    """Each registered agent, as `module:attribute`."""
    # Python puts the script's folder, or the current one, first on the path. What lies there is not installed.
    folders = list(filter(os.path.isabs, sys.path if sys.flags.safe_path else sys.path[1:]))
    if not any(map(_mentions_group, folders)):
        return []
    from importlib.metadata import distributions  # with its look-up, a third of the time of a search

    points = (point for one in distributions(path=folders) for point in one.entry_points if point.group == GROUP)
    return sorted({f"{point.module}:{point.attr or 'AGENT'}" for point in points})


def _mentions_group(folder: str) -> bool:
    """Whether a package installed in this folder has an entry point of ours."""
    for package in children(folder):
        if package.name.lower().endswith("-info"):
            with suppress(OSError), open(os.path.join(package.path, "entry_points.txt"), "rb") as file:
                if GROUP.encode() in file.read():
                    return True
    return False
