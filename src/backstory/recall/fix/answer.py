"""The answer of `fix`, and its wording: short plain text for a terminal, an agent or a hook."""

from datetime import datetime
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from backstory.cards.model import CardSummary
from backstory.core.text import short_id
from backstory.core.times import ago

_FILES_NAMED = 5


class Change(Struct):
    path: str
    message: int
    removed: list[str]  # the first few lines
    added: list[str]


class Fix(Struct, kw_only=True):
    """One time that the error occurred. All text is masked."""

    session: str
    source: str
    project: str | None
    time: datetime
    error: str
    command: str
    failed_at: int  # the numbers of the messages
    passed_at: int | None = None
    passed_as: str = ""  # the command that passed, if it was another and nothing was edited
    files: list[str] = []  # edited in between, the likeliest fix first
    commands: list[str] = []  # those run in between that may have helped
    changes: list[Change] = []  # the few edits that bear most on the error
    summary: str = ""  # what the agent said once it passed
    is_guess: bool = False  # many files were edited, and none is tied to the error
    certain: bool = False  # the same error beyond doubt, with a remedy that applies here too

    def describe(self) -> str:
        about = ", ".join(filter(None, [self.source, self.project, ago(self.time)]))
        state = "Fixed" if self.passed_at else "Unresolved"
        lines = [
            f"{state} in [{short_id(self.session)}] ({about})",
            f"#{self.failed_at} `{self.command}` failed: {self.error}",
        ]
        if not self.passed_at:
            return "\n".join([*lines, "That command was not seen to pass later in the session."])
        for (path, message), changes in groupby(self.changes, attrgetter("path", "message")):
            lines.append(f"Edited {path} (#{message})")
            for change in changes:
                lines += [f"  - {line}" for line in change.removed]
                lines += [f"  + {line}" for line in change.added]
        lines += [f"Ran: {command}" for command in self.commands]
        others = [path for path in self.files if path not in {change.path for change in self.changes}]
        if others:
            more = f" and {len(others) - _FILES_NAMED} more" if len(others) > _FILES_NAMED else ""
            label = "Also edited before it passed" if self.changes else "Edited before it passed"
            lines.append(f"{label}: {', '.join(others[:_FILES_NAMED])}{more}")
        if self.is_guess:
            lines.append("The error names nothing in these edits, so it may have ended for another reason.")
        how = f" as `{self.passed_as}`" if self.passed_as else ""
        if not (self.files or self.commands or how):
            how = ", with no edit or command in between that explains it"
        said = f" The agent said: {self.summary}" if self.summary else ""
        lines.append(f"#{self.passed_at} passed{how}.{said}")
        return "\n".join(lines)


class Fixes(Struct):
    fixes: list[Fix]  # the best match first
    unresolved: list[Fix]  # the command never passed again in that session
    cards: list[CardSummary]

    def describe(self) -> str:
        blocks = [fix.describe() for fix in (*self.fixes, *self.unresolved)]
        if self.cards:
            blocks.append("\n".join(["Cards:", *(card.line() for card in self.cards)]))
        return "\n\n".join(blocks) or "This error has not been seen before."
