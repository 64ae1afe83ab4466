"""A move, as people see it and as it is carried out."""

import os
from collections.abc import Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from backstory.agents.base.moving.steps import Step
from backstory.core.moves import SessionName
from backstory.core.paths import tidy_path
from backstory.core.text import plural
from backstory.core.times import ago
from backstory.move.folder import MoveFolder

State = Literal["planned", "fs_pending", "fs_done", "committed", "failed"]

_PATHS_LISTED = 3


class AgentChange(Struct):
    agent: str
    label: str
    sessions: int
    left_alone: bool = False  # Backstory has no safe recipe for it
    renames: list[tuple[str, str]] = []
    files: list[str] = []  # that are edited, databases included
    occurrences: int = 0  # of a path, in those files
    notes: list[str] = []

    def describe(self) -> list[str]:
        heading = f"  {self.label}: {plural(self.sessions, 'session')}"
        renames = [
            f"rename {tidy_path(old)} to {os.path.relpath(new, os.path.dirname(old))}" for old, new in self.renames
        ]
        return [
            f"{heading}, left alone" if self.left_alone else heading,
            *_first_few(renames),
            *_first_few([f"update {tidy_path(path)}" for path in self.files]),
            *(f"    {note}" for note in self.notes),
        ]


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

    def describe_plan(self) -> str:
        verb = "Move" if self.moves_folder else "The folder stays where it is. Point the history of"
        lines = [f"{verb} {self.old} to {self.new}"]
        if self.category:
            lines.append(f"  Filed as {self.category}, because {self.reason}.")
        if self.git:
            lines.append(f"  Git: {self.git}")
        lines += _first_few([f"mend the worktree link {tidy_path(path)}" for path in self.git_links])
        for change in self.agents:
            lines += change.describe()
        lines.append(
            f"  Backstory: {plural(self.sessions, 'session')}, {plural(self.cards, 'card')} and the code index"
        )
        lines += [f"  {note}" for note in self.notes]
        return "\n".join(lines)

    def describe_outcome(self) -> str:
        if self.state == "planned":
            return "Nothing was changed."
        lines = [f"Done: {self.old} -> {self.new}"]
        left_alone = [change.label for change in self.agents if change.left_alone]
        if left_alone:
            lines.append(f"Left alone: {', '.join(left_alone)}.")
        lines.append(f"To take it back: backstory project undo {self.id}")
        return "\n".join(lines)

    def describe(self) -> str:
        """One line, as in the log of moves."""
        facts = [plural(self.sessions, "session")]
        if self.undoes:
            facts.append(f"undoes {self.undoes}")
        if self.undone_by:
            facts.append(f"undone by {self.undone_by}")
        facts += [text for text in (self.note, self.error) if text]
        return f"{self.id}  {ago(self.started):10}  {self.state}  {self.old} -> {self.new} ({'; '.join(facts)})"


class Moves(Struct):
    moves: list[Move]  # newest first

    def describe(self) -> str:
        return "\n".join(move.describe() for move in self.moves) or "No moves."


class Group(Struct):
    """The steps for one agent, or for the project itself."""

    name: str
    steps: list[Step | MoveFolder]
    backwards: bool = False  # an undo runs the steps of the move the other way
    fingerprint: str = ""  # of the sessions' files once it is done

    def actions(self) -> list[tuple[Callable[[], None], Callable[[], None]]]:
        """What to do, in order, each with the action that takes it back."""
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


def _first_few(items: list[str]) -> list[str]:
    lines = [f"    {item}" for item in items[:_PATHS_LISTED]]
    if len(items) > _PATHS_LISTED:
        lines.append(f"    and {len(items) - _PATHS_LISTED:,} more")
    return lines
