"""The agents that Backstory knows, and the user's settings for them."""

import os
import re
from functools import cache
from importlib import import_module
from pathlib import Path

from backstory import agents
from backstory.agents.base.agent import Agent, Machine, children
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.base.values import Json
from backstory.agents.base.wiring.hooks import HookDialect
from backstory.agents.plugins import FAILURES, load_plugins, plugin_targets
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.settings import Section


class SourceSettings(Section, frozen=True):
    section = "sources"
    disabled: list[str] = []  # agents whose logs are not read
    roots: dict[str, list[str]] = {}  # more folders to look in, by agent: { codex = ["/backup/.codex"] }


@cache
def all_agents() -> dict[str, Agent]:
    """The built-in agents and the installed ones, by name."""
    found = _built_in_agents()
    found += load_plugins(taken={name for agent in found for name in (agent.name, *agent.derived)})
    return {agent.name: agent for agent in sorted(found, key=lambda agent: agent.name)}


@cache
def chat_services() -> list[Agent]:
    """The sources that have no logs here, and come only by `backstory import`."""
    return _packages_with("export.py")


def plugin_failures() -> dict[str, str]:
    """Why each third-party reader that could not be loaded was not, by its entry point's value."""
    all_agents()
    return dict(FAILURES)


def find_agent(source: str) -> Agent | None:
    """The agent behind a source, derived ones included. One that is named like its package needs no other imported."""
    package = source.replace("-", "_")
    if package in _names_with("reader.py") and _agent_in(package).name == source:
        return _agent_in(package)
    return _by_source().get(source)


def agent_for(source: str) -> Agent:
    """The agent behind a source that must be known."""
    if agent := find_agent(source):
        return agent
    choices = ", ".join(_by_source())
    raise BackstoryError(
        "unknown_source", "No agent is called {source!r}.", "Use one of: {choices}.", source=source, choices=choices
    )


def label_of(source: str) -> str:
    """What an agent is called. One that is no longer installed has only its name."""
    agent = find_agent(source)
    return agent.label if agent else source


@cache
def tools_of(source: str) -> ToolNames:
    """An agent's tool names. One that lists none, or is no longer installed, gets those of all the built-in ones."""
    agent = find_agent(source)
    if agent and agent.tools:
        return agent.tools
    return ToolNames(*(other.tools for other in _built_in_agents() if other.tools))


def hook_dialect(source: str, event: Json) -> HookDialect:
    """How to read and answer a hook's event. Its form counts for more than the agent that the hook is for."""
    with_dialects = all_agents().values() if plugin_targets() else _packages_with("hooks.py")
    for agent in with_dialects:
        if agent.hook_dialect.recognises(event):
            return agent.hook_dialect
    named = find_agent(source) if source else None
    return (named or Agent).hook_dialect


def sessions_in_environment() -> tuple[str, ...]:
    """The ids of the sessions that started this process, as far as their agents tell."""
    variables = (agent.session_variable for agent in all_agents().values() if agent.session_variable)
    return tuple(filter(None, map(os.environ.get, variables)))


def workspace_in_environment() -> list[str]:
    """The folders that are open in the agent that started this process, as far as it tells."""
    folders = []
    for agent in all_agents().values():
        given = os.environ.get(agent.workspace_variable, "") if agent.workspace_variable else ""
        folders += [given] if os.path.isdir(given) else given.split(",")
    return list(filter(None, folders))


def is_folder_variable(name: str) -> bool:
    """Whether an environment variable says where some agent's files are."""
    return any(re.fullmatch(agent.folder_variables, name) for agent in all_agents().values() if agent.folder_variables)


def enabled_agents(home: Home) -> list[Agent]:
    settings = home.settings.load(SourceSettings)
    for name in (*settings.disabled, *settings.roots):
        agent_for(name)
    return [agent for name, agent in all_agents().items() if name not in settings.disabled]


def extra_roots(home: Home, machine: Machine) -> dict[str, list[Path]]:
    """The further folders that the settings name, by agent."""
    return {
        agent_for(name).name: [machine.home / Path(root).expanduser() for root in roots]
        for name, roots in home.settings.load(SourceSettings).roots.items()
    }


def _built_in_agents() -> list[Agent]:
    return _packages_with("reader.py")


def _packages_with(module: str) -> list[Agent]:
    return [_agent_in(package) for package in _names_with(module)]


@cache
def _names_with(module: str) -> list[str]:
    return sorted(child.name for child in children(agents.__path__[0]) if os.path.exists(f"{child.path}/{module}"))


def _agent_in(package: str) -> Agent:
    agent: Agent = import_module(f"{agents.__name__}.{package}").AGENT
    return agent


@cache
def _by_source() -> dict[str, Agent]:
    sources = {name: agent for agent in all_agents().values() for name in (agent.name, *agent.derived)}
    return sources | {service.name: service for service in chat_services() if service.name not in sources}
