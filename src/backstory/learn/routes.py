"""Choosing who is asked. A session stays with the agent that held it, unless the settings name another."""

import re
import shutil

from msgspec import Struct

from backstory.agents.base.abilities import ChoosyForker, forker_of
from backstory.agents.base.agent import Machine
from backstory.agents.base.asking.forks import Origin
from backstory.agents.registry import agent_for
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import is_within
from backstory.core.translation import tr
from backstory.history.lookups import agents_last_used, log_path
from backstory.history.sessions import Session
from backstory.learn.settings import LearnSettings

ENDPOINT = "endpoint"
_REMEDY = "Set `agent`, or `url` and `model`, in [learn] to use another model."


class Route(Struct, frozen=True):
    agent: str  # or ENDPOINT
    origin: Origin | None = None  # if set, the model has the session already, on a fork

    def __str__(self) -> str:
        return f"a fork in {self.agent}" if self.origin else self.agent


def route_for_session(home: Home, session: Session, settings: LearnSettings, *, fork: bool = True) -> Route:
    """Choose who is asked about a session, and whether on a fork of it."""
    configured = _configured(settings)
    if configured and configured.agent != session.agent and not settings.prefer_fork:
        return configured
    log = log_path(home, session)
    if problem := _why_not(session.agent, settings) or _why_not_its_own(session, log):
        if configured:
            return configured
        raise BackstoryError("no_model", problem, _REMEDY)
    return Route(session.agent, _origin(session, log) if fork else None)


def _why_not_its_own(session: Session, log: str) -> str:
    """Why the agent that is installed here may not be the one that held the session."""
    agent = agent_for(session.agent)
    if session.source != session.agent:
        return tr(
            "The session came from {source}, and {agent} may use another provider.",
            source=session.source,
            agent=agent.label,
        )
    if log and not any(is_within(log, str(root)) for root in agent.roots(Machine.here())):
        return tr(
            "The session is outside {agent}'s present folder, so it may belong to another account.", agent=agent.label
        )
    return ""


def _origin(session: Session, log: str) -> Origin | None:
    """What a fork starts from, or None if there can be none. The id must be safe on a command line."""
    if not log or session.relation == "child" or not re.fullmatch(r"\w[\w-]*", session.id):
        return None
    origin, forker = Origin(session.id, log, session.cwd or ""), forker_of(agent_for(session.agent))
    if isinstance(forker, ChoosyForker) and not forker.can_fork(origin):
        return None
    return origin


def route_for_cards(home: Home, project: str, settings: LearnSettings) -> Route:
    """Choose the agent last used in the project, else anywhere. Every agent is given its cards in any case."""
    used = (Route(name) for name in agents_last_used(home, project) if not _why_not(name, settings))
    if route := _configured(settings) or next(used, None):
        return route
    raise BackstoryError("no_model", "None of the agents that you have used can be asked here.", _REMEDY)


def _configured(settings: LearnSettings) -> Route | None:
    if settings.url:
        return Route(ENDPOINT)
    name = settings.agent.strip().lower()
    if name and (problem := _why_not(name, settings)):
        raise BackstoryError("no_model", problem, "Check `agent` in [learn].")
    return Route(agent_for(name).name) if name else None


def server_for(name: str, settings: LearnSettings) -> str:
    """The address of a running server that is asked in place of this agent's program, if the settings give one."""
    key = agent_for(name).server_setting
    return str(getattr(settings, key)) if key else ""


def _why_not(name: str, settings: LearnSettings) -> str:
    if not (forker := forker_of(agent_for(name))):
        return tr("{agent} cannot be asked from a script.", agent=agent_for(name).label)
    if shutil.which(forker.PROGRAM) or server_for(name, settings):
        return ""
    return tr("`{program}` is not on the PATH.", program=forker.PROGRAM)
