"""The agents that Backstory knows, and the user's settings for them."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path

from backstory import agents
from backstory.agents.base.agent import Agent, Machine, children
from backstory.agents.plugins import FAILURES, load_plugins
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.settings import Section


class SourceSettings(Section, frozen=True):
    section = "sources"
    disabled: list[str] = []  # agents whose logs are not read
    roots: dict[str, list[str]] = {}  # more folders to look in, by agent: { codex = ["/backup/.codex"] }


@cache
def all_agents() -> dict[str, Agent]:
    folders = [child for child in children(agents.__path__[0]) if os.path.exists(f"{child.path}/reader.py")]
    found = [import_module(f"{agents.__name__}.{folder.name}").AGENT for folder in folders]
    found += load_plugins(taken={name for agent in found for name in (agent.name, *agent.derived)})
    return {agent.name: agent for agent in sorted(found, key=lambda agent: agent.name)}


def plugin_failures() -> dict[str, str]:
    """Why each third-party reader that could not be loaded was not, by its entry point's value."""
    all_agents()
    return dict(FAILURES)


def agent_for(source: str) -> Agent:
    """The agent behind a source, derived ones included."""
    known = {name: agent for agent in all_agents().values() for name in (agent.name, *agent.derived)}
    if source not in known:
        raise BackstoryError("unknown_source", f"No agent is called {source!r}.", f"Use one of: {', '.join(known)}.")
    return known[source]


def enabled_agents(home: Home) -> list[Agent]:
    settings = home.settings.load(SourceSettings)
    for name in (*settings.disabled, *settings.roots):
        agent_for(name)
    return [agent for name, agent in all_agents().items() if name not in settings.disabled]


def extra_roots(home: Home, machine: Machine) -> dict[str, list[Path]]:
    return {
        agent_for(name).name: [machine.home / Path(root).expanduser() for root in roots]
        for name, roots in home.settings.load(SourceSettings).roots.items()
    }
