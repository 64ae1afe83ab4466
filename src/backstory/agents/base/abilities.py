"""What an agent can do besides finding its logs. Each ability is a module in its package, loaded when it is needed.

The protocols say what such a module holds. Their arguments are imported for types only: loading one ability must not
load the others.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol, cast, runtime_checkable

if TYPE_CHECKING:
    from collections.abc import Iterable

    from backstory.agents.base.agent import Agent, Machine
    from backstory.agents.base.asking.forks import Answer, Origin, Run
    from backstory.agents.base.carrying.writing import Copy, Written
    from backstory.agents.base.memory_files import MemoryFile
    from backstory.agents.base.moving.site import Site
    from backstory.agents.base.reading import Reading
    from backstory.agents.base.transcript import Transcript
    from backstory.agents.base.values import Json
    from backstory.agents.base.wiring.pieces import Launcher, Wiring
    from backstory.core.errors import Finding


class Reader(Protocol):
    """`reader.py`, which every agent has."""

    def read(self, reading: Reading, /) -> None:
        """Turn one log into transcripts."""


class Wirer(Protocol):
    """`wiring.py`, for `backstory setup`."""

    def wiring(self, machine: Machine, launcher: Launcher, /) -> Wiring | None:
        """Our entries in the agent's configuration, or None if the agent is not installed."""


class Forker(Protocol):
    """`fork.py`, for asking the agent's own model. It may also be a `ChoosyForker`, a `TidyForker` or both."""

    PROGRAM: str  # the name of its command

    def ask(self, run: Run, /) -> Answer:
        """Put the run's prompt to the model, with no way to change anything."""


@runtime_checkable
class ChoosyForker(Protocol):
    def can_fork(self, origin: Origin, /) -> bool:
        """Whether this session can be forked. If not, the model is sent the transcript."""


@runtime_checkable
class TidyForker(Protocol):
    def clean_up(self, run: Run, /) -> None:
        """Remove what `ask` left outside `run.folder`. It may run after a crash, or twice."""


class Mover(Protocol):
    """`move.py`, for project moves."""

    def plan(self, site: Site, /) -> None:
        """Ask the site for the steps that one of the agent's roots needs. It changes nothing itself."""


class Carrier(Protocol):
    """`carry.py`, for `backstory resume --in`. The agent must have a `resume` command too."""

    PROGRAM: str  # the name of its command
    VERSIONS: tuple[tuple[int, int], tuple[int, int]]  # the oldest that takes our sessions, and the first that may not
    BUDGET: int  # how many tokens of conversation it is given

    def write(self, copy: Copy, /) -> Written:
        """Make a new session, whole or not at all. Raises `NotSafe` if it cannot."""

    def start(self, prompt: str, /) -> list[str]:
        """The command that starts a session with this first prompt."""


class HealthCheck(Protocol):
    """`health.py`, for `backstory doctor`."""

    def check(self, root: str, /) -> Iterable[Finding]:
        """What the user should know about one of the agent's roots."""


class MemoryKeeper(Protocol):
    """`memory.py`, for `backstory import`."""

    def memory_files(self, root: str, machine: Machine, /) -> Iterable[MemoryFile]:
        """The files below a root in which the agent keeps memories. They need not exist."""


class ExportReader(Protocol):
    """`export.py`, which every `ChatService` has."""

    def recognises(self, conversation: Json, /) -> bool:
        """Whether an item of a data export is one of this service's conversations."""

    def read(self, conversation: Json, transcript: Transcript, /) -> None:
        """Fill an empty transcript, and give it its id."""


def reader_of(agent: Agent) -> Reader:
    if not (module := _module(agent, "reader")):
        raise TypeError(f"{agent.label} has no module `reader` in its package")
    return cast("Reader", module)


def wirer_of(agent: Agent) -> Wirer | None:
    return cast("Wirer | None", _module(agent, "wiring"))


def forker_of(agent: Agent) -> Forker | None:
    return cast("Forker | None", _module(agent, "fork"))


def mover_of(agent: Agent) -> Mover | None:
    return cast("Mover | None", _module(agent, "move"))


def carrier_of(agent: Agent) -> Carrier | None:
    return cast("Carrier | None", _module(agent, "carry"))


def health_check_of(agent: Agent) -> HealthCheck | None:
    return cast("HealthCheck | None", _module(agent, "health"))


def memory_keeper_of(agent: Agent) -> MemoryKeeper | None:
    return cast("MemoryKeeper | None", _module(agent, "memory"))


def export_reader_of(service: Agent) -> ExportReader:
    return cast("ExportReader", _module(service, "export"))


def _module(agent: Agent, name: str) -> object:
    module = f"{type(agent).__module__}.{name}"
    if module in sys.modules or find_spec(module):
        return import_module(module)
    return None
