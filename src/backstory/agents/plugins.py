"""Third-party readers, registered as entry points in the group `backstory.agents`."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from operator import attrgetter

import msgspec

from backstory.agents.base.agent import Agent, log_at
from backstory.core.home import current_home

GROUP = "backstory.agents"
FAILURES: dict[str, str] = {}


def load_plugins(taken: set[str]) -> list[Agent]:
    """One that is broken is left out and noted in `FAILURES`, so that the others still work."""
    FAILURES.clear()
    found = []
    for target in _targets():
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
    if not agent.part("reader"):
        raise TypeError(f"{agent.label} has no module `reader` in its package")


def _targets() -> list[str]:
    """The look-up takes 25 ms, so it is repeated only when a folder of packages has changed."""
    # Python puts the script's folder, or the current one, first on the path. What lies there is not installed.
    folders = list(filter(os.path.isabs, sys.path if sys.flags.safe_path else sys.path[1:]))
    stamp = [f"{log.path} {log.modified}" for folder in folders if (log := log_at(folder, ""))]
    with suppress(OSError, ValueError):
        saved = (current_home().cache / "plugins.json").read_bytes()
        saved_stamp, targets = msgspec.json.decode(saved, type=tuple[list[str], list[str]])
        if saved_stamp == stamp:
            return list(targets)
    from importlib.metadata import distributions

    points = (point for one in distributions(path=folders) for point in one.entry_points if point.group == GROUP)
    targets = sorted({f"{point.module}:{point.attr or 'AGENT'}" for point in points})
    with suppress(OSError):  # a torn or missing file only means another look-up
        (current_home().cache / "plugins.json").write_bytes(msgspec.json.encode((stamp, targets)))
    return list(targets)
