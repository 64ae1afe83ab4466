"""Moving projects, and joining their old places to the new."""

from collections.abc import Callable

from backstory.api.base import Methods
from backstory.core import aliases
from backstory.core.aliases import Aliases
from backstory.core.errors import Finding
from backstory.history.filters import known_projects
from backstory.history.store import reader
from backstory.move.archiving import CATEGORIES, plan_archive
from backstory.move.batches import BatchResult, read_batch, run_batch
from backstory.move.execute import run
from backstory.move.journal import list_moves
from backstory.move.plan import plan_move
from backstory.move.records import Move, Moves, Plan
from backstory.move.recovery import Recovery, check_moves, diagnose, settle
from backstory.move.review import Review, review
from backstory.move.undo import plan_undo
from backstory.recall.projects import all_projects

__all__ = ["CATEGORIES", "ProjectMethods"]


class ProjectMethods(Methods):
    """Paths are absolute. `force` allows uncommitted changes, and `actor` and `note` are kept in the log of moves.

    `approve` is given the plan before anything changes, and stops the move by raising.
    """

    def move(
        self,
        source: str,
        destination: str,
        *,
        dry_run: bool = False,
        force: bool = False,
        note: str = "",
        actor: str = "api",
        approve: Callable[[Move], None] | None = None,
    ) -> Move:
        """Move a folder with every agent's history of it, or mend a move that was made by hand."""
        self._catch_up()
        return self._run(plan_move(self.home, source, destination, force=force), dry_run, note, actor, approve)

    def archive(
        self,
        source: str,
        *,
        category: str = "",
        dry_run: bool = False,
        force: bool = False,
        note: str = "",
        actor: str = "api",
        approve: Callable[[Move], None] | None = None,
    ) -> Move:
        """Move a project into `_archive/<category>` beside it."""
        self._catch_up()
        return self._run(plan_archive(self.home, source, category, force=force), dry_run, note, actor, approve)

    def undo(
        self,
        move_id: str,
        *,
        dry_run: bool = False,
        force: bool = False,
        actor: str = "api",
        approve: Callable[[Move], None] | None = None,
    ) -> Move:
        """Take a move back, keeping any work done since."""
        self._catch_up()
        return self._run(plan_undo(self.home, move_id, force=force), dry_run, "", actor, approve)

    def batch(
        self,
        document: str | bytes,
        *,
        dry_run: bool = False,
        force: bool = False,
        actor: str = "api",
        approve: Callable[[BatchResult], None] | None = None,
    ) -> BatchResult:
        """Run the moves that a JSON document lists, in order."""
        batch = read_batch(document)
        self._catch_up()
        if approve and not (dry_run or batch.defaults.dry_run):
            approve(run_batch(self.home, batch, dry_run=True, force=force))
        return run_batch(self.home, batch, dry_run=dry_run, force=force, actor=actor, progress=self._progress)

    def log(self, *, since: str | None = None, limit: int = 20) -> Moves:
        """List moves, newest first."""
        return list_moves(self.home, since=since, limit=limit)

    def recover(self, *, since: str | None = None, include_committed: bool = False, apply: bool = False) -> Recovery:
        """Say what failed or interrupted moves left; with `apply`, finish them or roll them back."""
        if apply:
            return settle(self.home)
        return diagnose(self.home, since=since, include_committed=include_committed)

    def problems(self) -> list[Finding]:
        """List the moves that were cut short, as `doctor` reports them."""
        return list(check_moves(self.home))

    def review(self, old: str, new: str, *, limit: int = 100) -> Review:
        """List the agents' logs that still name the old path."""
        self._catch_up()
        return review(self.home, old, new, limit=limit, progress=self._progress)

    def folders(self) -> list[str]:
        """List the root folders of the projects that sessions ran in."""
        self._catch_up()
        return sorted({project.root for project in known_projects(reader(self.home))})

    def aliases(self) -> Aliases:
        """List the pairs of projects that count as one."""
        return aliases.list_aliases(self.home)

    def add_alias(self, old: str, new: str) -> Aliases:
        """Treat two projects, each a path or a name, as one."""
        self._catch_up()
        # History's come too: `all_projects` drops a folder's key from before it had a remote.
        known = [*known_projects(reader(self.home)), *all_projects(self.home)]
        return aliases.add_alias(self.home, old, new, known)

    def remove_alias(self, old: str, new: str) -> Aliases:
        """Treat two projects as separate again."""
        self._catch_up()
        return aliases.remove_alias(self.home, old, new, known_projects(reader(self.home)))

    def _run(self, plan: Plan, dry_run: bool, note: str, actor: str, approve: Callable[[Move], None] | None) -> Move:
        if dry_run:
            return plan.move
        if approve:
            approve(plan.move)
        return run(self.home, plan, actor=actor, note=note, progress=self._progress)
