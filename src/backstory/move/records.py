"""A move, as people see it and as it is carried out."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from backstory.agents.base.moving.steps import Step
from backstory.move.folder import MoveFolder

State = Literal["planned", "fs_pending", "fs_done", "committed", "failed"]
SessionName = tuple[str, str]  # its agent and id


class AgentChange(Struct):
    agent: str
    label: str
    sessions: int
    left_alone: bool = False  # Backstory has no safe recipe for it
    renames: list[tuple[str, str]] = []
    files: list[str] = []  # that are edited, databases included
    occurrences: int = 0  # of a path, in those files
    notes: list[str] = []


class Move(Struct, kw_only=True):
    id: str = ""
    state: State = "planned"
    old: str
    new: str
    moves_folder: bool = True  # not if it had been moved by hand
    agents: list[AgentChange] = []
    sessions: int = 0  # in our own history, with those from elsewhere that touched its files
    cards: int = 0
    git: str = ""
    git_links: list[str] = []  # between a repository and its worktrees
    notes: list[str] = []
    category: str = ""  # for an archive
    reason: str = ""  # why that category
    undoes: str = ""
    undone_by: str = ""
    actor: str = ""
    note: str = ""
    started: datetime | None = None
    finished: datetime | None = None
    error: str = ""
    unrestored: list[str] = []  # what a rollback could not put back


class Group(Struct):
    """The steps for one agent, or for the project itself."""

    name: str
    steps: list[Step | MoveFolder]
    backwards: bool = False  # an undo runs the steps of the move the other way
    fingerprint: str = ""  # of the sessions' files once it is done

    def actions(self) -> list[tuple[Callable[[], None], Callable[[], None]]]:
        """Each with the action that takes it back."""
        if self.backwards:
            return [(step.revert, step.apply) for step in reversed(self.steps)]
        return [(step.apply, step.revert) for step in self.steps]


class Work(Struct):
    groups: list[Group]
    folders: list[str]  # working directories at or below the old path
    sessions: set[SessionName]
    cards: set[str]
    # What was at the new path before, or descends from these sessions elsewhere. It is no later work, and stays.
    native_sessions: set[SessionName]
    native_cards: set[str]


class Plan(Struct):
    move: Move
    work: Work
    again: "Callable[[], Plan]"  # the same plan from the files as they are now, since agents keep writing
