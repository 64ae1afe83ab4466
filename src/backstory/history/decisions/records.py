"""What is kept of a decision. All its text is masked."""

from typing import Literal

from msgspec import Struct

from backstory.core.text import one_line, short_id

# Raise it when the same session would be read differently. Stored decisions are then worked out again.
VERSION = 4

Kind = Literal[
    "rule",  # what the user wants from now on, in their own words
    "rejected",  # what the user turned down or had taken back
    "decided",
    "limit",  # what cannot be done, or breaks
]


class Decision(Struct, frozen=True, kw_only=True):
    """Offloaded sessions keep theirs for good, so a new field needs a default."""

    id: str
    kind: Kind
    text: str  # reads alone: a rejection has the proposal and the user's words
    reason: str = ""  # if one was given, and the text does not hold it
    option: str = ""  # how the agent had described the option that the user picked
    speaker: Literal["user", "agent"]  # whose word it is
    session: str
    message: int
    time: int  # milliseconds; 0 if unknown
    files: tuple[str, ...] = ()  # that a rejected attempt edited, relative to the project

    @property
    def in_full(self) -> str:
        if self.option:
            return f"{self.text} That is: {self.option}"
        return f"{self.text} Why: {self.reason}" if self.reason else self.text

    def describe(self, chars: int = 600) -> str:
        """One line with its kind, its reason and where it was said."""
        label = self.kind.capitalize()
        if self.speaker == "agent":
            label += ", said the agent"
        return f"{label}: {self.cited(chars)}"

    def cited(self, chars: int) -> str:
        """Its text and reason in a line, and where it was said."""
        return f"{one_line(self.in_full, chars)} [{short_id(self.session)} #{self.message}]"
