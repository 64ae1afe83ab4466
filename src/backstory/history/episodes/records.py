"""What is known of one piece of work. All text is masked, and each claim has the number of its message."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

from backstory.core.text import one_line

# Raise it when the same session would be told differently. Stored episodes are then worked out again.
VERSION = 4

# How an item of `Episode.open` begins when it is a plan.
UNBEGUN_PLAN = "Planned, not begun: "
HANDED_PLAN = "Planned, and handed to session "

Outcome = Literal["done", "failed", "reverted", "interrupted", "unknown"]


class Clarity(IntEnum):
    """How well a line says what a session is about."""

    NONE = 0
    CHORE = 1
    VAGUE = 2  # a request that points at its subject, or buries it
    INSTRUCTION = 3  # a long one, or a later one, which may be no more than a step of the work
    CLEAR = 4
    CLEARER_THAN_TITLE = 5  # clear, and the agent's own title names no work


class Claim(Struct, frozen=True):
    text: str
    message: int

    def cited(self, limit: int = 600) -> str:
        return f"{one_line(self.text, limit)} (#{self.message})"


class Check(Struct, frozen=True):
    """The last run of a test, build or linter."""

    command: str
    passed: bool
    message: int


class Commit(Struct, frozen=True):
    hash: str  # empty if git did not print it
    subject: str
    message: int


class PullRequest(Struct, frozen=True):
    url: str
    title: str
    message: int


class Episode(Struct, kw_only=True):
    """One request, with the corrections, approvals and chores that followed it.

    Offloaded sessions keep theirs for good, so a new field needs a default.
    """

    first: int  # its first and last messages
    last: int
    goal: str  # one line
    outcome: Outcome
    ended: int = 0  # milliseconds; 0 if unknown
    request: Claim | None = None  # the goal at more length: the prompt, or the purpose that its plan states
    corrections: list[Claim] = []  # what else the user asked for on the way, without chores and approvals
    constraints: list[Claim] = []  # the sentences in which they said how it must or must not be done
    result: Claim | None = None  # the agent's own account of the main step, or its answer
    other_results: list[Claim] = []  # its accounts of smaller steps that still stand, in order
    undone: Claim | None = None  # the user's words, if they had some or all of the work taken back
    checks: list[Check] = []
    files: list[str] = []  # changed in the project, and relative to it; the most often changed first
    commits: list[Commit] = []
    pull_requests: list[PullRequest] = []
    open: list[Claim] = []  # still open when the session ended

    @property
    def is_planned(self) -> bool:
        """Whether it ends with a plan that was not begun."""
        return any(item.text.startswith((UNBEGUN_PLAN, HANDED_PLAN)) for item in self.open)

    def heading(self) -> str:
        return f"#{self.first}-{self.last} {self.goal} ({self.outcome})"
