"""What an import is asked to do, and what came of it."""

from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.paths import tidy_path
from backstory.core.progress import Progress
from backstory.core.projects import Project
from backstory.core.redaction import redact
from backstory.core.text import plural
from backstory.history.ingest.imports import Result

_NOUNS = {"chats": "conversation", "checkpoints": "session", "cards": "card"}


class ImportJob(NamedTuple):
    home: Home
    path: Path  # absolute
    project: Project | None  # takes the new cards that name none
    known: list[Project]  # the projects that cards may name
    progress: Progress
    dry_run: bool


class NotImported(Struct, frozen=True):
    """Something that could not be read."""

    where: str
    why: str


class ImportReport(Struct, kw_only=True):
    """The counts are of conversations, sessions or cards. In a dry run they say what would happen."""

    kind: Literal["chats", "checkpoints", "cards"]
    label: str  # what was recognised, such as "ChatGPT export"
    path: str
    dry_run: bool
    found: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    left_out: dict[str, int] = {}  # on purpose, by reason
    skipped: list[NotImported] = []
    authors: dict[str, int] = {}  # of checkpoints: each one's number of sessions

    def count_sessions(self, results: Counter[Result], skipped: list[tuple[str, str]]) -> None:
        self.found = results.total() + len(skipped)
        self.added, self.updated, self.unchanged = results["added"], results["updated"], results["unchanged"]
        self.left_out = {why: n for why, n in results.items() if why not in ("added", "updated", "unchanged")}
        self.skipped = [NotImported(redact(where), redact(why)) for where, why in skipped]

    def describe(self) -> str:
        lines = [f"{self.label} in {tidy_path(self.path)}: {plural(self.found, _NOUNS[self.kind])}."]
        if self.authors:
            lines.append(f"By {', '.join(f'{name} ({count:,})' for name, count in self.authors.items())}.")
        added, updated = ("to add", "to update") if self.dry_run else ("added", "updated")
        rest = {updated: self.updated, "already here": self.unchanged, "skipped": len(self.skipped)}
        rest |= {f"left out as {why}": count for why, count in self.left_out.items()}
        counts = "".join(f", {count:,} {name}" for name, count in rest.items() if count)
        lines.append(f"{self.added:,} {added}{counts}.")
        if self.kind == "checkpoints" and not self.dry_run:
            lines.append("Checkpoints that you fetch later are read too.")
        return "\n".join(lines)
