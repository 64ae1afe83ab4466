"""The Python API. The command line, the MCP server and the web app all ask it, so their answers cannot differ.

A group is imported when it is first used, and a method of `Backstory` itself imports the package that does its work.
A command therefore loads only what it needs.
"""

from typing import TYPE_CHECKING, Self

from backstory.api.admin import AdminMethods
from backstory.api.decisions import DecisionMethods
from backstory.api.history import HistoryMethods
from backstory.api.importing import ImportMethods
from backstory.api.learn import LearnMethods
from backstory.api.recall import RecallMethods
from backstory.api.usage import UsageMethods

if TYPE_CHECKING:
    from backstory.api.cards import CardMethods
    from backstory.api.code import CodeMethods
    from backstory.api.daemon import DaemonMethods
    from backstory.api.project import ProjectMethods
    from backstory.api.remote import RemoteMethods
    from backstory.api.session import SessionMethods
    from backstory.api.team import TeamMethods


class Backstory(
    HistoryMethods, RecallMethods, DecisionMethods, UsageMethods, LearnMethods, ImportMethods, AdminMethods
):
    """One local memory. There is a method for each command, which returns the record that `--json` prints.

    Answers are fresh: new logs are indexed, and cards compared with their code, before they are read.
    """

    @property
    def session(self) -> "SessionMethods":
        from backstory.api.session import SessionMethods

        return self._group(SessionMethods)

    @property
    def cards(self) -> "CardMethods":
        from backstory.api.cards import CardMethods

        return self._group(CardMethods)

    @property
    def code(self) -> "CodeMethods":
        from backstory.api.code import CodeMethods

        return self._group(CodeMethods)

    @property
    def team(self) -> "TeamMethods":
        from backstory.api.team import TeamMethods

        return self._group(TeamMethods)

    @property
    def project(self) -> "ProjectMethods":
        from backstory.api.project import ProjectMethods

        return self._group(ProjectMethods)

    @property
    def remote(self) -> "RemoteMethods":
        from backstory.api.remote import RemoteMethods

        return self._group(RemoteMethods)

    @property
    def daemon(self) -> "DaemonMethods":
        from backstory.api.daemon import DaemonMethods

        return self._group(DaemonMethods)

    def keep_current(self) -> None:
        """For a server: index, back up and embed in the background, so that answers need not wait for it."""
        from backstory.admin.upkeep import Upkeep

        self._freshness.start_background()
        self.home.shared(Upkeep).start()

    def close(self) -> None:
        """Close the stores and end the background work."""
        self.home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
