"""Bringing in what the user already has."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.api.base import Methods

if TYPE_CHECKING:
    from backstory.importing.report import ImportReport
    from backstory.importing.run import Importable


class ImportMethods(Methods):
    def import_(
        self, path: str | os.PathLike[str], *, project: str | None = None, dry_run: bool = False
    ) -> ImportReport:
        """Import a chat export, another tool's memories, a repository's checkpoints, or cards.

        `project` takes the new cards that name none. A dry run says what was found, and stores none of it.
        """
        from backstory.importing.report import ImportJob
        from backstory.importing.run import import_path
        from backstory.recall.projects import project_named, projects_in_history
        from backstory.recall.ties.staleness import check_cards

        self._catch_up(exactly=True)  # so that the user's own sessions and projects are known
        owner, known = project_named(self.home, project), projects_in_history(self.home)
        report = import_path(ImportJob(self.home, _resolved(path), owner, known, self._progress, dry_run))
        if dry_run:
            return report
        if report.kind == "cards":
            check_cards(self.home)  # takes the first fingerprint of each new tie
        else:
            self._catch_up(exactly=True)  # writes the sessions' second copies
        return report

    def importable(self) -> list[Importable]:
        """List the stores, memory files and checkpoints on this machine that hold something new to import."""
        from backstory.importing.run import find_importable

        return find_importable(self.home)

    def stop_following(self, path: str | os.PathLike[str]) -> str:
        """Read no more of the checkpoints that a repository fetches, and return its folder. Its sessions stay."""
        from backstory.importing.sessions import stop_following

        return stop_following(self.home, _resolved(path))


def _resolved(path: str | os.PathLike[str]) -> Path:
    return Path(path).expanduser().resolve()
