"""A team's shared index of its branches."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec import Struct

from backstory.api.code import PathOrName, RepositoryMethods
from backstory.code.team.collection import Branch
from backstory.code.team.indexing import Indexed, drop_branch, index_branch
from backstory.code.team.links import Links, team_branches
from backstory.code.team.server import TeamServer, team_server
from backstory.core.embedding import NO_MODEL, model_name


class TeamStatus(Struct):
    branches: list[Branch]


class RepositoryBranches(Struct):
    branches: list[Branch]
    linked: str | None  # the name of the one that searches also cover


class Linked(Struct):
    branch: Branch
    note: str


class Dropped(Struct):
    dropped: list[Branch]


class TeamMethods(RepositoryMethods):
    def index(self, url: str, *, branch: str, rebuild: bool = False) -> Indexed:
        """Bring one branch up to date, embedding only what changed."""
        return index_branch(self.home, url, branch, rebuild=rebuild, progress=self._progress)

    def drop(self, url: str, *, branch: str) -> Dropped:
        """Remove a branch from the team index, for everyone."""
        return Dropped(drop_branch(self.home, url, branch))

    def status(self) -> TeamStatus:
        """List the indexed branches of every repository."""
        return TeamStatus(team_branches(self.home))

    def serve(self, *, log: Callable[[str], None] | None = None) -> AbstractContextManager[TeamServer]:
        """Listen for `/health` and `/status`, and give a server whose `run` keeps the configured branches current."""
        return team_server(self.home, log or self._warn)

    def branches(self, *, project: PathOrName = None) -> RepositoryBranches:
        """List the indexed branches of one working tree's repository."""
        folder = self._folder(project)
        link = self.home.shared(Links).of(folder)
        return RepositoryBranches(team_branches(self.home, folder), link.name if link else None)

    def link(self, branch: str, *, project: PathOrName = None) -> Linked:
        """Make `code.search` cover a branch too, until `unlink` or `close`."""
        linked = self.home.shared(Links).add(self._folder(project), branch)
        return Linked(linked, "" if model_name(self.home) else NO_MODEL)

    def unlink(self, *, project: PathOrName = None) -> str | None:
        """Make `code.search` cover only the working tree again, and give the branch that was linked."""
        return self.home.shared(Links).remove(self._folder(project))
